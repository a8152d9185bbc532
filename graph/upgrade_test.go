package graph_test

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// retitled is a ledger whose text has become its title.
type retitled struct {
	Log   []string       `json:"log" merge:"append"`
	Count int            `json:"count" merge:"sum"`
	Title string         `json:"title"`
	Marks map[string]int `json:"marks"`
}

func retitle(state json.RawMessage) (json.RawMessage, error) {
	return bytes.Replace(state, []byte(`"text"`), []byte(`"title"`), 1), nil
}

func asksAny[S any](ctx context.Context, _ *S) error { return errOf(prompt.Ask(ctx, "q")) }

func strandedBy[S any](t *testing.T, g *graph.Graph[S]) map[string]string {
	t.Helper()
	reasons := map[string]string{}
	for run, err := range g.Stranded(t.Context()) {
		noError(t, err)
		reasons[run.ID] = run.Reason
	}
	return reasons
}

func TestAddingANodeAndAFieldNeedsNoVersion(t *testing.T) {
	type wider struct {
		Log   []string       `json:"log"`
		Count int            `json:"count"`
		Text  string         `json:"text"`
		Marks map[string]int `json:"marks"`
		Tags  map[string]int `json:"tags"`
	}
	ctx, store := t.Context(), checkpoint.NewMemory()
	run := paused(t)(compile(t, only(asksAny[ledger]), store).Start(ctx, "r", ledger{Text: "kept"}))

	b := only(asksAny[wider])
	b.AddNode("added", func(_ context.Context, s *wider) error { s.Tags["new"]++; return nil })
	b.AddEdge("n", "added")
	b.AddEdge("added", graph.End)
	g := compile(t, b, store)
	same(t, "stranded", strandedBy(t, g), nil)
	want := wider{Text: "kept", Tags: map[string]int{"new": 1}}
	same(t, "state", expect[wider](t, graph.Done)(g.Resume(ctx, "r", prompt.Answer(asking(t, run, "q"), ""))).State, want)
	same(t, "stored state", expect[wider](t, graph.Done)(g.Load(ctx, "r")).State, want)
	same(t, "damage", damageIn(t, g.Runs()), nil)
}

func TestARunThatNoLongerFitsIsRefusedByNameAndUnharmed(t *testing.T) {
	ctx, store := t.Context(), checkpoint.NewMemory()
	b, say := listening(only(asksAny[ledger]))
	old := compile(t, b, store)
	answer := prompt.Answer(asking(t, paused(t)(old.Start(ctx, "r", ledger{Text: "kept"})), "q"), "")
	noError(t, old.Queue(ctx, "r", say.Message("hello")))
	paused(t)(old.Start(ctx, "cancelled", ledger{Text: "x"}))
	noError(t, old.Cancel(ctx, "cancelled"))
	before := exportOf(t, old.Runs())

	noNode, _ := listening(chain(asksAny[ledger]))
	noField := only(asksAny[retitled])
	graph.AddInput(noField, "say", func(*retitled, string) {})
	broken, _ := listening(only(asksAny[ledger]))
	broken.SetVersion(1, graph.Migration{State: func(json.RawMessage) (json.RawMessage, error) { panic("bug") }})
	for name, g := range map[string]graph.Untyped{
		`node "n"`:                 compile(t, noNode, store).Untyped(),
		"text":                     compile(t, noField, store).Untyped(),
		`input "say"`:              compile(t, only(asksAny[ledger]), store).Untyped(),
		"migration from version 0": compile(t, broken, store).Untyped(),
	} {
		errorIs(t, errOf(g.Resume(ctx, "r", answer)), graph.ErrIncompatible, name)
		errorIs(t, g.Advance(ctx, "r"), graph.ErrIncompatible, name)
		var stranded []string
		for run, err := range g.Stranded(ctx) {
			noError(t, err)
			stranded = append(stranded, run.ID)
			same(t, "the reason names "+name, strings.Contains(run.Reason, name), true)
		}
		same(t, "stranded", stranded, []string{"r"})
		same(t, "store", exportOf(t, old.Runs()), before)
	}
}

