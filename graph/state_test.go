package graph_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

func TestValuesAreTheSameAfterARestart(t *testing.T) {
	type values struct {
		Size  size            `json:"size"`
		When  time.Time       `json:"when"`
		Bytes []byte          `json:"bytes"`
		Big   int64           `json:"big"`
		Raw   json.RawMessage `json:"raw"`
	}
	want := values{1, time.Date(2026, 3, 1, 9, 30, 0, 5, time.FixedZone("", 5*3600+1800)), []byte{0, 255}, 1<<53 + 1, json.RawMessage(`{"b":"<&>","a":1e3}`)}
	relay := graph.NewQuestion[values, values]("relay")
	next := restarts(t, only(func(ctx context.Context, s *values) error {
		recorded, err := graph.Do(ctx, "read", func(context.Context) (values, error) { return want, nil })
		if err == nil {
			*s, err = relay.Ask(ctx, recorded)
		}
		return err
	}))
	q := expect[values](t, graph.Paused)(next().Start(t.Context(), "r", values{})).Questions[0]
	live := expect[values](t, graph.Done)(next().Resume(t.Context(), "r", graph.Answer{ID: q.ID, Value: q.Payload}))
	loaded := expect[values](t, graph.Done)(next().Load(t.Context(), "r"))
	for _, got := range []values{live.State, loaded.State} {
		same(t, "values", got, want)
		same(t, "time", got.When.Format(time.RFC3339Nano), "2026-03-01T09:30:00.000000005+05:30")
	}
}

func TestNoPointerReachesACommittedState(t *testing.T) {
	kept := []string{"kept"}
	var view *ledger
	g := inMemory(t, chain(
		func(_ context.Context, s *ledger) error { s.Log, view = kept, s; return nil },
		func(context.Context, *ledger) error {
			kept[0], view.Text, view.Marks["late"] = "changed", "changed", 1
			return nil
		}))
	input := ledger{Marks: map[string]int{"in": 1}}
	run := done(t)(g.Start(t.Context(), "r", input))
	want := ledger{Log: []string{"kept"}, Marks: map[string]int{"in": 1}}
	same(t, "state", run.State, want)
	same(t, "input", input, ledger{Marks: map[string]int{"in": 1}})
	run.State.Log[0], input.Marks["in"] = "changed", 2
	same(t, "loaded state", done(t)(g.Load(t.Context(), "r")).State, want)
}

func TestAValueThatCannotBeStoredFailsTheStepByPath(t *testing.T) {
	type scores struct {
		Scores map[string]float64 `json:"scores"`
	}
	g := inMemory(t, only(func(_ context.Context, s *scores) error { s.Scores["mean"] = math.NaN(); return nil }))
	errorIs(t, errOf(g.Start(t.Context(), "r", scores{})), nil, `node "n"`, "scores", "mean", "NaN")
	errorIs(t, errOf(g.Start(t.Context(), "bad", scores{map[string]float64{"x": math.Inf(1)}})), nil, "the input", "scores")
	errorIs(t, errOf(g.Load(t.Context(), "bad")), graph.ErrNotFound)
}

func TestAddingATagResolvesAConflictWithNoWorkRepeated(t *testing.T) {
	type untagged struct {
		Count int `json:"count"`
	}
	d := newDisk(t)
	add := func(_ context.Context, s *untagged) error { s.Count++; return nil }
	_, err := compile(t, fan(add, add), d.reopen()).Start(t.Context(), "r", untagged{10})
	errorIs(t, err, graph.ErrConflict, `"a" and "b"`, "count")
	never := func(context.Context, *ledger) error { return errBoom }
	same(t, "count", done(t)(compile(t, fan(never, never), d.reopen()).Resume(t.Context(), "r")).State.Count, 12)
}

func TestAnUpdateKeepsFinishedResults(t *testing.T) {
	next := restarts(t, fan(func(_ context.Context, s *ledger) error {
		s.Text, s.Count, s.Log = "by a", s.Count+1, append(s.Log, "a")
		return nil
	}, prompts("b")))
	before := paused(t)(next().Start(t.Context(), "r", ledger{}))
	errorIs(t, errOf(next().Update(t.Context(), "r", func(s *ledger) { s.Text = "mine" })), graph.ErrConflict, `"a"`, "text")
	after := paused(t)(next().Update(t.Context(), "r", func(s *ledger) { s.Count, s.Log = 10, []string{"edit"} }))
	same(t, "questions", after.Questions, before.Questions)
	same(t, "step", after.Step, before.Step+1)
	run := done(t)(next().Resume(t.Context(), "r", prompt.Answer(after.Questions[0].ID, "yes")))
	same(t, "state", run.State, ledger{Log: []string{"edit", "a", "b=yes"}, Count: 11, Text: "by a"})
}

