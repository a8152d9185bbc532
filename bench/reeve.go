package main

import (
	"context"
	"fmt"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

type routerFor func(loop) graph.Router[loopState]

var loopTargets = append([]string{graph.End}, workers...)

func (l loop) route(s loopState) []graph.Route {
	if s.N >= l.Steps {
		return graph.To(graph.End)
	}
	return graph.To(s.Next)
}

func goRouter(work loop) graph.Router[loopState] {
	return graph.RouteFunc(func(_ context.Context, s loopState) ([]graph.Route, error) {
		return work.route(s), nil
	}, loopTargets...)
}

func celRouter(work loop) graph.Router[loopState] {
	return conditions.CEL[loopState](
		conditions.When(fmt.Sprint("state.n >= ", work.Steps), graph.End),
		conditions.When(`state.next == "a"`, "a"),
		conditions.When(`state.next == "b"`, "b"),
		conditions.Else("c"))
}

func compileLoop(work loop, router routerFor, store checkpoint.Store) (*graph.Graph[loopState], error) {
	b := graph.New[loopState]("loop")
	for node, name := range loopNodes {
		b.AddNode(name, func(_ context.Context, s *loopState) error {
			work.act(s, node)
			return nil
		})
	}
	for _, name := range workers {
		b.AddEdge(name, supervisor)
	}
	b.SetEntry(supervisor)
	b.AddConditionalEdges(supervisor, router(work))
	return b.Compile(graph.Config{Store: store, MaxSteps: work.Steps})
}

func measureLoop(ctx context.Context, t *trial, work loop, router routerFor, store checkpoint.Store) error {
	g, err := compileLoop(work, router, store)
	if err != nil {
		return err
	}
	return work.measure(t, func(id string) (loopState, error) {
		run, err := g.Start(ctx, id, loopState{})
		return run.State, err
	})
}

func reeveUnstoredLoop(work loop, router routerFor) measureFunc {
	return func(ctx context.Context, t *trial) error { return measureLoop(ctx, t, work, router, nil) }
}

func reeveStoredLoop(work loop) measureFunc {
	return func(ctx context.Context, t *trial) error {
		err := withStore(t, func(store checkpoint.Store) error { return measureLoop(ctx, t, work, goRouter, store) })
		if err != nil {
			return err
		}
		return withStore(t, func(store checkpoint.Store) error {
			g, err := compileLoop(work, goRouter, store)
			if err != nil {
				return err
			}
			return forEach(work.Runs, 1, func(i int) error { return checkStoredLoop(ctx, g, runID(i), work) })
		})
	}
}

func checkStoredLoop(ctx context.Context, g *graph.Graph[loopState], id string, work loop) error {
	run, err := g.Load(ctx, id)
	if err != nil {
		return err
	}
	if err := expect("stored steps", run.Step, work.Steps); err != nil {
		return err
	}
	return work.check(run.State)
}

type fanOutState struct {
	Total int `json:"total"`
	Sum   int `json:"sum"` // the total, as the join saw it
}

func compileFanOut(work fanOut, store checkpoint.Store) (*graph.Graph[fanOutState], error) {
	b := graph.New[fanOutState]("fan-out")
	b.AddNode("split", func(context.Context, *fanOutState) error { return nil })
	task := graph.AddSent(b, "task",
		func(_ context.Context, i int) (int, error) { return double(i), nil },
		func(s *fanOutState, out int) { s.Total += out })
	b.AddNode("join", func(_ context.Context, s *fanOutState) error {
		s.Sum = s.Total
		return nil
	})
	b.SetEntry("split")
	b.AddConditionalEdges("split", graph.RouteFunc(func(context.Context, fanOutState) ([]graph.Route, error) {
		routes := make([]graph.Route, work)
		for i := range routes {
			routes[i] = task.Send(i)
		}
		return routes, nil
	}, "task"))
	b.AddEdge("task", "join")
	b.AddEdge("join", graph.End)
	return b.Compile(graph.Config{Store: store})
}

func measureFanOut(ctx context.Context, t *trial, work fanOut, store checkpoint.Store) error {
	g, err := compileFanOut(work, store)
	if err != nil {
		return err
	}
	return work.measure(t, func() (int, error) {
		run, err := g.Start(ctx, runID(0), fanOutState{})
		return run.State.Sum, err
	})
}

func reeveUnstoredFanOut(work fanOut) measureFunc {
	return func(ctx context.Context, t *trial) error { return measureFanOut(ctx, t, work, nil) }
}

func reeveStoredFanOut(work fanOut) measureFunc {
	return func(ctx context.Context, t *trial) error {
		err := withStore(t, func(store checkpoint.Store) error { return measureFanOut(ctx, t, work, store) })
		if err != nil {
			return err
		}
		return withStore(t, func(store checkpoint.Store) error {
			g, err := compileFanOut(work, store)
			if err != nil {
				return err
			}
			run, err := g.Load(ctx, runID(0))
			if err != nil {
				return err
			}
			return work.check(run.State.Sum)
		})
	}
}

// withStore opens the trial's file for the length of use, so that a second call
// sees only what the first left on disk.
func withStore(t *trial, use func(checkpoint.Store) error) (err error) {
	store, err := checkpoint.Open(t.storePath())
	if err != nil {
		return err
	}
	defer closeInto(&err, store)
	return use(store)
}
