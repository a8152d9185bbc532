package evals_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/evals"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

const runID = "ticket-7"

// converse stores a turn for each request, and approves all that is asked.
func converse(t *testing.T, store checkpoint.Store, team nodes.Team, requests ...string) nodes.State {
	t.Helper()
	g := assert.Must(team.Compile(graph.Config{Store: store}))
	var run graph.Run[nodes.State]
	for _, request := range requests {
		run = assert.Must(g.Continue(t.Context(), runID, func(s *nodes.State) { s.Request = request }))
		for run.Status == graph.Paused {
			run = assert.Must(g.Resume(t.Context(), runID, nodes.Approve(run.Questions[0].ID)))
		}
	}
	return run.State
}

func sameEnding(t *testing.T, got, want nodes.State) {
	t.Helper()
	assert.Equal(t, "ending", []any{got.Outcome, got.Messages, got.Subtasks, got.Usage}, []any{want.Outcome, want.Messages, want.Subtasks, want.Usage})
}

func TestReplayCallsNoModelAndNoTool(t *testing.T) {
	path, export := filepath.Join(t.TempDir(), "runs.db"), filepath.Join(t.TempDir(), "run.jsonl")
	store, file, recorded := assert.Must(checkpoint.Open(path)), assert.Must(os.Create(export)), newDesk()
	recorded.ReviewPlan = true
	want := converse(t, store, recorded.Team, "money and parcel", "thanks")
	assert.Must(graph.NewRuns(store).Export(t.Context(), file, runID))
	assert.Equal(t, "closing", errors.Join(store.Close(), file.Close()), nil)
	assert.Equal(t, "recorded tool calls", recorded.toolCalls(), 2)

	for _, path := range []string{path, export} {
		before, d := assert.Must(os.ReadFile(path)), newDesk()
		d.ReviewPlan = true
		sameEnding(t, evals.Replay(t, path, runID, d.Compile).State, want)
		assert.Equal(t, "calls", d.toolCalls()+len(d.supervisor.Requests())+len(d.worker.Requests()), 0)
		assert.Equal(t, "the file is unchanged", string(assert.Must(os.ReadFile(path))) == string(before), true)
	}
}

func TestReplaySaysWhereItDiffers(t *testing.T) {
	store := checkpoint.NewMemory()
	converse(t, store, newDesk().Team, "money and parcel")
	for want, change := range map[string]func(*desk){
		`step 0, task "supervisor": request 1 of "supervisor" to its model has changed`:       func(d *desk) { d.Workers[0].Description = "Money" },
		`step 1, task "orders[task-parcel]": request 1 of "orders" to its model has changed`:  func(d *desk) { d.Workers[1].Agent.Instructions = "Be slow." },
		`step 1, task "billing[task-money]": request 1 of "billing" to its model has changed`: func(d *desk) { d.Workers[0].Agent.Tools[0].Description = "Pay." },
		`task "billing[billing]" makes a request of "billing" to its model, for which`:        func(d *desk) { d.Route.Rules = []nodes.Rule{{Worker: "billing"}} },
		`step 0: task "supervisor" asks "review-plan"`:                                        func(d *desk) { d.ReviewPlan = true },
		`step 2: task "supervisor" no longer makes a request`: func(d *desk) {
			d.Merge = func(context.Context, nodes.Request, []nodes.Subtask) (string, error) { return "merged", nil }
		},
	} {
		d := newDesk()
		change(d)
		_, err := evals.ReplayStore(t.Context(), store, runID, d.Compile)
		failsWith(t, err, `evals: replay of run "ticket-7"`, want)
		assert.Equal(t, "calls", d.toolCalls()+len(d.supervisor.Requests())+len(d.worker.Requests()), 0)
	}
}

