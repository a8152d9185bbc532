package vendortest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

type anthropic struct{}

func (anthropic) variablePrefix() string   { return "ANTHROPIC" }
func (anthropic) path() string             { return "/v1/messages" }
func (anthropic) key(h http.Header) string { return h.Get("X-Api-Key") }

type anthropicRequest struct {
	Model    string
	System   content
	Messages []anthropicMessage
	Tools    []struct {
		Name, Description string
		InputSchema       object `json:"input_schema"`
	}
	ToolChoice    *struct{ Type, Name string } `json:"tool_choice"`
	MaxTokens     int                          `json:"max_tokens"`
	Temperature   float64
	TopP          float64                 `json:"top_p"`
	StopSequences []string                `json:"stop_sequences"`
	OutputConfig  struct{ Effort string } `json:"output_config"`
	Stream        bool
}

type anthropicMessage struct {
	Role    string
	Content content
}

func (anthropic) parse(h http.Header, body []byte) (call, error) {
	if h.Get("Anthropic-Version") != "2023-06-01" {
		return call{}, errors.New("the anthropic-version header is required")
	}
	var req anthropicRequest
	if err := decode(body, &req); err != nil {
		return call{}, err
	}
	if err := req.checkSettings(); err != nil {
		return call{}, err
	}
	c := call{model: req.Model, stream: req.Stream, options: llms.CallOptions{MaxTokens: req.MaxTokens}}
	if req.ToolChoice != nil {
		c.options.ToolChoice = map[string]string{"auto": "auto", "none": "none", "any": "required", "tool": "required"}[req.ToolChoice.Type]
		if c.options.ToolChoice == "" {
			return c, fmt.Errorf("unknown tool_choice %q", req.ToolChoice.Type)
		}
	}
	for _, tool := range req.Tools {
		if err := c.addTool(tool.Name, tool.Description, tool.InputSchema); err != nil {
			return c, err
		}
	}
	if req.System != nil {
		c.messages = append(c.messages, llms.TextParts(llms.ChatMessageTypeSystem, req.System.text()))
	}
	turns := anthropicTurns{call: &c, open: openCalls{}, used: map[string]bool{}}
	for i, m := range req.Messages {
		if err := turns.add(m); err != nil {
			return c, fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return c, turns.open.checkAnswered()
}

func (req anthropicRequest) checkSettings() error {
	switch {
	case req.Model == "" || len(req.Messages) == 0 || req.MaxTokens < 1:
		return errors.New("model, messages and max_tokens are required")
	case req.Messages[0].Role != "user" || req.Messages[len(req.Messages)-1].Role != "user":
		return errors.New("the conversation must start and end with a user message")
	case req.Temperature < 0 || req.Temperature > 1:
		return errors.New("temperature must be from 0 to 1")
	case req.ToolChoice != nil && len(req.Tools) == 0:
		return errors.New("tool_choice is allowed only with tools")
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, req.OutputConfig.Effort):
		return fmt.Errorf("unknown effort %q", req.OutputConfig.Effort)
	}
	return nil
}

// anthropicTurns reads messages as the service does: neighbours in one role are one turn.
type anthropicTurns struct {
	*call
	role string
	open openCalls
	used map[string]bool
}

func (t *anthropicTurns) add(m anthropicMessage) error {
	if m.Role != "user" && m.Role != "assistant" {
		return fmt.Errorf("unknown role %q", m.Role)
	}
	if len(m.Content) == 0 {
		return errors.New("content must not be empty")
	}
	if m.Role == "assistant" && t.role != m.Role {
		if err := t.open.checkAnswered(); err != nil {
			return err
		}
		t.messages = append(t.messages, llms.MessageContent{Role: llms.ChatMessageTypeAI})
	}
	t.role = m.Role
	for _, b := range m.Content {
		if err := t.addBlock(b); err != nil {
			return err
		}
	}
	return nil
}

func (t *anthropicTurns) addBlock(b block) (err error) {
	if b.Type == "text" && strings.TrimSpace(b.Text) == "" {
		return errors.New("a text block must have text that is not white space")
	}
	var said llms.ContentPart
	switch t.role + " " + b.Type {
	case "user text":
		t.messages = append(t.messages, llms.TextParts(llms.ChatMessageTypeHuman, b.Text))
		return t.open.checkAnswered()
	case "user tool_result":
		result, err := t.open.answer(b.ToolUseID, b.Content.text())
		t.messages = append(t.messages, result)
		return err
	case "assistant text":
		said = llms.TextPart(b.Text)
	case "assistant tool_use":
		if t.used[b.ID] || !identifier.MatchString(b.ID) || !bytes.HasPrefix(b.Input, []byte("{")) {
			return fmt.Errorf("tool_use %q needs a unique ID that matches %s, and an object as its input", b.ID, identifier)
		}
		t.used[b.ID] = true
		said, err = t.open.open(b.ID, b.Name, string(b.Input))
	default:
		return fmt.Errorf("a %s block is not allowed in the role %s", b.Type, t.role)
	}
	turn := &t.messages[len(t.messages)-1]
	turn.Parts = append(turn.Parts, said)
	return err
}

func (anthropic) errorBody(status int, message string) object {
	kind := "invalid_request_error"
	switch {
	case status == http.StatusUnauthorized:
		kind = "authentication_error"
	case status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		kind = "api_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func (v anthropic) whole(c call, a answer) object {
	return object{
		"id": fmt.Sprint("msg_", a.serial), "type": "message", "role": "assistant", "model": c.model,
		"content": v.blocks(a), "stop_reason": a.stopReason("max_tokens", "tool_use", "end_turn"),
		"usage": object{"input_tokens": a.Usage.Input, "output_tokens": a.Usage.Output},
	}
}

func (anthropic) blocks(a answer) []object {
	blocks := []object{}
	if a.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": a.Text})
	}
	for i, call := range a.Calls {
		input := json.RawMessage(call.Arguments)
		if !json.Valid(input) { // This API cannot express malformed arguments.
			input = json.RawMessage("{}")
		}
		blocks = append(blocks, object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", a.serial, i+1), "name": call.Name, "input": input})
	}
	return blocks
}

func (v anthropic) events(c call, a answer) []any {
	message := v.whole(c, a)
	opening := maps.Clone(message)
	opening["content"], opening["stop_reason"] = []object{}, nil
	opening["usage"] = object{"input_tokens": a.Usage.Input, "output_tokens": min(1, a.Usage.Output)}
	events := []any{object{"type": "message_start", "message": opening}, object{"type": "ping"}}
	for i, b := range v.blocks(a) {
		var kind, field, text string
		if input, isCall := b["input"].(json.RawMessage); isCall {
			kind, field, text, b["input"] = "input_json_delta", "partial_json", string(input), object{}
		} else {
			kind, field, text, b["text"] = "text_delta", "text", a.Text, ""
		}
		events = append(events, object{"type": "content_block_start", "index": i, "content_block": b})
		for _, piece := range pieces(text) {
			events = append(events, object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, field: piece}})
		}
		events = append(events, object{"type": "content_block_stop", "index": i})
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": message["stop_reason"]}, "usage": object{"output_tokens": a.Usage.Output}},
		object{"type": "message_stop"})
}
