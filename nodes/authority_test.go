package nodes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestAuthorityIsEnforcedByCode(t *testing.T) {
	for name, c := range map[string]struct {
		authority nodes.Authority
		reply     modeltest.Reply
		want      string
	}{
		"retry":                      {nodes.Authority{NoRetry: true}, delegate(task("a", "x", "g")), "may not retry"},
		"reworded retry":             {nodes.Authority{NoRetry: true}, delegate(task("z", "x", "other words")), "may not retry"},
		"reassign":                   {nodes.Authority{NoReassign: true}, delegate(task("z", "y", "G")), "may not reassign"},
		"reworded reassign":          {nodes.Authority{NoReassign: true}, delegate(task("z", "spare", "other words")), "may not reassign"},
		"reworded for a busy worker": {nodes.Authority{NoReassign: true}, delegate(task("z", "y", "other words")), "may not reassign"},
		"abort":                      {nodes.Authority{NoAbort: true}, modeltest.Call("abort", args{"reason": "r"}), "may not abort"},
		"question":                   {nodes.Authority{NoQuestions: true}, modeltest.Call("ask_user", args{"question": "?"}), "may not ask"},
	} {
		t.Run(name, func(t *testing.T) {
			m := modeltest.New(delegate(task("a", "x", "g"), task("b", "y", "h")), c.reply, c.reply)
			team := ledBy(m, broken("x"), echo("y"), echo("spare"))
			team.Authority, team.Supervisor.Corrections = c.authority, 1
			s := ends(t, team, nodes.Forbidden)
			assert.Alike(t, "registry", statuses(s), []string{"a failed", "b done"})
			assert.Contains(t, m.Requests()[2].Last().Text, c.want)
			assert.Contains(t, s.Answer, "y(h)", `"a" failed: x is down`)
			assert.Alike(t, "abort is offered", m.Requests()[0].HasTool("abort"), !c.authority.NoAbort)
		})
	}
}

func TestTheSupervisorMayRetryAndReassign(t *testing.T) {
	var lastError string
	y := nodes.Worker{Name: "y", Func: func(_ context.Context, b nodes.Brief) (nodes.Report, error) {
		lastError = b.LastError
		return nodes.Report{Output: "fixed"}, nil
	}}
	m := modeltest.New(delegate(task("a", "x", "g")), delegate(task("a", "x", "g")), delegate(task("b", "y", "g")), finish("ok"))
	s := ends(t, ledBy(m, broken("x"), y), nodes.Completed)
	assert.Alike(t, "registry", statuses(s), []string{"a failed", "a failed", "b done"})
	assert.Alike(t, "gaps", s.Gaps, nil)
	assert.Alike(t, "last error", lastError, "x is down")
}

func TestTheSupervisorsRetryKnowsTheCallsMade(t *testing.T) {
	worker := modeltest.New(modeltest.Call("refund", refund{7, 5}), modeltest.Fail(errors.New("overloaded")), modeltest.Text("done"))
	m := modeltest.New(delegate(task("a", "w", "g")), modeltest.Call("read_report", args{"id": "a"}), delegate(task("a", "w", "once more")), finish("ok"))
	ends(t, ledBy(m, agentWorker("w", worker, new(ledger).tool())), nodes.Completed)
	assert.Contains(t, m.Requests()[2].Text(), `"tool_calls_made":1`, `gave "refunded"`)
	assert.Contains(t, worker.Requests()[2].Text(), "overloaded", `gave "refunded"`)
}

func TestARepeatIsAStall(t *testing.T) {
	for name, c := range map[string]struct {
		worker nodes.Worker
		want   []string
		calls  int
	}{
		"of finished work": {echo("x"), []string{"t1 done"}, 3},
		"of a retry":       {broken("x"), []string{"t1 failed", "t2 failed"}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			n := 0
			m := modeltest.Func(func(context.Context, modeltest.Request) modeltest.Reply {
				n++
				return delegate(task(fmt.Sprint("t", n), "x", fmt.Sprintf("Same%*sgoal", n, " ")))
			})
			assert.Alike(t, "registry", statuses(ends(t, ledBy(m, c.worker), nodes.Stalled)), c.want)
			assert.Alike(t, "calls", n, c.calls)
			assert.Contains(t, m.Requests()[n-1].Last().Text, "Warning")
		})
	}
}

func TestNewInputsOrANewRequestAreNoStall(t *testing.T) {
	same := nodes.Worker{Name: "same", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { return nodes.Report{Output: "v1"}, nil }}
	m := modeltest.New(
		delegate(task("a", "same", "write"), task("t1", "x", "test", "a")),
		delegate(task("b", "x", "fix"), task("t2", "x", "test", "b"), task("c", "same", "write again")),
		delegate(task("t3", "x", "test", "c")), // The report of c is that of a.
		finish("1"),
		delegate(task("a", "same", "write")), finish("2"))
	g, run := start(t, ledBy(m, same, echo("x")), "go")
	assert.Alike(t, "subtasks", len(ended(t, run, nodes.Completed).Subtasks), 5)
	assert.Contains(t, m.Requests()[3].Last().Text, `"t3" repeats "t1"`)
	assert.Alike(t, "subtasks", len(ended(t, nextTurn(t, g, "again"), nodes.Completed).Subtasks), 6)
}

func TestNoReassignAllowsARetryAndWhatWaitsForIt(t *testing.T) {
	x := agentWorker("x", modeltest.New(modeltest.Fail(errors.New("overloaded")), modeltest.Text("ok")))
	plan := delegate(task("a", "x", "g"), task("b", "y", "h", "a"))
	team := ledBy(modeltest.New(plan, plan, delegate(task("c", "y", "more")), finish("ok")), x, echo("y"))
	team.Authority.NoReassign = true
	assert.Alike(t, "registry", statuses(ends(t, team, nodes.Completed)), []string{"a failed", "b skipped", "a done", "b done", "c done"})
}
