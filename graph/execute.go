package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
)

// execute runs the root level of an owned run until it stops, and stores how.
func (l *level[S]) execute(ctx context.Context) (Run[S], error) {
	r := l.run
	ctx, err := l.g.withDependencies(ctx, r.id)
	if err != nil {
		return l.asStored(err), err
	}
	if scopeOf(ctx) != nil { // a run that a node starts is no part of that node's task
		ctx = context.WithValue(ctx, scopeKey{}, nil)
	}
	if l.g.config.Context != nil { // it may have added observers or tracers
		r.hooks = hooksOf(ctx)
		r.timed = r.timed || r.hooks.active()
	}
	ctx, span := r.trace(ctx, Event{Kind: RunEvent, Graph: l.g.name, Step: l.frame.Step, Link: r.facts.Link})
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	r.mu.Lock()
	r.interrupt = interrupt
	if err := cmp.Or(r.broken, r.fault); err != nil {
		interrupt(err)
	}
	if span != nil {
		r.traced = ctx
	}
	r.mu.Unlock()

	cause := l.work(ctx, span.link())
	run := l.view()
	if broken := r.brokenBy(); broken != nil {
		run, cause = l.asStored(broken), broken
	}
	span.endRun(run.Status, run.Step, cause)
	return run, cause
}

// handOver stores a run as running, for a background owner to take up.
func (l *level[S]) handOver(context.Context) (Run[S], error) {
	if l.run.store == nil {
		return Run[S]{}, errNoStore
	}
	return Run[S]{}, l.run.leave(record.StatusChange{To: record.Running, Idle: true})
}

func (g *Graph[S]) withDependencies(ctx context.Context, id string) (context.Context, error) {
	if g.config.Context == nil {
		return ctx, nil
	}
	err := guard(func() (err error) {
		if ctx, err = g.config.Context(ctx, id); err == nil && ctx == nil {
			return errors.New("it returned a nil context")
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("Config.Context: %w", err)
	}
	return ctx, nil
}

// work goes round again when an answer or a message arrives just as the run stops.
func (l *level[S]) work(ctx context.Context, link string) error {
	r := l.run
	for {
		if err := r.expire(); err != nil {
			return err
		}
		if err := l.markRunning(link); err != nil {
			return err
		}
		if again, err := r.stop(l.driveTurns(ctx)); !again {
			return err
		}
	}
}

func (l *level[S]) markRunning(link string) error {
	r := l.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store != nil && string(r.facts.Shape) != string(l.g.shapeJSON) {
		if err := r.add(record.Record{Shape: l.g.shapeJSON}); err != nil {
			return err
		}
	}
	change := record.StatusChange{To: record.Running, Resumed: r.resuming || r.facts.Woken, Link: validText(link)}
	r.resuming = false
	if err := r.add(record.Record{Status: &change}); err != nil || !r.pauseAsked {
		return err
	}
	// It came while the run seemed to be stopping anyway.
	return r.add(record.Record{Signal: record.SignalPause})
}

// driveTurns finishes the current turn, and then one for each queued message.
func (l *level[S]) driveTurns(ctx context.Context) *outcome {
	r := l.run
	defer r.listen()()
	for {
		r.mu.Lock()
		nudges := r.facts.Nudges
		r.mu.Unlock()
		out := l.drive(ctx)
		r.mu.Lock()
		answered, queued := r.facts.Nudges != nudges, len(r.facts.Queue) > 0
		r.mu.Unlock()
		switch {
		case out.waits() && answered: // perhaps too late for the step that just ended
		case out.status == record.Done && queued:
			if err := l.beginQueuedTurn(); err != nil {
				return failure(err)
			}
			l.steps = 0
		default:
			out.nudges = nudges
			return out
		}
	}
}

// stop stores an outcome and ends the lease. It returns the error for the caller,
// or says to go on because a message came first.
func (r *owner) stop(out *outcome) (again bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var change record.StatusChange
	var cause error
	for stored := false; ; stored = true {
		if r.broken != nil {
			return false, r.broken
		}
		if !stored || r.facts.Cancelling && r.facts.Status != record.Cancelled {
			change, cause = r.conclude(out)
			if err := r.add(record.Record{Status: &change}); err != nil {
				return false, err
			}
		}
		more := change.To == record.Done && len(r.facts.Queue) > 0 ||
			change.To == record.Paused && !change.Held && r.facts.Nudges != out.nudges
		if more {
			return true, nil
		}
		pending := len(r.pending)
		if err := r.flushAndRelease(); err != nil || !r.leased || pending == 0 {
			return false, cmp.Or(err, cause, r.fault)
		}
		r.mu.Unlock()
		err := r.readInbox()
		r.mu.Lock()
		if err != nil {
			return false, err
		}
	}
}

// conclude says which status an outcome leaves the run in. The caller holds mu.
func (r *owner) conclude(out *outcome) (record.StatusChange, error) {
	switch {
	case r.facts.Cancelling:
		return record.StatusChange{To: record.Cancelled}, ErrCancelled
	case r.fault != nil:
		out = failure(r.fault)
	case out.status == record.Paused && r.store == nil:
		out = failure(fmt.Errorf("it has to pause %s, which takes a store; give Config.Store to the graph that is started", r.pausePoint()))
	}
	change := record.StatusChange{To: out.status, Idle: out.status == record.Running}
	switch out.status {
	case record.Failed:
		change.Error = errorText(out.err)
	case record.Paused:
		change.Held = out.gated || r.pauseAsked
		return change, r.badAnswer
	}
	return change, out.err
}

func (r *owner) pausePoint() string {
	if waiting := r.facts.Waiting(); len(waiting) > 0 {
		return fmt.Sprintf("for question %q of task %q", waiting[0].Name, r.facts.Path(waiting[0].At, waiting[0].Task))
	}
	return fmt.Sprintf("at task %q", r.facts.Path(nil, 0))
}

func (r *owner) brokenBy() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.broken
}

// asStored reads the run back after a failure that left the facts in memory ahead
// of the store.
func (l *level[S]) asStored(cause error) Run[S] {
	r := l.run
	if r.lease.ID == "" {
		return Run[S]{} // it was never created
	}
	r.close()
	run, err := l.g.Load(r.background, r.id)
	if err != nil {
		run = Run[S]{ID: r.id, Graph: l.g.name, Status: Failed}
	}
	run.Error = errorText(cause)
	r.emit(Event{Kind: RunEvent, Time: r.now(), RunID: r.id, Graph: l.g.name, Step: run.Step, Status: Failed, Error: run.Error})
	return run
}

// settle ends a call that finds nothing to run.
func (l *level[S]) settle() (Run[S], error) {
	err := l.run.settle()
	if err == nil && l.run.facts.Cancelling {
		err = ErrCancelled
	}
	return l.view(), err
}

func (l *level[S]) view() Run[S] {
	l.run.mu.Lock()
	run := view[S](l.run.id, l.run.facts, false)
	l.run.mu.Unlock()
	l.g.plan.Clone(&run.State, l.state)
	return run
}
