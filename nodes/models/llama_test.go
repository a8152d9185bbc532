package models_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/llamatest"
	"github.com/reeve-go/reeve/nodes/models"
)

func TestLlamaServer(t *testing.T) {
	url := llamatest.Start(t, "-c", "2048")
	for _, name := range []string{"openai:tiny", "ollama:tiny"} {
		m := open(t, name, url)
		for _, onToken := range []func(string){nil, func(string) {}} {
			req := chat.Request{
				Messages:    []chat.Message{{Role: chat.User, Text: "Pick a desk."}},
				RequireTool: true,
				OnToken:     onToken,
				Tools: []chat.Tool{{Name: "pick", Schema: json.RawMessage(
					`{"type":"object","properties":{"desk":{"type":"string","enum":["billing"]}},"required":["desk"]}`)}},
			}
			reply, err := chat.Call(t.Context(), m, req)
			var arguments struct{ Desk string }
			if err != nil || len(reply.Calls) == 0 || json.Unmarshal([]byte(reply.Calls[0].Arguments), &arguments) != nil ||
				arguments.Desk != "billing" || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
				t.Fatalf("%s: required call: %+v, %v", name, reply, err)
			}

			req.MaxTokens = 2
			if reply, err := chat.Call(t.Context(), m, req); err != nil || !reply.Cut {
				t.Errorf("%s: token limit: %+v, %v", name, reply, err)
			}

			// Unrepaired, malformed arguments in the history are a 500.
			req.RequireTool, req.MaxTokens = false, 0
			req.Messages = append(req.Messages,
				chat.Message{Role: chat.Assistant, Calls: []chat.ToolCall{{ID: "a", Name: "pick", Arguments: `{"desk`}}},
				chat.Message{Role: chat.ToolResult, CallID: "a", Text: "Malformed."})
			if reply, err := chat.Call(t.Context(), m, req); err != nil || reply.Text != "ok" {
				t.Errorf("%s: after a result: %+v, %v", name, reply, err)
			}
		}
		_, err := m.Call(t.Context(), strings.Repeat("long ", 1000))
		if failure, ok := errors.AsType[*models.Error](err); !ok || !failure.Permanent() || failure.Code != "exceed_context_size_error" {
			t.Errorf("%s: context overflow: %v", name, err)
		}
	}
}
