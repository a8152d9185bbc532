package models

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/anthropic"
)

// anthropicProtocol is the Messages API.
type anthropicProtocol struct{}

// The API insists on a limit. Claude 3 models take no more than half of this one.
const anthropicMaxTokens = 8192

func (anthropicProtocol) path() string { return "messages" }

func (anthropicProtocol) authorize(h http.Header, key string) {
	h.Set("X-Api-Key", key)
	h.Set("Anthropic-Version", "2023-06-01")
}

func (anthropicProtocol) encoder(c *capture) (llms.Model, error) {
	return anthropic.New(anthropic.WithHTTPClient(c), anthropic.WithToken("unused"), anthropic.WithBaseURL("/"))
}

func (anthropicProtocol) prepare(messages []llms.MessageContent) []llms.MessageContent {
	var prepared []llms.MessageContent
	separator := "" // The encoder runs system texts together.
	for _, m := range splitParts(messages, llms.ChatMessageTypeSystem, llms.ChatMessageTypeAI, llms.ChatMessageTypeTool) {
		text, isText := m.Parts[0].(llms.TextContent)
		switch {
		case m.Role == llms.ChatMessageTypeGeneric:
			m.Role = llms.ChatMessageTypeHuman
		case m.Role == llms.ChatMessageTypeSystem && isText:
			m, separator = llms.TextParts(m.Role, separator+text.Text), "\n\n"
		case m.Role == llms.ChatMessageTypeAI && isText && strings.TrimSpace(text.Text) == "":
			continue
		}
		prepared = append(prepared, m)
	}
	return prepared
}

func (anthropicProtocol) amend(body object, req request) {
	body["messages"] = joinTurns(body["messages"].([]any), req.messages)
	if req.effort != "" {
		body["output_config"] = object{"effort": req.effort}
	}
	if req.options.MaxTokens <= 0 {
		body["max_tokens"] = anthropicMaxTokens
		if strings.HasPrefix(req.model, "claude-3") {
			body["max_tokens"] = anthropicMaxTokens / 2
		}
	}
	switch choice := req.options.ToolChoice.(type) {
	case string:
		body["tool_choice"] = object{"type": strings.Replace(choice, "required", "any", 1)}
	case llms.ToolChoice:
		body["tool_choice"] = object{"type": "tool", "name": choice.Function.Name}
	}
}

// joinTurns undoes prepare's splitting on the encoded messages, and puts back each
// call's own arguments, whose large integers the encoder has rounded.
func joinTurns(encoded []any, messages []llms.MessageContent) []object {
	var arguments []json.RawMessage
	for _, m := range messages {
		for _, part := range m.Parts {
			if call, ok := part.(llms.ToolCall); ok {
				arguments = append(arguments, json.RawMessage(call.FunctionCall.Arguments))
			}
		}
	}
	var turns []object
	for _, m := range encoded {
		m := m.(object)
		blocks := m["content"].([]any)
		if block := blocks[0].(object); block["type"] == "tool_use" {
			block["input"], arguments = arguments[0], arguments[1:]
		}
		if last := len(turns) - 1; last >= 0 && turns[last]["role"] == m["role"] {
			turns[last]["content"] = append(turns[last]["content"].([]any), blocks...)
		} else {
			turns = append(turns, m)
		}
	}
	return turns
}

// anthropicBlock is a block of content or, in a stream, a piece of one.
type anthropicBlock struct {
	Type, ID, Name, Text, Thinking string
	Input                          json.RawMessage
	PartialJSON                    string `json:"partial_json"`
	StopReason                     string `json:"stop_reason"`
}

type anthropicUsage struct {
	Input        int `json:"input_tokens"`
	Output       int `json:"output_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
}

func (anthropicProtocol) decode(r *reply, data []byte) *Error {
	var event struct {
		Type       string
		Error      any
		Content    []anthropicBlock
		StopReason string `json:"stop_reason"`
		Usage      anthropicUsage
		// Only in streams:
		Message *struct{ Usage anthropicUsage }
		Index   int
		Block   anthropicBlock `json:"content_block"`
		Delta   anthropicBlock
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return malformed(err)
	}
	if event.Error != nil {
		return vendorError(data)
	}
	usage := event.Usage
	if event.Message != nil {
		usage = event.Message.Usage
	}
	// A stream's counts are running totals, and an event may leave some out.
	r.input = max(r.input, usage.Input+usage.CacheRead+usage.CacheWritten)
	r.output, r.cached = max(r.output, usage.Output), max(r.cached, usage.CacheRead)
	r.stopReason = cmp.Or(event.StopReason, event.Delta.StopReason, r.stopReason)
	r.begun = r.begun || event.Message != nil || event.Content != nil
	r.ended = event.Type == "message_stop"

	for _, block := range slices.Concat(event.Content, []anthropicBlock{event.Block, event.Delta}) {
		switch block.Type {
		case "text", "text_delta":
			if failure := r.addText(block.Text); failure != nil {
				return failure
			}
		case "thinking", "thinking_delta":
			r.reasoning.WriteString(block.Thinking)
		case "tool_use":
			// A stream opens a call with an empty input, which its pieces replace.
			if call := r.openCall(event.Index, block.ID, block.Name); string(block.Input) != "{}" {
				call.arguments = block.Input
			}
		case "input_json_delta":
			if call := r.byIndex[event.Index]; call != nil {
				call.arguments = append(call.arguments, block.PartialJSON...)
			}
		}
	}
	return nil
}