func TestReplayFollowsFailuresBudgetsAndNesting(t *testing.T) {
	charges := 0
	for name, build := range map[string]func(*desk) nodes.Team{
		"a model that fails once": func(d *desk) nodes.Team {
			d.Workers[1].Retry = graph.RetryPolicy{Attempts: 2, Backoff: 1}
			d.Workers[1].Agent.Model = modeltest.New(modeltest.Call("track", order{7}), modeltest.Fail(errors.New("overloaded")), modeltest.Text("Soon."))
			return d.Team
		},
		"a fallback": func(d *desk) nodes.Team {
			d.Workers[1].Fallback, d.Workers[1].Agent.Model = "billing", modeltest.New()
			return d.Team
		},
		"a spent budget": func(d *desk) nodes.Team {
			d.Budget.Tokens = 100
			return d.Team
		},
		"a raised budget": func(d *desk) nodes.Team {
			d.Budget = nodes.Budget{Tokens: 100, AskToRaise: true}
			return d.Team
		},
		"a gate that sends work back": func(d *desk) nodes.Team {
			d.Workers[1].Gates = []nodes.Gate{{Reviewer: &nodes.Agent{Model: modeltest.New(modeltest.Text("Shorter."), modeltest.Text(nodes.Pass))}}}
			return d.Team
		},
		"a nested team": func(d *desk) nodes.Team {
			return nodes.Team{Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "desk"}}}, Workers: []nodes.Worker{{Name: "desk", Team: &d.Team}}}
		},
		"a function with an effect, tried twice": func(d *desk) nodes.Team {
			d.Workers[1] = nodes.Worker{Name: "orders", Retry: graph.RetryPolicy{Attempts: 2, Backoff: 1}, Func: func(ctx context.Context, b nodes.Brief) (nodes.Report, error) {
				report, err := graph.Do(ctx, "plan", func(context.Context) (nodes.Report, error) {
					charges++
					return nodes.Report{Output: fmt.Sprint("charge ", charges)}, nil
				})
				if b.LastError == "" {
					err = errors.New("not yet")
				}
				return report, err
			}}
			return d.Team
		},
	} {
		t.Run(name, func(t *testing.T) {
			store, d := checkpoint.NewMemory(), newDesk()
			want := converse(t, store, build(newDesk()), "parcel")
			sameEnding(t, assert.Must(evals.ReplayStore(t.Context(), store, runID, build(d).Compile)).State, want)
			assert.Equal(t, "calls", d.toolCalls()+len(d.supervisor.Requests())+len(d.worker.Requests()), 0)
		})
	}
	assert.Equal(t, "charges", charges, 1)
}

type ticket struct {
	Text  string   `json:"text"`
	Notes []string `json:"notes"`
}

// shop is a plain graph: a model routes to a node that sleeps, pays and asks an agent.
type shop struct {
	model              *modeltest.Model
	choice, effect     string
	payments, declines int
}

func (s *shop) compile(cfg graph.Config) (*graph.Graph[ticket], error) {
	b := graph.New[ticket]("shop")
	b.AddNode("card", func(ctx context.Context, _ *ticket) error {
		_, err := graph.Do(ctx, "charge", func(context.Context) (int, error) { s.declines++; return 0, errors.New("declined") })
		return err
	})
	b.AddNode("triage", func(context.Context, *ticket) error { return nil })
	b.AddNode("pay", func(ctx context.Context, t *ticket) error {
		if err := graph.Sleep(ctx, "cooling off", 24*time.Hour); err != nil {
			return err
		}
		receipt, err := graph.DoAtMostOnce(ctx, s.effect, func(context.Context) (string, error) { s.payments++; return "receipt 1", nil })
		if err != nil {
			return err
		}
		letter, err := graph.Do(ctx, "letter", func(ctx context.Context) (string, error) {
			return nodes.Agent{Model: s.model}.Reply(ctx, &[]nodes.Message{nodes.UserMessage(t.Text + receipt)})
		})
		t.Notes = append(t.Notes, receipt, letter)
		return err
	}, graph.PauseBefore())
	b.SetEntry("card")
	b.AddEdge("card", graph.End)
	b.AddErrorEdge("card", "triage")
	b.AddConditionalEdges("triage", conditions.LLM(s.model, func(t ticket) string { return t.Text }, conditions.Choice{To: "pay", Description: s.choice}))
	b.AddEdge("pay", graph.End)
	return b.Compile(cfg)
}

