package graph_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

var thrice = graph.Retry(graph.RetryPolicy{Attempts: 3})

// tally is an effect that counts its calls, and returns the count.
type tally int

func (n *tally) call(context.Context) (int, error) {
	*n++
	return int(*n), nil
}

func TestARetryReusesRecordedEffects(t *testing.T) {
	for name, store := range map[string]checkpoint.Store{"stored": checkpoint.NewMemory(), "no store": nil} {
		t.Run(name, func(t *testing.T) {
			var calls tally
			g := compile(t, only(func(ctx context.Context, s *ledger) error {
				for _, name := range []string{"x", "x", "x#1", "x/x"} {
					n, err := graph.Do(ctx, name, calls.call)
					noError(t, err)
					s.Log = append(s.Log, fmt.Sprint(n))
				}
				if n, _ := graph.Attempt(ctx); n < 3 {
					return errBoom
				}
				return nil
			}, thrice), store)
			logIs(t, done(t)(g.Start(t.Context(), "r", ledger{})), "1", "2", "3", "4")
		})
	}
}

func TestEffectsAreFoundByNameNotPosition(t *testing.T) {
	var calls tally
	g := inMemory(t, only(func(ctx context.Context, s *ledger) (err error) {
		if n, _ := graph.Attempt(ctx); n == 1 {
			_, _ = graph.Do(ctx, "a", calls.call)
			_, _ = graph.Do(ctx, "b", calls.call)
			return errBoom
		}
		s.Count, err = graph.Do(ctx, "b", calls.call)
		return err
	}, thrice))
	same(t, "b", done(t)(g.Start(t.Context(), "r", ledger{})).State.Count, 2)
}

func TestAFailedDoRecordsNothingButKeepsWhatIsInside(t *testing.T) {
	var inner tally
	var keys []string
	g := inMemory(t, only(func(ctx context.Context, _ *ledger) error {
		for try := 0; ; try++ {
			_, err := graph.Do(ctx, "outer", func(ctx context.Context) (int, error) {
				keys = append(keys, graph.IdempotencyKey(ctx))
				graph.Spend(ctx, "tries", 1)
				if n, err := graph.Do(ctx, "inner", inner.call); try == 2 {
					return n, err
				}
				return 0, errBoom
			})
			if err == nil {
				return nil
			}
		}
	}))
	run := done(t)(g.Start(t.Context(), "r", ledger{}))
	same(t, "inner calls", inner, 1)
	same(t, "keys", keys, []string{keys[0], keys[0], keys[0]})
	same(t, "meters", run.Meters, map[string]int64{"tries": 3})
}

func TestIdempotencyKeysAreStableAndNeverShared(t *testing.T) {
	seen := map[string]int{}
	note := func(ctx context.Context) (bool, error) { seen[graph.IdempotencyKey(ctx)]++; return false, errBoom }
	b := only(func(ctx context.Context, _ *ledger) error {
		_, _ = note(ctx)
		_, _ = graph.Do(ctx, "a", note)
		return errOf(graph.Do(ctx, "b", note))
	})
	next := restarts(t, b)
	failed(t)(next().Start(t.Context(), "r", ledger{}))
	paused(t)(next().Update(t.Context(), "r", nil))
	failed(t)(next().Resume(t.Context(), "r"))
	same(t, "keys after a resume", len(seen), 3)
	paused(t)(next().Fork(t.Context(), "r", 0, "fork"))
	failed(t)(next().Resume(t.Context(), "fork"))
	failed(t)(inMemory(t, b).Start(t.Context(), "r", ledger{}))
	same(t, "keys after a fork and a reused ID", len(seen), 9)
}

func TestConcurrentEffectsCannotShareAName(t *testing.T) {
	g := inMemory(t, only(func(task context.Context, _ *ledger) error {
		return errOf(graph.Do(task, "x", func(context.Context) (int, error) { return graph.Do(task, "x", new(tally).call) }))
	}))
	errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), nil, `"x" is in use`)
}

func TestAResultIsWhatAReplayWouldGive(t *testing.T) {
	g := inMemory(t, only(func(ctx context.Context, _ *ledger) error {
		got, err := graph.Do(ctx, "number", func(context.Context) (any, error) { return 7, nil })
		same(t, "first result", got, any(7.0))
		noError(t, err)
		_, err = graph.Do(ctx, "channel", func(context.Context) (chan int, error) {
			t.Error("the call was made although its result could never be stored")
			return nil, nil
		})
		errorIs(t, err, nil, "cannot be stored")
		return errOf(graph.Do(ctx, "ratio", func(context.Context) (float64, error) { return math.NaN(), nil }))
	}))
	errorIs(t, errOf(g.Start(t.Context(), "r", ledger{})), nil, `"ratio"`, "NaN")
}

