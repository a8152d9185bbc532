package graph

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/state"
)

// update commits a person's edit under the tasks of the current step. It leaves
// the inbox unread, so that answers in it still wake a background owner.
func (l *level[S]) update(edit func(*S) error) (Run[S], error) {
	r := l.run
	present := r.facts
	if r.inbox.unread() { // a cancel may be waiting there
		var err error
		if present, _, err = l.g.runs.load(r.background, r.id); err != nil {
			return Run[S]{}, err
		}
	}
	if present.Cancelling {
		return l.settle()
	}
	next, changes, err := l.edit(l.state, edit)
	if err != nil {
		return l.view(), err
	}
	c := &record.Checkpoint{Cause: record.CauseUpdate, Changes: changes}
	if c.Rebased, err = l.rebase(next); err != nil {
		return l.view(), err
	}
	if err := l.commit(c, next); err != nil {
		return l.view(), err
	}
	var change record.StatusChange
	if r.facts.Status != record.Done {
		change = record.StatusChange{To: record.Paused, Held: r.facts.Held}
	}
	if err := r.leave(change); err != nil {
		return l.asStored(err), err
	}
	if r.inbox.unread() {
		r.close()
		return l.g.Load(r.background, r.id)
	}
	return l.view(), nil
}

// rebase returns the changes of the finished plain tasks, on top of moved.
func (l *level[S]) rebase(moved *S) (map[int]json.RawMessage, error) {
	rebased := map[int]json.RawMessage{}
	for i := range l.frame.Tasks {
		task := &l.frame.Tasks[i]
		if task.Status != record.Done || task.Sent() || task.Caught {
			continue
		}
		var both S
		err := l.g.plan.Rebase(&both, l.state, moved, task.Out.(*S))
		if conflict, ok := errors.AsType[*state.ConflictError](err); ok {
			return nil, fmt.Errorf("%w: the update and the finished task of node %q both change %s; "+
				"update it once the step has committed, or fork the run", ErrConflict, task.Node, conflict.Path)
		}
		if err != nil {
			return nil, err
		}
		_, changes, err := l.advance(new(S), moved, &both)
		if err != nil {
			return nil, err
		}
		if len(changes) > 0 {
			rebased[i] = changes
		}
	}
	return rebased, nil
}
