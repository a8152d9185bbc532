package nodes_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// tireless never finishes. Each round takes a delegation, 200 tokens, 0.02 in money and two seconds.
func tireless(b nodes.Budget) (team nodes.Team, calls *int) {
	calls = new(int) // Only one of its calls runs at a time.
	taking := func(reply func() modeltest.Reply) *modeltest.Model {
		return modeltest.Func(func(context.Context, modeltest.Request) modeltest.Reply {
			*calls++
			time.Sleep(time.Second)
			return reply().WithUsage(60, 40)
		})
	}
	price := &nodes.Price{Input: 100, Output: 100}
	w := agentWorker("w", taking(func() modeltest.Reply { return modeltest.Text("result") }))
	team = ledBy(taking(func() modeltest.Reply {
		return delegate(task(fmt.Sprint("t", *calls), "w", fmt.Sprint("goal ", *calls)))
	}), w)
	w.Agent.Price, team.Supervisor.Price, team.Budget = price, price, b
	return team, calls
}

func TestNoCallStartsPastABudget(t *testing.T) {
	for outcome, b := range map[nodes.Outcome]nodes.Budget{
		nodes.OutOfDelegations: {Delegations: 2},
		nodes.OutOfTokens:      {Tokens: 450},
		nodes.OutOfMoney:       {Cost: 0.05},
		nodes.OutOfTime:        {Time: 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			team, calls := tireless(b)
			g, run := start(t, team, "go")
			for turn := 1; turn <= 2; turn++ {
				s := ended(t, run, outcome)
				assert.Alike(t, "calls", *calls, 5*turn)
				assert.Alike(t, "usage", s.Usage, nodes.Usage{Delegations: 2, Tokens: 500, Cost: 0.05})
				assert.Alike(t, "results so far", strings.Count(s.Answer, "result"), 2)
				assert.Alike(t, "last subtask", s.Current()[2].Status, nodes.Stopped)
				assert.Alike(t, "a subtask's cost", s.Current()[1].Cost, 0.01)
				run = nextTurn(t, g, "each message starts afresh")
			}
		})
	}
}

func TestBudgetsHaveSafeDefaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		team, _ := tireless(nodes.Budget{})
		g, run := start(t, team, "go")
		ended(t, run, nodes.OutOfDelegations)
		assert.Alike(t, "last note", recorded[notes.Budget](t, g, notes.BudgetName)[50], notes.Budget{
			Delegations: notes.Allowance{Used: 50, Limit: 50}, Tokens: notes.Allowance{Used: 10_100, Limit: 2e6},
			Cost: notes.Allowance{Used: 1.01, Limit: 25}, Seconds: notes.Allowance{Used: 101, Limit: 3600},
		})
		if len(run.Meters) > 15 {
			t.Errorf("the meters grow with the subtasks: %v", run.Meters)
		}
	})
}

func TestAPlanRunsAsFarAsTheBudgetGoes(t *testing.T) {
	team := planned([]nodes.Delegation{task("c", "x", "3", "b"), task("b", "x", "2"), task("a", "x", "1")}, echo("x"))
	team.Budget.Delegations = 2
	assert.Alike(t, "registry", statuses(ends(t, team, nodes.OutOfDelegations)), []string{"b done", "c done", "a stopped"})
}

func TestWorkThatIsPaidForIsKept(t *testing.T) {
	w := agentWorker("w", modeltest.New(modeltest.Text("costly").WithUsage(500, 0)))
	w.Gates = []nodes.Gate{{CEL: `report.output != ""`}}
	team := planned([]nodes.Delegation{task("a", "w", "1"), task("b", "x", "2", "a")}, w, echo("x"))
	team.Budget.Tokens = 100
	assert.Alike(t, "registry", statuses(ends(t, team, nodes.OutOfTokens)), []string{"a done", "b stopped"})
}

func TestTokensThatGoCodeSpendsCount(t *testing.T) {
	spender := nodes.Worker{Name: "spender", Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		graph.Spend(ctx, "tokens", 100)
		return nodes.Report{}, nil
	}}
	team := planned([]nodes.Delegation{task("a", "spender", "1"), task("b", "spender", "2", "a")}, spender)
	team.Budget.Tokens = 100
	assert.Alike(t, "registry", statuses(ends(t, team, nodes.OutOfTokens)), []string{"a done", "b stopped"})
}

func TestAModelThatReportsNoUsageStillSpends(t *testing.T) {
	var l ledger
	team := solo(agentWorker("w", always(modeltest.Call("refund", refund{1, 1})), l.tool()))
	team.Budget.Tokens = 10
	ends(t, team, nodes.OutOfTokens)
	assert.Alike(t, "tools started past the budget", l.refunds, nil)
}

