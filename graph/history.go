package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/state"
)

// Checkpoint is one entry of a run's history: what ran, and what changed.
// [Graph.LoadAt] gives its whole state.
type Checkpoint struct {
	Step int       `json:"step"`
	Time time.Time `json:"time"`
	// Cause is "input", "step", "turn", "update" or "migrate".
	Cause   string     `json:"cause"`
	Tasks   []Task     `json:"tasks,omitempty"`
	Changes []Change   `json:"changes,omitempty"`
	Routes  []Decision `json:"routes,omitempty"`
	// Next holds the node of each task that was left to run.
	Next []string `json:"next,omitempty"`
	// Notes and Answers are those of every depth since the checkpoint before.
	Notes   []Note        `json:"notes,omitempty"`
	Answers []GivenAnswer `json:"answers,omitempty"`
}

// Change is one change to the state.
type Change struct {
	// Path is by JSON names, as in notes[3].text, and is empty for the whole state.
	Path string `json:"path"`
	// Op is what was done there, such as "set", "append" or "delete".
	Op    string          `json:"op"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Decision is an edge that a run followed, with the router's [Route.Reason].
type Decision struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason,omitempty"`
}

// GivenAnswer is an [Answer] with the question that it closed and its time.
type GivenAnswer struct {
	Answer
	Question string          `json:"question"`
	Payload  json.RawMessage `json:"payload"`
	Time     time.Time       `json:"time"`
}

// History yields a run's checkpoints, from the oldest that is kept. It reads the
// log a page at a time, and holds no lock while the loop's body runs.
func (rs *Runs) History(ctx context.Context, id string) iter.Seq2[Checkpoint, error] {
	return func(yield func(Checkpoint, error) bool) {
		var gathered Checkpoint
		var damage error
		more := true
		_, err := rs.scan(ctx, id, func(facts *record.Run, entry record.Entry) bool {
			rec := entry.Decoded
			gathered.gather(facts, rec)
			if rec.Checkpoint == nil || len(rec.At) > 0 {
				return true
			}
			if damage = gathered.complete(facts, rec); damage == nil {
				more = yield(gathered, nil)
			}
			gathered = Checkpoint{}
			return more && damage == nil
		})
		if err == nil {
			err = damage
		}
		if more && err != nil {
			yield(Checkpoint{}, runError(id, err))
		}
	}
}

// scan shows visit each record of a run's log with the facts before it, and returns
// the facts after the last one visited.
func (rs *Runs) scan(ctx context.Context, id string, visit func(*record.Run, record.Entry) bool) (*record.Run, error) {
	info, err := rs.info(ctx, id)
	if err != nil {
		return nil, err
	}
	reader := &record.Reader{Store: rs.store, ID: id, Next: info.First}
	err = reader.Scan(ctx, info.Next, func(entry record.Entry) bool { return visit(reader.Run, entry) })
	if err == nil && reader.Run == nil {
		err = fmt.Errorf("%w: its log is empty", ErrDamaged)
	}
	return reader.Run, err
}

func (c *Checkpoint) gather(facts *record.Run, rec *record.Record) {
	if note := rec.Note; note != nil {
		c.Notes = append(c.Notes, Note{Name: note.Name, Path: facts.Path(rec.At, note.Task), Time: rec.Time, Data: note.Data})
	}
	for _, a := range rec.Answers {
		if question := facts.Question(a.At, a.Ref, a.ID); question != nil && !question.Timer {
			c.Answers = append(c.Answers, GivenAnswer{Answer{a.ID, a.Value, a.By}, question.Name, question.Payload, a.Time})
		}
	}
}

func (c *Checkpoint) complete(facts *record.Run, rec *record.Record) error {
	stored := rec.Checkpoint
	c.Step, c.Time, c.Cause = stored.Step, rec.Time, string(stored.Cause)
	for i := range facts.Root.Tasks {
		task := &facts.Root.Tasks[i]
		if stored.Cause == record.CauseStep {
			c.Tasks = append(c.Tasks, viewTask(facts, record.Place{Index: i, Task: task}))
		} else if task.Status != record.Done {
			c.Next = append(c.Next, task.Node)
		}
	}
	for i := range stored.Next {
		c.Next = append(c.Next, stored.Next[i].Node)
	}
	for _, decision := range stored.Routes {
		c.Routes = append(c.Routes, Decision{decision.From, decision.To, decision.Reason})
	}
	changes := facts.Root.ChangesOf(stored)
	if len(changes) == 0 {
		return nil
	}
	ops, err := state.Ops(changes)
	if err != nil {
		return fmt.Errorf("%w: the changes of checkpoint %d: %w", ErrDamaged, stored.Step, err)
	}
	for _, op := range ops {
		c.Changes = append(c.Changes, Change{Path: op.Path, Op: op.Op, Value: op.Value})
	}
	return nil
}

// LoadAt reads a run as of a checkpoint. An earlier one than the newest is shown as
// a fork of it would be: done if it has no tasks, and otherwise paused. One that the
// run does not have is [ErrNotFound].
func (rs *Runs) LoadAt(ctx context.Context, id string, step int) (Run[json.RawMessage], error) {
	facts, info, err := rs.loadAt(ctx, id, step)
	if err != nil {
		return Run[json.RawMessage]{}, runError(id, err)
	}
	return rawView(id, facts, info.Leased)
}

func (rs *Runs) loadAt(ctx context.Context, id string, step int) (*record.Run, checkpoint.Info, error) {
	facts, info, err := rs.load(ctx, id)
	if err == nil && facts.Root.Step == step {
		return facts, info, nil
	}
	// The checkpoint may lie before whatever kept the present from loading.
	if facts, err = rs.scanTo(ctx, id, step, nil); err != nil {
		return nil, info, err
	}
	for _, rec := range forkRecords(facts, id) {
		if err := facts.Apply(&rec); err != nil {
			return nil, info, err
		}
	}
	return facts, info, nil
}

// scanTo returns the facts just after a checkpoint, and shows visit the way there.
func (rs *Runs) scanTo(ctx context.Context, id string, step int, visit func(*record.Run, record.Entry)) (*record.Run, error) {
	oldest, found := -1, false
	facts, err := rs.scan(ctx, id, func(facts *record.Run, entry record.Entry) bool {
		if visit != nil {
			visit(facts, entry)
		}
		if c := entry.Decoded.Checkpoint; c != nil && len(entry.Decoded.At) == 0 {
			if found = c.Step == step; oldest < 0 {
				oldest = c.Step
			}
		}
		return !found
	})
	if err == nil && !found {
		err = missingCheckpoint{step, oldest, facts.Root.Step}
	}
	return facts, err
}

type missingCheckpoint struct{ step, oldest, newest int }

func (e missingCheckpoint) Error() string {
	return fmt.Sprintf("checkpoint %d not found; the run has checkpoints %d to %d", e.step, e.oldest, e.newest)
}

func (missingCheckpoint) Unwrap() error { return ErrNotFound }
