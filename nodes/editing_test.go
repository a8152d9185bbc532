package nodes_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestAnUpdatedRequestIsPlannedAfresh(t *testing.T) {
	g, run := start(t, nodes.Team{Workers: []nodes.Worker{echo("x")}, Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "x"}}}, ReviewPlan: true}, "refund 900")
	assert.Must(g.Update(t.Context(), runID, func(s *nodes.State) { s.Request = "refund 9" }))
	id, plan := asked[nodes.PlanRequest](t, resume(t, g, nodes.Approve(run.Questions[0].ID)), "review-plan")
	assert.Alike(t, "goal", plan.Subtasks[0].Goal, "refund 9")
	assert.Alike(t, "answer", ended(t, resume(t, g, nodes.Approve(id)), nodes.Completed).Answer, "x(refund 9)")
}

func TestAnApprovalSurvivesAnUpdateAndAForkAsksItsOwn(t *testing.T) {
	var l ledger
	g := compile(t, desk(deskModel(), &l))
	run := assert.Must(g.Start(t.Context(), runID, nodes.State{Request: deskRequest}))
	id, _ := asked[nodes.ToolRequest](t, run, "approve-tool")
	assert.Must(g.Fork(t.Context(), runID, run.Step, "fork"))
	assert.Must(g.Update(t.Context(), runID, func(s *nodes.State) { s.Request += " Quickly." }))
	want := ended(t, resume(t, g, nodes.Approve(id)), nodes.Completed)
	assert.Alike(t, "refunds", l.refunds, []refund{{1, 100}, {2, 900}})

	id, _ = asked[nodes.ToolRequest](t, assert.Must(g.Resume(t.Context(), "fork")), "approve-tool")
	got := ended(t, assert.Must(g.Resume(t.Context(), "fork", nodes.Reject(id, "no"))), nodes.Completed)
	assert.Alike(t, "refunds with the fork's", l.refunds, []refund{{1, 100}, {2, 900}, {1, 100}})
	assert.Alike(t, "usage", got.Usage, want.Usage)
}

func TestParallelApprovalsAnsweredOutOfOrderAcrossRestarts(t *testing.T) {
	var l ledger
	m := modeltest.New(modeltest.Call("refund", refund{1, 10}).AndCall("refund", refund{2, 20}).AndCall("refund", refund{3, 30}), modeltest.Text("done"))
	team, store := solo(agentWorker("w", m, l.tool().WithApproval())), checkpoint.NewMemory()
	restart := func() *graph.Graph[nodes.State] { return assert.Must(team.Compile(graph.Config{Store: store})) }
	run := assert.Must(restart().Start(t.Context(), runID, nodes.State{Request: "go"}))
	answer := func(order string, a nodes.ToolApproval) {
		for _, q := range run.Questions {
			if strings.Contains(string(q.Payload), `"order":`+order) {
				run = resume(t, restart(), nodes.ApproveTool.Answer(q.ID, a))
				return
			}
		}
		t.Fatalf("order %s is not asked about: %+v", order, run.Questions)
	}
	answer("3", nodes.ToolApproval{Approve: true, Arguments: json.RawMessage(`{"order":3,"cents":"few"}`)})
	answer("2", nodes.ToolApproval{Reason: "not ours"})
	answer("3", nodes.ToolApproval{Approve: true, Arguments: json.RawMessage(`{"order":3,"cents":3}`)})
	answer("1", nodes.ToolApproval{Approve: true})
	ended(t, run, nodes.Completed)
	assert.Alike(t, "refunds", l.refunds, []refund{{3, 3}, {1, 10}})
	assert.Contains(t, m.Requests()[1].Text(), "not ours", "changed the arguments")
}

func TestATeamsVersionMigratesItsRuns(t *testing.T) {
	team, store := solo(echo("x")), checkpoint.NewMemory()
	assert.Must(assert.Must(team.Compile(graph.Config{Store: store})).Start(t.Context(), runID, nodes.State{Request: "old"}))
	team.Version, team.Migrations = 1, []graph.Migration{{State: func(raw json.RawMessage) (json.RawMessage, error) {
		return json.RawMessage(strings.ReplaceAll(string(raw), `"old"`, `"migrated"`)), nil
	}}}
	assert.Alike(t, "first message", nextTurn(t, assert.Must(team.Compile(graph.Config{Store: store})), "new").State.Messages[0].Text, "migrated")
}

func TestARenamedWorkerIsNoFallback(t *testing.T) {
	w := nodes.Worker{Name: "old", Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		answer, err := nodes.Escalate(ctx, "Sure?")
		return nodes.Report{Output: answer}, err
	}}
	store := checkpoint.NewMemory()
	run := assert.Must(assert.Must(solo(w).Compile(graph.Config{Store: store})).Start(t.Context(), runID, nodes.State{Request: "go"}))
	w.Name = "new"
	team := solo(w)
	team.Version, team.Migrations = 1, []graph.Migration{{Nodes: map[string]string{"old": "new"}}}
	g := assert.Must(team.Compile(graph.Config{Store: store}))
	for run.Status == graph.Paused {
		run = resume(t, g, nodes.AskPerson.Answer(run.Questions[0].ID, "yes"))
	}
	sub := ended(t, run, nodes.Completed).Subtasks[0]
	assert.Alike(t, "workers", []string{sub.Worker, sub.FirstWorker}, []string{"new", ""})
}
