package graph_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

func TestCallsThatDoNotFitTheRunAreRefused(t *testing.T) {
	store := checkpoint.NewMemory()
	g := compile(t, only(prompts("ok?")), store)
	ctx := t.Context()
	run := paused(t)(g.Start(ctx, "r", ledger{}))
	errorIs(t, errOf(g.Start(ctx, "r", ledger{})), graph.ErrExists, `"r"`)
	errorIs(t, errOf(g.Continue(ctx, "r", nil)), graph.ErrNotDone)
	errorIs(t, errOf(g.Fork(ctx, "r", 0, "r")), graph.ErrExists)
	errorIs(t, errOf(g.Fork(ctx, "r", 5, "f")), graph.ErrNotFound, "checkpoints 0 to 0")
	errorIs(t, errOf(g.LoadAt(ctx, "r", -1)), graph.ErrNotFound)
	for _, id := range []string{"", "\xff", strings.Repeat("x", checkpoint.MaxIDLength+1)} {
		errorIs(t, errOf(g.Start(ctx, id, ledger{})), nil, "run ID")
	}
	for _, err := range []error{
		errOf(g.Resume(ctx, "missing")), errOf(g.Load(ctx, "missing")), errOf(g.Update(ctx, "missing", nil)),
		g.Pause(ctx, "missing"), g.Cancel(ctx, "missing"), g.Answer(ctx, "missing"),
	} {
		errorIs(t, err, graph.ErrNotFound, `"missing"`)
	}
	other := graph.New[ledger]("other")
	other.AddNode("n", logs("n"))
	other.SetEntry("n")
	other.AddEdge("n", graph.End)
	errorIs(t, errOf(compile(t, other, store).Resume(ctx, "r")), graph.ErrIncompatible, `"test"`, `"other"`)
	same(t, "the run after all that", paused(t)(g.Load(ctx, "r")), run)
}

func TestALiveRunHasOneOwner(t *testing.T) {
	var g *graph.Graph[ledger]
	g = inMemory(t, only(func(ctx context.Context, _ *ledger) error {
		errorIs(t, errOf(g.Resume(ctx, "r")), graph.ErrBusy)
		errorIs(t, errOf(g.Update(ctx, "r", nil)), graph.ErrBusy)
		errorIs(t, errOf(g.Continue(ctx, "r", nil)), graph.ErrBusy)
		return nil
	}))
	done(t)(g.Start(t.Context(), "r", ledger{}))
}

func TestEachStepIsStoredBeforeTheNextBegins(t *testing.T) {
	var g *graph.Graph[ledger]
	check := func(ctx context.Context, s *ledger) error {
		stored := expect[ledger](t, graph.Running)(g.Load(ctx, graph.RunID(ctx)))
		same(t, "stored state", stored.State, *s)
		s.Count++
		return nil
	}
	g = restarts(t, chain(check, check, check))()
	same(t, "step", done(t)(g.Start(t.Context(), "r", ledger{})).Step, 3)
}

func TestPauseStopsARunAfterItsCurrentStep(t *testing.T) {
	var g *graph.Graph[ledger]
	pause := func(ctx context.Context, s *ledger) error {
		return errors.Join(g.Pause(ctx, "r"), logs("a")(ctx, s))
	}
	g = inMemory(t, chain(pause, logs("b")))
	logIs(t, paused(t)(g.Start(t.Context(), "r", ledger{})), "a")
	noError(t, g.Pause(t.Context(), "r")) // it must not linger into the resume
	logIs(t, done(t)(g.Resume(t.Context(), "r")), "a", "b")

	g = inMemory(t, only(calling(t, chain(pause, logs("b")))))
	run := paused(t)(g.Start(t.Context(), "r", ledger{}))
	same(t, "the nested task", run.Tasks[1].Path, "n/sub/b")
	logIs(t, done(t)(g.Resume(t.Context(), "r")), "a", "b")

	g = inMemory(t, only(pause))
	done(t)(g.Start(t.Context(), "r", ledger{}))
}

func TestCancelEndsARunForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		g := inMemory(t, fan(prompts("a"), func(ctx context.Context, s *ledger) error {
			if s.Text == "block" {
				<-ctx.Done()
			}
			return ctx.Err()
		}))
		wait := inBackground(func() (result, error) { return g.Start(ctx, "live", ledger{Text: "block"}) })
		synctest.Wait()
		noError(t, g.Cancel(ctx, "live"))
		errorIs(t, errOf(wait()), graph.ErrCancelled)
		question := paused(t)(g.Start(ctx, "paused", ledger{})).Questions[0].ID
		noError(t, g.Cancel(ctx, "paused"))
		for _, id := range []string{"live", "paused"} {
			same(t, "questions", expect[ledger](t, graph.Cancelled)(g.Load(ctx, id)).Questions, nil)
			noError(t, g.Cancel(ctx, id))
			errorIs(t, errOf(g.Resume(ctx, id)), graph.ErrCancelled)
			errorIs(t, errOf(g.Continue(ctx, id, nil)), graph.ErrCancelled)
			errorIs(t, errOf(g.Update(ctx, id, nil)), graph.ErrCancelled)
			errorIs(t, g.Answer(ctx, id, prompt.Answer(question, "")), graph.ErrBadAnswer)
		}
	})
}

