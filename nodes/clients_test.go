package nodes_test

import (
	"cmp"
	"testing"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/llamatest"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/models"
)

func openAt(name, url string) llms.Model {
	return assert.Must(models.Open(name, models.BaseURL(url), models.Key(vendortest.Key)))
}

func TestTheDeskThroughTheVendorsClients(t *testing.T) {
	for name, c := range map[string]struct {
		serve func(testing.TB, llms.Model) *vendortest.Server
		open  func(url string) llms.Model
	}{
		"openai":           {vendortest.OpenAI, func(url string) llms.Model { return openAt("openai:gpt-4.1", url) }},
		"openai reasoning": {vendortest.OpenAI, func(url string) llms.Model { return openAt("o3, high", url) }},
		"anthropic":        {vendortest.Anthropic, func(url string) llms.Model { return openAt("anthropic:claude-sonnet-4-5", url) }},
		"langchaingo openai": {vendortest.OpenAI, func(url string) llms.Model {
			return assert.Must(openai.New(openai.WithBaseURL(url), openai.WithToken(vendortest.Key), openai.WithModel("gpt-4.1")))
		}},
		"langchaingo anthropic": {vendortest.Anthropic, func(url string) llms.Model {
			return assert.Must(anthropic.New(anthropic.WithBaseURL(url), anthropic.WithToken(vendortest.Key), anthropic.WithModel("claude-sonnet-4-5")))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			server, l := c.serve(t, deskModel()), new(ledger)
			run, err := drive(t.Context(), desk(c.open(server.URL), l), checkpoint.NewMemory())
			for _, r := range server.Requests() {
				assert.Alike(t, "refusal", r.Refusal, "")
			}
			s := ended(t, assert.Must(run, err), nodes.Completed)
			assert.Alike(t, "answer", s.Answer, deskAnswer)
			assert.Alike(t, "refunds", l.refunds, []refund{{1, 100}, {2, 900}})
			assert.Alike(t, "requests and tokens", []int{len(server.Requests()), int(s.Usage.Tokens)}, []int{deskModelCalls, 110 * deskModelCalls})
		})
	}
}

// The model is untrained. Its calls fit their schemas and are otherwise noise,
// so this checks the protocol, and that noise ends in a named outcome.
func TestTheDeskOnLlamaServer(t *testing.T) {
	team := desk(openAt("openai:tiny", llamatest.Start(t, "--seed", "1")), new(ledger))
	team.Route.Rules = []nodes.Rule{{Worker: "billing"}, {Worker: "office"}}
	team.Authority, team.Budget.Delegations, team.Supervisor.MaxTurns = nodes.Authority{NoQuestions: true}, 5, 6
	g, run := start(t, team, deskRequest)
	if run.Status != graph.Done || run.State.Outcome == "" {
		t.Fatalf("the run is %s with outcome %q", run.Status, run.State.Outcome)
	}
	assert.Alike(t, "billing's report", run.State.Subtasks[0].Report.Output, "ok")
	assert.Contains(t, run.State.Subtasks[1].Error, "gate reviewer refused")

	stops, tokens := map[string]string{}, int64(0)
	for _, call := range recorded[notes.Model](t, g, notes.ModelName) {
		if call.Error != "" || call.Estimated {
			t.Errorf("call: %+v", call)
		}
		stops[call.Agent], tokens = cmp.Or(stops[call.Agent], call.StopReason), tokens+call.InputTokens+call.OutputTokens
	}
	assert.Alike(t, "first replies", stops, map[string]string{"supervisor": "tool_calls", "billing": "stop", "writer": "stop", "reviewer": "stop"})
	assert.Alike(t, "tokens", run.State.Usage.Tokens, tokens)
}
