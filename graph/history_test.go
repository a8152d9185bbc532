package graph_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/graph"
)

func history[S any](t testing.TB, g *graph.Graph[S], id string) (all []graph.Checkpoint) {
	t.Helper()
	for c, err := range g.History(t.Context(), id) {
		noError(t, err)
		all = append(all, c)
	}
	return all
}

func TestHistorySaysWhatRanWhatChangedAndWhy(t *testing.T) {
	g := inMemory(t, routed(func(ctx context.Context, s *ledger) error {
		graph.AddNote(ctx, "brief", "be quick")
		s.Text = "x"
		return nil
	}, func(context.Context, ledger) ([]graph.Route, error) {
		return []graph.Route{{To: "left", Reason: "because"}}, nil
	}))
	done(t)(g.Start(t.Context(), "r", ledger{}))
	all := history(t, g, "r")
	same(t, "causes", []string{all[0].Cause, all[1].Cause, all[2].Cause}, []string{"input", "step", "step"})
	step := all[1]
	same(t, "changes", step.Changes, []graph.Change{{Path: "text", Op: "set", Value: json.RawMessage(`"x"`)}})
	same(t, "routes", step.Routes, []graph.Decision{{From: "n", To: graph.End}, {From: "n", To: "left", Reason: "because"}})
	same(t, "what ran and what is next", []string{step.Tasks[0].Node, step.Next[0]}, []string{"n", "left"})
	same(t, "note", string(step.Notes[0].Data), `"be quick"`)
	for range g.History(t.Context(), "r") {
		done(t)(g.Continue(t.Context(), "r", nil)) // the loop holds no lock
		break
	}
	for _, err := range g.History(t.Context(), "missing") {
		errorIs(t, err, graph.ErrNotFound)
	}
}

func TestForksNeverSeeEachOther(t *testing.T) {
	next := restarts(t, chain(logs("a"), prompts("name?")))
	original := paused(t)(next().Start(t.Context(), "r", ledger{Log: make([]string, 0, 100)}))
	for _, id := range []string{"left", "right"} {
		same(t, "questions", paused(t)(next().Fork(t.Context(), "r", 1, id)).Questions, nil)
		run := paused(t)(next().Resume(t.Context(), id))
		errorIs(t, errOf(next().Resume(t.Context(), id, prompt.Answer(original.Questions[0].ID, id))), graph.ErrBadAnswer)
		done(t)(next().Resume(t.Context(), id, prompt.Answer(run.Questions[0].ID, id)))
	}
	for _, id := range []string{"left", "right"} {
		logIs(t, done(t)(next().Load(t.Context(), id)), "a", "name?="+id)
		same(t, "checkpoints", len(history(t, next(), id)), 3)
	}
	same(t, "the original", paused(t)(next().Load(t.Context(), "r")), original)
}

func TestRunsWithSimilarIDsNeverMix(t *testing.T) {
	next := restarts(t, chain(logs("a"), logs("b")))
	ids := []string{"a", "a/b", "a b", "a/"}
	for _, id := range ids {
		done(t)(next().Start(t.Context(), id, ledger{Text: id}))
	}
	g := next()
	for _, id := range ids {
		same(t, "state", done(t)(g.Load(t.Context(), id)).State, ledger{Log: []string{"a", "b"}, Text: id})
		same(t, "checkpoints", len(history(t, g, id)), 3)
	}
}

func TestARunIsDrawnWithItsPathFromTheStoreAlone(t *testing.T) {
	g := inMemory(t, chain(logs("a"), prompts("b"), logs("c")))
	paused(t)(g.Start(t.Context(), "ticket-7", ledger{}))
	dot, err := g.Runs().DOT(t.Context(), "ticket-7")
	noError(t, err)
	for _, want := range []string{"ticket-7", "paused", `"a" -> "b"`} {
		if !strings.Contains(dot, want) {
			t.Errorf("the picture lacks %s:\n%s", want, dot)
		}
	}
}
