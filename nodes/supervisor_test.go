package nodes_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestDynamicDelegationAndPlans(t *testing.T) {
	m := modeltest.New(
		delegate(task("a", "x", "one")),
		delegate(task("c", "x", "three", "b", "a"), task("b", "y", "two")),
		finish("all done"))
	g, run := start(t, ledBy(m, echo("x"), echo("y")), "the request")
	s := ended(t, run, nodes.Completed)
	assert.Alike(t, "answer", s.Answer, "all done")
	assert.Alike(t, "registry", statuses(s), []string{"a done", "b done", "c done"})
	assert.Alike(t, "inputs", s.Subtasks[2].Report.Output, "x(three<y(two)<x(one))")
	assert.Contains(t, m.Requests()[0].System, "x: The x desk")
	assert.Contains(t, m.Requests()[2].Text(), "the request", `"id":"c"`, "x(three")

	events := recorded[notes.Delegation](t, g, notes.DelegationName)
	assert.Alike(t, "events", len(events), 6)
	if e := events[1]; e.Status != "done" || e.Brief.Goal != "one" || e.Report.Output != "x(one)" || e.Started.IsZero() || e.Ended.Before(e.Started) {
		t.Errorf("the first delegation ended as %+v", e)
	}
	assert.Alike(t, "outcome note", recorded[notes.Outcome](t, g, notes.OutcomeName), []notes.Outcome{{Outcome: "completed"}})
}

func TestASubtaskStartsTheMomentItsDependenciesFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleeper := nodes.Worker{Name: "sleeper", Func: func(_ context.Context, b nodes.Brief) (nodes.Report, error) {
			time.Sleep(assert.Must(time.ParseDuration(b.Goal)))
			return nodes.Report{Output: b.ID}, nil
		}}
		m := modeltest.New(delegate(task("A", "sleeper", "1s"), task("B", "sleeper", "10s"), task("C", "sleeper", "9s", "A")), finish("ok"))
		began := time.Now()
		g, run := start(t, ledBy(m, sleeper), "go")
		assert.Alike(t, "time", time.Since(began), 10*time.Second)
		assert.Alike(t, "registry", statuses(ended(t, run, nodes.Completed)), []string{"A done", "B done", "C done"})
		assert.Alike(t, "working time", recorded[notes.Budget](t, g, notes.BudgetName)[1].Seconds.Used, 10)
	})
}

func TestThePictureIsAHubWithSpokes(t *testing.T) {
	x, spare := echo("x"), echo("spare")
	x.Fallback = "spare"
	team := ledBy(modeltest.New(), x, spare)
	team.Route.Rules = []nodes.Rule{{Worker: "x", Keywords: []string{"refund"}}}
	shape := string(compile(t, team).Untyped().Shape())
	assert.Contains(t, shape, `"entry":"supervisor"`,
		`{"from":["supervisor"],"to":"x","kind":"conditional","label":"refund"}`, `{"from":["x"],"to":"supervisor"}`,
		`{"from":["x"],"to":"spare","kind":"fallback"`, `{"from":["supervisor"],"to":"END","kind":"conditional"`)
}

func TestWhatEachSideMaySee(t *testing.T) {
	boss := modeltest.New(finish("hello"), delegate(nodes.Delegation{ID: "a", Worker: "w", Goal: "GOAL", Constraints: "LIMITS", Expect: "SHAPE"}, task("b", "x", "OTHER")), finish("ok"))
	worker := modeltest.New(modeltest.Text("done"))
	team := ledBy(boss, agentWorker("w", worker, new(ledger).tool()), echo("x"))
	team.Context, team.Supervisor.Instructions = "STANDING", "BOSS ONLY"
	g, _ := start(t, team, "FIRST SECRET")
	s := ended(t, nextTurn(t, g, "SECOND SECRET"), nodes.Completed)
	assert.Contains(t, worker.Requests()[0].Text(), "GOAL", "LIMITS", "SHAPE", "STANDING")
	lacks(t, worker.Requests()[0].Text(), "SECRET", "OTHER", "BOSS ONLY")
	assert.Contains(t, boss.Requests()[1].Text(), "FIRST SECRET", "hello", "SECOND SECRET", "BOSS ONLY")
	assert.Alike(t, "the supervisor holds refund", boss.Requests()[1].HasTool("refund"), false)
	assert.Alike(t, "conversation", len(s.Messages), 4)
}