func storeShop(t *testing.T) (store checkpoint.Store, want ticket) {
	store = checkpoint.NewMemory()
	synctest.Test(t, func(t *testing.T) {
		s := &shop{model: modeltest.New(modeltest.Text("pay"), modeltest.Text("Dear customer")), effect: "pay/out"}
		g := assert.Must(s.compile(graph.Config{Store: store}))
		assert.Must(g.Start(t.Context(), runID, ticket{Text: "first"}))
		assert.Must(g.Update(t.Context(), runID, func(t *ticket) { t.Text = "edited" }))
		assert.Must(g.Resume(t.Context(), runID))
		assert.Must(g.Update(t.Context(), runID, func(t *ticket) { t.Notes = []string{"while asleep"} }))
		time.Sleep(24 * time.Hour)
		want = assert.Must(g.Resume(t.Context(), runID)).State
	})
	return store, want
}

func TestReplayOfAPlainGraphMakesNoEffectAndWaitsForNoTimer(t *testing.T) {
	store, want := storeShop(t)
	assert.Equal(t, "stored", want, ticket{"edited", []string{"while asleep", "receipt 1", "Dear customer"}})
	s := &shop{model: modeltest.New(), effect: "pay/out"}
	assert.Equal(t, "replayed", assert.Must(evals.ReplayStore(t.Context(), store, runID, s.compile)).State, want)

	s.effect = "pay twice"
	_, err := evals.ReplayStore(t.Context(), store, runID, s.compile)
	failsWith(t, err, `task "pay" makes the effect "pay twice"`)
	assert.Equal(t, "calls", s.payments+s.declines+len(s.model.Requests()), 0)
}

func TestReplayRefusesWhatItCannotCheck(t *testing.T) {
	store, d := checkpoint.NewMemory(), newDesk()
	g := assert.Must(d.Compile(graph.Config{Store: store}))
	assert.Must(g.Start(t.Context(), "waiting", nodes.State{Request: "money"}))
	_, err := evals.ReplayStore(t.Context(), store, "waiting", d.Compile)
	failsWith(t, err, "it is paused")
	_, err = evals.ReplayStore(t.Context(), store, "missing", d.Compile)
	assert.Equal(t, "not found", errors.Is(err, graph.ErrNotFound), true)
	converse(t, store, d.Team, "parcel")
	_, err = evals.ReplayStore(t.Context(), store, runID, func(graph.Config) (*graph.Graph[nodes.State], error) { return g, nil })
	failsWith(t, err, "compile must use the Store")
}

// doomed is a test that is meant to fail.
type doomed struct {
	testing.TB
	failure chan string
}

func (d doomed) Fatal(args ...any) {
	d.failure <- fmt.Sprint(args...)
	runtime.Goexit()
}

func (d doomed) Fatalf(format string, args ...any) { d.Fatal(fmt.Sprintf(format, args...)) }

func TestReplayFailsTheTest(t *testing.T) {
	stored, d := filepath.Join(t.TempDir(), "runs.db"), newDesk()
	d.Supervisor.Instructions = "As it was."
	store := assert.Must(checkpoint.Open(stored))
	converse(t, store, d.Team, "parcel")
	assert.Equal(t, "closing", store.Close(), nil)
	for path, want := range map[string]string{stored: "has changed", "missing.db": "missing.db", "replay.go": "replay.go"} {
		test := doomed{t, make(chan string, 1)}
		go func() {
			evals.Replay(test, path, runID, newDesk().Compile)
			test.failure <- "it passed"
		}()
		failsWith(t, errors.New(<-test.failure), want)
	}
}

func TestReplayNoticesAChangedRouterRequest(t *testing.T) {
	store, _ := storeShop(t)
	s := &shop{model: modeltest.New(), effect: "pay/out", choice: "Payments and refunds"}
	if _, err := evals.ReplayStore(t.Context(), store, runID, s.compile); err == nil || !strings.Contains(err.Error(), "router") {
		t.Errorf("got %v, want an error about the router's request", err)
	}
}
