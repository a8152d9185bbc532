package graph_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/reeve-go/reeve/graph"
)

func TestToolsThatAskAtOnceEachGetTheirOwnAnswer(t *testing.T) {
	tools := []string{"search", "mail", "pay"}
	var released sync.Map
	next := restarts(t, only(func(ctx context.Context, s *ledger) error {
		outputs, errs := make([]string, len(tools)), make([]error, len(tools))
		var all sync.WaitGroup
		for i, tool := range tools {
			all.Go(func() {
				if outputs[i], errs[i] = prompt.Ask(ctx, tool); errs[i] == nil {
					released.Store(tool, true)
				}
			})
		}
		all.Wait()
		s.Log = outputs
		return errors.Join(errs...)
	}))
	first := paused(t)(next().Start(t.Context(), "r", ledger{}))
	var run result
	for i, tool := range []string{"pay", "search", "mail"} {
		if _, early := released.Load(tool); early {
			t.Fatalf("%s was released by another tool's answer", tool)
		}
		var err error
		run, err = next().Resume(t.Context(), "r", prompt.Answer(asking(t, first, tool), "for "+tool))
		noError(t, err)
		same(t, "open questions", len(run.Questions), 2-i)
	}
	logIs(t, run, "for search", "for mail", "for pay")
}

func TestALoopOfDraftsSendsEachOnce(t *testing.T) {
	drafts := 0
	next := restarts(t, only(func(ctx context.Context, _ *ledger) error {
		for {
			if _, err := graph.Do(ctx, "send", func(context.Context) (int, error) { drafts++; return drafts, nil }); err != nil {
				return err
			}
			if ok, err := confirm.Ask(ctx, "good?"); ok || err != nil {
				return err
			}
		}
	}))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	run = paused(t)(next().Resume(t.Context(), "r", confirm.Answer(run.Questions[0].ID, false)))
	run = paused(t)(next().Resume(t.Context(), "r", confirm.Answer(run.Questions[0].ID, false)))
	done(t)(next().Resume(t.Context(), "r", confirm.Answer(run.Questions[0].ID, true)))
	same(t, "drafts", drafts, 3)
}

func TestAnApprovalDoesNotCountForALaterVisit(t *testing.T) {
	b := only(prompts("ok?"))
	b.AddConditionalEdges("n", graph.RouteFunc(func(_ context.Context, s ledger) ([]graph.Route, error) {
		if len(s.Log) < 2 {
			return graph.To("n"), nil
		}
		return nil, nil
	}, "n"))
	next := restarts(t, b)
	first := prompt.Answer(paused(t)(next().Start(t.Context(), "r", ledger{})).Questions[0].ID, "1")
	run := paused(t)(next().Resume(t.Context(), "r", first))
	errorIs(t, errOf(next().Resume(t.Context(), "r", first)), graph.ErrBadAnswer)
	logIs(t, done(t)(next().Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "2"))), "ok?=1", "ok?=2")
}

func TestAnApprovalDoesNotCountForAnotherPayload(t *testing.T) {
	g := inMemory(t, only(func(ctx context.Context, s *ledger) error { return prompts(s.Text)(ctx, s) }))
	run := paused(t)(g.Start(t.Context(), "r", ledger{Text: "refund 5"}))
	paused(t)(g.Update(t.Context(), "r", func(s *ledger) { s.Text = "refund 500" }))
	run = paused(t)(g.Resume(t.Context(), "r", prompt.Answer(asking(t, run, "refund 5"), "yes")))
	asking(t, run, "refund 500")
	same(t, "open questions", len(run.Questions), 1)
}

