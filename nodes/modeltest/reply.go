package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/chat"
)

// Reply is one answer of a [Model].
type Reply struct {
	// Text is streamed word by word to a caller that asks for that.
	Text  string
	Calls []ToolCall
	// InputTokens and OutputTokens are reported as the usage.
	InputTokens, OutputTokens int
	// Cut says that the token limit ended the reply.
	Cut bool
	// Err fails the call, after any Text has been streamed.
	Err error
}

// ToolCall is a call of a tool.
type ToolCall struct {
	// ID is made up if a reply leaves it empty.
	ID   string
	Name string
	// Arguments is JSON, or whatever else the test wants the model to have written.
	Arguments string
}

// Text returns a reply in prose.
func Text(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls a tool. A string is taken as the arguments'
// text, valid or not; any other value is encoded as JSON.
func Call(tool string, arguments any) Reply { return Reply{}.AndCall(tool, arguments) }

// Fail returns a reply that fails the call with err.
func Fail(err error) Reply { return Reply{Err: err} }

// AndCall returns r with one more tool call, made as by [Call].
func (r Reply) AndCall(tool string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok && arguments != nil {
		encoded, err := json.Marshal(arguments)
		if err != nil {
			r.Err = chat.Permanent(fmt.Errorf("modeltest: arguments of %q: %w", tool, err))
		}
		text = string(encoded)
	}
	r.Calls = append(slices.Clip(r.Calls), ToolCall{Name: tool, Arguments: cmp.Or(text, "{}")})
	return r
}

// WithUsage returns r with its token counts set.
func (r Reply) WithUsage(input, output int) Reply {
	r.InputTokens, r.OutputTokens = input, output
	return r
}

func (r Reply) stream(ctx context.Context, emit func(context.Context, []byte) error) error {
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		if word == "" {
			continue
		}
		if err := cmp.Or(emit(ctx, []byte(word)), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// response gives the answer to request n the shape that the OpenAI client does.
func (r Reply) response(n int) *llms.ContentResponse {
	choice := &llms.ContentChoice{Content: r.Text, StopReason: "stop", GenerationInfo: map[string]any{
		"PromptTokens":     r.InputTokens,
		"CompletionTokens": r.OutputTokens,
		"TotalTokens":      r.InputTokens + r.OutputTokens,
	}}
	for i, call := range r.Calls {
		choice.StopReason = "tool_calls"
		choice.ToolCalls = append(choice.ToolCalls, llms.ToolCall{
			ID:           cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", n, i+1)),
			Type:         "function",
			FunctionCall: &llms.FunctionCall{Name: call.Name, Arguments: call.Arguments},
		})
	}
	if r.Cut {
		choice.StopReason = "length"
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choice}}
}
