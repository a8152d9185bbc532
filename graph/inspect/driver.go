package inspect

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// driver owns what a shutdown must stop and wait for: the requests in progress
// and the runs that outlive them.
type driver struct {
	hub     *hub
	closing context.Context
	close   context.CancelFunc
	busy    sync.WaitGroup

	mu sync.Mutex
	// base carries the host program's observers and tracers into runs.
	base    context.Context
	driving map[string]int
}

func newDriver(hub *hub) *driver {
	d := &driver{hub: hub, base: context.Background(), driving: map[string]int{}}
	d.closing, d.close = context.WithCancel(context.Background())
	return d
}

func (d *driver) inherit(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.base = context.WithoutCancel(ctx)
}

// enter holds a shutdown up until leave is called, and returns a context that
// ends when one begins.
func (d *driver) enter(ctx context.Context) (_ context.Context, leave func(), _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closing.Err() != nil {
		return nil, nil, api.Refuse(api.ErrClosed, "try again when it is back")
	}
	d.busy.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(d.closing, cancel)
	return ctx, func() { stop(); cancel(); d.busy.Done() }, nil
}

// advance does what is due for a run in the background. It returns when the work
// has begun or wait ends, or with the error that kept it from beginning.
func (d *driver) advance(wait context.Context, g graph.Untyped, id string) error {
	d.mu.Lock()
	base := d.base
	d.mu.Unlock()
	ctx, leave, err := d.enter(base)
	if err != nil {
		return err
	}
	d.count(id, 1)
	outcome := make(chan error, 1)
	var once sync.Once
	ctx = graph.Observe(d.hub.observe(ctx), func(e graph.Event) {
		if e.Kind != graph.RunEvent || e.Status != graph.Failed { // else its error is about to follow
			once.Do(func() { outcome <- nil })
		}
	})
	go func() {
		defer leave()
		err := g.Advance(ctx, id)
		d.count(id, -1)
		once.Do(func() { outcome <- err })
		// A node's failure is in the run too, but a failed write is nowhere else.
		if err != nil && ctx.Err() == nil && !errors.Is(err, graph.ErrBusy) && !errors.Is(err, graph.ErrCancelled) {
			slog.WarnContext(ctx, "inspect: run stopped", "run", id, "error", err)
		}
	}()
	select {
	case err := <-outcome:
		return err
	case <-wait.Done():
		return wait.Err()
	}
}

func (d *driver) count(id string, delta int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.driving[id] += delta; d.driving[id] == 0 {
		delete(d.driving, id)
	}
}

func (d *driver) drives(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.driving[id] > 0
}

func (d *driver) shutdown(ctx context.Context) error {
	d.mu.Lock()
	d.close()
	d.mu.Unlock()
	stopped := make(chan struct{})
	go func() { d.busy.Wait(); close(stopped) }()
	select {
	case <-stopped:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("inspect: a node or a request is still at work; its run can be resumed after a restart: %w", ctx.Err())
	}
}
