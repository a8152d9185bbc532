package graph_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

const oneWeek = 7 * 24 * time.Hour

// napping logs how long after began its sleep ended.
func napping(began time.Time, d time.Duration) graph.Node[ledger] {
	return func(ctx context.Context, s *ledger) error {
		err := graph.Sleep(ctx, "nap", d)
		s.Log = append(s.Log, time.Since(began).Round(time.Millisecond).String())
		return err
	}
}

func impatient(ctx context.Context, s *ledger) error {
	answer, err := prompt.AskWithin(ctx, "soon", time.Hour, "default")
	s.Log = append(s.Log, answer)
	return err
}

func TestAWeeksSleepSurvivesARestartAndEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, began := t.Context(), time.Now()
		restart := restarts(t, chain(napping(began, oneWeek+1234*time.Millisecond+7), logs("up")))
		run := paused(t)(restart().Start(ctx, "r", ledger{}))
		same(t, "wake", run.Wake.Sub(began).Round(time.Second), oneWeek+time.Second)
		same(t, "questions", len(run.Questions), 0)

		time.Sleep(24 * time.Hour)
		same(t, "wake after an early resume", paused(t)(restart().Resume(ctx, "r")).Wake, run.Wake)
		g := restart()
		startServing(t, graph.ServeConfig{}, g.Untyped())
		passTime(oneWeek)
		logIs(t, done(t)(g.Load(ctx, "r")), "168h0m1.234s", "up")
	})
}

func TestSleepingRunsHoldNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, before := inMemory(t, only(napping(time.Now(), time.Hour))), runtime.NumGoroutine()
		startServing(t, graph.ServeConfig{}, g.Untyped())
		for i := range 500 {
			noError(t, g.Submit(t.Context(), fmt.Sprint(i), ledger{}))
		}
		passTime(time.Minute)
		if more := runtime.NumGoroutine() - before; more > 100 {
			t.Errorf("%d more goroutines for 500 sleeping runs", more)
		}
		passTime(time.Hour)
		for i := range 500 {
			logIs(t, done(t)(g.Load(t.Context(), fmt.Sprint(i))), "1h0m0s")
		}
	})
}

func TestSleepsEndOnTimeWhereverTheyAre(t *testing.T) {
	for name, c := range map[string]struct {
		build func(t *testing.T, began time.Time) *builder
		want  []string
	}{
		"in parallel": {func(_ *testing.T, began time.Time) *builder {
			return fan(napping(began, 2*time.Hour), napping(began, time.Hour))
		}, []string{"2h0m0s", "1h0m0s"}},
		"beside a busy task": {func(_ *testing.T, began time.Time) *builder {
			return fan(napping(began, time.Minute), busyFor(time.Hour))
		}, []string{"1m0s"}},
		"in a subgraph": {func(t *testing.T, began time.Time) *builder {
			return only(calling(t, only(napping(began, time.Hour))))
		}, []string{"1h0m0s"}},
		"twice under one name": {func(_ *testing.T, began time.Time) *builder {
			return only(func(ctx context.Context, s *ledger) error {
				if err := graph.Sleep(ctx, "nap", time.Hour); err != nil {
					return err
				}
				return napping(began, time.Hour)(ctx, s)
			})
		}, []string{"2h0m0s"}},
		"for no time": {func(_ *testing.T, began time.Time) *builder { return only(napping(began, -1)) }, []string{"0s"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := inMemory(t, c.build(t, time.Now()))
				startServing(t, graph.ServeConfig{}, g.Untyped())
				noError(t, g.Submit(t.Context(), "r", ledger{}))
				passTime(3 * time.Hour)
				logIs(t, done(t)(g.Load(t.Context(), "r")), c.want...)
			})
		})
	}
}

func TestSleepBlocksWithoutAStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logIs(t, done(t)(compile(t, only(napping(time.Now(), time.Hour)), nil).Start(t.Context(), "r", ledger{})), "1h0m0s")
	})
}

func TestACancelledSleeperNeverWakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := inMemory(t, only(napping(time.Now(), time.Hour)))
		paused(t)(g.Start(t.Context(), "r", ledger{}))
		noError(t, g.Cancel(t.Context(), "r"))
		due, err := g.Runs().Store().List(t.Context(), checkpoint.Query{Due: time.Now().Add(oneWeek)})
		noError(t, err)
		same(t, "due runs", len(due), 0)
	})
}

func TestAnUpdatedSleeperWakesOnceItIsWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, g := t.Context(), inMemory(t, only(napping(time.Now(), time.Hour)))
		startServing(t, graph.ServeConfig{}, g.Untyped())
		paused(t)(g.Start(ctx, "r", ledger{}))
		synctest.Wait()
		paused(t)(g.Update(ctx, "r", func(s *ledger) { s.Text = "edited" }))
		noError(t, g.Runs().Wake(ctx, "r"))
		passTime(2 * time.Hour)
		logIs(t, done(t)(g.Load(ctx, "r")), "1h0m0s")
	})
}

func TestADeadlineGivesTheDefaultAndRefusesALateAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, g := t.Context(), inMemory(t, only(impatient))
		answers := map[string]graph.Answer{}
		for _, id := range []string{"in time", "late"} {
			question := paused(t)(g.Start(ctx, id, ledger{})).Questions[0]
			same(t, "deadline", time.Until(question.Deadline), time.Hour)
			answers[id] = prompt.Answer(question.ID, "given")
		}
		time.Sleep(time.Hour - 1)
		noError(t, g.Answer(ctx, "in time", answers["in time"]))
		time.Sleep(time.Nanosecond)
		errorIs(t, g.Answer(ctx, "late", answers["late"]), graph.ErrBadAnswer, "late")
		errorIs(t, errOf(g.Resume(ctx, "late", answers["late"])), graph.ErrBadAnswer, "late")

		time.Sleep(oneWeek) // an answer given in time counts, however late an owner comes
		startServing(t, graph.ServeConfig{}, g.Untyped())
		synctest.Wait()
		logIs(t, done(t)(g.Load(ctx, "in time")), "given")
		logIs(t, done(t)(g.Load(ctx, "late")), "default")
		same(t, "answered by", history(t, g, "late")[1].Answers[0].By, "deadline")
		errorIs(t, g.Answer(ctx, "late", answers["late"]), graph.ErrBadAnswer)
	})
}
