package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/dispatch"
)

const queueName = "reeve"

// queue is one worker's River.
type queue struct {
	dispatcher *dispatch.Dispatcher
	pool       *pgxpool.Pool
	client     *river.Client[pgx.Tx]
	// jobs is River's table, quoted.
	jobs string
	// interrupt cancels the contexts of the runs at work.
	interrupt context.CancelFunc
}

// stretch is a job's arguments.
type stretch struct{ dispatch.Run }

// Kind differs by graph, so that a worker fetches only what it can run.
func (s stretch) Kind() string { return safeName(s.Graph) }

// safeName turns any text into a name that River accepts.
func safeName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("reeve_%x", sum[:12])
}

func openQueue(ctx context.Context, store *postgres.Store, schema string, d *dispatch.Dispatcher, graphs []graph.Untyped) (_ *queue, err error) {
	pool, err := openPool(ctx, store.Pool().Config())
	if err != nil {
		return nil, err
	}
	runCtx, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			interrupt()
			pool.Close()
		}
	}()
	q := &queue{dispatcher: d, pool: pool, jobs: pgx.Identifier{schema, "river_job"}.Sanitize(), interrupt: interrupt}

	// A job always succeeds, and its own context is not the run's: whether and when
	// a run is tried again goes by the store alone.
	work := river.WorkFunc(func(_ context.Context, job *river.Job[stretch]) error {
		d.Advance(runCtx, job.Args.Run)
		return nil
	})
	workers := river.NewWorkers()
	for _, g := range graphs { // AddWorker would take the kind from a zero value
		river.AddWorkerArgs(workers, stretch{dispatch.Run{Graph: g.Name()}}, work)
	}
	logger := slog.New(warningsOnly{slog.Default().Handler()})
	q.client, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		Schema:                      schema,
		Logger:                      logger,
		Workers:                     workers,
		Queues:                      map[string]river.QueueConfig{queueName: {MaxWorkers: d.MaxRuns}},
		FetchOnlyKnownKinds:         true,
		FetchCooldown:               2 * time.Millisecond,
		FetchPollInterval:           250 * time.Millisecond,
		JobTimeout:                  -1,
		MaxAttempts:                 1,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return nil, fmt.Errorf("setting up River: %w", err)
	}
	if err := migrate(ctx, pool, schema, logger); err != nil {
		return nil, fmt.Errorf("setting up River's tables in schema %q: %w", schema, err)
	}
	if err := q.client.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, fmt.Errorf("starting River: %w", err)
	}
	return q, nil
}

// close takes no more jobs, and waits until the runs at work are handed over.
func (q *queue) close() {
	defer time.AfterFunc(q.dispatcher.Grace, q.interrupt).Stop()
	_ = q.client.Stop(context.Background()) // it fails only when its context ends
	q.interrupt()
	q.pool.Close()
}

// openPool gives River connections of its own, on which the database ends a stalled
// transaction. Its locks would otherwise keep other workers from adding jobs.
func openPool(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	config.MaxConns, config.MinConns, config.MinIdleConns = 4, 0, 0
	theirs := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '3s'`)
		if err == nil && theirs != nil {
			err = theirs(ctx, conn)
		}
		return err
	}
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

// warningsOnly drops River's account of its ordinary work.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
