package graph_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// calling returns a node that runs a subgraph on the node's own state.
func calling(t testing.TB, b *builder) graph.Node[ledger] {
	sub := compile(t, b, nil)
	return func(ctx context.Context, s *ledger) (err error) {
		*s, err = sub.Call(ctx, "sub", *s)
		return err
	}
}

func counted(n *int, node graph.Node[ledger]) graph.Node[ledger] {
	return func(ctx context.Context, s *ledger) error {
		*n++
		return node(ctx, s)
	}
}

func TestASubgraphGoesOnFromThreeLevelsDown(t *testing.T) {
	var before [3]int
	deepest := chain(counted(&before[2], logs("3")), prompts("deep"), logs("3 end"))
	middle := chain(counted(&before[1], logs("2")), calling(t, deepest))
	upper := chain(counted(&before[0], logs("1")), calling(t, middle))
	next := restarts(t, only(calling(t, upper)))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	same(t, "path", run.Questions[0].Path, "n/sub/b/sub/b/sub/b")
	same(t, "next", run.Next, []string{"n"})
	run = done(t)(next().Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "yes")))
	logIs(t, run, "1", "2", "3", "deep=yes", "3 end")
	same(t, "runs of the nodes before the pause", before, [3]int{1, 1, 1})
}

func TestARetriedCallerGoesOnWhereItsSubgraphFailed(t *testing.T) {
	for name, store := range map[string]checkpoint.Store{"stored": checkpoint.NewMemory(), "no store": nil} {
		t.Run(name, func(t *testing.T) {
			var first, second int
			sub := chain(counted(&first, logs("a")), counted(&second, func(context.Context, *ledger) error {
				if second < 3 {
					return errBoom
				}
				return nil
			}))
			logIs(t, done(t)(compile(t, only(calling(t, sub), thrice), store).Start(t.Context(), "r", ledger{})), "a")
			same(t, "runs", []int{first, second}, []int{1, 3})
		})
	}
}

func TestAFinishedCallIsNotRunAgain(t *testing.T) {
	runs := 0
	sub := calling(t, only(counted(&runs, logs("sub"))))
	next := restarts(t, only(func(ctx context.Context, s *ledger) error {
		noError(t, sub(ctx, s))
		noError(t, sub(ctx, s))
		return prompts("ok?")(ctx, s)
	}))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	logIs(t, done(t)(next().Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "yes"))), "sub", "sub", "ok?=yes")
	same(t, "runs", runs, 2)
}

func TestASubgraphKeepsToItsOwnStepLimit(t *testing.T) {
	sub, err := chain(logs("a"), logs("b"), logs("c")).Compile(graph.Config{MaxSteps: 2})
	noError(t, err)
	g := inMemory(t, only(func(ctx context.Context, s *ledger) (err error) {
		*s, err = sub.Call(ctx, "sub", *s)
		return err
	}))
	errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), graph.ErrStepLimit)
	logIs(t, done(t)(g.Resume(t.Context(), "r")), "a", "b", "c")
}

func TestEndlessNestingIsRefused(t *testing.T) {
	var g *graph.Graph[ledger]
	g = inMemory(t, only(func(ctx context.Context, s *ledger) error { return errOf(g.Call(ctx, "again", *s)) }, thrice))
	errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), graph.ErrLimit, "nested more than 100 deep")
	failed(t)(g.Load(t.Context(), "r"))
}

func TestATimeoutReachesIntoASubgraph(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		var first int
		stuck := make(chan bool, 1)
		stuck <- true
		sub := chain(counted(&first, logs("a")), func(ctx context.Context, s *ledger) error {
			select {
			case <-stuck:
				<-release
			default:
			}
			return logs("b")(ctx, s)
		})
		g := inMemory(t, only(calling(t, sub), graph.Timeout(time.Second), thrice))
		logIs(t, done(t)(g.Start(t.Context(), "r", ledger{})), "a", "b")
		same(t, "runs of the first node", first, 1)
	})
}

