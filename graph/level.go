package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/state"
)

// nest is a level's place in its run, without the state's type.
type nest struct {
	run   *owner
	frame *record.Frame
	at    []record.Hop
	// key makes the IDs of questions and effects unique to this frame.
	key string
	// keys finds the sent tasks of the current step.
	keys map[string]int
	// hurried says that a caller has a Timeout, and cannot wait for ever for a task.
	hurried bool
}

// level drives one graph at one depth of a run. Starting, resuming and nesting
// all go through it.
type level[S any] struct {
	nest
	g *Graph[S]
	// state is the committed state. It is replaced, never changed.
	state *S
	// size is at least the size of the state's JSON, when there is a store.
	size int
	// steps counts those that this call has committed.
	steps int
	site  *site
	plan  nextStep[S]

	// A step of one task reuses the memory of the step before.
	spare      []record.Task
	spareState *S
	views      []S
	// likely saves most lookups of a task's node.
	likely *node[S]
}

// outcome is why a level stopped; a part of a step returns nil to go on. Running
// means that its context ended.
type outcome struct {
	status record.Status
	// gated marks a pause between two of the level's own steps, and held one that
	// waits for a Resume rather than an answer, here or in a run that it calls.
	gated, held bool
	err         error
	// nudges is the run's count as of the last look at its tasks.
	nudges int
}

func atGate() *outcome { return &outcome{status: record.Paused, gated: true, held: true} }

func failure(err error) *outcome { return &outcome{status: record.Failed, err: err} }

func interruption(ctx context.Context) *outcome {
	err := ctx.Err()
	if cause := context.Cause(ctx); !errors.Is(cause, err) {
		return &outcome{status: record.Running, err: fmt.Errorf("%w: %w", err, cause)}
	}
	return &outcome{status: record.Running, err: context.Cause(ctx)}
}

func (o *outcome) waits() bool { return o.status == record.Paused && !o.gated }

// MarshalJSON makes the level its frame's live state.
func (l *level[S]) MarshalJSON() ([]byte, error) { return l.g.plan.Encode(nil, l.state) }

// begin commits checkpoint 0.
func (l *level[S]) begin(input *S) error {
	c, err := l.firstCheckpoint(input)
	if err != nil {
		return err
	}
	l.run.mu.Lock()
	defer l.run.mu.Unlock()
	return l.open(c)
}

func (l *level[S]) firstCheckpoint(input *S) (*record.Checkpoint, error) {
	l.state = new(S)
	if err := l.g.plan.Accept(l.state, input); err != nil {
		return nil, fmt.Errorf("%w: the input cannot be stored: %w", ErrBadInput, err)
	}
	c := &record.Checkpoint{Cause: record.CauseInput, Graph: l.g.name, Version: l.g.version, Next: l.g.firstTasks()}
	if l.run.store == nil {
		return c, nil
	}
	data, err := l.MarshalJSON()
	if err != nil {
		return nil, err
	}
	l.size, c.Changes = len(data), state.Replace(data)
	return c, checkSize("the state", l.size)
}

// open adds the first checkpoint, which makes a nested frame. The caller holds mu.
func (l *level[S]) open(c *record.Checkpoint) error {
	if err := l.run.add(record.Record{At: l.at, Checkpoint: c}); err != nil {
		return err
	}
	l.frame = l.run.facts.Frame(l.at)
	l.frame.State = record.State{Live: l}
	return nil
}

func (g *Graph[S]) firstTasks() []record.Task {
	return []record.Task{{Assignment: record.Assignment{Node: g.entry.name}}}
}

// alone reports whether no other goroutine can be using the facts between two
// attempts, so that a step needs no lock.
func (l *level[S]) alone() bool { return !l.run.timed && len(l.at) == 0 && len(l.frame.Tasks) == 1 }

func (l *level[S]) nodeOf(task *record.Task) *node[S] {
	if l.likely != nil && l.likely.name == task.Node {
		return l.likely
	}
	return l.g.nodes[task.Node]
}

// blankState returns memory, not cleared, for the state that a plain task leaves.
func (l *level[S]) blankState() *S {
	if len(l.frame.Tasks) > 1 || l.spareState == nil {
		return new(S)
	}
	blank := l.spareState
	l.spareState = nil
	return blank
}

