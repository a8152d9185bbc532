package nodes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/clip"
)

// Message is one turn of a conversation. It can live in any state.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls holds the tool calls of an assistant's message.
	Calls []ToolCall `json:"calls,omitempty"`
	// CallID says which call a tool's message answers.
	CallID string `json:"call_id,omitempty"`
}

// Role says who wrote a [Message].
type Role string

// The roles of a conversation.
const (
	UserRole      Role = "user"
	AssistantRole Role = "assistant"
	ToolRole      Role = "tool"
)

// ToolCall is a model's call of a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which may not be JSON.
	Arguments string `json:"arguments"`
}

// UserMessage returns a message from the user, made safe to store.
func UserMessage(text string) Message { return Message{Role: UserRole, Text: chat.Clean(text)} }

func assistantMessage(reply chat.Reply) Message {
	m := Message{Role: AssistantRole, Text: reply.Text}
	for _, call := range reply.Calls {
		m.Calls = append(m.Calls, ToolCall(call))
	}
	return m
}

// replyText keeps a reply's text byte for byte, unless it opens with the model's thoughts.
func replyText(reply chat.Reply) string {
	if answer := chat.Answer(reply.Text); answer == "" || answer != strings.TrimSpace(reply.Text) {
		return answer
	}
	return reply.Text
}

const interruptedResult = "Error: the call was interrupted, and may or may not have taken effect."

// exchange is a message and the results of its calls, which are kept or left out together.
type exchange []chat.Message

func (e exchange) size() int {
	n := 0
	for _, m := range e {
		n += len(m.Text)
		for _, call := range m.Calls {
			n += len(call.Name) + len(call.Arguments)
		}
	}
	return n
}

// exchangeAt gives each call of history[i] exactly one result, even in a history that was cut or edited by hand.
func exchangeAt(history []Message, i int) exchange {
	m, rest := history[i], history[i+1:]
	if n := slices.IndexFunc(rest, func(m Message) bool { return m.Role != ToolRole }); n >= 0 {
		rest = rest[:n]
	}
	rest = slices.Clone(rest)
	e := exchange{{Role: chat.Role(m.Role), Text: m.Text}}
	for _, call := range m.Calls {
		result := chat.Message{Role: chat.ToolResult, CallID: call.ID, Text: interruptedResult}
		if at := slices.IndexFunc(rest, func(r Message) bool { return r.CallID == call.ID }); at >= 0 {
			result.Text = rest[at].Text
			rest = slices.Delete(rest, at, at+1)
		}
		e[0].Calls = append(e[0].Calls, chat.ToolCall(call))
		e = append(e, result)
	}
	return e
}

const omittedNotice = "[%d earlier messages are left out.]"

// sendable returns the newest exchanges that fit in size bytes. Whatever their
// size, it keeps the last one and history[pinned], the question being answered.
func sendable(history []Message, pinned, size int) []chat.Message {
	var kept []exchange
	if pinned >= 0 {
		size -= len(history[pinned].Text)
	}
	omitted, noticeAt := 0, 0
	for i, m := range slices.Backward(history) {
		switch {
		case m.Role == ToolRole:
		case i == pinned:
			kept = append(kept, exchangeAt(history, i))
		case omitted > 0:
			omitted += 1 + len(m.Calls)
		default:
			e := exchangeAt(history, i)
			if size -= e.size(); size < 0 && len(kept) > 0 {
				omitted, noticeAt = len(e), len(kept)
			} else {
				kept = append(kept, e)
			}
		}
	}
	if omitted > 0 {
		kept = slices.Insert(kept, noticeAt, exchange{{Role: chat.User, Text: fmt.Sprintf(omittedNotice, omitted)}})
	}
	slices.Reverse(kept)
	return slices.Concat(kept...)
}

// fitted is sendable with a hard bound: it also cuts the last exchange if that alone is too large.
func fitted(history []Message, size int) exchange {
	size -= len(omittedNotice) + 10
	if size <= 0 {
		return nil
	}
	messages := exchange(sendable(history, -1, size))
	if messages.size() <= size+len(omittedNotice)+10 {
		return messages
	}
	parts := 0
	for _, m := range messages {
		parts += 1 + len(m.Calls)
	}
	for i := range messages {
		messages[i].Text = clip.Middle(messages[i].Text, size/parts)
		for j, call := range messages[i].Calls {
			if len(call.Name)+len(call.Arguments) > size/parts {
				messages[i].Calls[j].Arguments = "{}"
			}
		}
	}
	if messages.size() > size { // So many calls that their names alone do not fit.
		return fitted([]Message{{Role: UserRole, Text: history[len(history)-1].Text}}, size)
	}
	return messages
}