func TestAfterMayNameASubtaskOfAnEarlierTurn(t *testing.T) {
	m := modeltest.New(delegate(task("a", "x", "one")), finish("1"), delegate(task("b", "x", "two", "a")), modeltest.Call("finish", args{"forward": "b"}))
	g, _ := start(t, ledBy(m, echo("x")), "first")
	s := ended(t, nextTurn(t, g, "second"), nodes.Completed)
	assert.Alike(t, "answer", s.Answer, "x(two<x(one))")
	assert.Alike(t, "subtasks of this turn", len(s.Current()), 1)
}

func TestBadDecisionsAreSentBackWithTheChoices(t *testing.T) {
	standby := echo("spare")
	standby.Standby = true
	for name, c := range map[string]struct {
		reply modeltest.Reply
		want  string
	}{
		"unknown worker":     {delegate(task("a", "z", "g")), "the workers are x, y"},
		"standby worker":     {delegate(task("a", "spare", "g")), "the workers are x, y"},
		"cycle":              {delegate(task("a", "x", "1", "b"), task("b", "x", "2", "a"), task("c", "x", "3")), "cycle: a, b"},
		"self":               {delegate(task("a", "x", "1", "a")), "after itself"},
		"unknown dependency": {delegate(task("a", "x", "1", "q")), `"q", which does not exist; the ids are a`},
		"one id twice":       {delegate(task("a", "x", "1"), task("a", "y", "2")), `two subtasks have the id "a"`},
		"no id":              {delegate(task("", "x", "1")), "the id must be"},
		"no goal":            {delegate(task("a", "x", " ")), "the goal is empty"},
		"broken JSON":        {modeltest.Call("delegate", `{"id":`), "bad arguments for delegate"},
		"unknown field":      {modeltest.Call("delegate", args{"id": "a", "worker": "x", "task": "g"}), `"goal"`},
		"a worker's tool":    {modeltest.Call("refund", "{}"), "your tools are delegate, finish, read_report, ask_user, abort"},
		"finish too soon":    {delegate(task("a", "x", "1")).AndCall("finish", args{"answer": "done"}), "the only call"},
		"empty finish":       {modeltest.Call("finish", "{}"), "either answer or forward"},
		"forward of nothing": {modeltest.Call("finish", args{"forward": "q"}), `no report "q"`},
		"empty reply":        {modeltest.Text(""), "the reply was empty"},
		"cut reply":          {modeltest.Reply{Text: "The answer is", Cut: true}, "cut off"},
		"broken text":        {modeltest.Text(`{"tool": "delegate", "arguments": {"id": "a",}}`), "not a valid decision"},
		"half a plan":        {modeltest.Text(`{"tool":"delegate","id":"a","worker":"x","goal":"g"} {"tool":"delegate","id":`), "not a valid decision"},
	} {
		t.Run(name, func(t *testing.T) {
			m := modeltest.New(c.reply, finish("ok"))
			assert.Alike(t, "subtasks", statuses(ends(t, ledBy(m, echo("x"), echo("y"), standby), nodes.Completed)), nil)
			assert.Contains(t, m.Requests()[1].Text(), c.want)

			m = always(c.reply)
			assert.Contains(t, ends(t, ledBy(m, echo("x"), echo("y"), standby), nodes.Malformed).Reason, c.want)
			assert.Alike(t, "calls", len(m.Requests()), 4)
		})
	}
}

func TestForwardIsByteForByte(t *testing.T) {
	output := "  <b>é</b>\r\n\x00\t" + strings.Repeat("long ", 50_000) + "\n"
	w := nodes.Worker{Name: "w", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { return nodes.Report{Output: output}, nil }}
	m := modeltest.New(delegate(task("a", "w", "g")), modeltest.Call("finish", args{"forward": "a"}))
	if ends(t, ledBy(m, w), nodes.Completed).Answer != output {
		t.Error("the answer differs from the output")
	}
}

