package nodes_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestAnAgentsReport(t *testing.T) {
	structured := nodes.Report{Summary: "s", Output: "o", Evidence: []string{"e"}, Confidence: 0.8}
	for name, c := range map[string]struct {
		script []modeltest.Reply
		want   nodes.Report
	}{
		"plain text": {[]modeltest.Reply{modeltest.Text("just text\n")}, nodes.Report{Summary: "just text", Output: "just text\n"}},
		"other JSON": {[]modeltest.Reply{modeltest.Text(`{"output":"o"}`)}, nodes.Report{Summary: `{"output":"o"}`, Output: `{"output":"o"}`}},
		"in text":    {[]modeltest.Reply{modeltest.Text("```json\n{\"summary\":\"s\",\"output\":\"o\"}\n```")}, nodes.Report{Summary: "s", Output: "o"}},
		"by tool": {[]modeltest.Reply{
			modeltest.Call("report", args{"summary": "no output"}),
			modeltest.Call("report", args{"output": "early"}).AndCall("look", "{}"),
			modeltest.Call("report", structured),
		}, structured},
	} {
		s := ends(t, solo(agentWorker("w", modeltest.New(c.script...), constant("look", "seen"))), nodes.Completed)
		assert.Alike(t, name, s.Subtasks[0].Report, c.want)
	}
}

func TestFilesReachDependantsAndPromptsOnlyListThem(t *testing.T) {
	draw := noArgs("draw", func(ctx context.Context) (string, error) {
		return "drawn", nodes.Attach(ctx, nodes.File{Name: "chart.png", Data: []byte("PIXELS\xff")})
	})
	var seen nodes.File
	look := noArgs("look", func(ctx context.Context) (string, error) {
		brief, _ := nodes.BriefOf(ctx)
		seen, _ = brief.File("chart.png")
		return "seen", nil
	})
	artist := modeltest.New(modeltest.Call("draw", "{}"), modeltest.Call("escalate", args{"question": "Blue?"}), modeltest.Text("drawn"))
	critic := modeltest.New(modeltest.Call("look", "{}"), modeltest.Text("fine"))
	boss := modeltest.New(delegate(task("a", "artist", "draw"), task("b", "critic", "look", "a")), modeltest.Call("read_report", args{"id": "a"}), finish("ok"))
	g, run := start(t, ledBy(boss, agentWorker("artist", artist, draw), agentWorker("critic", critic, look)), "go")
	id, question := asked[nodes.Escalation](t, run, "ask-person")
	assert.Alike(t, "escalation", question, nodes.Escalation{From: "artist", Question: "Blue?"})
	s := ended(t, resume(t, g, nodes.AskPerson.Answer(id, "Red.")), nodes.Completed)

	assert.Alike(t, "the answer to it", artist.Requests()[2].Last().Text, "Red.")
	want := nodes.File{Name: "chart.png", MediaType: "image/png", Data: []byte("PIXELS\xff")}
	assert.Alike(t, "the dependant's file", seen, want)
	assert.Alike(t, "the turn's files", s.Files(), []nodes.File{want})
	for _, prompt := range []string{critic.Requests()[0].Text(), boss.Requests()[2].Text()} {
		assert.Contains(t, prompt, "chart.png (image/png, 7 bytes)")
		lacks(t, prompt, "PIXELS", "UElYRUxT")
	}
}