func TestMigrationsCarryAHalfFinishedStep(t *testing.T) {
	ctx, store := t.Context(), checkpoint.NewMemory()
	old := compile(t, fan(func(_ context.Context, s *ledger) error {
		s.Text, s.Count, s.Log = "from a", s.Count+1, append(s.Log, "a")
		return nil
	}, asksAny[ledger]), store)
	answer := prompt.Answer(asking(t, paused(t)(old.Start(ctx, "r", ledger{Text: "first", Count: 10, Log: []string{"0"}})), "q"), "yes")

	b := graph.New[retitled]("test")
	b.AddNode("a", func(context.Context, *retitled) error { return errBoom })
	b.AddNode("ask", func(ctx context.Context, s *retitled) error {
		got, err := prompt.Ask(ctx, "q")
		s.Count, s.Log = s.Count+1, append(s.Log, s.Title+" "+got)
		return err
	})
	b.SetEntry("a")
	b.AddConditionalEdges("a", graph.RouteFunc(func(context.Context, retitled) ([]graph.Route, error) { return nil, nil }, "ask"))
	b.AddEdge("ask", graph.End)
	b.SetVersion(3,
		graph.Migration{From: 2, Nodes: map[string]string{"middle": "ask"}},
		graph.Migration{From: 0, Nodes: map[string]string{"b": "middle"}, State: retitle})
	g := compile(t, b, store)

	same(t, "stranded", strandedBy(t, g), nil)
	loaded := expect[retitled](t, graph.Paused)(g.Load(ctx, "r"))
	same(t, "as loaded", []string{loaded.State.Title, loaded.Next[0]}, []string{"first", "ask"})
	paused(t)(old.Resume(ctx, "r")) // looking wrote nothing

	want := retitled{Title: "from a", Count: 12, Log: []string{"0", "a", "first yes"}}
	same(t, "state", expect[retitled](t, graph.Done)(g.Resume(ctx, "r", answer)).State, want)
	same(t, "stored state", expect[retitled](t, graph.Done)(g.Load(ctx, "r")).State, want)
	same(t, "cause", history(t, g, "r")[2].Cause, "migrate")
	same(t, "before the migration", expect[retitled](t, graph.Paused)(g.LoadAt(ctx, "r", 0)).State.Title, "first")
	same(t, "damage", damageIn(t, g.Runs()), nil)
	errorIs(t, errOf(old.Continue(ctx, "r", nil)), graph.ErrIncompatible, "version 3")
}

func TestAMigrationOfASubgraphKeepsItsEffects(t *testing.T) {
	ctx, store, calls := t.Context(), checkpoint.NewMemory(), 0
	node := func(ctx context.Context, s *ledger) error {
		_, _ = graph.Do(ctx, "once", func(context.Context) (int, error) { calls++; return calls, nil })
		return prompts("q")(ctx, s)
	}
	parent := func(child *builder) *graph.Graph[ledger] {
		sub := compile(t, child, nil)
		return compile(t, only(func(ctx context.Context, s *ledger) (err error) {
			*s, err = sub.Call(ctx, "sub", *s)
			return err
		}, graph.Calls(sub.Untyped())), store)
	}
	run := paused(t)(parent(only(node)).Start(ctx, "r", ledger{}))
	renamed := chain(node)
	same(t, "stranded", len(strandedBy(t, parent(renamed))), 1)
	renamed.SetVersion(1, graph.Migration{Nodes: map[string]string{"n": "a"}})
	logIs(t, done(t)(parent(renamed).Resume(ctx, "r", prompt.Answer(asking(t, run, "q"), "a"))), "q=a")
	same(t, "calls", calls, 1)
}
