package modeltest_test

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestConcurrentCallsGetEachReplyOnce(t *testing.T) {
	replies := make([]modeltest.Reply, 50)
	for i := range replies {
		replies[i] = modeltest.Text(strconv.Itoa(i))
	}
	m := modeltest.New(replies...)
	var seen sync.Map
	var callers sync.WaitGroup
	for range replies {
		callers.Go(func() {
			text, err := m.Call(t.Context(), "Next")
			if _, again := seen.LoadOrStore(text, true); err != nil || again || len(m.Requests()) == 0 {
				t.Errorf("got %q, %v", text, err)
			}
		})
	}
	callers.Wait()
	_, err := m.Call(t.Context(), "One more")
	if !errors.Is(err, modeltest.ErrOutOfReplies) || !chat.IsPermanent(err) || !strings.Contains(err.Error(), `request 51 ends with "One more"`) {
		t.Errorf("past the end: %v", err)
	}
}

func TestReplyAndRequest(t *testing.T) {
	m := modeltest.New(modeltest.Text("Two words").AndCall("a", map[string]int{"n": 1}).AndCall("b", "{oops").WithUsage(3, 4))
	var tokens []string
	got, err := chat.Call(t.Context(), m, chat.Request{
		System: "Rules", Messages: []chat.Message{{Role: chat.User, Text: "Hello"}},
		Tools: []chat.Tool{{Name: "a"}}, RequireTool: true, MaxTokens: 9,
		OnToken: func(text string) { tokens = append(tokens, text) },
	})
	want := chat.Reply{Text: "Two words", StopReason: "tool_calls", Usage: chat.Usage{Input: 3, Output: 4}, Calls: []chat.ToolCall{
		{ID: "call_1_1", Name: "a", Arguments: `{"n":1}`}, {ID: "call_1_2", Name: "b", Arguments: "{oops"},
	}}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"Two ", "words"}, tokens); err != nil || diff != "" {
		t.Error(err, diff)
	}
	req := m.Requests()[0]
	if req.Text() != "Rules\nHello" || !req.HasTool("a") || req.HasTool("b") || !req.RequireTool || !req.Stream || req.JSON || req.MaxTokens != 9 {
		t.Errorf("recorded %+v", req)
	}
}

func TestFailures(t *testing.T) {
	m := modeltest.New(modeltest.Reply{Text: "Half", Err: io.ErrUnexpectedEOF}, modeltest.Call("a", func() {}))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Call(ended, "Hello"); !errors.Is(err, context.Canceled) {
		t.Errorf("ended context: %v", err)
	}
	var streamed string
	if _, err := chat.Call(t.Context(), m, chat.Request{OnToken: func(text string) { streamed += text }}); !errors.Is(err, io.ErrUnexpectedEOF) || streamed != "Half" {
		t.Errorf("broken stream: %q, %v", streamed, err)
	}
	if _, err := m.Call(t.Context(), "Hello"); err == nil || !strings.Contains(err.Error(), `arguments of "a"`) {
		t.Errorf("bad arguments: %v", err)
	}
}
