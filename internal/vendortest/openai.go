package vendortest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

type openAI struct{}

func (openAI) variablePrefix() string { return "OPENAI" }
func (openAI) path() string           { return "/v1/chat/completions" }

func (openAI) key(h http.Header) string {
	_, key, _ := strings.Cut(h.Get("Authorization"), "Bearer ")
	return key
}

type openAIRequest struct {
	Model    string
	Messages []openAIMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        object
			Strict            bool
		}
	}
	ToolChoice          any `json:"tool_choice"`
	Temperature         *float64
	TopP                *float64 `json:"top_p"`
	MaxTokens           *int     `json:"max_tokens"`
	MaxCompletionTokens *int     `json:"max_completion_tokens"`
	Effort              string   `json:"reasoning_effort"`
	Stop                []string
	Seed                int
	ResponseFormat      struct{ Type string } `json:"response_format"`
	Stream              bool
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type openAIMessage struct {
	Role       string
	Content    content
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

var openAIReasoner = regexp.MustCompile(`^(o\d|gpt-5)`)

func (openAI) parse(_ http.Header, body []byte) (call, error) {
	var req openAIRequest
	if err := decode(body, &req); err != nil {
		return call{}, err
	}
	if err := req.checkSettings(); err != nil {
		return call{}, err
	}
	c := call{model: req.Model, stream: req.Stream, usage: req.StreamOptions != nil && req.StreamOptions.IncludeUsage}
	c.options.ToolChoice, c.options.JSONMode = req.ToolChoice, req.ResponseFormat.Type == "json_object"
	c.options.MaxTokens = *cmp.Or(req.MaxCompletionTokens, req.MaxTokens, new(0))
	for _, tool := range req.Tools {
		f := tool.Function
		if tool.Type != "function" || f.Parameters["properties"] == nil {
			return c, fmt.Errorf("tool %q must be of type function, with properties in its schema", f.Name)
		}
		if err := c.addTool(f.Name, f.Description, f.Parameters); err != nil {
			return c, err
		}
	}
	open := openCalls{}
	for i, m := range req.Messages {
		message, err := m.parse(open)
		if err != nil {
			return c, fmt.Errorf("messages[%d]: %w", i, err)
		}
		c.messages = append(c.messages, message)
	}
	return c, open.checkAnswered()
}

func (req openAIRequest) checkSettings() error {
	reasons := openAIReasoner.MatchString(req.Model)
	namesJSON := func(m openAIMessage) bool { return strings.Contains(strings.ToLower(m.Content.text()), "json") }
	switch {
	case req.Model == "" || len(req.Messages) == 0:
		return errors.New("model and messages are required")
	case reasons && (req.Temperature != nil && *req.Temperature != 1 || req.TopP != nil):
		return errors.New("this model takes only the default temperature and top_p")
	case reasons && req.MaxTokens != nil:
		return errors.New("this model takes max_completion_tokens, not max_tokens")
	case *cmp.Or(req.MaxCompletionTokens, req.MaxTokens, new(1)) < 1:
		return errors.New("the token limit must be at least 1")
	case req.Effort != "" && !reasons:
		return errors.New("this model does not take reasoning_effort")
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh"}, req.Effort):
		return fmt.Errorf("unknown reasoning_effort %q", req.Effort)
	case req.Tools != nil && len(req.Tools) == 0, len(req.Tools) > 128:
		return errors.New("tools must have 1 to 128 entries")
	case req.ToolChoice != nil && req.Tools == nil:
		return errors.New("tool_choice is allowed only with tools")
	case req.StreamOptions != nil && !req.Stream:
		return errors.New("stream_options is allowed only with stream")
	case req.ResponseFormat.Type == "json_object" && !slices.ContainsFunc(req.Messages, namesJSON):
		return errors.New("JSON mode needs the word JSON in a message")
	}
	return nil
}

func (m openAIMessage) parse(open openCalls) (llms.MessageContent, error) {
	var message llms.MessageContent
	if m.Content == nil && len(m.ToolCalls) == 0 {
		return message, errors.New("content is required")
	}
	switch m.Role {
	case "tool":
		return open.answer(m.ToolCallID, m.Content.text())
	case "system", "developer":
		message.Role = llms.ChatMessageTypeSystem
	case "user":
		message.Role = llms.ChatMessageTypeHuman
	case "assistant":
		message.Role = llms.ChatMessageTypeAI
	default:
		return message, fmt.Errorf("unknown role %q", m.Role)
	}
	if err := open.checkAnswered(); err != nil {
		return message, err
	}
	message.Parts = []llms.ContentPart{llms.TextPart(m.Content.text())}
	for _, call := range m.ToolCalls {
		if m.Role != "assistant" || call.Type != "function" || len(call.ID) > 40 {
			return message, errors.New("a tool call must be the assistant's, of type function, with an ID of at most 40 characters")
		}
		part, err := open.open(call.ID, call.Function.Name, call.Function.Arguments)
		if err != nil {
			return message, err
		}
		message.Parts = append(message.Parts, part)
	}
	return message, nil
}

func (openAI) errorBody(status int, message string) object {
	kind, code := "invalid_request_error", any(nil)
	switch {
	case status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case status == http.StatusTooManyRequests:
		kind, code = "requests", "rate_limit_exceeded"
	case status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": code}}
}

func (o openAI) whole(c call, a answer) object {
	message := object{"role": "assistant", "content": a.Text, "refusal": nil}
	var calls []object
	for i, call := range a.Calls {
		calls = append(calls, o.toolCall(a, i, call.Arguments))
	}
	if calls != nil {
		if message["tool_calls"] = calls; a.Text == "" {
			message["content"] = nil
		}
	}
	return o.envelope(c, a, o.usage(a), object{"index": 0, "message": message, "finish_reason": o.finishReason(a)})
}

func (o openAI) events(c call, a answer) []any {
	var events []any
	add := func(delta object, finishReason any) {
		events = append(events, o.envelope(c, a, nil, object{"index": 0, "delta": delta, "finish_reason": finishReason}))
	}
	add(object{"role": "assistant", "content": ""}, nil)
	for _, piece := range pieces(a.Text) {
		add(object{"content": piece}, nil)
	}
	for i, call := range a.Calls {
		opening := o.toolCall(a, i, "")
		opening["index"] = i
		add(object{"tool_calls": []object{opening}}, nil)
		for _, piece := range pieces(call.Arguments) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
	add(object{}, o.finishReason(a))
	if c.usage {
		events = append(events, o.envelope(c, a, o.usage(a)))
	}
	return append(events, "[DONE]")
}

func (openAI) envelope(c call, a answer, usage object, choices ...object) object {
	kind := "chat.completion"
	if c.stream {
		kind += ".chunk"
	}
	return object{
		"id": fmt.Sprint("chatcmpl-", a.serial), "object": kind, "model": c.model,
		"choices": append([]object{}, choices...), "usage": usage,
	}
}

func (openAI) toolCall(a answer, i int, arguments string) object {
	return object{
		"id": fmt.Sprintf("call_%d_%d", a.serial, i+1), "type": "function",
		"function": object{"name": a.Calls[i].Name, "arguments": arguments},
	}
}

func (openAI) usage(a answer) object {
	return object{"prompt_tokens": a.Usage.Input, "completion_tokens": a.Usage.Output, "total_tokens": a.Usage.Total()}
}

func (openAI) finishReason(a answer) string { return a.stopReason("length", "tool_calls", "stop") }