func TestAttachedFilesOutliveARetryAndARevision(t *testing.T) {
	attach := nodes.NewTool("attach", "", func(ctx context.Context, f struct{ Name, Text string }) (string, error) {
		return "attached", nodes.Attach(ctx, nodes.File{Name: f.Name, MediaType: "text/plain", Data: []byte(f.Text)})
	})
	w := agentWorker("w", modeltest.New(
		modeltest.Call("attach", args{"Name": "a", "Text": "1"}), modeltest.Fail(errors.New("overloaded")),
		modeltest.Call("attach", args{"Name": "b", "Text": "2"}), modeltest.Text("draft"),
		modeltest.Call("attach", args{"Name": "b", "Text": "3"}), modeltest.Text("final")), attach)
	w.Retry, w.Gates = graph.RetryPolicy{Attempts: 2, Backoff: time.Nanosecond}, []nodes.Gate{{CEL: `report.output == "final"`}}
	assert.Alike(t, "files", ends(t, solo(w), nodes.Completed).Files(),
		[]nodes.File{{Name: "a", MediaType: "text/plain", Data: []byte("1")}, {Name: "b", MediaType: "text/plain", Data: []byte("3")}})
}

func TestReportsAreMadeSafe(t *testing.T) {
	giving := func(r nodes.Report) nodes.Team {
		return solo(nodes.Worker{Name: "w", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { return r, nil }})
	}
	s := ends(t, giving(nodes.Report{Summary: "a\xff", Evidence: []string{"\xff"}, Confidence: math.NaN()}), nodes.Completed)
	assert.Alike(t, "report", s.Subtasks[0].Report, nodes.Report{Summary: "a\uFFFD", Output: "a\uFFFD", Evidence: []string{"\uFFFD"}})
	for _, name := range []string{"", ".", "../up", "/root"} {
		assert.Contains(t, ends(t, giving(nodes.Report{Files: []nodes.File{{Name: name}}}), nodes.Incomplete).Answer, "file name")
	}
}

func TestOneFailureHarmsNoOtherResult(t *testing.T) {
	panics := nodes.Worker{Name: "panics", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { panic("boom") }}
	plan := []nodes.Delegation{task("a", "panics", "1"), task("b", "x", "2"), task("c", "x", "3", "a", "b"), task("d", "x", "4", "c")}
	g, run := start(t, planned(plan, panics, echo("x")), "go")
	s := ended(t, run, nodes.Incomplete)
	assert.Alike(t, "registry", statuses(s), []string{"a failed", "b done", "c skipped", "d skipped"})
	assert.Alike(t, "error", s.Subtasks[0].Error, "panic: boom")
	for _, note := range recorded[notes.Delegation](t, g, notes.DelegationName) {
		if note.Status == "failed" {
			assert.Contains(t, note.Error, "worker_test.go")
		}
	}

	optional := panics
	optional.Optional = true
	ends(t, planned(plan, optional, echo("x")), nodes.Completed)

	plan[0].Optional = true
	s = ends(t, planned(plan, panics, echo("x")), nodes.Completed)
	assert.Alike(t, "gaps", s.Gaps, []string{"a", "c", "d"})
	assert.Contains(t, s.Answer, "x(2)", `"a" failed: panic: boom`, `"c" skipped`)
}

func TestTimeoutThenRetriesThenFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var starts []time.Duration
		slow := nodes.Worker{
			Name: "slow", Timeout: time.Minute, Retry: graph.RetryPolicy{Attempts: 3, Backoff: 8 * time.Second}, Fallback: "spare",
			Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
				starts = append(starts, time.Since(began))
				<-ctx.Done()
				return nodes.Report{}, ctx.Err()
			},
		}
		spare := nodes.Worker{Name: "spare", Func: func(ctx context.Context, b nodes.Brief) (nodes.Report, error) {
			answer, err := nodes.Escalate(ctx, b.LastError)
			return nodes.Report{Output: answer}, err
		}}
		g, run := start(t, planned([]nodes.Delegation{task("a", "slow", "g"), task("b", "x", "h", "a")}, slow, spare, echo("x")), "go")
		id, question := asked[nodes.Escalation](t, run, "ask-person")
		assert.Alike(t, "question", question, nodes.Escalation{From: "spare", Question: "timed out after 1m0s"})
		s := ended(t, resume(t, g, nodes.AskPerson.Answer(id, "by hand")), nodes.Completed)
		assert.Alike(t, "answer", s.Answer, "x(h<by hand)")
		if a := s.Subtasks[0]; a.Worker != "spare" || a.FirstWorker != "slow" || a.Attempts != 4 || a.Error != "" {
			t.Errorf("got %+v", a)
		}
		if len(starts) != 3 {
			t.Fatalf("attempts began at %v", starts)
		}
		for i, most := range []time.Duration{8 * time.Second, 16 * time.Second} {
			if wait := starts[i+1] - starts[i] - time.Minute; wait > most || wait < most*3/4 {
				t.Errorf("backoff %d was %v", i+1, wait)
			}
		}
	})
}

