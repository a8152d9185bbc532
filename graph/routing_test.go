package graph_test

import (
	"context"
	"testing"

	"github.com/reeve-go/reeve/graph"
)

// routed builds a graph whose router picks between "left" and the end.
func routed(first graph.Node[ledger], route func(context.Context, ledger) ([]graph.Route, error)) *builder {
	b := only(first)
	b.AddNode("left", logs("left"))
	b.AddEdge("left", graph.End)
	b.AddConditionalEdges("n", graph.RouteFunc(route, "left", graph.End))
	return b
}

func TestRoutersSeeTheMergedState(t *testing.T) {
	b := fan(logs("a"), logs("b"))
	b.AddConditionalEdges("a", graph.RouteFunc(func(_ context.Context, s ledger) ([]graph.Route, error) {
		same(t, "log", s.Log, []string{"a", "b"})
		return nil, graph.ErrNoRoute
	}, graph.End))
	run, err := inMemory(t, b).Start(t.Context(), "r", ledger{})
	errorIs(t, err, graph.ErrNoRoute, `node "a"`)
	logIs(t, run)
}

func TestAFailedRouterDecidesAfreshButItsNodeDoesNotRunAgain(t *testing.T) {
	var runs int
	picks := []string{"nowhere", "left"}
	next := restarts(t, routed(counted(&runs, logs("n")), func(ctx context.Context, _ ledger) ([]graph.Route, error) {
		to, err := graph.Do(ctx, "decide", func(context.Context) (pick string, _ error) {
			pick, picks = picks[0], picks[1:]
			return pick, nil
		})
		return graph.To(to), err
	}))
	errorIs(t, errOf(next().Start(t.Context(), "r", ledger{})), nil, `"nowhere"`)
	logIs(t, done(t)(next().Resume(t.Context(), "r")), "n", "left")
	same(t, "runs", runs, 1)
}

func TestARouterCanAskAndKeepsItsEffectsUntilAnUpdate(t *testing.T) {
	var runs int
	var effects tally
	next := restarts(t, routed(counted(&runs, logs("n")), func(ctx context.Context, _ ledger) ([]graph.Route, error) {
		noError(t, errOf(graph.Do(ctx, "think", effects.call)))
		to, err := prompt.Ask(ctx, "where?")
		return graph.To(to), err
	}))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	paused(t)(next().Resume(t.Context(), "r"))
	same(t, "effects", effects, 1)
	paused(t)(next().Update(t.Context(), "r", func(s *ledger) { s.Text = "edited" }))
	run = done(t)(next().Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "left")))
	same(t, "state", run.State, ledger{Log: []string{"n", "left"}, Text: "edited"})
	same(t, "runs and effects", []int{runs, int(effects)}, []int{1, 2})
}