// The edits are long and wasteful enough that the log gets snapshots.
func TestEveryCheckpointReloadsAsItWasLive(t *testing.T) {
	word := rapid.Map(rapid.IntRange(0, 900), func(n int) string { return fmt.Sprintf("%0*d<é>", n, n) })
	edit := rapid.Custom(func(t *rapid.T) func(*ledger) {
		w, n := word.Draw(t, "word"), rapid.IntRange(0, 5).Draw(t, "n")
		return []func(*ledger){
			func(s *ledger) { s.Log = append(s.Log, w) },
			func(s *ledger) { s.Log = append(s.Log[min(n, len(s.Log)):], w) },
			func(s *ledger) { slices.Reverse(s.Log) },
			func(s *ledger) { s.Text, s.Count = w, n },
			func(s *ledger) { s.Text += w },
			func(s *ledger) { s.Marks[letter(n)] = len(w) },
			func(s *ledger) { delete(s.Marks, letter(n)) },
			func(s *ledger) { *s = ledger{} },
		}[rapid.IntRange(0, 7).Draw(t, "edit")]
	})
	for seed := range 15 {
		edits := rapid.SliceOfN(edit, 40, 80).Example(seed)
		var seen []ledger
		b := only(func(_ context.Context, s *ledger) error {
			var copied ledger
			data, _ := json.Marshal(s)
			noError(t, json.Unmarshal(data, &copied))
			edits[len(seen)](s)
			seen = append(seen, copied)
			return nil
		})
		b.AddConditionalEdges("n", graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) {
			return graph.To("n")[:min(1, len(edits)-len(seen))], nil
		}, "n"))
		g := compile(t, b, checkpoint.NewMemory())
		live := done(t)(g.Start(t.Context(), "r", ledger{}))
		for step, want := range append(seen, live.State) {
			got, err := g.LoadAt(t.Context(), "r", step)
			if err != nil || !reflect.DeepEqual(got.State, want) {
				t.Fatalf("seed %d, checkpoint %d: got %+v, %v; want %+v", seed, step, got.State, err, want)
			}
		}
	}
}

// With no store the engine reuses memory from step to step, but never a node's.
func TestOldViewsAndContextsNeverReachALaterStep(t *testing.T) {
	type counter struct {
		N    int      `json:"n"`
		List []string `json:"list"`
	}
	var views []*counter
	var contexts []context.Context
	b := only(func(ctx context.Context, s *counter) error {
		for _, old := range views {
			if old.N = -1; len(old.List) > 0 {
				old.List[0] = "changed"
			}
		}
		views, contexts = append(views, s), append(contexts, ctx)
		if s.N++; s.N == 30 {
			s.List = []string{"kept"}
		}
		if s.N%7 == 0 {
			if n, _ := graph.Attempt(ctx); n == 1 {
				return errBoom
			}
		}
		return nil
	}, thrice)
	b.AddConditionalEdges("n", graph.RouteFunc(func(_ context.Context, s counter) ([]graph.Route, error) {
		return graph.To("n")[:min(1, 50-s.N)], nil
	}, "n"))
	run := expect[counter](t, graph.Done)(compile(t, b, nil).Start(t.Context(), "r", counter{}))
	same(t, "state", run.State, counter{50, []string{"kept"}})
	keys := map[string]bool{}
	for _, ctx := range contexts {
		keys[graph.IdempotencyKey(ctx)] = true
		errorIs(t, errOf(graph.Do(ctx, "late", new(tally).call)), nil, "has ended")
	}
	same(t, "attempts and keys", []int{len(views), len(keys)}, []int{57, 50})
}

func TestAStatePastTheLimitIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("takes about a gigabyte")
	}
	g := inMemory(t, only(func(_ context.Context, s *ledger) error {
		s.Text = strings.Repeat("x", 257<<20)
		return nil
	}))
	run, err := g.Start(t.Context(), "r", ledger{})
	errorIs(t, err, graph.ErrLimit, "the limit is 256 MiB")
	same(t, "step", failed(t)(run, err).Step, 0)
}
