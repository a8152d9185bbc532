package models

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/reeve-go/reeve/internal/chat"
)

// openAIProtocol is Chat Completions, which Ollama and most other servers also speak.
type openAIProtocol struct{}

func (openAIProtocol) path() string { return "chat/completions" }

func (openAIProtocol) authorize(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (openAIProtocol) encoder(c *capture) (llms.Model, error) {
	return openai.New(openai.WithHTTPClient(c), openai.WithToken("unused"), openai.WithBaseURL("/"))
}

func (openAIProtocol) prepare(messages []llms.MessageContent) []llms.MessageContent {
	return splitParts(messages, llms.ChatMessageTypeTool)
}

func (openAIProtocol) amend(body object, req request) {
	if req.effort != "" {
		body["reasoning_effort"] = req.effort
	}
	if req.options.TopP > 0 && !chat.IsReasoning(req.model) {
		body["top_p"] = req.options.TopP
	}
	if req.options.StreamingFunc != nil {
		body["stream_options"] = object{"include_usage": true}
	}
	if req.vendor.name == chat.Ollama && req.options.MaxTokens > 0 {
		delete(body, "max_completion_tokens")
		body["max_tokens"] = req.options.MaxTokens
	}
}

// openAIMessage is a whole message or, in a stream, a piece of one.
type openAIMessage struct {
	Content, Refusal string
	Reasoning        string `json:"reasoning_content"`
	ToolCalls        []struct {
		Index    int
		ID       string
		Function struct {
			Name      string
			Arguments json.RawMessage
		}
	} `json:"tool_calls"`
}

func (openAIProtocol) decode(r *reply, data []byte) *Error {
	if string(data) == "[DONE]" {
		r.ended = true
		return nil
	}
	var event struct {
		Error   any
		Choices []struct {
			Message, Delta *openAIMessage
			FinishReason   string `json:"finish_reason"`
		}
		Usage *struct {
			Input   int `json:"prompt_tokens"`
			Output  int `json:"completion_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"prompt_tokens_details"`
		}
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return malformed(err)
	}
	if event.Error != nil {
		return vendorError(data)
	}
	if u := event.Usage; u != nil {
		r.input, r.output, r.cached = u.Input, u.Output, u.Details.Cached
	}
	if len(event.Choices) == 0 {
		return nil
	}
	choice := event.Choices[0]
	if r.stopReason = cmp.Or(choice.FinishReason, r.stopReason); r.stopReason == "error" {
		return transient(errors.New("the server ended the reply with an error"))
	}
	if message := cmp.Or(choice.Delta, choice.Message); message != nil {
		return message.addTo(r, choice.Delta == nil)
	}
	return nil
}

func (m *openAIMessage) addTo(r *reply, whole bool) *Error {
	r.begun = true
	r.reasoning.WriteString(m.Reasoning)
	for _, piece := range m.ToolCalls {
		call := r.byIndex[piece.Index]
		// Some servers give every call index 0, so a new ID also opens a new call.
		if call == nil || whole || piece.ID != "" && call.id != "" && piece.ID != call.id {
			call = r.openCall(piece.Index, "", "")
		}
		call.id, call.name = cmp.Or(call.id, piece.ID), cmp.Or(call.name, piece.Function.Name)
		var arguments string
		if json.Unmarshal(piece.Function.Arguments, &arguments) != nil {
			arguments = string(piece.Function.Arguments) // Some send the object itself.
		}
		call.arguments = append(call.arguments, arguments...)
	}
	return r.addText(m.Content + m.Refusal)
}