func TestCallWorksOutsideARun(t *testing.T) {
	got, err := inMemory(t, chain(logs("a"), logs("b"))).Call(t.Context(), "x", ledger{})
	noError(t, err)
	same(t, "log", got.Log, []string{"a", "b"})
}

func TestARunStartedByANodeIsItsOwn(t *testing.T) {
	other := inMemory(t, only(prompts("inner")))
	g := inMemory(t, only(func(ctx context.Context, _ *ledger) error { return errOf(other.Start(ctx, "other", ledger{})) }))
	done(t)(g.Start(t.Context(), "r", ledger{}))
	paused(t)(other.Load(t.Context(), "other"))
}

func TestADeclaredCallIsDrawnInsideItsNode(t *testing.T) {
	sub := compile(t, chain(logs("a"), logs("b")), nil)
	g := inMemory(t, only(logs("n"), graph.Calls(sub.Untyped())))
	if !strings.Contains(g.DOT(), "cluster") || !strings.Contains(g.Mermaid(), "subgraph") {
		t.Errorf("no cluster in:\n%s\n%s", g.DOT(), g.Mermaid())
	}
}

func TestOnlyAResumePassesANestedPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gated := calling(t, only(logs("gated"), graph.PauseBefore()))
		g := inMemory(t, fan(gated, func(ctx context.Context, s *ledger) error {
			time.Sleep(time.Second)
			return errors.Join(ctx.Err(), prompts("b")(ctx, s), graph.Sleep(ctx, "nap", time.Hour))
		}))
		cutOff, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		errorIs(t, errOf(g.Start(cutOff, "r", ledger{})), context.DeadlineExceeded)
		run := paused(t)(g.Resume(t.Context(), "r")) // nobody has seen the pause yet
		noError(t, g.Answer(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "yes")))
		noError(t, g.Untyped().Advance(t.Context(), "r"))
		time.Sleep(time.Hour)
		noError(t, g.Untyped().Advance(t.Context(), "r"))
		same(t, "next", paused(t)(g.Load(t.Context(), "r")).Next, []string{"a"})
		noError(t, g.Runs().Wake(t.Context(), "r"))
		noError(t, g.Untyped().Advance(t.Context(), "r"))
		logIs(t, done(t)(g.Load(t.Context(), "r")), "gated", "b=yes")
	})
}

func TestAFailedCallIsNotCarriedOnForAnotherInput(t *testing.T) {
	sub := compile(t, only(func(context.Context, *ledger) error { return errBoom }), nil)
	done(t)(inMemory(t, only(func(ctx context.Context, _ *ledger) error {
		errorIs(t, errOf(sub.Call(ctx, "item", ledger{Count: 1})), errBoom)
		errorIs(t, errOf(sub.Call(ctx, "item", ledger{Count: 2})), nil, "its own name")
		errorIs(t, errOf(sub.Call(ctx, "item", ledger{Count: 1})), errBoom)
		return nil
	})).Start(t.Context(), "r", ledger{}))
}

func TestACallThatIsNoLongerMadeHasNoOpenQuestions(t *testing.T) {
	sub := compile(t, only(func(ctx context.Context, s *ledger) error { return prompts(s.Text)(ctx, s) }), nil)
	g := inMemory(t, only(func(ctx context.Context, s *ledger) error {
		return errors.Join(errOf(sub.Call(ctx, s.Text, *s)), errOf(confirm.Ask(ctx, fmt.Sprint(s.Count))))
	}))
	run := paused(t)(g.Start(t.Context(), "r", ledger{Text: "old"}))
	for i, text := range []string{"new", "old"} {
		paused(t)(g.Update(t.Context(), "r", func(s *ledger) { s.Text, s.Count = text, i+1 }))
		run = paused(t)(g.Resume(t.Context(), "r", confirm.Answer(asking(t, run, fmt.Sprint(i)), true)))
		asking(t, run, text)
		same(t, "open questions", len(run.Questions), 2)
	}
}
