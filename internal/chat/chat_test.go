package chat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/nodes/models"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// giving returns a model that hands its options to use, and then gives the choices.
func giving(use func(llms.CallOptions), choices ...*llms.ContentChoice) llms.Model {
	return opaque(func(_ context.Context, _ []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
		var opts llms.CallOptions
		for _, option := range options {
			option(&opts)
		}
		if use != nil {
			use(opts)
		}
		return &llms.ContentResponse{Choices: choices}, nil
	})
}

func TestChoicesAreMergedAndCleaned(t *testing.T) {
	usage := map[string]any{"InputTokens": int32(3), "CacheReadInputTokens": 4.0, "CacheCreationInputTokens": math.NaN(), "OutputTokens": uint(2)}
	call := func(id, arguments string) llms.ToolCall {
		return llms.ToolCall{ID: id, FunctionCall: &llms.FunctionCall{Name: "find", Arguments: arguments}}
	}
	m := giving(nil, nil,
		&llms.ContentChoice{GenerationInfo: usage},
		&llms.ContentChoice{Content: "a\x00\xff", GenerationInfo: usage},
		&llms.ContentChoice{Content: "b", StopReason: "max_tokens", ToolCalls: []llms.ToolCall{{}, call("", ""), call("old", "null"), call("new", "{oops")}})
	got := assert.Must(chat.Call(t.Context(), m, chat.Request{Messages: []chat.Message{
		{Role: chat.Assistant, Calls: []chat.ToolCall{{ID: "old", Name: "find"}}}, {Role: chat.ToolResult, CallID: "old"},
	}}))
	want := chat.Reply{Text: "a\uFFFDb", StopReason: "max_tokens", Cut: true, Usage: chat.Usage{Input: 7, Output: 2}, Calls: []chat.ToolCall{
		{ID: "call_2", Name: "find", Arguments: "{}"}, {ID: "call_3", Name: "find", Arguments: "{}"}, {ID: "new", Name: "find", Arguments: "{oops"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStreamGivesWholeCharactersUntilCallReturns(t *testing.T) {
	var write func(context.Context, []byte) error
	m := giving(func(opts llms.CallOptions) {
		write = opts.StreamingFunc
		for _, chunk := range []string{"", "caf\xc3", "\xa9", `[{"type":"","function":{"name":"","arguments":"x"}}]`, `[{"a":1}]`, "\xe2"} {
			if err := write(t.Context(), []byte(chunk)); err != nil {
				t.Error(err)
			}
		}
	}, &llms.ContentChoice{})
	var got []string
	assert.Must(chat.Call(t.Context(), m, chat.Request{OnToken: func(text string) { got = append(got, text) }}))
	_ = write(t.Context(), []byte("late"))
	if diff := cmp.Diff([]string{"caf", "é", `[{"a":1}]`, "\uFFFD"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadRequestsArePermanentAndNotSent(t *testing.T) {
	calls := chat.Message{Role: chat.Assistant, Calls: []chat.ToolCall{{ID: "a", Name: "find"}}}
	result := chat.Message{Role: chat.ToolResult, CallID: "a"}
	for want, req := range map[string]chat.Request{
		"has no result":        {Messages: []chat.Message{calls, {Role: chat.User}, result}},
		"follows no tool call": {Messages: []chat.Message{result}},
		"answers none":         {Messages: []chat.Message{calls, result, result}},
		"unknown role":         {Messages: []chat.Message{{Role: "system"}}},
		"tool name":            {Tools: []chat.Tool{{Name: "find order"}}},
		"two tools":            {Tools: []chat.Tool{{Name: "a"}, {Name: "a"}}},
		"must be an object":    {Tools: []chat.Tool{{Name: "a", Schema: json.RawMessage(`{"type":"string"}`)}}},
	} {
		m := giving(func(llms.CallOptions) { t.Errorf("%s: the model was called", want) })
		if _, err := chat.Call(t.Context(), m, req); !chat.IsPermanent(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a permanent error with %q", err, want)
		}
	}
}

func TestFailingModels(t *testing.T) {
	for _, c := range []struct {
		want string
		m    llms.Model
	}{
		{"is nil", nil},
		{"is nil", (*models.Model)(nil)},
		{"panicked", embedding{}},
		{"panicked: oops", giving(func(llms.CallOptions) { panic("oops") })},
		{"no reply", giving(nil)},
		{"filter", giving(nil, &llms.ContentChoice{Content: "Half", StopReason: "content_filter"})},
		{"a\uFFFDb", modeltest.New(modeltest.Fail(errors.New("a\xff\x00b")))},
	} {
		if reply, err := chat.Call(t.Context(), c.m, say("a")); err == nil || !strings.Contains(err.Error(), c.want) || reply.Text != "" {
			t.Errorf("got %+v, %v; want an error with %q", reply, err, c.want)
		}
	}
}

func TestUnknownClientsGetSingleTypes(t *testing.T) {
	var got string
	m := giving(func(opts llms.CallOptions) { got = fmt.Sprint(opts.Tools[0].Function.Parameters) }, &llms.ContentChoice{})
	schema := `{"type":["null","object"],"properties":{"type":{"type":["null","integer"],"maximum":9007199254740993}}}`
	assert.Must(chat.Call(t.Context(), m, chat.Request{Tools: []chat.Tool{{Name: "a", Schema: json.RawMessage(schema)}}}))
	if want := "map[properties:map[type:map[maximum:9007199254740993 type:integer]] type:object]"; got != want {
		t.Errorf("got %s", got)
	}
}

type unwrapping struct {
	opaque
	inner llms.Model
}

func (u *unwrapping) Unwrap() llms.Model { return u.inner }

func TestIdentify(t *testing.T) {
	const url = "http://127.0.0.1:1"
	stock, loop := stockOpenAI(url, "gpt-4.1"), &unwrapping{}
	loop.inner = loop
	for i, c := range []struct {
		m    llms.Model
		want chat.Info
	}{
		{stock, chat.Info{Provider: "openai", Name: "gpt-4.1"}},
		{embedding{&unwrapping{inner: stock}}, chat.Info{Provider: "openai", Name: "gpt-4.1"}},
		{assert.Must(models.Open("ollama:qwen3:8b", models.BaseURL(url))), chat.Info{Provider: "ollama", Name: "qwen3:8b"}},
		{opaque(stock.GenerateContent), chat.Info{}},
		{embedding{(*models.Model)(nil)}, chat.Info{}},
		{loop, chat.Info{}},
		{nil, chat.Info{}},
	} {
		if got := chat.Identify(c.m); got != c.want {
			t.Errorf("case %d: got %+v, want %+v", i, got, c.want)
		}
	}
}

func TestFindJSON(t *testing.T) {
	for text, want := range map[string]string{
		"Sure:\n```json\n{\"a\": \"}\"}\n```\nDone.": `{"a": "}"}`,
		`See [1] and {this}: [{"a":1}]`:              `[{"a":1}]`,
		`<think>{"draft":true}</think>{"a":1}`:       `{"a":1}`,
		`{"a": oops, "b": {"c":"\"}"}} then {"d":1}`: `{"d":1}`,
		`{"cut": {"a":1}, "b`:                        "",
		"no JSON":                                    "",
		strings.Repeat("[", 1<<20):                   "",
	} {
		if got, ok := chat.FindJSON(text); string(got) != want || ok != (want != "") {
			t.Errorf("%.60q: got %s, %v", text, got, ok)
		}
	}
}

func FuzzAllJSON(f *testing.F) {
	f.Add(`a {"b":[1,{"c":"\\"}]} [x] {"d`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, value := range chat.AllJSON(text) {
			if !json.Valid(value) || !strings.Contains(text, string(value)) {
				t.Errorf("found %q", value)
			}
		}
	})
}
