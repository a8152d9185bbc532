package evals_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/evals"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestTheBaselineJudgesTheWholeTeamAndOneAgentAlike(t *testing.T) {
	d, single := newDesk(), modeltest.Func(work)
	r := evaluate(t, d.Team, evals.Config{Baseline: true, BaselineModel: single},
		`{"request": "parcel", "worker": "orders", "reports": {"orders": "It comes on Friday"}, "contains": "Friday"}`,
		`{"request": "parcel", "worker": "billing"}`,
		`{"request": "a joke", "worker": ""}`,
		`{"request": "parcel", "results": {"track": "It is lost"}, "contains": "lost"}`,
		`{"worker": "orders", "brief": "hello"}`)
	team, agent := r.Baseline.Team, r.Baseline.Agent
	assert.Equal(t, "scores", []evals.Score{team.Score, agent.Score}, []evals.Score{score(2, 4), score(3, 4)})
	assert.Equal(t, "usage", []evals.Usage{team.Usage, agent.Usage}, []evals.Usage{
		{Calls: 13, InputTokens: 670, OutputTokens: 67}, {Calls: 7, InputTokens: 700, OutputTokens: 70},
	})
	assert.Equal(t, "problems", agent.Results[1].Problems, []string{"asked for track, a tool of orders", "asked for no tool of billing"})
	assert.Equal(t, "real calls of tools", d.toolCalls(), 0)
	first := single.Requests()[0]
	assert.Equal(t, "the agent has all", []bool{
		first.HasTool("refund"), first.HasTool("track"), strings.Contains(first.System, "Be exact."), strings.Contains(first.System, "Be quick."),
	}, []bool{true, true, true, true})
	failsWith(t, errors.New(r.String()), "whole team  2/4", "one agent   3/4")
}

func TestTheBaselineWithRealToolsStillNeedsApproval(t *testing.T) {
	d := newDesk()
	cfg, line := evals.Config{Baseline: true, BaselineModel: d.worker, RealTools: true}, `{"request": "money and parcel", "workers": ["billing", "orders"]}`
	r := evaluate(t, d.Team, cfg, line)
	assert.Equal(t, "lookups and refunds", []int32{d.lookups.Load(), d.refunds.Load()}, []int32{2, 0})
	assert.Equal(t, "refused", append(r.Baseline.Team.Results[0].Refused, r.Baseline.Agent.Results[0].Refused...), []string{"refund", "refund"})

	d.ReviewPlan = true
	assert.Equal(t, "refused first", evaluate(t, d.Team, cfg, line).Baseline.Team.Results[0].Refused[0], "review-plan")
}

func TestTheBaselineHoldsNestedToolsAndWorkersInCode(t *testing.T) {
	d, single := newDesk(), modeltest.New(modeltest.Call("track_2", "{}").AndCall("ledger", `{"goal": "x"}`), modeltest.Text("Done."))
	other := nodes.Tool{Name: "track", Description: "Another.", Func: d.Workers[1].Agent.Tools[0].Func}
	team := nodes.Team{
		Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "ledger"}}},
		Workers: []nodes.Worker{
			{Name: "desk", Team: &d.Team},
			{Name: "twin", Agent: &nodes.Agent{Model: d.worker, Tools: []nodes.Tool{d.Workers[0].Agent.Tools[0], other}}},
			{Name: "ledger", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { panic("a worker in code was run") }},
		},
	}
	r := evaluate(t, team, evals.Config{Baseline: true, BaselineModel: single}, `{"request": "books", "worker": "ledger"}`)
	var offered []string
	for _, tool := range single.Requests()[0].Tools {
		offered = append(offered, tool.Name)
	}
	assert.Equal(t, "tools", offered, []string{"refund", "track", "track_2", "ledger"})
	assert.Equal(t, "team", r.Baseline.Team.Score, score(1, 1))
	assert.Equal(t, "problems", r.Baseline.Agent.Results[0].Problems, []string{"asked for track, a tool of desk+twin"})

	team.Workers = team.Workers[2:]
	_, err := evals.Run(t.Context(), team, casesOf(`{"request": "books", "worker": "ledger"}`), evals.Config{Baseline: true})
	failsWith(t, err, "the baseline needs a model")
}

func TestABaselineWithNothingToJudgeByGivesNoScore(t *testing.T) {
	d := newDesk()
	d.Workers[0].Agent.Tools, d.Workers[1].Agent.Tools = nil, nil
	b := evaluate(t, d.Team, evals.Config{Baseline: true}, `{"request": "a joke", "worker": "billing"}`).Baseline
	assert.Equal(t, "scores", []evals.Score{b.Team.Score, b.Agent.Score}, []evals.Score{{}, {}})
	assert.Equal(t, "the supervisor's model is the default", b.Agent.Usage, evals.Usage{Calls: 1, InputTokens: 10, OutputTokens: 1})
}