func TestProseDoesNotEndARunWithOpenSubtasks(t *testing.T) {
	m := modeltest.New(delegate(task("a", "x", "g")), modeltest.Text("All good!"), finish("a failed"))
	s := ends(t, ledBy(m, broken("x")), nodes.Partial)
	assert.Alike(t, "answer", s.Answer, "a failed\n\nSubtask \"a\" failed: x is down")
	assert.Alike(t, "gaps", s.Gaps, []string{"a"})
	assert.Contains(t, m.Requests()[2].Text(), "still open: a", "x is down")

	m = modeltest.New(delegate(task("a", "x", "g")), modeltest.Text(`All good: {"name": "x"}`))
	assert.Alike(t, "with none open", ends(t, ledBy(m, echo("x")), nodes.Completed).Answer, `All good: {"name": "x"}`)
}

func TestReadReportPagesThroughALongReport(t *testing.T) {
	output := strings.Repeat("é0123456789", 3000) + "END"
	w := nodes.Worker{Name: "w", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { return nodes.Report{Output: output}, nil }}
	var read string
	more := regexp.MustCompile(`\n\[cut at byte .* offset (\d+)]$`)
	m := modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case len(r.Messages) == 1:
			return delegate(task("a", "w", "g"))
		case last.Role != "tool":
			lacks(t, r.Text(), "END")
			return modeltest.Call("read_report", args{"id": "a"})
		default:
			read += more.ReplaceAllString(last.Text, "")
			if next := more.FindStringSubmatch(last.Text); next != nil {
				return modeltest.Call("read_report", `{"id":"a","offset":`+next[1]+`}`)
			}
			return finish("read")
		}
	})
	ends(t, ledBy(m, w), nodes.Completed)
	if read != output {
		t.Errorf("read %d bytes of %d", len(read), len(output))
	}
}

func TestASupervisorThatOnlyReadsStalls(t *testing.T) {
	m := always(modeltest.Call("read_report", args{"id": "q"}))
	ends(t, ledBy(m, echo("x")), nodes.Stalled)
	assert.Alike(t, "calls", len(m.Requests()), 20)
}

func TestAskUserAndAbort(t *testing.T) {
	m := modeltest.New(modeltest.Call("ask_user", args{"question": "Which order?"}), delegate(task("a", "x", "g")), modeltest.Call("abort", args{"reason": "fraud"}))
	g, run := start(t, ledBy(m, echo("x")), "refund it")
	id, question := asked[nodes.Escalation](t, run, "ask-person")
	assert.Alike(t, "question", question, nodes.Escalation{From: "supervisor", Question: "Which order?"})
	s := ended(t, resume(t, g, nodes.AskPerson.Answer(id, "1042")), nodes.Aborted)
	assert.Contains(t, m.Requests()[2].Text(), "Which order?", "1042")
	assert.Alike(t, "reason and results so far", []string{s.Reason, s.Answer}, []string{"fraud", "x(g)"})
}

func TestDecisionsAsJSONInText(t *testing.T) {
	m := modeltest.New(
		modeltest.Text("Plan:\n```json\n"+`[{"tool":"delegate","arguments":{"id":"a","worker":"x","goal":"1"}},
			{"name":"delegate","arguments":"{\"id\":\"b\",\"worker\":\"x\",\"goal\":\"2\",\"after\":[\"a\"]}"}]`+"\n```"),
		modeltest.Text(`{"action":"read_report","id":"b"}`),
		modeltest.Text(`{"next":"x"}`),
		modeltest.Text(`<think>{"abort":{}}</think>{"finish":{"forward":"b"}}`))
	team := ledBy(m, echo("x"))
	team.Supervisor.TextOnly = true
	assert.Alike(t, "answer", ends(t, team, nodes.Completed).Answer, "x(2<x(1))")
	assert.Alike(t, "tools", len(m.Requests()[0].Tools), 0)
	assert.Contains(t, m.Requests()[0].System, `{"tool": "NAME"`, "max_turns", "forward")
	assert.Contains(t, m.Requests()[2].Last().Text, "x(2<x(1))")
}