func TestACancelThatWasAcceptedAlwaysTakes(t *testing.T) {
	var g *graph.Graph[ledger]
	g = inMemory(t, only(func(ctx context.Context, s *ledger) error {
		if s.Text == "" {
			return nil
		}
		return g.Cancel(ctx, s.Text)
	}))
	run, err := g.Start(t.Context(), "r", ledger{Text: "r"})
	errorIs(t, err, graph.ErrCancelled)
	same(t, "status", run.Status, graph.Cancelled)
	done(t)(g.Start(t.Context(), "finished", ledger{}))
	errorIs(t, g.Cancel(t.Context(), "finished"), graph.ErrDone)
}

func TestARunThatLosesItsContextKeepsFinishedWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runs := 0
	next := restarts(t, fan(counted(&runs, func(ctx context.Context, s *ledger) error {
		cancel()
		return logs("a")(ctx, s)
	}), func(task context.Context, s *ledger) error {
		<-ctx.Done()
		return errors.Join(task.Err(), logs("b")(task, s))
	}))
	run, err := next().Start(ctx, "r", ledger{})
	errorIs(t, err, context.Canceled)
	same(t, "next", run.Next, []string{"b"})
	expect[ledger](t, graph.Running)(next().Load(t.Context(), "r"))
	logIs(t, done(t)(next().Resume(t.Context(), "r")), "a", "b")
	same(t, "runs of a", runs, 1)
}

func TestAnExactFitIsNoStepLimit(t *testing.T) {
	g, err := chain(logs("a"), logs("b")).Compile(graph.Config{MaxSteps: 2})
	noError(t, err)
	done(t)(g.Start(t.Context(), "r", ledger{}))
}

func TestConfigContextIsAskedOnEveryCall(t *testing.T) {
	type key struct{}
	calls := 0
	g, err := only(func(ctx context.Context, s *ledger) error { return prompts(ctx.Value(key{}).(string))(ctx, s) }).Compile(graph.Config{
		Store: checkpoint.NewMemory(),
		Context: func(ctx context.Context, id string) (context.Context, error) {
			if calls++; calls == 2 {
				return nil, errBoom
			}
			return context.WithValue(ctx, key{}, "tenant of "+id), nil
		},
	})
	noError(t, err)
	run := paused(t)(g.Start(t.Context(), "r", ledger{}))
	noError(t, g.Answer(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "yes")))
	errorIs(t, errOf(g.Resume(t.Context(), "r")), errBoom, "Config.Context")
	logIs(t, done(t)(g.Resume(t.Context(), "r")), "tenant of r=yes")
}

func TestUntypedDoesTheSameOnJSON(t *testing.T) {
	u, ctx := inMemory(t, only(prompts("ok?"))).Untyped(), t.Context()
	errorIs(t, errOf(u.Start(ctx, "r", json.RawMessage(`{"txet":"x"}`))), nil, "txet")
	run := expect[json.RawMessage](t, graph.Paused)(u.Start(ctx, "r", json.RawMessage(`{"text":"x"}`)))
	expect[json.RawMessage](t, graph.Paused)(u.Update(ctx, "r", func(s json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage(strings.Replace(string(s), `"x"`, `"y"`, 1)), nil
	}))
	run = expect[json.RawMessage](t, graph.Done)(u.Resume(ctx, "r", prompt.Answer(run.Questions[0].ID, "yes")))
	same(t, "state", string(run.State), `{"log":["ok?=yes"],"count":0,"text":"y","marks":{}}`)
	same(t, "the run without its Go type", expect[json.RawMessage](t, graph.Done)(u.Runs().Load(ctx, "r")), run)
	errorIs(t, errOf(u.Continue(ctx, "r", func(json.RawMessage) (json.RawMessage, error) { return nil, errBoom })), errBoom)
	noError(t, u.SubmitTurn(ctx, "r", nil))
	expect[json.RawMessage](t, graph.Running)(u.Load(ctx, "r"))
	noError(t, u.Advance(ctx, "r"))
	expect[json.RawMessage](t, graph.Paused)(u.Load(ctx, "r"))
}

// lastWord runs a func just before the first write that would give up a lease.
type lastWord struct {
	checkpoint.Store
	say func()
}

func (s *lastWord) Append(ctx context.Context, lease checkpoint.Lease, batch checkpoint.Batch) (int64, error) {
	if say := s.say; batch.Release && say != nil {
		s.say = nil
		say()
	}
	return s.Store.Append(ctx, lease, batch)
}

func TestMessagesThatArriveAsTheRunStopsAreHeeded(t *testing.T) {
	for _, pause := range []bool{false, true} {
		store := &lastWord{Store: checkpoint.NewMemory()}
		g := compile(t, chain(prompts("ok?"), logs("b")), store)
		store.say = func() {
			live := expect[ledger](t, graph.Running)(g.Load(t.Context(), "r"))
			noError(t, g.Answer(t.Context(), "r", prompt.Answer(live.Questions[0].ID, "yes")))
			if pause {
				noError(t, g.Pause(t.Context(), "r"))
			}
		}
		run, err := g.Start(t.Context(), "r", ledger{})
		if pause {
			paused(t)(run, err)
			noError(t, g.Untyped().Advance(t.Context(), "r"))
			logIs(t, paused(t)(g.Load(t.Context(), "r")))
			run, err = g.Resume(t.Context(), "r")
		}
		logIs(t, done(t)(run, err), "ok?=yes", "b")
	}
}
