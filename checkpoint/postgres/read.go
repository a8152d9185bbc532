package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/checkpoint"
)

const (
	defaultListLimit = 100
	maxReadRecords   = 1024
	maxReadBytes     = 4 << 20
)

func (s *Store) queryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return s.pool.QueryRow(ctx, s.sql.expand(sql), args...)
}

// scanInfo reads the columns of {info}, and any that follow into more.
func scanInfo(row pgx.Row, more ...any) (checkpoint.Info, error) {
	var i checkpoint.Info
	var wake *time.Time
	err := row.Scan(append([]any{
		&i.ID, &i.Graph, &i.Status, &i.Step, &i.Base, &wake, &i.Serial,
		&i.First, &i.Next, &i.Posted, &i.Acked, &i.Leased, &i.Created, &i.Updated,
	}, more...)...)
	if wake != nil {
		i.Wake = wake.UTC()
	}
	i.Created, i.Updated = i.Created.UTC(), i.Updated.UTC()
	return i, err
}

// Info implements [checkpoint.Store].
func (s *Store) Info(ctx context.Context, id string) (info checkpoint.Info, err error) {
	err = s.onRun(ctx, id, func(ctx context.Context, _ bool) error {
		r, err := s.standing(ctx, id)
		info = r.Info
		return err
	})
	return info, err
}

// Read implements [checkpoint.Store].
func (s *Store) Read(ctx context.Context, id string, from int64, limit int) ([]checkpoint.Record, error) {
	if limit <= 0 || limit > maxReadRecords {
		limit = maxReadRecords
	}
	return s.records(ctx, id, `
		SELECT start, next_seq, seq, data
		FROM (SELECT serial, next_seq, least(greatest(first_seq, $2), next_seq) AS start FROM {schema}.reeve_runs WHERE id = $1) r
		LEFT JOIN LATERAL (
			SELECT seq, data, sum(length(data)) OVER (ORDER BY seq) - length(data) AS bytes_before
			FROM {schema}.reeve_log WHERE run = serial AND seq >= start AND seq < start + $3
		) l ON bytes_before < $4
		ORDER BY seq`, from, limit, maxReadBytes)
}

// Inbox implements [checkpoint.Store].
func (s *Store) Inbox(ctx context.Context, id string) ([]checkpoint.Record, error) {
	return s.records(ctx, id, `
		SELECT acked + 1, posted + 1, seq, data
		FROM {schema}.reeve_runs LEFT JOIN {schema}.reeve_inbox ON run = serial AND seq > acked
		WHERE id = $1 ORDER BY seq`)
}

// records runs a query on a run, whose ID is its first argument. Each row holds
// the range that should exist and one record, or nulls if there is none.
func (s *Store) records(ctx context.Context, id, sql string, args ...any) (records []checkpoint.Record, err error) {
	err = s.onRun(ctx, id, func(ctx context.Context, _ bool) error {
		rows, err := s.pool.Query(ctx, s.sql.expand(sql), append([]any{id}, args...)...)
		if err != nil {
			return err
		}
		var (
			found      []checkpoint.Record
			start, end int64
			seq        *int64
			data       []byte
		)
		tag, err := pgx.ForEachRow(rows, []any{&start, &end, &seq, &data}, func() error {
			switch want := start + int64(len(found)); {
			case seq != nil && *seq == want:
				found, data = append(found, checkpoint.Record{Seq: want, Data: data}), nil
			case want < end:
				return fmt.Errorf("%w: the row of entry %d is missing", checkpoint.ErrDamaged, want)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return checkpoint.ErrNotFound
		}
		records = found
		return nil
	})
	return records, err
}

// List implements [checkpoint.Store]. With [checkpoint.Query.Due] it reads only
// runs that are due or at work.
func (s *Store) List(ctx context.Context, query checkpoint.Query) (infos []checkpoint.Info, err error) {
	if !isText(query.Graph) || !isText(query.Status) {
		return nil, ctx.Err() // no run has it, and PostgreSQL would refuse to look
	}
	sql, args := listSQL(query)
	// Which index is best depends on the values, so no plan is kept.
	args = append([]any{pgx.QueryExecModeExec}, args...)
	err = s.retry(ctx, func(ctx context.Context, _ bool) error {
		rows, err := s.pool.Query(ctx, s.sql.expand(sql), args...)
		if err == nil {
			infos, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (checkpoint.Info, error) { return scanInfo(row) })
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("postgres: list runs: %w", err)
	}
	return infos, nil
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func listSQL(q checkpoint.Query) (sql string, args []any) {
	bind := func(value any) string {
		args = append(args, value)
		return fmt.Sprint("$", len(args))
	}
	source := `{schema}.reeve_runs`
	if !q.Due.IsZero() {
		// OFFSET keeps the planner from walking every run in order of serial instead.
		source = `(SELECT * FROM ` + source + ` WHERE due <= ` + bind(nullTime(q.Due)) + ` AND NOT {leased} OFFSET 0) r`
	}
	sql = `SELECT {info} FROM ` + source + ` WHERE true`
	if q.Graph != "" {
		sql += ` AND graph = ` + bind(q.Graph)
	}
	if q.Status != "" {
		sql += ` AND status = ` + bind(q.Status)
	}
	if q.Before != 0 {
		sql += ` AND serial < ` + bind(q.Before)
	}
	if q.Limit <= 0 {
		q.Limit = defaultListLimit
	}
	sql += ` ORDER BY serial DESC LIMIT ` + bind(q.Limit)
	return sql, args
}
