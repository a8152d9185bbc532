package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/state"
)

// commitStep ends a step whose tasks have all finished: it merges their changes,
// follows their edges and adds the checkpoint.
func (l *level[S]) commitStep(ctx context.Context) *outcome {
	c := record.Checkpoint{Cause: record.CauseStep}
	tasks := l.frame.Tasks
	var merged *S
	if next, plain := tasks[0].Out.(*S); plain && len(tasks) == 1 && !tasks[0].Sent() {
		merged, c.Lone = next, true
	} else {
		var err error
		if merged, c.Changes, err = l.merge(tasks); err != nil {
			return failure(err)
		}
	}
	if out := l.route(ctx, merged, &c); out != nil {
		return out
	}
	before := l.state
	if err := l.commit(&c, merged); err != nil {
		return failure(err)
	}
	l.spare, l.spareState = nil, nil
	if c.Lone && before != merged {
		l.spare, l.spareState = tasks, before
	}
	return nil
}

// merge puts the plain tasks' changes together, and then the sent tasks' outputs.
func (l *level[S]) merge(tasks []record.Task) (merged *S, changes []byte, err error) {
	var edits []*S
	var editors []string
	for i := range tasks {
		if task := &tasks[i]; !task.Sent() && !task.Caught {
			edits, editors = append(edits, task.Out.(*S)), append(editors, task.Node)
		}
	}
	merged = l.state
	if len(edits) > 0 {
		merged = new(S)
		err := l.g.plan.Merge(merged, l.state, edits)
		if conflict, ok := errors.AsType[*state.ConflictError](err); ok {
			return nil, nil, fmt.Errorf("%w: nodes %q and %q both changed %s in one step; "+
				"give the field a merge tag that fits (sum, last, or append if both only append) and resume, which repeats no work",
				ErrConflict, editors[conflict.First], editors[conflict.Second], cmp.Or(conflict.Path, "the whole state"))
		}
		if err != nil {
			return nil, nil, fmt.Errorf("merging the changes of %q: %w", editors, err)
		}
	}
	var current *record.Task
	merged, changes, err = l.edit(merged, func(s *S) error {
		for i := range tasks {
			current = &tasks[i]
			if sent := l.nodeOf(current).sent; sent != nil && sent.merge != nil {
				sent.merge(s, current.Out)
			}
		}
		current = nil
		return nil
	})
	switch {
	case err != nil && current != nil:
		err = &NodeError{Node: current.Node, Key: current.Key, Err: fmt.Errorf("its merge func: %w", err)}
	case err != nil:
		err = fmt.Errorf("after the merge funcs of sent nodes: %w", err)
	}
	return merged, changes, err
}