func TestOfTwentyCallersOneAnswerWins(t *testing.T) {
	for _, resumers := range []int{0, 10, 20} {
		var refunds, winners atomic.Int32
		g := restarts(t, only(func(ctx context.Context, s *ledger) error {
			if err := prompts("who?")(ctx, s); err != nil {
				return err
			}
			return errOf(graph.Do(ctx, "refund", func(context.Context) (int32, error) { return refunds.Add(1), nil }))
		}))()
		id := paused(t)(g.Start(t.Context(), "r", ledger{})).Questions[0].ID
		var winner string
		var all sync.WaitGroup
		for i := range 20 {
			all.Go(func() {
				answer := prompt.Answer(id, fmt.Sprint(i))
				var err error
				if i < resumers {
					_, err = g.Resume(t.Context(), "r", answer)
				} else {
					err = g.Answer(t.Context(), "r", answer)
				}
				if err == nil && winners.Add(1) == 1 {
					winner = fmt.Sprint(i)
				} else if !errors.Is(err, graph.ErrBadAnswer) && !errors.Is(err, graph.ErrBusy) {
					t.Errorf("caller %d: %v", i, err)
				}
			})
		}
		all.Wait()
		logIs(t, done(t)(g.Resume(t.Context(), "r")), "who?="+winner)
		same(t, "winners and refunds", []int32{winners.Load(), refunds.Load()}, []int32{1, 1})
	}
}

func TestABadAnswerSpoilsItsWholeCall(t *testing.T) {
	g := inMemory(t, fan(prompts("a"), prompts("b")))
	run := paused(t)(g.Start(t.Context(), "r", ledger{}))
	good := prompt.Answer(asking(t, run, "a"), "yes")
	b := asking(t, run, "b")
	for _, bad := range []graph.Answer{
		good, prompt.Answer("unknown", "x"), confirm.Answer(b, true), prompt.Answer(b, "\xff"),
		{ID: b}, {ID: b, Value: json.RawMessage(`null`)}, {ID: b, Value: json.RawMessage(`"cut`)},
	} {
		errorIs(t, errOf(g.Resume(t.Context(), "r", good, bad)), graph.ErrBadAnswer)
		errorIs(t, g.Answer(t.Context(), "r", good, bad), graph.ErrBadAnswer)
		same(t, "questions", paused(t)(g.Load(t.Context(), "r")).Questions, run.Questions)
	}
	errorIs(t, g.Answer(t.Context(), "r", prompt.Answer("prompt", "x")), graph.ErrBadAnswer, `"prompt" is open under the ID `+b)
	same(t, "printed", fmt.Sprint(run.Questions[1]), `"prompt" (`+b+`): "b"`)
	done(t)(g.Resume(t.Context(), "r", good, prompt.Answer(b, "no")))
	errorIs(t, errOf(g.Resume(t.Context(), "r", good)), graph.ErrBadAnswer)
}

type size int

var sizes = []string{"small", "large"}

func (s size) MarshalText() ([]byte, error) { return []byte(sizes[s]), nil }

func (s *size) UnmarshalText(text []byte) error {
	if *s = size(slices.Index(sizes, string(text))); *s < 0 {
		return fmt.Errorf("unknown size %q", text)
	}
	return nil
}

func TestAnAnswerThatOnlyItsGoTypeRefusesCanBeGivenAgain(t *testing.T) {
	pick := graph.NewQuestion[string, size]("pick")
	g := inMemory(t, only(func(ctx context.Context, s *ledger) error {
		picked, err := pick.Ask(ctx, "which?")
		s.Count = int(picked)
		return err
	}))
	id := paused(t)(g.Start(t.Context(), "r", ledger{})).Questions[0].ID
	errorIs(t, errOf(g.Resume(t.Context(), "r", graph.Answer{ID: id, Value: json.RawMessage(`"huge"`)})), graph.ErrBadAnswer, "unknown size")
	same(t, "count", done(t)(g.Resume(t.Context(), "r", pick.Answer(id, 1))).State.Count, 1)
}

