package modeltest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// Request is what a [Model] was asked.
type Request struct {
	// System is the text of all system messages.
	System   string
	Messages []Message
	Tools    []Tool
	// RequireTool, JSON and Stream say whether the caller asked for a tool call,
	// for JSON mode and for tokens as they come.
	RequireTool, JSON, Stream bool
	MaxTokens                 int
}

// Message is one turn of a [Request].
type Message struct {
	// Role is "user", "assistant" or "tool".
	Role  string
	Text  string
	Calls []ToolCall
	// CallID and Tool say which call a "tool" message answers.
	CallID, Tool string
}

// Tool is a tool that a [Request] offers.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Last returns the newest message, or the zero Message if there is none.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Text returns the system text, every message and every call's arguments, one after another.
func (r Request) Text() string {
	lines := []string{r.System}
	for _, m := range r.Messages {
		lines = append(lines, m.Text)
		for _, call := range m.Calls {
			lines = append(lines, call.Name+" "+call.Arguments)
		}
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// HasTool reports whether the request offers the named tool.
func (r Request) HasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == name })
}

func newRequest(messages []llms.MessageContent, opts llms.CallOptions) (Request, error) {
	req := Request{
		RequireTool: opts.ToolChoice != nil && opts.ToolChoice != "auto" && opts.ToolChoice != "none",
		JSON:        opts.JSONMode,
		Stream:      opts.StreamingFunc != nil,
		MaxTokens:   opts.MaxTokens,
	}
	var system []string
	for _, content := range messages {
		if m := newMessage(content); content.Role == llms.ChatMessageTypeSystem {
			system = append(system, m.Text)
		} else {
			req.Messages = append(req.Messages, m)
		}
	}
	req.System = strings.Join(system, "\n\n")
	for _, tool := range opts.Tools {
		if f := tool.Function; f != nil {
			schema, err := json.Marshal(f.Parameters)
			if err != nil {
				return Request{}, fmt.Errorf("modeltest: schema of tool %q: %w", f.Name, err)
			}
			req.Tools = append(req.Tools, Tool{f.Name, f.Description, schema})
		}
	}
	return req, nil
}

func newMessage(content llms.MessageContent) Message {
	m := Message{Role: "user"}
	if content.Role == llms.ChatMessageTypeAI {
		m.Role = "assistant"
	}
	for _, part := range content.Parts {
		switch part := part.(type) {
		case llms.TextContent:
			m.Text += part.Text
		case llms.ToolCall:
			if f := part.FunctionCall; f != nil {
				m.Calls = append(m.Calls, ToolCall{part.ID, f.Name, f.Arguments})
			}
		case llms.ToolCallResponse:
			m.Role, m.CallID, m.Tool = "tool", part.ToolCallID, part.Name
			m.Text += part.Content
		}
	}
	return m
}