func TestAWorkerThatIgnoresItsTimeoutIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, began := make(chan struct{}), time.Now()
		deaf := nodes.Worker{Name: "deaf", Timeout: time.Minute, Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
			<-release
			late, err := graph.Do(ctx, "late", func(context.Context) (string, error) { return "late", nil })
			return nodes.Report{Output: late}, err
		}}
		assert.Contains(t, ends(t, solo(deaf), nodes.Incomplete).Answer, "timed out")
		assert.Alike(t, "time", time.Since(began), time.Minute+time.Second)
		close(release)
	})
}

func TestARetryIsToldTheErrorAndTheCallsMade(t *testing.T) {
	var l ledger
	m := modeltest.New(modeltest.Call("refund", refund{7, 5}), modeltest.Fail(errors.New("overloaded")),
		modeltest.Call("escalate", args{"question": "?"}), modeltest.Fail(errors.New("gone")))
	spare := modeltest.New(modeltest.Text("done"))
	w := agentWorker("w", m, l.tool())
	w.Retry, w.Fallback = graph.RetryPolicy{Attempts: 2, Backoff: time.Nanosecond}, "spare"
	g, run := start(t, solo(w, agentWorker("spare", spare)), "go")
	id, _ := asked[nodes.Escalation](t, run, "ask-person")
	s := ended(t, resume(t, g, nodes.AskPerson.Answer(id, "yes")), nodes.Completed)
	assert.Contains(t, m.Requests()[2].Text(), "overloaded", `refund {"order":7,"cents":5} gave "refunded"`)
	assert.Contains(t, spare.Requests()[0].Text(), "gone", "refunded", "escalate")
	assert.Alike(t, "attempts", s.Subtasks[0].Attempts, 3)
	assert.Alike(t, "refunds", len(l.refunds), 1)
}

func TestARetriedFuncReusesItsEffects(t *testing.T) {
	charges, tries := 0, 0
	w := nodes.Worker{Name: "w", Retry: graph.RetryPolicy{Attempts: 5, Backoff: time.Nanosecond}, Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		if _, err := graph.Do(ctx, "charge", func(context.Context) (int, error) { charges++; return charges, nil }); err != nil {
			return nodes.Report{}, err
		}
		if tries++; tries < 3 {
			return nodes.Report{}, errors.New("flaky")
		}
		return nodes.Report{}, graph.Permanent(errors.New("declined"))
	}}
	assert.Alike(t, "attempts", ends(t, solo(w), nodes.Incomplete).Subtasks[0].Attempts, 3)
	assert.Alike(t, "charges", charges, 1)
}

func TestADelegationCanOnlyLowerLimits(t *testing.T) {
	for _, c := range []struct {
		limits nodes.Delegation
		calls  int
		want   string
	}{
		{nodes.Delegation{MaxTurns: 2}, 2, "turn limit"},
		{nodes.Delegation{MaxTurns: 99, MaxTokens: 9999}, 4, "turn limit"},
		{nodes.Delegation{MaxTokens: 150}, 2, "150 tokens"},
	} {
		m := always(modeltest.Call("again", "{}").WithUsage(100, 0))
		w := agentWorker("w", m, constant("again", "ok"))
		w.Agent.MaxTurns = 4
		c.limits.Worker, c.limits.Goal = "w", "g"
		sub := ends(t, planned([]nodes.Delegation{c.limits}, w), nodes.Incomplete).Subtasks[0]
		assert.Contains(t, sub.Error, c.want)
		assert.Alike(t, "calls", len(m.Requests()), c.calls)
		assert.Alike(t, "tokens", sub.Tokens, int64(100*c.calls))
	}
}

