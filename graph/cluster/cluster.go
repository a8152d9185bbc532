// Package cluster spreads runs over worker processes that share one PostgreSQL.
//
// Each worker compiles the graphs on a [postgres.Store] and calls [Serve]:
//
//	err := cluster.Serve(ctx, cluster.Config{}, g.Untyped())
//
// Any other process needs only the store. What it submits, answers, queues, pauses
// or cancels through the ordinary methods of [graph.Graph] and [graph.Runs], a
// worker picks up. Each stretch of a run, from being taken up until it pauses or
// ends, is one job in River. The run's lease, and never the job, says who may
// write, so a job that is lost or repeated does no harm.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/dispatch"
)

// Config holds a worker's settings. The zero value is ready.
type Config struct {
	// MaxRuns is the most runs that this worker has at work at once, over all its
	// graphs. The default is 64.
	MaxRuns int
	// Poll is how often the worker looks for lapsed leases and for work that the
	// store did not announce. The default is a second.
	Poll time.Duration
	// Grace is how long the runs at work may go on once the context has ended,
	// before they are interrupted and handed over. The default is no time.
	Grace time.Duration
	// OnError is as in [graph.ServeConfig].
	OnError func(id string, err error)
	// Schema holds River's tables, apart from those of any River that the
	// application has. It is created if it is missing. All workers of a store must
	// agree on it, and stores that share a database need one each. The default is
	// reeve_river.
	Schema string
	// Ready, if set, is called once the worker takes jobs.
	Ready func()
}

// Serve makes this process a worker for the graphs until ctx ends. They must share
// one [postgres.Store]; other workers may have other graphs. It sets up River's
// tables first, which any number of workers may do at once.
//
// It does for a cluster what [graph.Serve] does for one process, and rides out a
// restart of the database. It returns once its runs have been handed over, with
// nil unless it could not start or the store was closed.
func Serve(ctx context.Context, cfg Config, graphs ...graph.Untyped) error {
	if err := serve(ctx, cfg, graphs); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	return nil
}

func serve(ctx context.Context, cfg Config, graphs []graph.Untyped) error {
	d, err := dispatch.New(dispatch.Config{MaxRuns: cfg.MaxRuns, Poll: cfg.Poll, Grace: cfg.Grace, OnError: cfg.OnError}, graphs)
	if err != nil {
		return err
	}
	store, err := sharedStore(graphs)
	if err != nil {
		return err
	}
	q, err := openQueue(ctx, store, cmp.Or(cfg.Schema, "reeve_river"), d, graphs)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil //nolint:nilerr // it was told to stop before it had started
	case err != nil:
		return err
	}
	defer q.close()
	if cfg.Ready != nil {
		cfg.Ready()
	}
	return d.Sweep(ctx, func(due []dispatch.Run) error { return q.offer(ctx, due) })
}

func sharedStore(graphs []graph.Untyped) (*postgres.Store, error) {
	first, _ := graphs[0].Runs().Store().(*postgres.Store)
	for _, g := range graphs {
		switch store, ok := g.Runs().Store().(*postgres.Store); {
		case !ok:
			return nil, fmt.Errorf("graph %q does not keep its runs in PostgreSQL; on one machine, use graph.Serve", g.Name())
		case store != first:
			return nil, errors.New("the graphs must share one store")
		}
	}
	return first, nil
}
