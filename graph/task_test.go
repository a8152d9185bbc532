package graph_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/graph"
)

func TestRetriesBackOffWithJitterUpToACap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		g := inMemory(t, only(func(ctx context.Context, s *ledger) error {
			times = append(times, time.Now())
			if n, last := graph.Attempt(ctx); n != len(times) || errors.Is(last, errBoom) != (n > 1) {
				t.Errorf("attempt %d was told %d, %v", len(times), n, last)
			}
			s.Count++
			return errBoom
		}, graph.Retry(graph.RetryPolicy{Attempts: 5, Backoff: time.Second, MaxBackoff: 7 * time.Second})))
		run, err := g.Start(t.Context(), "r", ledger{})
		errorIs(t, err, errBoom, `run "r"`, `node "n"`)
		same(t, "attempts and count", []int{run.Tasks[0].Attempts, run.State.Count}, []int{5, 0})
		for i, least := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			if waited := times[i+1].Sub(times[i]); waited < least || waited > least*3/2 {
				t.Errorf("wait %d was %v", i, waited)
			}
		}
		if times[3].Sub(times[0]) == 7*time.Second {
			t.Error("no wait had jitter")
		}
		same(t, "the capped wait", times[4].Sub(times[3]), 7*time.Second)
	})
}

func TestAPermanentErrorIsNotRetried(t *testing.T) {
	runs := 0
	g := inMemory(t, only(counted(&runs, func(context.Context, *ledger) error {
		return fmt.Errorf("charging: %w", graph.Permanent(errBoom))
	}), thrice))
	errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), errBoom)
	same(t, "runs", runs, 1)
}

func TestAPauseKeepsTheAttempt(t *testing.T) {
	next := restarts(t, only(func(ctx context.Context, s *ledger) error {
		n, last := graph.Attempt(ctx)
		if n == 1 {
			return errBoom
		}
		return prompts(fmt.Sprint(n, " ", last))(ctx, s)
	}, thrice))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	logIs(t, done(t)(next().Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "yes"))), "2 boom=yes")
}

func TestATimeoutEndsEvenAnAttemptThatIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		g := inMemory(t, only(func(ctx context.Context, s *ledger) error {
			switch n, _ := graph.Attempt(ctx); n {
			case 1:
				<-ctx.Done()
			case 2:
				<-release
			}
			s.Count++
			return nil
		}, graph.Timeout(time.Second), graph.Retry(graph.RetryPolicy{Attempts: 2})))
		began := time.Now()
		errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), context.DeadlineExceeded, "timed out after 1s")
		same(t, "time taken", time.Since(began), 2100*time.Millisecond)
		close(release)
		synctest.Wait()
		same(t, "state", failed(t)(g.Load(t.Context(), "r")).State, ledger{})
	})
}

func TestAPanicInAnyUserFunctionIsAFailureWithItsStack(t *testing.T) {
	one := func(s graph.Sent[string]) []graph.Route { return []graph.Route{s.Send("x")} }
	inRouter := only(logs("n"))
	inRouter.AddConditionalEdges("n", graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) { panic(errBoom) }, graph.End))
	inMerge := only(logs("n"))
	sent := graph.AddSent(inMerge, "work", echo, func(*ledger, string) { panic(errBoom) })
	inMerge.AddConditionalEdges("n", graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) { return one(sent), nil }, "work"))
	inMerge.AddEdge("work", graph.End)
	explode := func(context.Context, *ledger) error { panic(errBoom) }
	for name, b := range map[string]*builder{
		"node":            only(explode),
		"node with limit": only(explode, graph.Timeout(time.Hour)),
		"parallel node":   fan(explode, logs("b")),
		"subgraph":        only(calling(t, only(explode))),
		"router":          inRouter,
		"merge":           inMerge,
		"sent node":       sending(func(context.Context, string) (string, error) { panic(errBoom) }, one),
		"recover": sending(func(context.Context, string) (string, error) { return "", errors.New("first") }, one,
			graph.Recover(func(string, error) string { panic(errBoom) })),
		"effect": only(func(ctx context.Context, _ *ledger) error {
			return errOf(graph.Do(ctx, "x", func(context.Context) (int, error) { panic(errBoom) }))
		}),
	} {
		t.Run(name, func(t *testing.T) {
			g := inMemory(t, b)
			errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), errBoom, "panic", "task_test.go")
			failed(t)(g.Load(t.Context(), "r"))
		})
	}

	g := inMemory(t, only(logs("n")))
	errorIs(t, errOf(g.Start(graph.Observe(t.Context(), func(graph.Event) { panic(errBoom) }), "r", ledger{})), errBoom, "observer")
	done(t)(g.Resume(t.Context(), "r"))
	errorIs(t, errOf(g.Update(t.Context(), "r", func(*ledger) { panic(errBoom) })), errBoom)
	errorIs(t, errOf(g.Continue(t.Context(), "r", func(*ledger) { panic(errBoom) })), errBoom)
	logIs(t, done(t)(g.Load(t.Context(), "r")), "n")
}

func TestANodeThatEndsItsGoroutineLeavesTheRunResumable(t *testing.T) {
	exit := true
	node := func(context.Context, *ledger) error {
		if exit {
			runtime.Goexit()
		}
		return nil
	}
	for _, b := range []*builder{only(node), fan(node, logs("b"))} {
		g := inMemory(t, b)
		exit = true
		_, _ = inBackground(func() (result, error) { return g.Start(t.Context(), "r", ledger{}) })()
		exit = false
		done(t)(g.Resume(t.Context(), "r"))
	}
}

func TestAnErrorEdgeTakesOverAfterTheRetries(t *testing.T) {
	b := chain(func(_ context.Context, s *ledger) error { s.Text = "half done"; return errBoom }, logs("b"))
	b.AddNode("handler", func(ctx context.Context, s *ledger) error {
		caught, ok := errors.AsType[*graph.NodeError](graph.Caught(ctx))
		if !ok {
			return errors.New("nothing was caught")
		}
		return logs(caught.Node+": "+caught.Err.Error())(ctx, s)
	}, graph.PauseBefore())
	b.AddErrorEdge("a", "handler")
	b.AddEdge("handler", graph.End)
	next := restarts(t, b)
	paused(t)(next().Start(t.Context(), "r", ledger{}))
	same(t, "state", done(t)(next().Resume(t.Context(), "r")).State, ledger{Log: []string{"a: boom"}})
	same(t, "the task in the history", history(t, next(), "r")[1].Tasks[0].Status, graph.Failed)
}

func TestWhatAnAbandonedEffectSpentIsStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		g := inMemory(t, only(func(ctx context.Context, _ *ledger) error {
			return errOf(graph.Do(ctx, "slow", func(ctx context.Context) (bool, error) {
				graph.Spend(ctx, "tokens", 5)
				<-release
				return true, nil
			}))
		}, graph.Timeout(time.Second)))
		same(t, "meters", failed(t)(g.Start(t.Context(), "r", ledger{})).Meters, map[string]int64{"tokens": 5})
	})
}