func TestTeamsInParallelCallsCountTheirOwnSubtasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		team := compile(t, solo(agentWorker("w", modeltest.Func(func(context.Context, modeltest.Request) modeltest.Reply {
			time.Sleep(time.Second)
			return modeltest.Text("ok").WithUsage(100, 0)
		}))))
		type totals struct{ Tokens []int64 }
		b := graph.New[totals]("outer")
		each := graph.AddSent(b, "each", func(ctx context.Context, request string) (int64, error) {
			s, err := team.Call(ctx, "team", nodes.State{Request: request})
			return s.Subtasks[0].Tokens, err
		}, func(s *totals, n int64) { s.Tokens = append(s.Tokens, n) })
		b.AddNode("split", func(context.Context, *totals) error { return nil })
		b.SetEntry("split")
		b.AddConditionalEdges("split", graph.RouteFunc(func(context.Context, totals) ([]graph.Route, error) {
			return []graph.Route{each.Send("one"), each.Send("two")}, nil
		}, "each"))
		b.AddEdge("each", graph.End)
		assert.Alike(t, "tokens", assert.Must(assert.Must(b.Compile(graph.Config{})).Start(t.Context(), runID, totals{})).State.Tokens, []int64{100, 100})
	})
}

func TestBudgetsCoverNestedAndParallelWork(t *testing.T) {
	nest := func(outer, inner nodes.Budget) (nodes.Team, *int, *int) {
		left, leftCalls := tireless(inner)
		right, rightCalls := tireless(inner)
		team := planned([]nodes.Delegation{task("a", "left", "g"), task("b", "right", "g")}, nodes.Worker{Name: "left", Team: &left}, nodes.Worker{Name: "right", Team: &right})
		team.Budget = outer
		return team, leftCalls, rightCalls
	}
	synctest.Test(t, func(t *testing.T) {
		team, left, right := nest(nodes.Budget{Tokens: 1000}, nodes.Budget{})
		s := ends(t, team, nodes.OutOfTokens)
		if calls := *left + *right; calls < 10 || calls > 11 || s.Usage.Tokens != int64(100*calls) { // One may be under way.
			t.Errorf("%d calls, %+v", calls, s.Usage)
		}
		assert.Alike(t, "registry", statuses(s), []string{"a stopped", "b stopped"})

		team, left, right = nest(nodes.Budget{Time: 6 * time.Second}, nodes.Budget{})
		ends(t, team, nodes.OutOfTime)
		assert.Alike(t, "calls in six parallel seconds", []int{*left, *right}, []int{6, 6})

		team, _, _ = nest(nodes.Budget{Delegations: 7}, nodes.Budget{})
		assert.Alike(t, "delegations", ends(t, team, nodes.OutOfDelegations).Usage.Delegations, 7)

		team, _, _ = nest(nodes.Budget{}, nodes.Budget{Tokens: 300})
		s = ends(t, team, nodes.Incomplete)
		assert.Alike(t, "each nested team's own tokens", []int64{s.Subtasks[0].Tokens, s.Subtasks[1].Tokens}, []int64{300, 300})
		assert.Contains(t, s.Subtasks[0].Error, "out_of_tokens", "result")
	})
}

func TestANestedTeamHasNoDefaultBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner, _ := tireless(nodes.Budget{})
		team := solo(nodes.Worker{Name: "inner", Team: &inner})
		team.Budget.Delegations = 60
		assert.Alike(t, "delegations", ends(t, team, nodes.OutOfDelegations).Usage.Delegations, 60)
	})
}

func TestAForkKeepsWhatWasSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		team, _ := tireless(nodes.Budget{Tokens: 500})
		g, first := start(t, team, "go")
		nextTurn(t, g, "again")
		fork := assert.Must(g.Fork(t.Context(), runID, first.Step+3, "fork"))
		assert.Alike(t, "tokens at the fork", fork.State.Usage.Tokens, 100)
		s := ended(t, assert.Must(g.Resume(t.Context(), "fork")), nodes.OutOfTokens)
		assert.Alike(t, "usage", s.Usage, first.State.Usage)
	})
}

func TestWaitingAndReplayAreFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := noArgs("slow", func(context.Context) (string, error) { time.Sleep(20 * time.Second); return "ok", nil }).WithApproval()
		call := modeltest.Call("slow", "{}").WithUsage(100, 0)
		team := solo(agentWorker("w", modeltest.New(call, call, modeltest.Text("done").WithUsage(100, 0)), slow))
		team.Budget = nodes.Budget{Tokens: 201, Time: time.Minute}
		g, run := start(t, team, "go")
		for range 2 {
			id, _ := asked[nodes.ToolRequest](t, run, "approve-tool")
			time.Sleep(24 * time.Hour)
			run = resume(t, g, nodes.Approve(id))
		}
		assert.Alike(t, "tokens", ended(t, run, nodes.Completed).Subtasks[0].Tokens, 300)
		assert.Alike(t, "seconds", recorded[notes.Budget](t, g, notes.BudgetName)[1].Seconds.Used, 40)
	})
}

