package nodes_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestAgentKeepsHistoryAcrossTurns(t *testing.T) {
	m := modeltest.New(modeltest.Text("hi"), modeltest.Text("again"))
	g, _ := startChat(t, nodes.Agent{Model: m, Instructions: "Be brief."})
	run := assert.Must(g.Continue(t.Context(), runID, func(c *chat) { c.Messages = append(c.Messages, nodes.UserMessage("more")) }))
	assert.Alike(t, "messages", len(run.State.Messages), 4)
	assert.Alike(t, "system", m.Requests()[1].System, "Be brief.")
	assert.Contains(t, m.Requests()[1].Text(), "hello", "hi", "more")
}

func TestToolCallsOfOneTurnRunInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nap := nodes.NewTool("nap", "", func(_ context.Context, a struct{ Seconds int }) (int, error) {
			time.Sleep(time.Duration(a.Seconds) * time.Second)
			return a.Seconds, nil
		})
		m := modeltest.New(modeltest.Call("nap", args{"Seconds": 3}).AndCall("nap", args{"Seconds": 1}).AndCall("nap", args{"Seconds": 3}), modeltest.Text("ok"))
		began := time.Now()
		_, run := startChat(t, nodes.Agent{Model: m, Tools: []nodes.Tool{nap}})
		assert.Alike(t, "time", time.Since(began), 3*time.Second)
		assert.Alike(t, "results", results(t, run.State.Messages), []string{"3", "1", "3"})
	})
}

func TestTokensStreamAsEvents(t *testing.T) {
	var pieces []string
	ctx := graph.Observe(t.Context(), func(e graph.Event) {
		if e.Name == notes.TokenName {
			var token notes.Token
			_ = json.Unmarshal(e.Data, &token)
			pieces = append(pieces, token.Text)
		}
	})
	g := chatGraph(nodes.Agent{Model: modeltest.New(modeltest.Text("one two three").WithUsage(5, 3))}, checkpoint.NewMemory())
	run := assert.Must(g.Start(ctx, runID, hello()))
	assert.Alike(t, "pieces", len(pieces), 3)
	assert.Alike(t, "text", strings.Join(pieces, ""), "one two three")
	assert.Alike(t, "meters", run.Meters, map[string]int64{"tokens": 8, "tokens@any": 8, "input_tokens": 5, "output_tokens": 3})
}

func TestAgentLimits(t *testing.T) {
	for _, c := range []struct {
		agent nodes.Agent
		want  error
		calls int
	}{
		{nodes.Agent{}, nodes.ErrTurnLimit, 25},
		{nodes.Agent{MaxTurns: 2}, nodes.ErrTurnLimit, 2},
		{nodes.Agent{MaxTokens: 250}, nodes.ErrTokenLimit, 3},
	} {
		m := always(modeltest.Call("again", "{}").WithUsage(90, 10))
		c.agent.Model, c.agent.Tools = m, []nodes.Tool{constant("again", "ok")}
		history := hello().Messages
		if _, err := c.agent.Reply(t.Context(), &history); !errors.Is(err, c.want) || !graph.IsPermanent(err) {
			t.Errorf("got %v, want a permanent %v", err, c.want)
		}
		assert.Alike(t, "model calls", len(m.Requests()), c.calls)
		assert.Alike(t, "results", len(results(t, history)), c.calls)
	}
}

func TestAnInvalidAgentCallsNoModel(t *testing.T) {
	a := nodes.Agent{Model: (*modeltest.Model)(nil), TextOnly: true, Tools: []nodes.Tool{constant("respond", "")}}
	assert.Contains(t, a.Validate().Error(), "nodes: Model: is nil", "TextOnly cannot have tools", "a built-in tool")
	_, err := chatGraph(a, nil).Start(t.Context(), runID, hello())
	if _, ok := errors.AsType[*nodes.ConfigError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestCutAndEmptyRepliesAreNoAnswers(t *testing.T) {
	history := hello().Messages
	m := modeltest.New(modeltest.Text(" "), modeltest.Text("<think>hm</think>yes"), modeltest.Reply{Text: "half of", Cut: true})
	assert.Alike(t, "answer", assert.Must(nodes.Agent{Model: m}.Reply(t.Context(), &history)), "yes")
	if _, err := (nodes.Agent{Model: m}).Reply(t.Context(), &history); err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Errorf("got %v", err)
	}
}

func TestEachCallHasOneResultAfterACancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		hang := noArgs("hang", func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
		a := nodes.Agent{Model: modeltest.New(modeltest.Call("quick", "{}").AndCall("hang", "{}")), Tools: []nodes.Tool{constant("quick", "ok"), hang}}
		history := hello().Messages
		if _, err := a.Reply(ctx, &history); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		got := results(t, history)
		assert.Alike(t, "finished call", got[0], "ok")
		assert.Contains(t, got[1], "interrupted")
	})
}

