package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reeve-go/reeve/checkpoint"
)

var errEmptyBatch = errors.New("a batch needs at least one record")

// Create implements [checkpoint.Store].
func (s *Store) Create(ctx context.Context, id, graph string, first checkpoint.Batch) (checkpoint.Lease, error) {
	switch err := checkpoint.CheckID(id); {
	case err != nil:
		return checkpoint.Lease{}, runError(id, err)
	case len(first.Records) == 0:
		return checkpoint.Lease{}, runError(id, errEmptyBatch)
	case first.Seq != 0:
		return checkpoint.Lease{}, runError(id, fmt.Errorf("%w: the first batch starts at record %d", checkpoint.ErrSequence, first.Seq))
	}
	token, head := newToken(), first.Head
	var serial int64 // which is also the first epoch
	err := s.onRun(ctx, id, func(ctx context.Context, isRetry bool) error {
		err := s.queryRow(ctx, `
			WITH run AS (
				INSERT INTO {schema}.reeve_runs (serial, epoch, id, graph, status, step, base, wake, next_seq, lease_until, created_by)
				SELECT n, n, $1, $2, $3, $4, $5, $6, cardinality($7::bytea[]), CASE WHEN NOT $8 THEN {expiry} END, $9
				FROM {number} n
				ON CONFLICT (id) DO NOTHING
				RETURNING serial, {announce if due}
			), records AS (
				INSERT INTO {schema}.reeve_log (run, seq, epoch, data)
				SELECT serial, n - 1, serial, coalesce(data, '') FROM run, unnest($7::bytea[]) WITH ORDINALITY r (data, n)
			)
			SELECT serial FROM run`,
			id, graph, head.Status, head.Step, head.Base, nullTime(head.Wake), first.Records, first.Release, token).Scan(&serial)
		if isRetry && errors.Is(err, pgx.ErrNoRows) {
			err = s.queryRow(ctx, `SELECT serial FROM {schema}.reeve_runs WHERE id = $1 AND created_by = $2`, id, token).Scan(&serial)
		}
		if errors.Is(err, pgx.ErrNoRows) {
			return checkpoint.ErrExists
		}
		return err
	})
	if err != nil {
		return checkpoint.Lease{}, err
	}
	return checkpoint.Lease{ID: id, Epoch: serial, TTL: s.lease}, nil
}

func nullTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.Truncate(time.Microsecond))
}

// Post implements [checkpoint.Store].
func (s *Store) Post(ctx context.Context, id string, after int64, data []byte) error {
	token := newToken()
	return s.onRun(ctx, id, func(ctx context.Context, _ bool) error {
		// An acknowledged message keeps its row, without the data, so that even a
		// late retry runs into its token.
		err := s.queryRow(ctx, `
			WITH run AS (
				UPDATE {schema}.reeve_runs SET posted = posted + 1 WHERE id = $1 AND ($2 OR posted = $3)
				RETURNING serial, posted, pg_notify('{channel}', '`+postedNews+`' || id)::text
			)
			INSERT INTO {schema}.reeve_inbox (run, seq, posted_by, data)
			SELECT serial, posted, $4, coalesce($5::bytea, '') FROM run
			RETURNING seq`, id, after == checkpoint.Any, after, token, data).Scan(nil)
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.ConstraintName == "reeve_inbox_once" {
			return nil
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		var posted int64
		var landed bool
		err = s.queryRow(ctx, `
			SELECT posted, EXISTS (SELECT FROM {schema}.reeve_inbox WHERE run = serial AND posted_by = $2)
			FROM {schema}.reeve_runs WHERE id = $1`, id, token).Scan(&posted, &landed)
		switch {
		case err != nil || landed:
			return err
		case after == checkpoint.Any || after == posted:
			return errAgain
		}
		return fmt.Errorf("%w: the message was to follow number %d, but the last is %d", checkpoint.ErrSequence, after, posted)
	})
}

// Trim implements [checkpoint.Store].
func (s *Store) Trim(ctx context.Context, lease checkpoint.Lease, first checkpoint.Record) error {
	return s.onLease(ctx, lease, func(ctx context.Context, _ bool) error {
		err := s.queryRow(ctx, `
			WITH run AS (
				UPDATE {schema}.reeve_runs SET first_seq = $3, base = greatest(base, $3)
				WHERE {held} AND first_seq <= $3 AND $3 < next_seq
				RETURNING serial
			), removed AS (
				DELETE FROM {schema}.reeve_log WHERE run = (SELECT serial FROM run) AND seq < $3
			), replaced AS (
				UPDATE {schema}.reeve_log SET data = coalesce($4::bytea, '') WHERE run = (SELECT serial FROM run) AND seq = $3
			)
			SELECT serial FROM run`, lease.ID, lease.Epoch, first.Seq, first.Data).Scan(nil)
		return s.explain(ctx, lease, err, fmt.Errorf("%w: the log holds no record %d to trim to", checkpoint.ErrSequence, first.Seq))
	})
}

// Delete implements [checkpoint.Store].
func (s *Store) Delete(ctx context.Context, lease checkpoint.Lease) error {
	return s.onLease(ctx, lease, func(ctx context.Context, isRetry bool) error {
		err := s.queryRow(ctx, `
			WITH run AS (
				DELETE FROM {schema}.reeve_runs WHERE {held} RETURNING serial
			), records AS (
				DELETE FROM {schema}.reeve_log WHERE run = (SELECT serial FROM run)
			)
			SELECT serial FROM run`, lease.ID, lease.Epoch).Scan(nil)
		if err = s.explain(ctx, lease, err, checkpoint.ErrLeaseLost); isRetry && errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		return err
	})
}
