package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/checkpoint"
)

// newToken marks one call, so that its retries know its work from anyone else's.
func newToken() int64 { return rand.Int64() }

// Acquire implements [checkpoint.Store].
func (s *Store) Acquire(ctx context.Context, id string) (lease checkpoint.Lease, info checkpoint.Info, err error) {
	token := newToken()
	err = s.onRun(ctx, id, func(ctx context.Context, _ bool) (err error) {
		var epoch int64
		info, err = scanInfo(s.queryRow(ctx, `
			UPDATE {schema}.reeve_runs
			SET epoch = CASE WHEN acquired_by = $2 THEN epoch ELSE {number} END, acquired_by = $2, lease_until = {expiry}
			WHERE id = $1 AND (NOT {leased} OR acquired_by = $2)
			RETURNING {info}, epoch`, id, token), &epoch)
		if errors.Is(err, pgx.ErrNoRows) {
			if _, err = s.standing(ctx, id); err == nil {
				err = checkpoint.ErrBusy
			}
		}
		if err == nil {
			lease = checkpoint.Lease{ID: id, Epoch: epoch, TTL: s.lease}
		}
		return err
	})
	return lease, info, err
}

// Renew implements [checkpoint.Store].
func (s *Store) Renew(ctx context.Context, lease checkpoint.Lease) (posted int64, err error) {
	err = s.onLease(ctx, lease, func(ctx context.Context, _ bool) error {
		err := s.queryRow(ctx, `UPDATE {schema}.reeve_runs SET lease_until = {expiry} WHERE {held} RETURNING posted`,
			lease.ID, lease.Epoch).Scan(&posted)
		return s.explain(ctx, lease, err, checkpoint.ErrLeaseLost)
	})
	return posted, err
}

// Release implements [checkpoint.Store]. Once ctx has ended it makes one last
// attempt; if that fails, the lease lapses in its own time.
func (s *Store) Release(ctx context.Context, lease checkpoint.Lease) error {
	if checkpoint.CheckID(lease.ID) != nil {
		return nil
	}
	release := func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, s.sql.expand(`
			UPDATE {schema}.reeve_runs SET lease_until = NULL WHERE {held} RETURNING {announce if due}`), lease.ID, lease.Epoch)
		return err
	}
	err := s.retry(ctx, func(ctx context.Context, _ bool) error { return release(ctx) })
	if err != nil && ctx.Err() != nil && s.life.Err() == nil {
		err = s.attempt(context.WithoutCancel(ctx), release)
	}
	return runError(lease.ID, err)
}

// onLease is onRun for a call with a lease, which a missing run has lost too.
func (s *Store) onLease(ctx context.Context, lease checkpoint.Lease, try attempts) error {
	err := s.onRun(ctx, lease.ID, try)
	if errors.Is(err, checkpoint.ErrNotFound) {
		return fmt.Errorf("%w (%w)", err, checkpoint.ErrLeaseLost)
	}
	return err
}

// standing is what it takes to say why a write changed no row.
type standing struct {
	checkpoint.Info
	epoch, batchSeq int64
	unreleased      bool
}

func (s *Store) standing(ctx context.Context, id string) (r standing, err error) {
	r.Info, err = scanInfo(s.queryRow(ctx,
		`SELECT {info}, epoch, batch_seq, lease_until IS NOT NULL FROM {schema}.reeve_runs WHERE id = $1`, id),
		&r.epoch, &r.batchSeq, &r.unreleased)
	return r, err
}

func (r standing) heldBy(lease checkpoint.Lease) bool { return r.unreleased && r.epoch == lease.Epoch }

// explain replaces a write's "no rows" by its cause, which is ifHeld if the
// lease is good.
func (s *Store) explain(ctx context.Context, lease checkpoint.Lease, err, ifHeld error) error {
	if !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	switch r, err := s.standing(ctx, lease.ID); {
	case err != nil:
		return err
	case r.heldBy(lease):
		return ifHeld
	}
	return checkpoint.ErrLeaseLost
}
