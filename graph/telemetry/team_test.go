package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

type refund struct {
	Card string `json:"card"`
}

// refundTwice runs a team that pauses for two approvals. All its content has the word "secret".
func refundTwice(b *backend) {
	tool := nodes.NewTool("refund", "Refund a card.", func(ctx context.Context, r refund) (string, error) {
		ownSpan(ctx, "gateway")
		if r.Card == "secret-2" {
			return "", errors.New("no card " + r.Card)
		}
		return "secret receipt", nil
	}).WithApproval()
	tool.AtMostOnce = true
	team := nodes.Team{
		Name: "desk",
		Supervisor: nodes.Supervisor{Model: modeltest.New(
			modeltest.Call("delegate", nodes.Delegation{ID: "pay", Worker: "billing", Goal: "secret goal"}).WithUsage(10, 1),
			modeltest.Text("secret answer").WithUsage(20, 2))},
		Workers: []nodes.Worker{{Name: "billing", Agent: &nodes.Agent{Tools: []nodes.Tool{tool}, Model: modeltest.New(
			modeltest.Call("refund", refund{"secret-1"}).WithUsage(100, 10),
			modeltest.Call("refund", refund{"secret-2"}).WithUsage(200, 20),
			modeltest.Text("secret report").WithUsage(300, 30))}}},
	}
	g := assert.Must(team.Compile(graph.Config{Store: checkpoint.NewMemory()}))
	run := assert.Must(g.Start(b.ctx, "ticket-7", nodes.State{Request: "secret request"}))
	for run.Status == graph.Paused {
		run = assert.Must(g.Resume(b.ctx, run.ID, nodes.Approve(run.Questions[0].ID)))
	}
}

func TestATeamIsTracedAcrossPausesWithNoCallTwice(t *testing.T) {
	b := newBackend(t, false)
	refundTwice(b)
	assert.Equal(t, "spans", b.tree(), `
invoke_workflow desk (paused)
  task supervisor
    chat scripted
  task billing (paused)
    invoke_agent billing (paused)
      chat scripted
      paused tool refund (paused)
invoke_workflow desk (paused)
  task billing (paused)
    invoke_agent billing (paused)
      execute_tool refund
        gateway
      chat scripted
      paused tool refund (paused)
invoke_workflow desk
  task billing
    invoke_agent billing
      execute_tool refund (failed) ERROR
        gateway
      chat scripted
  task supervisor
    chat scripted`)
	stretches := b.named("invoke_workflow desk")
	assert.Equal(t, "links of the first stretch", len(stretches[0].Links()), 0)
	for i, stretch := range stretches[1:] {
		assert.Equal(t, "link", stretch.Links()[0].SpanContext.WithRemote(false), stretches[i].SpanContext())
	}

	chat := b.named("chat scripted")[1]
	assert.Equal(t, "kind", chat.SpanKind(), trace.SpanKindClient)
	got := attributes(chat)
	for key, want := range map[string]string{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "modeltest", "gen_ai.request.model": "scripted", "gen_ai.agent.name": "billing",
		"gen_ai.conversation.id": "ticket-7", "gen_ai.usage.input_tokens": "100", "gen_ai.usage.output_tokens": "10",
	} {
		assert.Equal(t, key, got[key], want)
	}
	assert.Equal(t, "operation of a call that waits", attributes(b.named("paused tool refund")[0])["gen_ai.operation.name"], "")
	assert.Equal(t, "outcome", attributes(b.named("task supervisor")[1])["reeve.outcome"], "completed")

	const model = "gen_ai.operation.name=chat,gen_ai.provider.name=modeltest,gen_ai.request.model=scripted"
	const tool = "gen_ai.operation.name=execute_tool,gen_ai.tool.name=refund"
	for name, want := range map[string]map[string]int64{
		"gen_ai.client.token.usage":        {model + ",gen_ai.token.type=input": 630, model + ",gen_ai.token.type=output": 63},
		"gen_ai.client.operation.duration": {model: 5, tool: 1, "error.type=_OTHER," + tool: 1},
		"reeve.steps":                      {"reeve.graph=desk": 3},
		"reeve.runs":                       {"reeve.graph=desk,reeve.status=paused": 2, "reeve.graph=desk,reeve.status=done": 1},
		"reeve.failures":                   {"reeve.graph=desk,reeve.node=billing,reeve.work=tool": 1},
	} {
		assert.Equal(t, name, b.metric(name), want)
	}
}

// everything is all the text that left the process.
func (b *backend) everything() string {
	text := b.log.String()
	for _, span := range b.spans.Ended() {
		text += fmt.Sprintln(span.Name(), attributes(span), span.Status())
		for _, event := range span.Events() {
			for _, a := range event.Attributes {
				text += a.Value.String()
			}
		}
	}
	return text
}

