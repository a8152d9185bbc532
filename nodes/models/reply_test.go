package models_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/nodes/models"
)

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

// read returns what the named model makes of a body, and checks that its text was streamed.
func read(t *testing.T, name, body string) (chat.Reply, error) {
	t.Helper()
	var streamed strings.Builder
	m := open(t, name, unusedURL, answering(http.StatusOK, body), models.Retries(0))
	reply, err := chat.Call(t.Context(), m, chat.Request{OnToken: func(text string) { streamed.WriteString(text) }})
	if err == nil && streamed.String() != reply.Text {
		t.Errorf("streamed %.80q, but the text is %.80q", streamed.String(), reply.Text)
	}
	return reply, err
}

func TestUnusualReplies(t *testing.T) {
	twoCalls := chat.Reply{Calls: []chat.ToolCall{{ID: "a", Name: "f", Arguments: "[1]"}, {ID: "b", Name: "g", Arguments: "[2]"}}}
	longLine := strings.Repeat("x", 100_000)
	for what, c := range map[string]struct {
		name, body string
		want       chat.Reply
	}{
		"JSON for a stream": {"o3", "\n " + okBody, chat.Reply{Text: "ok", StopReason: "stop"}},
		"refusal":           {"o3", `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`, chat.Reply{Text: "No."}},
		"long line":         {"o3", events(delta(`"content":"`+longLine+`"`), "[DONE]"), chat.Reply{Text: longLine}},
		"comments and CRLF": {"o3", ": wait\r\n\r\ndata:{\"choices\":\r\ndata:[{\"delta\":{\"content\":\"a\"}}]}\r\n\r\ndata: [DONE]", chat.Reply{Text: "a"}},
		"interleaved calls": {"o3", events(
			delta(`"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"["}}]`),
			delta(`"tool_calls":[{"index":1,"id":"b","type":"function","function":{"name":"g","arguments":"[2"}}]`),
			delta(`"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"f","arguments":"1]"}}]`),
			delta(`"tool_calls":[{"index":1,"function":{"arguments":"]"}}]`), "[DONE]"), twoCalls},
		"calls without an index": {"o3", events(
			delta(`"tool_calls":[{"id":"a","function":{"name":"f","arguments":[1]}}]`),
			delta(`"tool_calls":[{"id":"b","function":{"name":"g","arguments":"[2]"}}]`), "[DONE]"), twoCalls},
		"thinking and cache": {
			"claude-x", `{"content":[{"type":"redacted_thinking","data":"x"},{"type":"thinking","thinking":"hm"},{"type":"text","text":"a"}],
				"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":4}}`,
			chat.Reply{Text: "a", Usage: chat.Usage{Input: 321, Output: 4}},
		},
	} {
		got, err := read(t, c.name, c.body)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", what, err, diff)
		}
	}
}

func TestWhatIsNoReply(t *testing.T) {
	for _, name := range bothVendors {
		for _, body := range []string{
			"", "{}", "OK", "<html>", `{"choices":[null]}`, `{"error":"busy"}`, okBody[:30], events("[DONE]"), events(`{"type":"message_stop"}`),
			events(delta(`"content":"a"`), "{oops", "[DONE]"),
			events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`),
			events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"error"}]}`, "[DONE]"),
		} {
			if got, err := read(t, name, body); err == nil {
				t.Errorf("%s took %q as %+v", name, body, got)
			}
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(events(delta(`"content":"a","tool_calls":[{"index":3,"function":{"arguments":"x"}}]`), "[DONE]"))
	f.Add(events(`{"type":"message_start","message":{}}`, `{"content_block":{"type":"tool_use"}}`,
		`{"delta":{"type":"input_json_delta","partial_json":"{"}}`, `{"type":"message_stop"}`))
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range bothVendors {
			if _, err := read(t, name, body); err != nil && strings.HasPrefix(err.Error(), "chat: the model panicked") {
				t.Error(err)
			}
		}
	})
}
