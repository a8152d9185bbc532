package chat_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/models"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// embedding shows what it wraps, and opaque hides it.
type embedding struct{ llms.Model }

type opaque func(context.Context, []llms.MessageContent, ...llms.CallOption) (*llms.ContentResponse, error)

func (o opaque) GenerateContent(ctx context.Context, m []llms.MessageContent, opts ...llms.CallOption) (*llms.ContentResponse, error) {
	return o(ctx, m, opts...)
}

func (opaque) Call(context.Context, string, ...llms.CallOption) (string, error) {
	return "", errors.ErrUnsupported
}

// connect starts a server that answers from script, and returns a client of it.
type connect func(script llms.Model) (llms.Model, *vendortest.Server)

// eachClient tries langchaingo's clients and ours, bare and wrapped, against strict servers.
func eachClient(t *testing.T, test func(*testing.T, connect)) {
	ours := func(name string) func(string) llms.Model {
		return func(url string) llms.Model {
			return assert.Must(models.Open(name, models.BaseURL(url), models.Key(vendortest.Key), models.Retries(0)))
		}
	}
	for name, client := range map[string]struct {
		serve func(testing.TB, llms.Model) *vendortest.Server
		open  func(url string) llms.Model
	}{
		"our openai":    {vendortest.OpenAI, ours("o4-mini")},
		"our anthropic": {vendortest.Anthropic, ours("claude-sonnet-4-5")},
		"stock openai":  {vendortest.OpenAI, func(url string) llms.Model { return stockOpenAI(url, "gpt-4.1") }},
		"stock anthropic": {vendortest.Anthropic, func(url string) llms.Model {
			return assert.Must(anthropic.New(anthropic.WithBaseURL(url), anthropic.WithToken(vendortest.Key), anthropic.WithModel("claude-sonnet-4-5")))
		}},
	} {
		for wrapping, wrap := range map[string]func(llms.Model) llms.Model{
			"bare":     func(m llms.Model) llms.Model { return m },
			"embedded": func(m llms.Model) llms.Model { return &embedding{m} },
			"hidden":   func(m llms.Model) llms.Model { return opaque(m.GenerateContent) },
		} {
			t.Run(name+"/"+wrapping, func(t *testing.T) {
				test(t, func(script llms.Model) (llms.Model, *vendortest.Server) {
					server := client.serve(t, script)
					return wrap(client.open(server.URL)), server
				})
			})
		}
	}
}

func stockOpenAI(url, name string) llms.Model {
	return assert.Must(openai.New(openai.WithBaseURL(url), openai.WithToken(vendortest.Key), openai.WithModel(name)))
}

func say(text string) chat.Request {
	return chat.Request{Messages: []chat.Message{{Role: chat.User, Text: text}}}
}

