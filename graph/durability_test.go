package graph_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/graphtest"
)

// everything builds a graph that uses every way of scheduling, for the given number
// of rounds. It tells pay of each effect that it makes.
func everything(t testing.TB, rounds int, pay func(key string)) *builder {
	effect := func(ctx context.Context, out string) (string, error) {
		return graph.Do(ctx, "pay", func(ctx context.Context) (string, error) {
			graph.Spend(ctx, "payments", 1)
			pay(graph.IdempotencyKey(ctx))
			return out, nil
		})
	}
	pays := func(out string) graph.Node[ledger] {
		return func(ctx context.Context, s *ledger) error {
			paid, err := effect(ctx, out)
			s.Log = append(s.Log, paid)
			return err
		}
	}
	sub := compile(t, fan(pays("sub"), prompts("nested?")), nil)

	b := graph.New[ledger]("everything")
	b.SetEntry("supervisor")
	b.AddNode("supervisor", func(_ context.Context, s *ledger) error { s.Count++; return nil })
	b.AddNode("flaky", func(ctx context.Context, s *ledger) error {
		if n, _ := graph.Attempt(ctx); pays("flaky")(ctx, s) != nil || n == 1 {
			return errBoom
		}
		return nil
	}, thrice)
	b.AddNode("caller", func(ctx context.Context, s *ledger) error {
		got, err := sub.Call(ctx, "sub", ledger{})
		s.Log = append(s.Log, got.Log...)
		return err
	}, graph.Calls(sub.Untyped()))
	b.AddNode("broken", func(context.Context, *ledger) error { return errBoom })
	b.AddNode("handler", pays("handled"), graph.PauseAfter())
	spare := graph.AddSent(b, "spare", effect, appendLog)
	work := graph.AddSent(b, "work", func(ctx context.Context, in string) (string, error) {
		if in == "y" {
			return "", errBoom
		}
		return effect(ctx, in)
	}, appendLog, graph.Fallback(spare, nil))
	b.AddConditionalEdges("supervisor", graph.RouteFunc(func(ctx context.Context, s ledger) ([]graph.Route, error) {
		if _, err := effect(ctx, "decision"); err != nil || s.Count > rounds {
			return nil, err
		}
		return append(graph.To("flaky", "caller", "broken"), keyed(work, "x"), keyed(work, "y", "x"), keyed(work, "z", "y")), nil
	}, "flaky", "caller", "broken", "work", graph.End))
	b.AddEdge("broken", graph.End)
	b.AddErrorEdge("broken", "handler")
	b.AddJoin([]string{"flaky", "caller", "handler", "work", "spare"}, "supervisor")
	return b
}

const paymentsPerRound = 7

func sayYes(q graph.OpenQuestion) graph.Answer { return prompt.Answer(q.ID, "yes") }

// payments counts the calls made under each idempotency key.
type payments struct {
	mu    sync.Mutex
	calls map[string]int
}

func (p *payments) pay(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls == nil {
		p.calls = map[string]int{}
	}
	p.calls[key]++
}

func TestNothingIsLostWhicheverWriteFails(t *testing.T) {
	t.Parallel()
	writes := graphtest.FailEveryWrite(t, func() graphtest.Trial[ledger] {
		var paid payments
		b := everything(t, 1, paid.pay)
		return graphtest.Trial[ledger]{
			Compile: func(store checkpoint.Store) (*graph.Graph[ledger], error) {
				return b.Compile(graph.Config{Store: store})
			},
			Answer: sayYes,
			Check: func(run result) error {
				// A run whose first write was lost starts anew, so it has made no payment yet.
				if want := paymentsPerRound + 1; len(paid.calls) != want || run.Meters["payments"] != int64(want) || run.Status != graph.Done {
					return fmt.Errorf("%s with %d keys and the meters %v", run.Status, len(paid.calls), run.Meters)
				}
				return nil
			},
		}
	})
	t.Logf("%d writes", writes)
}

