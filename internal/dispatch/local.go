package dispatch

import (
	"context"
	"sync"
	"time"
)

// Serve advances due runs on goroutines until ctx ends, and waits for them.
func (d *Dispatcher) Serve(ctx context.Context) error {
	runCtx, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	var (
		owners sync.WaitGroup
		active sync.Map // by runKey: a run is listed until its goroutine has the lease
		slots  = make(chan struct{}, d.MaxRuns)
	)
	// Each listing is worked off before the next, so every due run gets its turn.
	err := d.Sweep(ctx, func(due []Run) error {
		for _, run := range due {
			if _, taken := active.LoadOrStore(run.key(), true); taken {
				continue
			}
			if time.Now().Before(d.attempts.notBefore(run)) { // an attempt has ended since the listing
				active.Delete(run.key())
				continue
			}
			select {
			case slots <- struct{}{}:
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			owners.Go(func() {
				defer func() {
					active.Delete(run.key())
					<-slots
					d.rouse()
				}()
				d.Advance(runCtx, run)
			})
		}
		return nil
	})
	defer time.AfterFunc(d.Grace, interrupt).Stop()
	owners.Wait()
	return err
}
