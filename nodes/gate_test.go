package nodes_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestEachKindOfGateSendsWorkBack(t *testing.T) {
	judge := func(output string) string {
		if strings.Contains(output, "legend") {
			return nodes.Pass
		}
		return "It would pass with a key."
	}
	checker := nodes.Worker{Name: "checker", Standby: true, Func: func(_ context.Context, b nodes.Brief) (nodes.Report, error) {
		return nodes.Report{Output: judge(b.Inputs[len(b.Inputs)-1].Report.Output)}, nil
	}}
	reviewer := modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply {
		return modeltest.Text("**" + judge(r.Text()) + "**")
	})
	for name, c := range map[string]struct {
		gate nodes.Gate
		want string
	}{
		"schema":   {nodes.Gate{Schema: json.RawMessage(`{"type":"object","required":["legend"]}`)}, "legend"},
		"cel":      {nodes.Gate{CEL: `report.output.contains("legend")`, Feedback: "Add a key."}, "Add a key."},
		"checker":  {nodes.Gate{Worker: "checker"}, "with a key"},
		"reviewer": {nodes.Gate{Reviewer: &nodes.Agent{Model: reviewer}}, "with a key"},
		"func": {nodes.Gate{Func: func(_ context.Context, _ nodes.Brief, r nodes.Report) (string, error) {
			return strings.TrimPrefix(judge(r.Output), nodes.Pass), nil
		}}, "with a key"},
	} {
		t.Run(name, func(t *testing.T) {
			m := modeltest.New(modeltest.Call("draw", "{}"), modeltest.Text(`{"bars":1}`), modeltest.Text(`{"legend":1}`))
			w := agentWorker("w", m, constant("draw", "drawn"))
			w.Gates = []nodes.Gate{c.gate}
			g, run := start(t, solo(w, checker), "go")
			s := ended(t, run, nodes.Completed)
			assert.Alike(t, "answer", s.Answer, `{"legend":1}`)
			assert.Alike(t, "attempts", s.Subtasks[0].Attempts, 2)
			assert.Contains(t, m.Requests()[2].Text(), c.want, `{"bars":1}`, `draw {} gave "drawn"`)
			verdicts := recorded[notes.Gate](t, g, notes.GateName)
			assert.Alike(t, "last verdict", verdicts[1:], []notes.Gate{{Subtask: "a", Name: name, Passed: true}})

			m = always(modeltest.Text(`{"bars":1}`))
			w.Agent.Model = m
			s = ends(t, solo(w, checker), nodes.Incomplete)
			assert.Contains(t, s.Subtasks[0].Error, "gate "+name, c.want)
			assert.Alike(t, "drafts", len(m.Requests()), 3)
			lacks(t, s.Answer, `{"bars":1}`)
		})
	}
}

func TestOnlyAClearPassPasses(t *testing.T) {
	for verdict, want := range map[string]nodes.Outcome{
		"pass.": nodes.Completed, "**PASS** — all there": nodes.Completed, "PASS\nNice work.": nodes.Completed,
		"Pass the tests first.": nodes.Incomplete, "PASS: 3, FAIL: 2": nodes.Incomplete, "PASSABLE": nodes.Incomplete, "": nodes.Incomplete,
	} {
		w := echo("w")
		w.Gates, w.Revisions = []nodes.Gate{{Worker: "checker"}}, -1
		checker := nodes.Worker{Name: "checker", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { return nodes.Report{Output: verdict}, nil }}
		_, run := start(t, solo(w, checker), "go")
		assert.Alike(t, verdict, run.State.Outcome, want)
	}
}

func TestTheSchemaGateRemovesAFence(t *testing.T) {
	w := agentWorker("w", modeltest.New(modeltest.Text("```json\n[1]\n```")))
	w.Gates = []nodes.Gate{{Schema: json.RawMessage(`{"type":"array"}`)}}
	assert.Alike(t, "answer", ends(t, solo(w), nodes.Completed).Answer, "[1]\n")
}

func TestVerdictsAreRecordedAndABrokenGatePassesNothing(t *testing.T) {
	drafts, checks := 0, 0
	w := nodes.Worker{Name: "w", Retry: graph.RetryPolicy{Attempts: 2, Backoff: time.Nanosecond}}
	w.Func = func(context.Context, nodes.Brief) (nodes.Report, error) {
		drafts++
		return nodes.Report{Output: "draft"}, nil
	}
	w.Gates = []nodes.Gate{
		{Func: func(context.Context, nodes.Brief, nodes.Report) (string, error) {
			if checks++; checks == 1 {
				return "", errors.New("flaky")
			}
			return "", nil
		}},
		{Name: "person", Func: func(ctx context.Context, _ nodes.Brief, _ nodes.Report) (string, error) {
			if _, err := nodes.Escalate(ctx, "Good?"); err != nil {
				return "", err
			}
			panic("boom")
		}},
	}
	g, run := start(t, solo(w), "go")
	id, _ := asked[nodes.Escalation](t, run, "ask-person")
	assert.Contains(t, ended(t, resume(t, g, nodes.AskPerson.Answer(id, "yes")), nodes.Incomplete).Answer, "boom")
	assert.Alike(t, "drafts and checks", []int{drafts, checks}, []int{1, 2})
}