func TestAtMostOnceAndTimersSurviveEveryFailedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		graphtest.FailEveryWrite(t, func() graphtest.Trial[ledger] {
			var wires tally
			b := only(func(ctx context.Context, s *ledger) (err error) {
				if err := graph.Sleep(ctx, "cool off", 7*24*time.Hour); err != nil {
					return err
				}
				s.Count, err = graph.DoAtMostOnce(ctx, "wire", wires.call)
				return err
			})
			return graphtest.Trial[ledger]{
				Compile: func(store checkpoint.Store) (*graph.Graph[ledger], error) {
					return b.Compile(graph.Config{Store: store})
				},
				Answer: func(q graph.OpenQuestion) graph.Answer { // as a person would, from the bank's statement
					if wires == 0 {
						return graph.RepeatEffect(q.ID)
					}
					return graph.TakeResult(q.ID, 1)
				},
				Check: func(result) error {
					if wires != 1 {
						return fmt.Errorf("%d wires", wires)
					}
					return nil
				},
			}
		})
	})
}

// finish carries a run on to its end, from wherever it stands.
func finish(ctx context.Context, g *graph.Graph[ledger]) (result, error) {
	run, err := g.Start(ctx, "r", ledger{})
	if errors.Is(err, graph.ErrExists) {
		run, err = g.Resume(ctx, "r")
	}
	for err == nil && run.Status != graph.Done {
		var answers []graph.Answer
		for _, q := range run.Questions {
			answers = append(answers, sayYes(q))
		}
		run, err = g.Resume(ctx, "r", answers...)
	}
	return run, err
}

const (
	victimFileVariable = "REEVE_TEST_VICTIM_FILE"
	victimRounds       = 30
)

// TestKillVictim is the process that the next test kills. It prints each payment's key.
func TestKillVictim(t *testing.T) {
	path := os.Getenv(victimFileVariable)
	if path == "" {
		return
	}
	d := &disk{t: t, path: path}
	defer d.close()
	done(t)(finish(t.Context(), compile(t, everything(t, victimRounds, func(key string) { fmt.Println("paid", key) }), d.reopen())))
}

func TestNothingIsLostToSIGKILL(t *testing.T) {
	t.Parallel()
	d := newDisk(t)
	var paid payments
	random := rand.New(rand.NewPCG(1, 2))
	kills := 0
	for finished := false; !finished; {
		victim := exec.Command(os.Args[0], "-test.run=^TestKillVictim$")
		victim.Env = append(os.Environ(), victimFileVariable+"="+d.path)
		output, err := victim.StdoutPipe()
		noError(t, err)
		noError(t, victim.Start())
		// The victim runs on while the signal is on its way, so it dies at any point.
		left := 4 + random.IntN(10)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if key, ok := strings.CutPrefix(lines.Text(), "paid "); !ok {
				t.Log(lines.Text())
			} else if paid.pay(key); left == 1 {
				_ = victim.Process.Kill() // it may just have finished
			}
			left--
		}
		if finished = victim.Wait() == nil; !finished && left > 0 {
			t.Fatal("the victim failed by itself")
		}
		kills++
	}
	want := done(t)(finish(t.Context(), inMemory(t, everything(t, victimRounds, func(string) {}))))
	got := done(t)(compile(t, everything(t, 0, nil), d.reopen()).Load(t.Context(), "r"))
	same(t, "run", got, want)
	same(t, "keys", len(paid.calls), victimRounds*paymentsPerRound+1)
	if t.Logf("%d kills", kills-1); kills < 5 {
		t.Error("too few kills to show anything")
	}
}

func TestAFullDiskIsAClearErrorAndTheRunResumes(t *testing.T) {
	b := only(func(_ context.Context, s *ledger) error {
		s.Log = append(s.Log, strings.Repeat("x", 50_000))
		return nil
	})
	b.AddConditionalEdges("n", graph.RouteFunc(func(_ context.Context, s ledger) ([]graph.Route, error) {
		return graph.To("n")[:min(1, 40-len(s.Log))], nil
	}, "n"))
	d := newDisk(t)
	run, err := compile(t, b, d.reopen(checkpoint.MaxSize(1<<20))).Start(t.Context(), "r", ledger{})
	errorIs(t, err, nil, "runs.db", "full")
	if run.Step == 0 || len(run.State.Log) != run.Step {
		t.Errorf("the run stands at step %d with %d entries", run.Step, len(run.State.Log))
	}
	same(t, "entries", len(done(t)(compile(t, b, d.reopen()).Resume(t.Context(), "r")).State.Log), 40)
}