// drive commits steps until the level stops. Its last records are left for the
// caller to flush together with what it makes of the outcome.
func (l *level[S]) drive(ctx context.Context) *outcome {
	l.site = &site{Context: ctx, nest: &l.nest}
	for {
		if out := l.beforeStep(ctx); out != nil {
			return out
		}
		if out := l.runTasks(ctx); out != nil {
			return out
		}
		if out := l.commitStep(ctx); out != nil {
			return out
		}
		l.steps++
	}
}

// beforeStep stores the last checkpoint if a step is to follow it. That write also
// tells of messages, so a Pause made during a step is never missed.
func (l *level[S]) beforeStep(ctx context.Context) *outcome {
	r := l.run
	if !r.timed && ctx.Err() == nil { // nothing to store, and no inbox
		return l.g.decide(l.frame, false, l.steps)
	}
	for {
		r.mu.Lock()
		out := l.g.decide(l.frame, r.facts.Pausing, l.steps)
		if out == nil {
			if err := r.flush(); err != nil {
				out = failure(err)
			} else if r.facts.Pausing {
				out = atGate()
			}
		}
		unread := r.inbox.unread()
		r.mu.Unlock()
		switch {
		case out != nil:
			return out
		case ctx.Err() != nil:
			return interruption(ctx)
		case !unread:
			return nil
		}
		if err := r.readInbox(); err != nil {
			return failure(err)
		}
	}
}

// decide says, from the facts alone, whether a frame takes another step.
func (g *Graph[S]) decide(frame *record.Frame, pausing bool, steps int) *outcome {
	switch {
	case len(frame.Tasks) == 0:
		return &outcome{status: record.Done}
	case pausing, frame.Held, frame.Hold && !frame.Paused:
		return atGate()
	case steps >= g.config.MaxSteps:
		return failure(fmt.Errorf("%w: graph %q took %d steps in this call and has %q next; resume it, or raise Config.MaxSteps",
			ErrStepLimit, g.name, steps, frame.Tasks[0].Node))
	}
	if g.pausesBefore && !frame.Paused {
		for i := range frame.Tasks {
			if g.nodes[frame.Tasks[i].Node].pauseBefore {
				return atGate()
			}
		}
	}
	return nil
}

// edit returns the state after user code has changed a copy of from, with its
// changes since the committed state.
func (l *level[S]) edit(from *S, change func(*S) error) (next *S, changes []byte, err error) {
	view := new(S)
	err = guard(func() error {
		l.g.plan.Clone(view, from)
		return change(view)
	})
	if err != nil {
		return nil, nil, err
	}
	return l.advance(new(S), l.state, view)
}

// advance makes next what user code made of base, once checked. Only a store needs the changes.
func (l *level[S]) advance(next, base, edited *S) (_ *S, changes []byte, err error) {
	if l.run.store == nil {
		err = l.g.plan.Advance(next, base, edited, nil)
	} else {
		changes, err = l.diff(next, base, edited)
	}
	if err != nil {
		return nil, nil, Permanent(fmt.Errorf("the state cannot be stored: %w", err))
	}
	return next, changes, nil
}

func (l *level[S]) diff(next, base, edited *S) (changes []byte, err error) {
	if err := l.g.plan.Advance(next, base, edited, &changes); err != nil {
		return nil, err
	}
	return changes, checkSize("the change", len(changes))
}

// commit adds the next checkpoint, with next as its state.
func (l *level[S]) commit(c *record.Checkpoint, next *S) error {
	r := l.run
	size := l.size + len(l.frame.ChangesOf(c))
	if size > maxValueBytes { // an overestimate, so measure
		data, err := l.g.plan.Encode(nil, next)
		if size = len(data); err != nil || size > maxValueBytes {
			return errors.Join(err, checkSize("the state", size))
		}
	}
	if !l.alone() {
		r.mu.Lock()
		defer r.mu.Unlock()
	}
	c.Step = l.frame.Step + 1
	if err := l.addCheckpoint(c); err != nil {
		return err
	}
	l.state, l.size = next, size
	if r.weight >= minSnapshotAfter {
		r.considerSnapshot()
	}
	return nil
}
