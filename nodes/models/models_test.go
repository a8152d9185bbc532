package models_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/models"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func open(t testing.TB, name, url string, opts ...models.Option) *models.Model {
	t.Helper()
	m, err := models.Open(name, append([]models.Option{models.BaseURL(url), models.Key(vendortest.Key)}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// serve opens the named model on a strict server of its vendor.
func serve(t *testing.T, name string, script llms.Model, opts ...models.Option) (*models.Model, *vendortest.Server) {
	t.Helper()
	start := vendortest.OpenAI
	if strings.Contains(name, "claude") {
		start = vendortest.Anthropic
	}
	server := start(t, script)
	return open(t, name, server.URL, opts...), server
}

// transport answers requests in memory.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (f transport) option() models.Option { return models.HTTPClient(&http.Client{Transport: f}) }

func response(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func answering(status int, body string) models.Option {
	return transport(func(*http.Request) (*http.Response, error) { return response(status, body), nil }).option()
}

const (
	unusedURL = "http://127.0.0.1:1"
	okBody    = `{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}]}`
)

var bothVendors = []string{"gpt-4.1", "claude-sonnet-4-5"}

func streamTo(b *strings.Builder) llms.CallOption {
	return llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
		_, err := b.Write(chunk)
		return err
	})
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"gpt-4o":                    "openai:gpt-4o",
		" o3 , HIGH ":               "openai:o3, high",
		"OpenAI: gpt-5,minimal":     "openai:gpt-5, minimal",
		"ft:gpt-4o:shop::a1":        "openai:ft:gpt-4o:shop::a1",
		"openai:meta/llama-3, low":  "openai:meta/llama-3, low",
		"claude-opus-4-5, low":      "anthropic:claude-opus-4-5, low",
		"anthropic:claude-opus-4-1": "anthropic:claude-opus-4-1",
		"ollama:gpt-oss:20b, high":  "ollama:gpt-oss:20b, high",
	} {
		if got := open(t, name, unusedURL).String(); got != want {
			t.Errorf("%q opened as %q, want %q", name, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	t.Setenv("OPENAI_BASE_URL", "nonsense")
	if err := models.Check("o3, high"); err != nil {
		t.Errorf("Check depends on the environment: %v", err)
	}
	for _, c := range []struct {
		name, want string
		option     models.Option
	}{
		{"", "no model", nil},
		{"openai:", "no model", nil},
		{"ollama", "no model", nil},
		{"llama3:8b", "start the name with", nil},
		{"llama:8b", "start the name with", nil},
		{"opnai:gpt-4o", `did you mean "openai:gpt-4o"?`, nil},
		{"anthropic/claude-sonnet-4-5", `did you mean "anthropic:claude-sonnet-4-5"?`, nil},
		{"o3 high", `as in "o3, high"`, nil},
		{"gpt-oss:20b", "cannot tell the vendor", nil},
		{"openai:o3 high", "follows a comma", nil},
		{"o3,", "followed by an effort", nil},
		{"o3, huge", "low, medium, high", nil},
		{"o3, high", "both", models.Effort("low")},
		{"gpt-4.1, high", "takes no reasoning effort", nil},
		{"claude-sonnet-4-5", "takes no reasoning effort", models.Effort("high")},
		{"claude-opus-4-20250514, high", "takes no reasoning effort", nil},
		{"o3", "http://", models.BaseURL("localhost:8080")},
		{"o3", "retries", models.Retries(-1)},
		{"o3", "timeout", models.Timeout(0)},
	} {
		if err := models.Check(c.name, c.option); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestMissingKeyNamesTheVariable(t *testing.T) {
	for name, variable := range map[string]string{"o3": "OPENAI_API_KEY", "claude-opus-4-5": "ANTHROPIC_API_KEY"} {
		for _, key := range []string{"", " ", "top\nsecret"} {
			t.Setenv(variable, key)
			if _, err := models.Open(name, models.BaseURL(unusedURL)); err == nil || !strings.Contains(err.Error(), variable) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s with key %q: %v", name, key, err)
			}
		}
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "openai-key\n")
	t.Setenv("ANTHROPIC_API_KEY", "anthropic-key")
	const ollamaPath = "/v1/chat/completions "
	for _, c := range [][4]string{
		{"o3", "OPENAI_BASE_URL", "http://127.0.0.1:9/v1/", "http://127.0.0.1:9/v1/chat/completions Bearer openai-key"},
		{"o3", "OPENAI_BASE_URL", "http://127.0.0.1:9/ai?v=1", "http://127.0.0.1:9/ai/chat/completions?v=1 Bearer openai-key"},
		{"claude-x", "ANTHROPIC_BASE_URL", "http://127.0.0.1:9", "http://127.0.0.1:9/v1/messages anthropic-key"},
		{"claude-x", "ANTHROPIC_BASE_URL", "http://127.0.0.1:9/v1/", "http://127.0.0.1:9/v1/messages anthropic-key"},
		{"ollama:x", "OLLAMA_HOST", "", "http://127.0.0.1:11434" + ollamaPath},
		{"ollama:x", "OLLAMA_HOST", "localhost", "http://localhost:11434" + ollamaPath},
		{"ollama:x", "OLLAMA_HOST", "::1", "http://[::1]:11434" + ollamaPath},
		{"ollama:x", "OLLAMA_HOST", ":9", "http://127.0.0.1:9" + ollamaPath},
		{"ollama:x", "OLLAMA_HOST", "https://localhost:9/", "https://localhost:9" + ollamaPath},
	} {
		t.Setenv(c[1], c[2])
		var got string
		m, err := models.Open(c[0], transport(func(r *http.Request) (*http.Response, error) {
			got = fmt.Sprint(r.URL, " ", r.Header.Get("Authorization"), r.Header.Get("X-Api-Key"))
			return response(http.StatusBadRequest, ""), nil
		}).option())
		if err != nil {
			t.Fatal(err)
		}
		if _, _ = m.Call(t.Context(), "Hello"); got != c[3] {
			t.Errorf("%s=%s: sent %q, want %q", c[1], c[2], got, c[3])
		}
	}
}

func TestSettingsAreSent(t *testing.T) {
	type opts = []llms.CallOption
	tools := llms.WithTools([]llms.Tool{{Type: "function", Function: &llms.FunctionDefinition{
		Name: "find", Parameters: json.RawMessage(`{"type":"object","properties":{}}`),
	}}})
	for _, c := range []struct {
		name    string
		options opts
		want    string
	}{
		{"o3, high", opts{llms.WithMaxTokens(9)}, `{"max_completion_tokens":9,"model":"o3","reasoning_effort":"high"}`},
		{"o4-mini", opts{llms.WithTemperature(0), llms.WithThinkingMode(llms.ThinkingModeLow)}, `{"model":"o4-mini","reasoning_effort":"low"}`},
		{"gpt-4.1", nil, `{"model":"gpt-4.1"}`},
		{"gpt-4.1", opts{llms.WithTemperature(0), llms.WithTopP(0.5), llms.WithModel("gpt-4o")}, `{"model":"gpt-4o","temperature":0,"top_p":0.5}`},
		{"ollama:qwen3", opts{llms.WithMaxTokens(9), tools, llms.WithToolChoice("required")}, `{"max_tokens":9,"model":"qwen3","tool_choice":"required"}`},
		{"claude-opus-4-5, low", nil, `{"max_tokens":8192,"model":"claude-opus-4-5","output_config":{"effort":"low"}}`},
		{"claude-3-haiku", opts{tools, llms.WithToolChoice("required")}, `{"max_tokens":4096,"model":"claude-3-haiku","tool_choice":{"type":"any"}}`},
	} {
		m, server := serve(t, c.name, modeltest.New(modeltest.Text("ok")))
		if _, err := m.Call(t.Context(), "Hello", c.options...); err != nil {
			t.Fatal(err)
		}
		body := server.Requests()[0].Body
		delete(body, "messages")
		delete(body, "tools")
		if got, _ := json.Marshal(body); string(got) != c.want {
			t.Errorf("%s: sent %s, want %s", c.name, got, c.want)
		}
	}
}

func TestBadCallsAreRefusedUnsent(t *testing.T) {
	for _, name := range bothVendors {
		m, server := serve(t, name, modeltest.New())
		for i, option := range []llms.CallOption{
			llms.WithThinkingMode(llms.ThinkingModeHigh), llms.WithN(2), llms.WithTools([]llms.Tool{{Type: "function"}}),
		} {
			if _, err := m.Call(t.Context(), "Hello", option); !chat.IsPermanent(err) || len(server.Requests()) > 0 {
				t.Errorf("%s, option %d: %v", name, i, err)
			}
		}
	}
}

func TestOneHistorySuitsEveryVendor(t *testing.T) {
	const big = `{"id":9007199254740993}`
	call := func(id string) llms.ContentPart {
		return llms.ToolCall{ID: id, Type: "function", FunctionCall: &llms.FunctionCall{Name: "find", Arguments: big}}
	}
	history := []llms.MessageContent{
		llms.TextParts(llms.ChatMessageTypeSystem, "One."),
		llms.TextParts(llms.ChatMessageTypeSystem, "Two."),
		llms.TextParts(llms.ChatMessageTypeGeneric, "Hello"),
		{Role: llms.ChatMessageTypeAI},
		{Role: llms.ChatMessageTypeAI, Parts: []llms.ContentPart{llms.TextPart("Looking."), call("a"), call("b")}},
		{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{
			llms.ToolCallResponse{ToolCallID: "a", Content: "A"}, llms.ToolCallResponse{ToolCallID: "b", Content: "B"},
		}},
	}
	want := modeltest.Request{System: "One.\n\nTwo.", MaxTokens: 9, Messages: []modeltest.Message{
		{Role: "user", Text: "Hello"},
		{Role: "assistant", Text: "Looking.", Calls: []modeltest.ToolCall{{ID: "a", Name: "find", Arguments: big}, {ID: "b", Name: "find", Arguments: big}}},
		{Role: "tool", Text: "A", CallID: "a", Tool: "find"},
		{Role: "tool", Text: "B", CallID: "b", Tool: "find"},
	}}
	for _, name := range append([]string{"o3"}, bothVendors...) {
		script := modeltest.New(modeltest.Call("find", big))
		m, _ := serve(t, name, script)
		got, err := m.GenerateContent(t.Context(), history, llms.WithMaxTokens(9))
		if err != nil {
			t.Fatal(err)
		}
		if arguments := got.Choices[0].ToolCalls[0].FunctionCall.Arguments; arguments != big {
			t.Errorf("%s: got %s", name, arguments)
		}
		if diff := cmp.Diff(want, script.Requests()[0]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
