package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
)

const busiestShare metric = "% by the busiest worker"

func clusterRow(size scale) row {
	const one, three = "reeve, 1 worker process", "reeve, 3 worker processes"
	work := manyRuns(size)
	return row{
		name: "P1", title: "W3 on PostgreSQL",
		metrics: []metric{stepRate, busiestShare},
		entries: []*entry{{name: one, measure: onCluster(work, 1)}, {name: three, measure: onCluster(work, 3)}},
		targets: []target{{one, stepRate, atLeast, 5000, ""}, {three, stepRate, atLeast, 5000, ""}},
	}
}

// onCluster leaves every step to worker processes. This one only submits, waits and checks.
func onCluster(work loop, processes int) measureFunc {
	return func(ctx context.Context, t *trial) error {
		return withPostgres(ctx, t, func(url string) (err error) {
			store, err := postgres.Open(ctx, url)
			if err != nil {
				return err
			}
			defer closeInto(&err, store)
			g, err := compileLoop(work, goRouter, store)
			if err != nil {
				return err
			}
			// With room for all the runs, the first worker to wake could take them all.
			job := workerJob{URL: url, Work: work, MaxRuns: (work.Runs + processes - 1) / processes}
			routed, err := withWorkers(ctx, job, processes, func(ctx context.Context) error {
				return t.time(work.totalSteps(), func() error {
					err := forEach(work.Runs, work.atOnce(), func(i int) error { return g.Submit(ctx, runID(i), loopState{}) })
					if err != nil {
						return err
					}
					return awaitDone(ctx, store, work.Runs)
				})
			})
			if err != nil {
				return err
			}
			total := 0
			for _, n := range routed {
				total += n
			}
			t.sample[busiestShare] = 100 * float64(slices.Max(routed)) / float64(total)
			return forEach(work.Runs, 1, func(i int) error { return checkStoredLoop(ctx, g, runID(i), work) })
		})
	}
}

func awaitDone(ctx context.Context, store checkpoint.Store, runs int) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 10*time.Minute, errors.New("the workers did not finish in ten minutes"))
	defer cancel()
	for {
		listed, err := store.List(ctx, checkpoint.Query{Limit: runs})
		if err != nil {
			return err
		}
		done := 0
		for _, run := range listed {
			if run.Status == string(graph.Failed) {
				return fmt.Errorf("%s failed", run.ID)
			} else if run.Status == string(graph.Done) {
				done++
			}
		}
		if done == runs {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