func TestAHistoryCutByHandIsRepaired(t *testing.T) {
	history := []nodes.Message{
		{Role: nodes.ToolRole, CallID: "gone", Text: "orphan"},
		{Role: nodes.AssistantRole, Calls: []nodes.ToolCall{{ID: "a", Name: "f", Arguments: "{}"}, {ID: "b", Name: "f", Arguments: "{}"}}},
		{Role: nodes.ToolRole, CallID: "b", Text: "first"},
		{Role: nodes.ToolRole, CallID: "b", Text: "duplicate"},
		nodes.UserMessage("go on"),
	}
	m := modeltest.New(modeltest.Text("ok"))
	assert.Must(nodes.Agent{Model: m}.Reply(t.Context(), &history))
	assert.Contains(t, m.Requests()[0].Text(), "first", "interrupted")
	lacks(t, m.Requests()[0].Text(), "orphan", "duplicate")
}

func TestTrimmingKeepsTheQuestionAndWholeExchanges(t *testing.T) {
	var script []modeltest.Reply
	for range 20 {
		script = append(script, modeltest.Call("read", "{}").AndCall("read", "{}"))
	}
	m := modeltest.New(append(script, modeltest.Text("done"))...)
	_, run := startChat(t, nodes.Agent{Model: m, MaxHistory: 1000, Tools: []nodes.Tool{constant("read", strings.Repeat("x", 200))}})
	assert.Alike(t, "stored results", len(results(t, run.State.Messages)), 40)
	last := m.Requests()[20]
	assert.Alike(t, "first message", last.Messages[0].Text, "hello")
	assert.Alike(t, "notice", last.Messages[1].Text, "[54 earlier messages are left out.]")
	assert.Alike(t, "messages sent", len(last.Messages), 2+2*3)
}

func TestTypedOutput(t *testing.T) {
	history := hello().Messages
	m := modeltest.New(modeltest.Text("no JSON"), modeltest.Call("respond", args{"order": 1}), modeltest.Call("respond", refund{1, 2}))
	assert.Alike(t, "by tool", assert.Must(nodes.ReplyAs[refund](t.Context(), nodes.Agent{Model: m}, &history)), refund{1, 2})
	assert.Contains(t, results(t, history)[0], "cents")

	m = modeltest.New(modeltest.Text("Here:\n```json\n{\"value\": [\"a\", \"b\"]}\n```"))
	assert.Alike(t, "in text", assert.Must(nodes.ReplyAs[[]string](t.Context(), nodes.Agent{Model: m, TextOnly: true}, &history)), []string{"a", "b"})
	assert.Alike(t, "tools", len(m.Requests()[0].Tools), 0)
	assert.Contains(t, m.Requests()[0].System, `"value"`)
}

func TestAResumeRepeatsNoCallAndNoError(t *testing.T) {
	failures := 0
	flaky := noArgs("flaky", func(context.Context) (string, error) { failures++; return "", errors.New("down") })
	m := modeltest.New(modeltest.Call("flaky", "{}"), modeltest.Fail(errors.New("overloaded")), modeltest.Text("sorry"))
	g := chatGraph(nodes.Agent{Model: m, Tools: []nodes.Tool{flaky}}, checkpoint.NewMemory())
	if _, err := g.Start(t.Context(), runID, hello()); err == nil {
		t.Fatal("the model's error was lost")
	}
	assert.Alike(t, "results", results(t, resume(t, g).State.Messages), []string{"Error: down"})
	assert.Alike(t, "tool calls", failures, 1)
}

func TestAChangedRequestIsNeverAnsweredFromTheRecord(t *testing.T) {
	var l ledger
	store := checkpoint.NewMemory()
	script := func() *modeltest.Model {
		return modeltest.New(modeltest.Call("refund", refund{1, 5}), modeltest.Call("close", "{}"), modeltest.Text("done"))
	}
	a := nodes.Agent{Model: script(), Instructions: "old", Tools: []nodes.Tool{l.tool(), constant("close", "closed").WithApproval()}}
	id, _ := asked[nodes.ToolRequest](t, assert.Must(chatGraph(a, store).Start(t.Context(), runID, hello())), "approve-tool")

	m := script()
	a.Model, a.Instructions = m, "new"
	assert.Alike(t, "status", resume(t, chatGraph(a, store), nodes.Approve(id)).Status, graph.Done)
	assert.Alike(t, "calls under the new instructions", len(m.Requests()), 3)
	assert.Alike(t, "the refund is still made once", l.refunds, []refund{{1, 5}})
}
