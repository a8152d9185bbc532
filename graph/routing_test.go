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

func TestARouterThatDecidesAfreshHasNewKeysAndOnlyItsNewQuestion(t *testing.T) {
	keys := map[string]bool{}
	g := inMemory(t, routed(logs("n"), func(ctx context.Context, s ledger) ([]graph.Route, error) {
		noError(t, errOf(graph.Do(ctx, "think", func(ctx context.Context) (bool, error) {
			keys[graph.IdempotencyKey(ctx)] = true
			return true, nil
		})))
		return nil, errOf(prompt.Ask(ctx, s.Text))
	}))
	paused(t)(g.Start(t.Context(), "r", ledger{Text: "old"}))
	paused(t)(g.Update(t.Context(), "r", func(s *ledger) { s.Text = "new" }))
	run := paused(t)(g.Resume(t.Context(), "r"))
	asking(t, run, "new")
	same(t, "questions and keys", []int{len(run.Questions), len(keys)}, []int{1, 2})
}

func TestARouterNeverRepeatsAnAtMostOnceCallUnasked(t *testing.T) {
	calls := 0
	g := inMemory(t, routed(logs("n"), func(ctx context.Context, _ ledger) ([]graph.Route, error) {
		return nil, errOf(graph.DoAtMostOnce(ctx, "wire", func(context.Context) (bool, error) {
			calls++
			return false, context.DeadlineExceeded
		}))
	}))
	failed(t)(g.Start(t.Context(), "r", ledger{}))
	paused(t)(g.Resume(t.Context(), "r"))
	paused(t)(g.Update(t.Context(), "r", nil))
	same(t, "question", paused(t)(g.Resume(t.Context(), "r")).Questions[0].Name, graph.UnknownOutcome)
	same(t, "calls", calls, 1)
}

func TestAnUpdateKeepsAnAnswerToARoutersSubgraph(t *testing.T) {
	sub := calling(t, only(prompts("where?")))
	g := inMemory(t, routed(logs("n"), func(ctx context.Context, s ledger) ([]graph.Route, error) { return nil, sub(ctx, &s) }))
	run := paused(t)(g.Start(t.Context(), "r", ledger{}))
	noError(t, g.Answer(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "here")))
	paused(t)(g.Update(t.Context(), "r", nil))
	done(t)(g.Resume(t.Context(), "r"))
}

func TestAFailedRouterAsksAgainUnderANewID(t *testing.T) {
	g := inMemory(t, routed(logs("n"), func(ctx context.Context, _ ledger) ([]graph.Route, error) {
		to, err := prompt.Ask(ctx, "where?")
		return graph.To(to), err
	}))
	wrong := prompt.Answer(paused(t)(g.Start(t.Context(), "r", ledger{})).Questions[0].ID, "nowhere")
	failed(t)(g.Resume(t.Context(), "r", wrong))
	run := paused(t)(g.Resume(t.Context(), "r"))
	errorIs(t, errOf(g.Resume(t.Context(), "r", wrong)), graph.ErrBadAnswer)
	done(t)(g.Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "left")))
}

func TestAnUpdateReachesARoutersFailedSubgraph(t *testing.T) {
	sub := calling(t, only(func(_ context.Context, s *ledger) error {
		if s.Text == "" {
			return errBoom
		}
		return nil
	}))
	g := inMemory(t, routed(logs("n"), func(ctx context.Context, s ledger) ([]graph.Route, error) { return nil, sub(ctx, &s) }))
	failed(t)(g.Start(t.Context(), "r", ledger{}))
	paused(t)(g.Update(t.Context(), "r", func(s *ledger) { s.Text = "fixed" }))
	done(t)(g.Resume(t.Context(), "r"))
}
