package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

const (
	openTime       metric = "ms to open"
	listTime       metric = "ms to list"
	loadTime       metric = "ms to load"
	historyMemory  metric = "KB in History"
	heldMemory     metric = "bytes held/run"
	heldGoroutines metric = "goroutines held"
)

// scalingRows check that Reeve's costs grow only with the job. Where the aim is
// "no growth", the bound leaves room for noise but not for linear growth.
func scalingRows(size scale) []row {
	return []row{diskRow(size), fullFileRow(size), longHistoryRow(size), memoryRow(size), agentDiskRow(size)}
}

func diskRow(size scale) row {
	const short, long, sliding = reeve, "reeve, 10 × the steps", "reeve, 10 ×, sliding window"
	window := appending(size.steps(10_000))
	window.window = size.of(1000)
	return row{
		name: "S1", title: "W4's disk", once: true,
		metrics: []metric{diskUsed},
		entries: []*entry{
			{name: short, measure: reeveStoredLoop(appending(size.steps(1000)))},
			{name: long, measure: reeveStoredLoop(appending(window.Steps))},
			{name: sliding, measure: reeveStoredLoop(window)},
		},
		targets: []target{{long, diskUsed, atMost, 12, short}, {sliding, diskUsed, atMost, 1.5, long}},
	}
}

func fullFileRow(size scale) row {
	work, finished := manyRuns(size), size.of(100_000)
	full := "reeve, " + number(float64(finished)) + " finished runs"
	return row{
		name: "S2", title: "W3 in a full file",
		metrics: []metric{stepRate, openTime, listTime},
		entries: []*entry{
			{name: reeve, measure: amongFinishedRuns(work, 0)},
			{name: full, measure: amongFinishedRuns(work, finished)},
		},
		targets: []target{
			{full, stepRate, atLeast, 0.7, reeve},
			{full, openTime, atMost, 1000, ""},
			{full, listTime, atMost, 3, reeve},
		},
	}
}

// amongFinishedRuns times opening the file, listing its paused runs, and work.
func amongFinishedRuns(work loop, finished int) measureFunc {
	const paused = 50
	return func(ctx context.Context, t *trial) error {
		err := withStore(t, func(store checkpoint.Store) error {
			g, err := compileTicket(store)
			if err != nil {
				return err
			}
			// The paused runs are the oldest, so a scan would meet them last.
			return errors.Join(addRuns(ctx, g, graph.Paused, 0, paused), addRuns(ctx, g, graph.Done, 0, finished))
		})
		if err != nil {
			return err
		}
		start := time.Now()
		return withStore(t, func(store checkpoint.Store) error {
			t.sample[openTime] = milliseconds(time.Since(start))
			err := t.average(listTime, 20, func(int) error {
				runs, err := store.List(ctx, checkpoint.Query{Status: string(graph.Paused)})
				if err != nil {
					return err
				}
				return expect("paused runs", len(runs), paused)
			})
			if err != nil {
				return err
			}
			return measureLoop(ctx, t, work, goRouter, store)
		})
	}
}

func longHistoryRow(size scale) row {
	const long = "reeve, 10 × the steps"
	return row{
		name: "S3", title: "Reading a long run",
		metrics: []metric{loadTime, historyMemory},
		entries: []*entry{
			{name: reeve, measure: readBack(size.steps(1000))},
			{name: long, measure: readBack(size.steps(10_000))},
		},
		targets: []target{{long, loadTime, atMost, 2, reeve}, {long, historyMemory, atMost, 2, reeve}},
	}
}

