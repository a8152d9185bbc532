package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
)

// Continue starts the next turn: it applies edit, which may be nil, to a done
// run's state and runs from the entry. If the ID is new it starts a run from the
// zero state. An unfinished run is [ErrNotDone]; see [Graph.Queue].
func (g *Graph[S]) Continue(ctx context.Context, id string, edit func(*S)) (Run[S], error) {
	return g.nextTurn(ctx, id, infallible(edit), (*level[S]).execute)
}

// SubmitTurn is to [Graph.Continue] what [Graph.Submit] is to [Graph.Start]: it
// stores the next turn's first checkpoint and runs nothing.
func (g *Graph[S]) SubmitTurn(ctx context.Context, id string, edit func(*S)) error {
	_, err := g.nextTurn(ctx, id, infallible(edit), (*level[S]).handOver)
	return err
}

func (g *Graph[S]) nextTurn(ctx context.Context, id string, edit func(*S) error, then action[S]) (Run[S], error) {
	if g.config.Store != nil {
		exists := false
		run, err := g.own(ctx, id, func(root *level[S]) (Run[S], error) {
			exists = true
			if err := root.requireDone(); err != nil {
				return root.view(), err
			}
			if err := root.beginTurn(edit, false); err != nil {
				return root.view(), err
			}
			return then(root, ctx)
		})
		if exists || !errors.Is(err, ErrNotFound) {
			return run, err
		}
	}
	first, err := g.edited(edit)
	if err != nil {
		return Run[S]{}, runError(id, err)
	}
	run, err := g.start(ctx, id, first, then)
	if run.ID == "" && errors.Is(err, ErrExists) {
		err = ErrBusy // another caller has just started the first turn
	}
	return run, runError(id, err)
}

// edited returns the zero state after an edit.
func (g *Graph[S]) edited(edit func(*S) error) (*S, error) {
	var zero S
	if err := g.plan.Accept(&zero, new(S)); err != nil {
		return nil, err
	}
	s := new(S)
	return s, guard(func() error {
		g.plan.Clone(s, &zero)
		return edit(s)
	})
}

func infallible[S any](edit func(*S)) func(*S) error {
	return func(s *S) error {
		if edit != nil {
			edit(s)
		}
		return nil
	}
}

func (l *level[S]) requireDone() error {
	if err := l.run.readInbox(); err != nil {
		return err
	}
	switch facts := l.run.facts; {
	case facts.Cancelling:
		return ErrCancelled
	case facts.Status != record.Done:
		return fmt.Errorf("%w: it is %s; resume it first, or queue the message", ErrNotDone, facts.Status)
	case len(facts.Queue) > 0:
		return fmt.Errorf("%w: %d queued messages come first; resume it", ErrNotDone, len(facts.Queue))
	}
	return nil
}

func (l *level[S]) beginTurn(edit func(*S) error, dequeue bool) error {
	next, changes, err := l.edit(l.state, edit)
	if err != nil {
		return fmt.Errorf("beginning a turn: %w", err)
	}
	return l.commit(&record.Checkpoint{Cause: record.CauseTurn, Changes: changes, Next: l.g.firstTasks(), Dequeue: dequeue}, next)
}
