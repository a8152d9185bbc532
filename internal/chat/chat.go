// Package chat is the one door to langchaingo. It turns plain structs, which
// can live in a graph's state, into a call of any [llms.Model], and evens out
// how the clients differ. It records nothing: wrap [Call] in an effect.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/tmc/langchaingo/llms"
)

// Role says who wrote a [Message].
type Role string

// The roles of a conversation. System text is [Request.System].
const (
	User      Role = "user"
	Assistant Role = "assistant"
	// ToolResult answers the call named by [Message.CallID].
	ToolResult Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role   Role       `json:"role"`
	Text   string     `json:"text,omitempty"`
	Calls  []ToolCall `json:"calls,omitempty"`
	CallID string     `json:"call_id,omitempty"`
}

// ToolCall is a model's wish to run a tool.
type ToolCall struct {
	// ID is, in a [Reply], not empty and unique within the conversation.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, or "{}" if that was nothing. It may not be JSON.
	Arguments string `json:"arguments"`
}

// Tool describes a tool to a model.
type Tool struct {
	// Name must satisfy [ValidToolName].
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema is the JSON schema of an object. Empty means no arguments.
	Schema json.RawMessage `json:"schema,omitempty"`
}

// Request is one call of a model. Its JSON holds all that decides the reply.
type Request struct {
	System string `json:"system,omitempty"`
	// Messages must follow each tool call with exactly one result, before any other turn.
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools,omitempty"`
	// RequireTool asks for a tool call, and JSON for a JSON object as the text.
	// Not every client can enforce either, so check the reply.
	RequireTool bool `json:"require_tool,omitempty"`
	JSON        bool `json:"json,omitempty"`
	// MaxTokens limits the reply. Zero leaves it to the client.
	MaxTokens int `json:"max_tokens,omitempty"`
	// OnToken, if set, streams the reply's text: one piece at a time, and never
	// after Call returns. If the call then fails, the pieces were no answer.
	OnToken func(text string) `json:"-"`
}

// Reply is a model's answer. It may have neither text nor calls.
type Reply struct {
	Text  string     `json:"text,omitempty"`
	Calls []ToolCall `json:"calls,omitempty"`
	Usage Usage      `json:"usage,omitzero"`
	// StopReason is the vendor's own word.
	StopReason string `json:"stop_reason,omitempty"`
	// Cut reports that a token limit ended the reply: its text or last call is unfinished.
	Cut bool `json:"cut,omitempty"`
}

// Message returns the reply as a turn of the conversation.
func (r Reply) Message() Message { return Message{Role: Assistant, Text: r.Text, Calls: r.Calls} }

// Usage counts tokens, cached and reasoning ones included. It is zero if the model reports none.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
}

// Total is the input and the output together.
func (u Usage) Total() int64 { return u.Input + u.Output }

// Call asks m once and leaves req unchanged. All text in the reply and the
// error is [Clean]. If ctx has ended, the error wraps ctx.Err(); a panic in m or
// OnToken is an error. A reply that comes with an error holds only Usage.
func Call(ctx context.Context, m llms.Model, req Request) (Reply, error) {
	if IsNil(m) {
		return Reply{}, Permanent(errors.New("chat: the model is nil"))
	}
	if ctx.Err() != nil {
		return Reply{}, interrupted(ctx)
	}
	info := Identify(m)
	messages, err := encodeMessages(req, layoutFor(info.Provider))
	if err != nil {
		return Reply{}, Permanent(err)
	}
	options, err := encodeOptions(req, info)
	if err != nil {
		return Reply{}, Permanent(err)
	}
	tokens := tokenStream{emit: req.OnToken}
	if req.OnToken != nil {
		options = append(options, llms.WithStreamingFunc(tokens.write))
	}

	response, err := generate(ctx, m, messages, options)
	tokenErr := tokens.close()
	reply := decodeReply(response, req.Messages)
	switch {
	case ctx.Err() != nil: // Some clients report a cancelled stream as a success.
		err = interrupted(ctx)
	case tokenErr != nil:
		err = tokenErr
	case isEmptyTurn(err) && req.OnToken == nil:
		return Reply{}, nil
	case isEmptyTurn(err): // The same error stands for a stream that ended early.
		err = fmt.Errorf("chat: the model's stream was empty or ended early: %w", err)
	case err != nil:
	case response == nil || len(response.Choices) == 0:
		err = errors.New("chat: the model returned no reply")
	case req.OnToken != nil && looksUnfinished(response, reply):
		err = errors.New("chat: the model's stream ended before the reply did")
	case reply.StopReason == "content_filter" || reply.StopReason == "refusal":
		err = Permanent(fmt.Errorf("chat: the vendor's filter stopped the reply (%s)", reply.StopReason))
	default:
		return reply, nil
	}
	return Reply{Usage: reply.Usage}, cleanError{err}
}

func generate(ctx context.Context, m llms.Model, messages []llms.MessageContent, options []llms.CallOption) (_ *llms.ContentResponse, err error) {
	defer recoverAs(&err, "the model")
	return m.GenerateContent(ctx, messages, options...)
}

func recoverAs(err *error, who string) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("chat: %s panicked: %v\n%s", who, p, debug.Stack())
	}
}

func interrupted(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fmt.Errorf("chat: %w: %w", ctx.Err(), cause)
	}
	return fmt.Errorf("chat: %w", context.Cause(ctx))
}