func TestFallbackModel(t *testing.T) {
	down := always(modeltest.Fail(errors.New("overloaded")))
	spare := modeltest.New(modeltest.Fail(errors.New("also down")), modeltest.Call("ask_user", args{"question": "?"}), finish("ok"))
	team := ledBy(down, echo("x"))
	team.Supervisor.Fallback = spare
	g := compile(t, team)
	run, err := g.Start(t.Context(), runID, nodes.State{Request: "go"})
	assert.Alike(t, "with both down", run.Status, graph.Failed)
	assert.Contains(t, fmt.Sprint(err), "overloaded", "also down")
	id, _ := asked[nodes.Escalation](t, resume(t, g), "ask-person")
	ended(t, resume(t, g, nodes.AskPerson.Answer(id, "yes")), nodes.Completed)
	assert.Alike(t, "calls of the first model", len(down.Requests()), 3)
}

func TestTheFallbackModelTakesACallThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		team := ledBy(modeltest.Func(func(ctx context.Context, _ modeltest.Request) modeltest.Reply {
			<-ctx.Done()
			return modeltest.Fail(ctx.Err())
		}), echo("x"))
		team.Supervisor.Timeout, team.Supervisor.Fallback = time.Minute, modeltest.New(finish("ok"))
		ends(t, team, nodes.Completed)

		team.Budget.Time = time.Minute
		ends(t, team, nodes.OutOfTime)
	})
}

func TestThePromptStaysUnderItsSize(t *testing.T) {
	const size, rounds = 6000, 30
	long := strings.Repeat("wörds ", 3000)
	w := nodes.Worker{Name: "w", Func: func(context.Context, nodes.Brief) (nodes.Report, error) {
		return nodes.Report{Summary: long, Output: long}, nil
	}}
	script := []modeltest.Reply{finish(long), delegate(task("lost", "x", "g"))}
	for round := range rounds {
		var plan []nodes.Delegation
		for i := range 10 {
			plan = append(plan, task(fmt.Sprint("t", round, "-", i), "w", fmt.Sprint(round, i, long[:700])))
		}
		script = append(script, delegate(append(plan, task("bad", "nobody", long))...), delegate(plan...),
			modeltest.Call("read_report", args{"id": "t0-0"}).AndCall("read_report", args{"id": "t0-1"}))
	}
	m := modeltest.New(append(script, finish("ok"))...)
	team := ledBy(m, w, broken("x"))
	team.Supervisor.PromptSize, team.Budget.Delegations = size, -1
	g, _ := start(t, team, long)
	assert.Alike(t, "subtasks", len(ended(t, nextTurn(t, g, long), nodes.Partial).Subtasks), 1+10*rounds)
	for i, r := range m.Requests() {
		n := len(r.System)
		for _, message := range r.Messages {
			n += len(message.Text)
			for _, call := range message.Calls {
				n += len(call.Name) + len(call.Arguments)
			}
		}
		if n > size {
			t.Fatalf("request %d has %d bytes", i, n)
		}
	}
	assert.Contains(t, m.Requests()[len(script)].Text(), `"id":"lost","status":"failed"`, `"t29-9"`, "more are not listed")
}

func TestPlanReview(t *testing.T) {
	m := modeltest.New(delegate(task("a", "x", "risky")), delegate(task("a", "x", "safe")), finish("ok"))
	team := ledBy(m, echo("x"))
	team.ReviewPlan = true
	g, run := start(t, team, "go")
	id, plan := asked[nodes.PlanRequest](t, run, "review-plan")
	assert.Alike(t, "plan", plan, nodes.PlanRequest{Request: "go", Subtasks: []nodes.Delegation{task("a", "x", "risky")}})
	id, _ = asked[nodes.PlanRequest](t, resume(t, g, nodes.Reject(id, "be careful")), "review-plan")
	s := ended(t, resume(t, g, nodes.Approve(id)), nodes.Completed)
	assert.Contains(t, m.Requests()[1].Text(), "be careful")
	assert.Alike(t, "what ran", []string{fmt.Sprint(len(s.Subtasks)), s.Subtasks[0].Goal}, []string{"1", "safe"})

	team = solo(echo("x"))
	team.ReviewPlan = true
	g, run = start(t, team, "go")
	id, _ = asked[nodes.PlanRequest](t, run, "review-plan")
	assert.Contains(t, ended(t, resume(t, g, nodes.Reject(id, "no")), nodes.Rejected).Reason, "Reason: no")
}