func TestANodeThatSwallowsAPausePausesAllTheSame(t *testing.T) {
	g := inMemory(t, only(func(ctx context.Context, s *ledger) (err error) {
		s.Text, _ = graph.Do(ctx, "outer", func(ctx context.Context) (string, error) {
			answer, _ := prompt.Ask(ctx, "name?")
			return "hello " + answer, nil
		})
		return nil
	}))
	run := paused(t)(g.Start(t.Context(), "r", ledger{}))
	same(t, "state", run.State, ledger{})
	run = done(t)(g.Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "there")))
	same(t, "text", run.State.Text, "hello there")
}

func TestAnAnswerRestartsItsTaskWhileSiblingsRun(t *testing.T) {
	for name, nest := range map[string]func(*testing.T, graph.Node[ledger]) graph.Node[ledger]{
		"directly":  func(_ *testing.T, node graph.Node[ledger]) graph.Node[ledger] { return node },
		"in a call": func(t *testing.T, node graph.Node[ledger]) graph.Node[ledger] { return calling(t, only(node)) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				answered := make(chan struct{})
				g := inMemory(t, fan(nest(t, func(ctx context.Context, s *ledger) error {
					err := prompts("go?")(ctx, s)
					if err == nil {
						close(answered)
					}
					return err
				}), func(context.Context, *ledger) error { <-answered; return nil }))
				wait := inBackground(func() (result, error) { return g.Start(t.Context(), "r", ledger{}) })
				synctest.Wait()
				live := expect[ledger](t, graph.Running)(g.Load(t.Context(), "r"))
				same(t, "the sibling", live.Tasks[len(live.Tasks)-1].Status, graph.Running)
				errorIs(t, errOf(g.Resume(t.Context(), "r")), graph.ErrBusy)
				noError(t, g.Answer(t.Context(), "r", prompt.Answer(asking(t, live, "go?"), "yes")))
				logIs(t, done(t)(wait()), "go?=yes")
			})
		})
	}
}

func TestAnAnswerIsNeverLostWhileTheRunIsStopping(t *testing.T) {
	g := inMemory(t, fan(prompts("a"), prompts("b")))
	for i := range 300 {
		id := fmt.Sprint(i)
		var answering sync.WaitGroup
		ctx := graph.Observe(t.Context(), func(e graph.Event) {
			var q graph.OpenQuestion
			if e.Kind != graph.QuestionEvent || json.Unmarshal(e.Data, &q) != nil {
				return
			}
			answer := func() {
				if err := g.Answer(t.Context(), id, prompt.Answer(q.ID, "yes")); err != nil {
					t.Error(err)
				}
			}
			if i%2 == 0 {
				answer()
			} else {
				answering.Go(answer)
			}
		})
		run, err := g.Start(ctx, id, ledger{})
		noError(t, err)
		answering.Wait()
		if i%2 == 0 { // both answers came while the run was live
			done(t)(run, nil)
		}
		noError(t, g.Untyped().Advance(t.Context(), id))
		logIs(t, done(t)(g.Load(t.Context(), id)), "a=yes", "b=yes")
	}
}

func TestAnswersAreKeptForAudit(t *testing.T) {
	g := inMemory(t, only(prompts("ok?")))
	answer := prompt.Answer(paused(t)(g.Start(t.Context(), "r", ledger{})).Questions[0].ID, "yes")
	answer.By = "desk 4"
	noError(t, g.Answer(t.Context(), "r", answer))
	same(t, "questions", paused(t)(g.Load(t.Context(), "r")).Questions, nil)
	done(t)(g.Resume(t.Context(), "r"))
	given := history(t, g, "r")[1].Answers[0]
	if given.By != "desk 4" || given.Time.IsZero() || string(given.Payload) != `"ok?"` {
		t.Errorf("answer = %+v", given)
	}
}

func TestQuestionsNeedARunWithAStore(t *testing.T) {
	errorIs(t, errOf(prompt.Ask(t.Context(), "x")), nil, "outside a run")
	run, err := compile(t, only(prompts("x")), nil).Start(t.Context(), "r", ledger{})
	errorIs(t, err, nil, "Config.Store")
	same(t, "status", run.Status, graph.Failed)
}