// readBack times Load on runs of a small state, and weighs History half-way.
func readBack(steps int) measureFunc {
	// Lengths differ, so that the runs end at different distances from a snapshot.
	const runs = 8
	workOf := func(i int) loop { return loop{Runs: 1, Steps: (steps + i*steps/37) | 1} }
	return func(ctx context.Context, t *trial) error {
		return withStore(t, func(store checkpoint.Store) error {
			var graphs [runs]*graph.Graph[loopState]
			err := forEach(runs, runs, func(i int) (err error) {
				if graphs[i], err = compileLoop(workOf(i), goRouter, store); err != nil {
					return err
				}
				if _, err := graphs[i].Start(ctx, runID(i), loopState{}); err != nil {
					return err
				}
				return checkStoredLoop(ctx, graphs[i], runID(i), workOf(i))
			})
			if err != nil {
				return err
			}
			err = t.average(loadTime, 10*runs, func(i int) error {
				_, err := graphs[i%runs].Load(ctx, runID(i%runs))
				return err
			})
			if err != nil {
				return err
			}
			seen, halfWay := 0, 0.0
			for _, err := range graphs[0].History(ctx, runID(0)) {
				if err != nil {
					return err
				}
				if seen++; seen == steps/2+1 {
					halfWay = liveBytes()
				}
			}
			t.sample[historyMemory] = (halfWay - liveBytes()) / 1e3
			runtime.KeepAlive(graphs)
			return expect("checkpoints", seen, steps+1)
		})
	}
}

func memoryRow(size scale) row {
	const finished, paused = "reeve, finished", "reeve, paused"
	const pointer = 8 // keeping anything for each run would cost at least this
	first, all := size.of(1000), max(2, size.of(100_000))
	return row{
		name: "S4", title: fmt.Sprintf("From %s runs to %s", number(float64(first)), number(float64(all))), once: true,
		metrics: []metric{heldMemory, heldGoroutines},
		entries: []*entry{
			{name: finished, measure: growth(graph.Done, first, all)},
			{name: paused, measure: growth(graph.Paused, first, all)},
		},
		targets: []target{
			{finished, heldMemory, atMost, pointer, ""}, {finished, heldGoroutines, atMost, 0, ""},
			{paused, heldMemory, atMost, pointer, ""}, {paused, heldGoroutines, atMost, 0, ""},
		},
	}
}

// growth weighs the process after its first runs and again after all of them.
func growth(status graph.Status, first, all int) measureFunc {
	return func(ctx context.Context, t *trial) error {
		return withStore(t, func(store checkpoint.Store) error {
			g, err := compileTicket(store)
			if err != nil {
				return err
			}
			if err := addRuns(ctx, g, status, 0, first); err != nil {
				return err
			}
			bytes, goroutines := liveBytes(), runtime.NumGoroutine()
			if err := addRuns(ctx, g, status, first, all); err != nil {
				return err
			}
			t.sample[heldMemory] = (liveBytes() - bytes) / float64(all-first)
			t.sample[heldGoroutines] = float64(runtime.NumGoroutine() - goroutines)
			runtime.KeepAlive(g)
			return nil
		})
	}
}

type ticket struct {
	Ask bool `json:"ask"`
}

// compileTicket makes a graph of one node, which asks a question if told to.
func compileTicket(store checkpoint.Store) (*graph.Graph[ticket], error) {
	approve := graph.NewQuestion[string, bool]("approve")
	b := graph.New[ticket]("ticket")
	b.AddNode("handle", func(ctx context.Context, t *ticket) (err error) {
		if t.Ask {
			_, err = approve.Ask(ctx, "refund")
		}
		return err
	})
	b.SetEntry("handle")
	b.AddEdge("handle", graph.End)
	return b.Compile(graph.Config{Store: store})
}

// addRuns starts the runs numbered from first up to end, and leaves them done or paused.
func addRuns(ctx context.Context, g *graph.Graph[ticket], status graph.Status, first, end int) error {
	return forEach(end-first, 256, func(i int) error {
		run, err := g.Start(ctx, fmt.Sprint(status, "-", first+i), ticket{Ask: status == graph.Paused})
		if err == nil && run.Status != status {
			err = fmt.Errorf("wrong result: a run is %s, want %s", run.Status, status)
		}
		return err
	})
}
