package graph

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/reeve-go/reeve/internal/dispatch"
	"github.com/reeve-go/reeve/internal/record"
)

// advance does whatever is due for a run, and nothing if nothing is.
func (g *Graph[S]) advance(ctx context.Context, id string) error {
	_, err := g.own(ctx, id, func(root *level[S]) (Run[S], error) {
		r := root.run
		nudges := r.facts.Nudges
		if err := root.adoptInbox(); err != nil {
			return Run[S]{}, err
		}
		facts := r.facts
		wake := facts.Wake()
		due := facts.Woken || facts.Nudges != nudges && !facts.Held || !wake.IsZero() && !wake.After(r.now())
		if !due || r.over() || facts.Pausing {
			return Run[S]{}, r.settle()
		}
		if facts.Status == record.Running && !facts.Idle && facts.Crashes > 0 {
			return root.retryCrashed(ctx)
		}
		return root.execute(ctx)
	})
	return err
}

// retryCrashed takes up a run whose last two owners, or more, vanished. Such runs
// go one at a time until each has committed a step, so that the one at fault does
// not take the others with it.
func (l *level[S]) retryCrashed(ctx context.Context) (Run[S], error) {
	if crashes := l.run.facts.Crashes + 1; crashes >= maxCrashes {
		cause := fmt.Errorf("set aside: the process that ran it died %d times in a row at step %d; resume it once the cause is fixed",
			crashes, l.frame.Step)
		return Run[S]{}, cmp.Or(l.run.leave(record.StatusChange{To: record.Failed, Error: cause.Error()}), cause)
	}
	slot := dispatch.Suspects(ctx, l.g.suspect)
	select {
	case slot <- struct{}{}:
	case <-ctx.Done():
		return Run[S]{}, ctx.Err()
	}
	acquit := sync.OnceFunc(func() { <-slot })
	defer acquit()
	ctx = Observe(ctx, func(e Event) {
		if e.Kind == StepEvent && e.RunID == l.run.id && e.Path == "" {
			acquit()
		}
	})
	l.run.hooks = hooksOf(ctx)
	return l.execute(ctx)
}