func TestToolRoundTrip(t *testing.T) {
	eachClient(t, func(t *testing.T, connect connect) {
		script := modeltest.New(
			modeltest.Text("Let me look – twice.").AndCall("find", `{"id":"7"}`).AndCall("clock", nil).WithUsage(30, 9),
			modeltest.Text("Found."))
		m, _ := connect(script)
		var streamed strings.Builder
		req := say("Where is order 7?")
		req.System, req.OnToken = "Be brief.", func(text string) { streamed.WriteString(text) }
		req.Tools = []chat.Tool{{Name: "clock"}, {Name: "find", Schema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}}}`)}}
		reply := assert.Must(chat.Call(t.Context(), m, req))
		if reply.Text != "Let me look – twice." || streamed.String() != reply.Text || reply.Usage != (chat.Usage{Input: 30, Output: 9}) || len(reply.Calls) != 2 {
			t.Fatalf("got %+v, streamed as %q", reply, &streamed)
		}

		req.OnToken = nil
		req.Messages = append(req.Messages, reply.Message(),
			chat.Message{Role: chat.ToolResult, CallID: reply.Calls[1].ID, Text: "noon"},
			chat.Message{Role: chat.ToolResult, CallID: reply.Calls[0].ID, Text: "in transit"})
		if reply := assert.Must(chat.Call(t.Context(), m, req)); reply.Text != "Found." {
			t.Errorf("got %+v", reply)
		}
		seen, results := script.Requests()[1], map[string]string{}
		for _, m := range seen.Messages {
			if m.Role == "tool" {
				results[m.Tool] = m.Text
			}
		}
		if diff := cmp.Diff(map[string]string{"find": "in transit", "clock": "noon"}, results); diff != "" {
			t.Error(diff)
		}
		for _, want := range []string{"Be brief.", "Let me look", `find {"id":"7"}`} {
			if !strings.Contains(seen.Text(), want) {
				t.Errorf("the server did not get %q:\n%s", want, seen.Text())
			}
		}
	})
}

func TestUntidyHistoryIsAccepted(t *testing.T) {
	req := chat.Request{JSON: true, RequireTool: true, Messages: []chat.Message{{Role: chat.Assistant, Text: "Hello"}, {Role: chat.User}, {Role: chat.Assistant, Text: " "}}}
	for _, call := range []chat.ToolCall{
		{ID: "", Name: "", Arguments: ""},
		{ID: "same", Name: "multi_tool.parallel", Arguments: `{"id": `},
		{ID: "same", Name: strings.Repeat("é", 70), Arguments: `[1]`},
		{ID: "functions.find:0", Name: "find", Arguments: `null`},
		{ID: strings.Repeat("x", 41), Name: "find", Arguments: `{"n":1e999}`},
	} {
		req.Messages = append(req.Messages,
			chat.Message{Role: chat.Assistant, Calls: []chat.ToolCall{call, call}},
			chat.Message{Role: chat.ToolResult, CallID: call.ID},
			chat.Message{Role: chat.ToolResult, CallID: call.ID, Text: "\xff\x00"})
	}
	req.Messages = append(req.Messages, chat.Message{Role: chat.Assistant, Text: "Last"})
	before := string(assert.Must(json.Marshal(req)))
	eachClient(t, func(t *testing.T, connect connect) {
		m, _ := connect(modeltest.New(modeltest.Text("{}")))
		if _, err := chat.Call(t.Context(), m, req); err != nil {
			t.Error(err)
		}
	})
	if string(assert.Must(json.Marshal(req))) != before {
		t.Error("Call changed the request")
	}
}

func TestEmptyAndCutReplies(t *testing.T) {
	eachClient(t, func(t *testing.T, connect connect) {
		m, _ := connect(modeltest.New(modeltest.Text(""), modeltest.Reply{Text: "Half a", Cut: true}))
		if reply, err := chat.Call(t.Context(), m, say("a")); err != nil || reply.Text != "" || reply.Cut {
			t.Errorf("empty turn: %+v, %v", reply, err)
		}
		if reply, err := chat.Call(t.Context(), m, say("b")); err != nil || !reply.Cut {
			t.Errorf("cut turn: %+v, %v", reply, err)
		}
	})
}

func TestStatusesAreClassified(t *testing.T) {
	eachClient(t, func(t *testing.T, connect connect) {
		m, server := connect(modeltest.New())
		for status, permanent := range map[int]bool{http.StatusBadRequest: true, http.StatusUnauthorized: true, http.StatusTooManyRequests: false, 529: false} {
			server.Inject(vendortest.Fault{Status: status})
			if _, err := chat.Call(t.Context(), m, say("a")); err == nil || chat.IsPermanent(err) != permanent {
				t.Errorf("status %d: IsPermanent(%v) is not %v", status, err, permanent)
			}
		}
	})
}

var long = modeltest.Text(strings.Repeat("many words ", 20))

func TestCancelledStreamIsNoAnswer(t *testing.T) {
	eachClient(t, func(t *testing.T, connect connect) {
		m, server := connect(modeltest.New(long))
		server.Inject(vendortest.Fault{Break: vendortest.Stall})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		req := say("a")
		req.OnToken = func(string) { cancel() }
		if reply, err := chat.Call(ctx, m, req); !errors.Is(err, context.Canceled) || reply.Text != "" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestPanicInCallbackIsAnError(t *testing.T) {
	eachClient(t, func(t *testing.T, connect connect) {
		m, _ := connect(modeltest.New(long))
		req := say("a")
		req.OnToken = func(string) { panic("oops") }
		if _, err := chat.Call(t.Context(), m, req); err == nil || !strings.Contains(err.Error(), "oops") {
			t.Errorf("got %v", err)
		}
	})
}

func TestBrokenStreamIsNoAnswer(t *testing.T) {
	eachClient(t, func(t *testing.T, connect connect) {
		for _, how := range []vendortest.Break{vendortest.Cut, vendortest.Drop, vendortest.ErrorEvent} {
			m, server := connect(modeltest.New(long))
			server.Inject(vendortest.Fault{Break: how})
			req := say("a")
			req.OnToken = func(string) {}
			if reply, err := chat.Call(t.Context(), m, req); err == nil || chat.IsPermanent(err) {
				t.Errorf("break %d: got %+v, %v", how, reply, err)
			}
		}
	})
}

func TestStockClientOnReasoningModels(t *testing.T) {
	for _, name := range []string{"o1", "o3", "o4-mini", "gpt-5"} {
		script := modeltest.New(modeltest.Text("ok"))
		m := stockOpenAI(vendortest.OpenAI(t, script).URL, name)
		if _, err := chat.Call(t.Context(), m, chat.Request{System: "Only system text."}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !strings.Contains(script.Requests()[0].Text(), "Only system text.") {
			t.Errorf("%s: the system text was lost", name)
		}
	}
}