func TestAPersonMayRaiseABudget(t *testing.T) {
	for name, c := range map[string]struct {
		budget  nodes.Budget
		limit   float64
		outcome nodes.Outcome
		calls   [2]int
	}{
		"tokens":      {nodes.Budget{Tokens: 300}, 300, nodes.OutOfTokens, [2]int{3, 6}},
		"seconds":     {nodes.Budget{Time: 3 * time.Second}, 3, nodes.OutOfTime, [2]int{3, 6}},
		"delegations": {nodes.Budget{Delegations: 1}, 1, nodes.OutOfDelegations, [2]int{3, 5}},
	} {
		synctest.Test(t, func(t *testing.T) {
			c.budget.AskToRaise = true
			team, calls := tireless(c.budget)
			g, run := start(t, team, "go")
			id, request := asked[nodes.BudgetRequest](t, run, "raise-budget")
			assert.Alike(t, "request", request, nodes.BudgetRequest{Team: "team", Budget: name, Limit: c.limit, Proposed: 2 * c.limit})
			assert.Alike(t, "calls", *calls, c.calls[0])
			id, request = asked[nodes.BudgetRequest](t, resume(t, g, nodes.Approve(id)), "raise-budget")
			assert.Alike(t, "raised limit", request.Limit, 2*c.limit)
			ended(t, resume(t, g, nodes.Reject(id, "enough")), c.outcome)
			assert.Alike(t, "calls", *calls, c.calls[1])
			_, request = asked[nodes.BudgetRequest](t, nextTurn(t, g, "again"), "raise-budget")
			assert.Alike(t, "the next turn's limit", request.Limit, c.limit)
		})
	}
}

func TestParallelApprovalsRaiseABudgetOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply {
			if len(r.Messages) > 1 {
				return modeltest.Text("done").WithUsage(1, 0)
			}
			time.Sleep(time.Second)
			return modeltest.Call("nap", "{}").AndCall("nap", "{}").WithUsage(100, 0)
		})
		team := planned([]nodes.Delegation{task("a", "w", "1"), task("b", "w", "2")}, agentWorker("w", m, constant("nap", "ok")))
		team.Budget = nodes.Budget{Tokens: 100, AskToRaise: true}
		g, run := start(t, team, "go")
		assert.Alike(t, "questions", len(run.Questions), 2)
		for run.Status == graph.Paused {
			var answers []graph.Answer
			for _, q := range run.Questions {
				answers = append(answers, nodes.Approve(q.ID))
			}
			run = resume(t, g, answers...)
		}
		ended(t, run, nodes.Completed)
		assert.Alike(t, "tokens", recorded[notes.Budget](t, g, notes.BudgetName)[1].Tokens, notes.Allowance{Used: 202, Limit: 300})
	})
}

func TestAModelRouterIsHeldToTheBudget(t *testing.T) {
	routed := func(m *modeltest.Model, w nodes.Worker) nodes.Team {
		router := conditions.LLM(m, func(r nodes.Request) string { return r.Text }, conditions.Choice{To: w.Name})
		return nodes.Team{Workers: []nodes.Worker{w}, Route: nodes.Routing{Router: router}}
	}
	team := routed(modeltest.New(modeltest.Text("x").WithUsage(100, 0)), echo("x"))
	team.Budget.Tokens = 100
	assert.Alike(t, "tokens", ends(t, team, nodes.OutOfTokens).Usage.Tokens, 100)

	nested := routed(always(modeltest.Text("neither").WithUsage(100, 0)), echo("x"))
	nested.Budget.Tokens = 100
	sub := ends(t, solo(nodes.Worker{Name: "w", Team: &nested}), nodes.Incomplete).Subtasks[0]
	assert.Alike(t, "a nested router's tokens", sub.Tokens, 100)
	assert.Contains(t, sub.Error, "out_of_tokens")

	late := modeltest.New()
	inner := compile(t, routed(late, echo("x")))
	team = solo(nodes.Worker{Name: "w", Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		graph.Spend(ctx, "tokens", 100)
		s, err := inner.Call(ctx, "inner", nodes.State{Request: "go"})
		return nodes.Report{Output: string(s.Outcome)}, err
	}})
	team.Budget.Tokens = 100
	assert.Alike(t, "the inner outcome and its router's calls", []any{ends(t, team, nodes.Completed).Answer, len(late.Requests())}, []any{"out_of_tokens", 0})
}