// failAndFallBack runs a team in which a model, a gate and a worker each fail.
func failAndFallBack(b *backend) {
	report := func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		ownSpan(ctx, "own")
		return nodes.Report{Output: "secret"}, nil
	}
	team := nodes.Team{
		Supervisor: nodes.Supervisor{Model: modeltest.New(modeltest.Fail(errors.New("overloaded"))), Fallback: modeltest.New(modeltest.Text("Done."))},
		Plan: func(context.Context, nodes.Request) ([]nodes.Delegation, error) {
			return []nodes.Delegation{{Worker: "writer", Goal: "secret"}}, nil
		},
		Workers: []nodes.Worker{
			{Name: "writer", Func: report, Fallback: "inner", Revisions: -1, Gates: []nodes.Gate{{CEL: "false", Feedback: "secret feedback"}}},
			{Name: "inner", Team: &nodes.Team{Workers: []nodes.Worker{{Name: "spare", Func: report}}, Route: nodes.Routing{
				Router: conditions.LLM(modeltest.New(modeltest.Text("spare")), func(r nodes.Request) string { return r.Text }, conditions.Choice{To: "spare"}),
			}}},
		},
	}
	assert.Must(assert.Must(team.Compile(graph.Config{})).Start(b.ctx, "r", nodes.State{Request: "secret"}))
}

func TestFallbacksGatesAndNestedTeamsAreTraced(t *testing.T) {
	b := newBackend(t, false)
	failAndFallBack(b)
	assert.Equal(t, "spans", b.tree(), `
invoke_workflow team
  task supervisor
  task writer (failed) ERROR
    invoke_agent writer (failed) ERROR
      own
  task inner
    invoke_agent inner
      task supervisor
        chat scripted
      task spare
        invoke_agent spare
          own
      task supervisor
  task supervisor
    chat scripted (failed) ERROR
    chat scripted`)
	assert.Equal(t, "verdict", b.named("invoke_agent writer")[0].Events()[0].Name, "reeve.gate")
	chats := b.named("chat scripted")
	assert.Equal(t, "the fallback starts as the first model ends", chats[2].StartTime(), chats[1].EndTime())
}

func TestContentLeavesOnlyWhenItIsCaptured(t *testing.T) {
	b := newBackend(t, false)
	refundTwice(b)
	failAndFallBack(b)
	if text := b.everything(); strings.Contains(text, "secret") {
		t.Errorf("content left the process:\n%s", text)
	}

	b = newBackend(t, true)
	refundTwice(b)
	failAndFallBack(b)
	delegation, tool := attributes(b.named("invoke_agent billing")[2]), attributes(b.named("execute_tool refund")[0])
	assert.Equal(t, "brief", delegation["gen_ai.input.messages"], `[{"role":"user","parts":[{"type":"text","content":"secret goal"}]}]`)
	assert.Equal(t, "report", delegation["gen_ai.output.messages"], `[{"role":"assistant","parts":[{"type":"text","content":"secret report"}],"finish_reason":"stop"}]`)
	assert.Equal(t, "tool", []string{tool["gen_ai.tool.call.arguments"], tool["gen_ai.tool.call.result"]}, []string{`{"card":"secret-1"}`, "secret receipt"})
	for _, want := range []string{"no card secret-2", "secret feedback"} {
		assert.Equal(t, want, strings.Contains(b.everything(), want), true)
	}
}

func TestACallThatIsRefusedOrOverBudgetIsNeitherMadeNorAnError(t *testing.T) {
	b := newBackend(t, false)
	tool := nodes.NewTool("refund", "Refund a card.", func(context.Context, refund) (string, error) { return "", nil }).WithApproval()
	model := modeltest.New(modeltest.Call("refund", refund{}).WithUsage(1, 1), modeltest.Call("refund", refund{}).WithUsage(100, 1))
	g := assert.Must(nodes.Team{
		Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "billing"}}}, Budget: nodes.Budget{Tokens: 50},
		Workers: []nodes.Worker{{Name: "billing", Agent: &nodes.Agent{Model: model, Tools: []nodes.Tool{tool}}}},
	}.Compile(graph.Config{Store: checkpoint.NewMemory()}))
	run := assert.Must(g.Start(t.Context(), "r", nodes.State{Request: "pay"}))
	assert.Must(g.Resume(b.ctx, "r", nodes.Reject(run.Questions[0].ID, "no")))
	assert.Equal(t, "spans", b.tree(), `
invoke_workflow team
  task billing
    invoke_agent billing (stopped)
      rejected tool refund (rejected)
      chat scripted
      skipped tool refund (skipped)
  task supervisor`)
	assert.Equal(t, "failures", len(b.metric("reeve.failures")), 0)
}
