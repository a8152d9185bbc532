package graph_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// renewingStore grants leases of 15 s, whose renewals fail as trouble says.
type renewingStore struct {
	checkpoint.Store
	trouble func(ctx context.Context) error
}

func (s renewingStore) Acquire(ctx context.Context, id string) (checkpoint.Lease, checkpoint.Info, error) {
	lease, info, err := s.Store.Acquire(ctx, id)
	lease.TTL = 15 * time.Second
	return lease, info, err
}

func (s renewingStore) Renew(ctx context.Context, lease checkpoint.Lease) (int64, error) {
	if err := s.trouble(ctx); err != nil {
		return 0, err
	}
	return s.Store.Renew(ctx, lease)
}

func TestATaskRunsOnlyWhileItsLeaseIsRenewed(t *testing.T) {
	hang := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
	for name, c := range map[string]struct {
		// trouble lasts from 12 s, which is 2 s after a renewal, for so long.
		trouble func(context.Context) error
		lasts   time.Duration
		// stopsBy is zero for a run that finishes.
		stopsBy time.Duration
	}{
		"a short outage": {func(context.Context) error { return errBoom }, 9 * time.Second, 0},
		"a long outage":  {func(context.Context) error { return errBoom }, time.Hour, 25 * time.Second},
		"no answer":      {hang, time.Hour, 25 * time.Second},
		"a takeover":     {func(context.Context) error { return checkpoint.ErrLeaseLost }, time.Hour, 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, began := t.Context(), time.Now()
				g := compile(t, only(busyFor(time.Hour)), renewingStore{checkpoint.NewMemory(), func(ctx context.Context) error {
					if into := time.Since(began) - 12*time.Second; into >= 0 && into < c.lasts {
						return c.trouble(ctx)
					}
					return nil
				}})
				noError(t, g.Submit(ctx, "r", ledger{}))
				err := g.Untyped().Advance(ctx, "r")
				if c.stopsBy == 0 {
					noError(t, err)
					done(t)(g.Load(ctx, "r"))
					return
				}
				errorIs(t, err, nil, "renewing the lease")
				if took := time.Since(began); took > c.stopsBy {
					t.Errorf("the task ran for %v, want at most %v", took, c.stopsBy)
				}
				same(t, "step", expect[ledger](t, graph.Running)(g.Load(ctx, "r")).Step, 0)
			})
		})
	}
}