func TestOutsideARunDoJustCalls(t *testing.T) {
	var calls tally
	for range 2 {
		noError(t, errOf(graph.Do(t.Context(), "x", calls.call)))
	}
	same(t, "calls", calls, 2)
}

func TestDoAtMostOnceAsksWhenItCannotKnow(t *testing.T) {
	for name, test := range map[string]struct {
		answer      func(id string) graph.Answer
		count, made int
	}{
		"repeat": {graph.RepeatEffect, 2, 2},
		"take":   {func(id string) graph.Answer { return graph.TakeResult(id, 41) }, 41, 1},
	} {
		t.Run(name, func(t *testing.T) {
			cutOff, cut := context.WithCancel(t.Context())
			var calls tally
			next := restarts(t, only(func(ctx context.Context, s *ledger) (err error) {
				s.Count, err = graph.DoAtMostOnce(ctx, "wire", func(ctx context.Context) (int, error) {
					n, _ := calls.call(ctx)
					cut()
					return n, ctx.Err()
				})
				return err
			}))
			errorIs(t, errOf(next().Start(cutOff, "r", ledger{})), context.Canceled)
			q := paused(t)(next().Resume(t.Context(), "r")).Questions[0]
			same(t, "question", q.Name, graph.UnknownOutcome)
			errorIs(t, errOf(next().Resume(t.Context(), "r", graph.Answer{ID: q.ID, Value: json.RawMessage(`{}`)})), graph.ErrBadAnswer)
			same(t, "result", done(t)(next().Resume(t.Context(), "r", test.answer(q.ID))).State.Count, test.count)
			same(t, "calls", int(calls), test.made)
		})
	}
}

func TestDoAtMostOnceRetriesAPlainRefusal(t *testing.T) {
	var calls tally
	g := inMemory(t, only(func(ctx context.Context, _ *ledger) error {
		return errOf(graph.DoAtMostOnce(ctx, "wire", func(ctx context.Context) (int, error) {
			if n, _ := calls.call(ctx); n == 1 {
				return 0, errBoom
			}
			return 0, nil
		}))
	}, thrice))
	done(t)(g.Start(t.Context(), "r", ledger{}))
	same(t, "calls", calls, 2)
}

func TestMetersCountEverywhereAndAReplayIsFree(t *testing.T) {
	spender := func(ctx context.Context, s *ledger) error {
		if err := errOf(graph.Do(ctx, "call", func(ctx context.Context) (bool, error) {
			graph.Spend(ctx, "tokens", 10)
			return true, nil
		})); err != nil {
			return err
		}
		_, err := prompt.Ask(ctx, graph.TaskPath(ctx))
		s.Count = int(graph.Spent(ctx, "tokens"))
		return err
	}
	next := restarts(t, fan(spender, calling(t, only(spender))))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	run = done(t)(next().Resume(t.Context(), "r", prompt.Answer(asking(t, run, "a"), ""), prompt.Answer(asking(t, run, "b/sub/n"), "")))
	same(t, "meters", run.Meters, map[string]int64{"tokens": 20})
	same(t, "what both tasks saw", run.State.Count, 40)
}

func TestAGoroutineThatOutlivesItsTaskRecordsNothing(t *testing.T) {
	var stale context.Context
	g := inMemory(t, chain(func(ctx context.Context, _ *ledger) error { stale = ctx; return nil },
		func(context.Context, *ledger) error {
			graph.Spend(stale, "tokens", 1)
			errorIs(t, errOf(graph.Do(stale, "x", new(tally).call)), nil, "has ended")
			errorIs(t, errOf(prompt.Ask(stale, "x")), nil, "has ended")
			return nil
		}))
	same(t, "meters", done(t)(g.Start(t.Context(), "r", ledger{})).Meters, nil)
}

func TestEffectsThatPauseInALoopKeepTheirPlaces(t *testing.T) {
	var paid []string
	next := restarts(t, only(func(ctx context.Context, s *ledger) (all error) {
		for _, item := range []string{"first", "second"} {
			receipt, err := graph.Do(ctx, "refund", func(ctx context.Context) (string, error) {
				if _, err := confirm.Ask(ctx, item); err != nil {
					return "", err
				}
				paid = append(paid, item)
				return item, nil
			})
			s.Log, all = append(s.Log, receipt), errors.Join(all, err)
		}
		return all
	}))
	run := paused(t)(next().Start(t.Context(), "r", ledger{}))
	run = paused(t)(next().Resume(t.Context(), "r", confirm.Answer(asking(t, run, "second"), true)))
	logIs(t, done(t)(next().Resume(t.Context(), "r", confirm.Answer(asking(t, run, "first"), true))), "first", "second")
	same(t, "paid", paid, []string{"second", "first"})
}