func TestAGraphAsAWorker(t *testing.T) {
	m := modeltest.New(modeltest.Call("close", "{}").WithUsage(3, 4), modeltest.Fail(errors.New("overloaded")), modeltest.Text("closed").WithUsage(1, 2))
	inner := chatGraph(nodes.Agent{Model: m, Tools: []nodes.Tool{constant("close", "ok").WithApproval()}}, nil)
	w := nodes.Worker{Name: "w", Retry: graph.RetryPolicy{Attempts: 2, Backoff: time.Nanosecond}, Graph: nodes.NewSubgraph(inner,
		func(b nodes.Brief) chat { return chat{[]nodes.Message{nodes.UserMessage(b.Goal)}} },
		func(c chat) nodes.Report { return nodes.Report{Output: c.Messages[len(c.Messages)-1].Text} })}
	g, run := start(t, solo(w), "go")
	id, _ := asked[nodes.ToolRequest](t, run, "approve-tool")
	s := ended(t, resume(t, g, nodes.Approve(id)), nodes.Completed)
	assert.Alike(t, "answer", s.Answer, "closed")
	assert.Alike(t, "tokens", s.Subtasks[0].Tokens, 10)
	assert.Contains(t, g.DOT(), "cluster")
}

func TestThreeLevelsOfTeams(t *testing.T) {
	customer := nodes.NewValue[int]("customer")
	var got nodes.Brief
	var gotCustomer int
	leaf := solo(nodes.Worker{Name: "leaf", Func: func(ctx context.Context, b nodes.Brief) (nodes.Report, error) {
		got, gotCustomer = b, assert.Must(customer.Get(ctx))
		answer, err := nodes.Escalate(ctx, "Sure?")
		return nodes.Report{Output: answer, Files: []nodes.File{{Name: "a.txt"}}}, err
	}})
	middle := nodes.Team{Context: "MIDDLE", Workers: []nodes.Worker{{Name: "inner", Team: &leaf}}, Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "inner"}}}}
	top := planned([]nodes.Delegation{task("a", "x", "1"), task("b", "middle", "2", "a")}, echo("x"), nodes.Worker{Name: "middle", Team: &middle})
	top.Context = "TOP"
	g, state := compile(t, top), nodes.State{Request: "go"}
	if err := customer.Set(&state, 7); err != nil {
		t.Fatal(err)
	}
	id, _ := asked[nodes.Escalation](t, assert.Must(g.Start(t.Context(), runID, state)), "ask-person")
	s := ended(t, resume(t, g, nodes.AskPerson.Answer(id, "yes")), nodes.Completed)
	assert.Alike(t, "answer", s.Answer, "yes")
	assert.Alike(t, "files", len(s.Files()), 1)
	assert.Alike(t, "delegations", s.Usage.Delegations, 4)
	assert.Alike(t, "context", got.Context, "TOP\n\nMIDDLE")
	assert.Alike(t, "input", got.Inputs[0].Report.Output, "x(1)")
	assert.Alike(t, "value", gotCustomer, 7)

	fourth := solo(nodes.Worker{Name: "top", Team: &top})
	assert.Contains(t, fourth.Validate().Error(), "more than 3 levels")
	fourth.MaxDepth = 4
	assert.Alike(t, "with MaxDepth", fourth.Validate(), nil)

	hidden := solo(nodes.Worker{Name: "w", Graph: nodes.NewSubgraph(g,
		func(b nodes.Brief) nodes.State { return nodes.State{Request: b.Goal} },
		func(s nodes.State) nodes.Report { return nodes.Report{Output: s.Answer} })})
	assert.Contains(t, ends(t, hidden, nodes.Completed).Answer, "more than 3 levels")
}
