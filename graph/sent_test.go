package graph_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

func sendMany(n int) func(graph.Sent[string]) []graph.Route {
	return func(sent graph.Sent[string]) []graph.Route {
		routes := make([]graph.Route, n)
		for i := range routes {
			routes[i] = sent.Send(fmt.Sprint(i))
		}
		return routes
	}
}

func TestSentTasksMergeInOrderWithinTheParallelLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, most atomic.Int32
		g, err := sending(func(_ context.Context, in string) (string, error) {
			if now := running.Add(1); now > 7 {
				t.Errorf("%d tasks at once", now)
			} else if now == 7 {
				most.Store(now)
			}
			time.Sleep(time.Second / time.Duration(len(in)))
			running.Add(-1)
			return in, nil
		}, sendMany(500)).Compile(graph.Config{Store: checkpoint.NewMemory(), MaxParallel: 7})
		noError(t, err)
		for i, got := range done(t)(g.Start(t.Context(), "r", ledger{})).State.Log {
			same(t, "output", got, fmt.Sprint(i))
		}
		same(t, "most at once", most.Load(), 7)
	})
}

func TestASentTaskStartsAsSoonAsThoseBeforeItFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		takes := map[string]time.Duration{"a": time.Second, "b": 10 * time.Second, "c": 9 * time.Second}
		g := inMemory(t, sending(func(ctx context.Context, key string) (string, error) {
			time.Sleep(takes[key])
			if key != "c" {
				errorIs(t, errOf(graph.ResultOf[string](ctx, "a")), nil, "Route.After")
				return key, nil
			}
			errorIs(t, errOf(graph.ResultOf[int](ctx, "a")), nil, "not of type int")
			before, err := graph.ResultOf[string](ctx, "a")
			return "c after " + before, err
		}, func(s graph.Sent[string]) []graph.Route {
			return []graph.Route{keyed(s, "c", "a"), keyed(s, "a"), keyed(s, "b")}
		}))
		began := time.Now()
		logIs(t, done(t)(g.Start(t.Context(), "r", ledger{})), "c after a", "a", "b")
		same(t, "time taken", time.Since(began), 10*time.Second)
	})
}

func TestATaskBehindAFailedOneStaysUnstarted(t *testing.T) {
	var ran []string
	broken := true
	b := sending(func(ctx context.Context, key string) (string, error) {
		ran = append(ran, key)
		switch {
		case key == "a" && broken:
			return "", errBoom
		case key == "c":
			return graph.ResultOf[string](ctx, "b")
		}
		return key, nil
	}, func(s graph.Sent[string]) []graph.Route {
		return []graph.Route{keyed(s, "c", "a", "b"), keyed(s, "a"), keyed(s, "b")}
	})
	d := newDisk(t)
	next := func() *graph.Graph[ledger] {
		g, err := b.Compile(graph.Config{Store: d.reopen(), MaxParallel: 1})
		noError(t, err)
		return g
	}
	run := failed(t)(next().Start(t.Context(), "r", ledger{}))
	same(t, "statuses", []graph.Status{run.Tasks[0].Status, run.Tasks[1].Status, run.Tasks[2].Status},
		[]graph.Status{graph.Pending, graph.Failed, graph.Done})
	broken = false
	logIs(t, done(t)(next().Resume(t.Context(), "r")), "b", "a", "b")
	same(t, "ran", ran, []string{"a", "b", "a", "c"})
}

