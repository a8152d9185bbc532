package pick_test

import (
	"slices"
	"testing"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/chat/pick"
)

var names = []string{"billing", "order", "order status", "END", "qa", "QA", "c++", "rückgabe"}

const unclear, none = "?", ""

func read(reply chat.Reply) string {
	if name, ok := pick.Read(reply, names); ok {
		return name
	}
	return unclear
}

func TestText(t *testing.T) {
	for want, texts := range map[string][]string{
		"billing": {
			"billing", " Billing.\n", `"BILLING"`, "**billing**", "`billing`", "“billing”", "```\nbilling\n```", "```text\nbilling\n```",
			"```billing```", "```billing\n```", `{"to":"billing"}`, "```json\n{\"Choice\": \"Billing\"}\n```", `["billing"]`,
			`Not an order. {"next":"billing","reason":"order"}`, `{"worker":"billing","why":"no order is named"}`,
			`{"name":"route","arguments":{"to":"billing"}}`, "<think>order? END?</think>billing", "In the end I pick billing.",
		},
		"order status": {"Order Status", "It is about order status order status."},
		"END":          {"end", "I would say END here"},
		"qa":           {"qa"},
		"QA":           {"QA", "Send it to QA please"},
		"c++":          {"C++", "use c++ here"},
		"rückgabe":     {"RÜCKGABE"},
		none:           {"NONE", "none.", `{"to":"none"}`},
		unclear: {
			"", "shipping", "billing or order", "billing\norder", "rebilling", "orders", "billing_team", "pre-order", "orderé", "Qa",
			"not billing", "This isn't billing.", `{"to":"shipping","reason":"billing"}`, `{"to":["billing","order"]}`,
			`{"to":null,"rejected":"billing"}`, `{"to":"billing"} {"to":"order"}`, `{"a":"billing","b":"order"}`, "<think>billing",
		},
	} {
		for _, text := range texts {
			if got := read(chat.Reply{Text: text}); got != want {
				t.Errorf("%q was read as %q, want %q", text, got, want)
			}
		}
	}
}

func TestCalls(t *testing.T) {
	call := func(name, arguments string) chat.ToolCall { return chat.ToolCall{Name: name, Arguments: arguments} }
	billing := call("route", `{"to":"billing"}`)
	for _, c := range []struct {
		calls []chat.ToolCall
		want  string
	}{
		{[]chat.ToolCall{billing}, "billing"},
		{[]chat.ToolCall{billing, billing}, "billing"},
		{[]chat.ToolCall{call("billing", "{}")}, "billing"},
		{[]chat.ToolCall{call("route", "billing")}, "billing"},
		{[]chat.ToolCall{call("route", `{"to":"billing","unsuitable":false}`)}, "billing"},
		{[]chat.ToolCall{call("route", `{"to":"billing","unsuitable":true}`)}, none},
		{[]chat.ToolCall{billing, call("route", `{"to":"order"}`)}, unclear},
		{[]chat.ToolCall{call("route", `{"to":"billing`)}, unclear},
		{[]chat.ToolCall{call("route", "{}")}, unclear},
	} {
		if got := read(chat.Reply{Text: "Perhaps order.", Calls: c.calls}); got != c.want {
			t.Errorf("%v was read as %q, want %q", c.calls, got, c.want)
		}
	}
}

func TestCutReplyIsNotRead(t *testing.T) {
	if got := read(chat.Reply{Text: "order", Cut: true}); got != unclear {
		t.Errorf("read as %q", got)
	}
}

func TestChoiceNamedNone(t *testing.T) {
	if got, _ := pick.Read(chat.Reply{Text: "NONE"}, []string{"none", "some"}); got != "none" {
		t.Errorf("read as %q", got)
	}
}

func FuzzOnlyNamesAreRead(f *testing.F) {
	f.Add("```json\n{\"to\":\"billing\"}\n```", `{"to":["order"]}`)
	f.Fuzz(func(t *testing.T, text, arguments string) {
		for _, reply := range []chat.Reply{{Text: text}, {Calls: []chat.ToolCall{{Name: text, Arguments: arguments}}}} {
			if got := read(reply); got != unclear && got != none && !slices.Contains(names, got) {
				t.Errorf("read as %q", got)
			}
		}
	})
}