func TestBadRoutesFailTheRouter(t *testing.T) {
	type sent = graph.Sent[string]
	for want, routes := range map[string]func(sent) []graph.Route{
		`unknown key "x"`:       func(s sent) []graph.Route { return []graph.Route{keyed(s, "a", "x")} },
		`have the key "a"`:      func(s sent) []graph.Route { return []graph.Route{keyed(s, "a"), keyed(s, "a")} },
		`cycle`:                 func(s sent) []graph.Route { return []graph.Route{keyed(s, "a", "b"), keyed(s, "b", "a")} },
		`the tasks ["a"]`:       func(s sent) []graph.Route { return []graph.Route{keyed(s, "a", "a")} },
		"cannot be stored":      func(s sent) []graph.Route { return []graph.Route{s.Send("\xff")} },
		"with the Send method":  func(sent) []graph.Route { return graph.To("work") },
		"its declared targets":  func(sent) []graph.Route { return graph.To("start") },
		"did not come from Add": func(sent) []graph.Route { return []graph.Route{sent{}.Send("x")} },
		"may have 1000000":      func(s sent) []graph.Route { return slices.Repeat([]graph.Route{s.Send("x")}, 1_000_001) },
	} {
		t.Run(want, func(t *testing.T) {
			errorIs(t, errOf(inMemory(t, sending(echo, routes)).Start(t.Context(), "r", ledger{})), nil, want, `router after node "start"`)
		})
	}
}

func TestAFallbackTakesTheTaskOverUnderItsKey(t *testing.T) {
	var firstRuns int
	b := graph.New[ledger]("test")
	b.AddNode("start", logs("start"))
	b.SetEntry("start")
	spare := graph.AddSent(b, "spare", func(ctx context.Context, in string) (string, error) { return prompt.Ask(ctx, in) }, appendLog)
	first := graph.AddSent(b, "first", func(context.Context, string) (string, error) { firstRuns++; return "", errBoom }, appendLog,
		thrice, graph.Fallback(spare, func(in string, err error) string { return in + " " + err.Error() }))
	reader := graph.AddSent(b, "reader", func(ctx context.Context, _ string) (string, error) {
		out, err := graph.ResultOf[string](ctx, "k")
		return strings.ToUpper(out), err
	}, appendLog)
	b.AddConditionalEdges("start", graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) {
		return []graph.Route{keyed(first, "k"), keyed(reader, "r", "k")}, nil
	}, "first", "reader"))
	for _, name := range []string{"first", "spare", "reader"} {
		b.AddEdge(name, graph.End)
	}
	next := restarts(t, b)
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	same(t, "next", run.Next, []string{"spare", "reader"})
	logIs(t, done(t)(next().Resume(t.Context(), "r", prompt.Answer(asking(t, run, "k boom"), "saved"))), "start", "saved", "SAVED")
	same(t, "runs of the first node", firstRuns, 3)
	same(t, "a fork's tasks", paused(t)(next().Fork(t.Context(), "r", 1, "fork")).Next, []string{"first", "reader"})
}

func TestRecoverMakesAnOutputOfAnyFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := inMemory(t, sending(func(ctx context.Context, in string) (string, error) {
			switch in {
			case "0":
				return "", errBoom
			case "1":
				panic("ouch")
			case "2":
				<-ctx.Done()
			}
			return "fine", nil
		}, sendMany(4), graph.Timeout(time.Second), graph.Recover(func(in string, err error) string { return in + " " + err.Error()[:4] })))
		logIs(t, done(t)(g.Start(t.Context(), "r", ledger{})), "0 boom", "1 pani", "2 time", "fine")
	})
}

func TestRecoverCatchesWhatTheFallbackDoesNot(t *testing.T) {
	fails := func(context.Context, string) (string, error) { return "", errBoom }
	b := only(logs("n"))
	spare := graph.AddSent(b, "spare", fails, nil)
	first := graph.AddSent(b, "first", fails, appendLog,
		graph.Fallback(spare, func(string, error) string { return "other" }), graph.Recover(func(in string, _ error) string { return "gap " + in }))
	b.AddConditionalEdges("n", graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) {
		return []graph.Route{first.Send("x")}, nil
	}, "first"))
	b.AddEdge("first", graph.End)
	b.AddEdge("spare", graph.End)
	logIs(t, done(t)(inMemory(t, b).Start(t.Context(), "r", ledger{})), "n", "gap x")
}
