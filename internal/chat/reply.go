package chat

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// decodeReply merges the choices: Anthropic gives one for each block, and repeats the usage on all.
func decodeReply(response *llms.ContentResponse, history []Message) Reply {
	var reply Reply
	if response == nil {
		return reply
	}
	ids := idSet{}
	for _, m := range history {
		for _, call := range m.Calls {
			ids[call.ID] = true
		}
	}
	for _, choice := range response.Choices {
		if choice == nil {
			continue
		}
		reply.Text += Clean(choice.Content)
		reply.StopReason = cmp.Or(Clean(choice.StopReason), reply.StopReason)
		reply.Usage = cmp.Or(reply.Usage, decodeUsage(choice.GenerationInfo))
		calls := choice.ToolCalls
		if len(calls) == 0 {
			calls = []llms.ToolCall{{FunctionCall: choice.FuncCall}}
		}
		for _, call := range calls {
			if f := call.FunctionCall; f != nil {
				arguments := cmp.Or(strings.TrimSpace(Clean(f.Arguments)), "null")
				if arguments == "null" {
					arguments = "{}"
				}
				reply.Calls = append(reply.Calls, ToolCall{ids.claim(call.ID), Clean(f.Name), arguments})
			}
		}
	}
	switch strings.ToLower(reply.StopReason) {
	case "length", "max_tokens", "model_context_window_exceeded", "finishreasonmaxtokens":
		reply.Cut = true
	}
	return reply
}

func decodeUsage(info map[string]any) Usage {
	count := func(key string) int64 {
		const limit = 1 << 40 // Far above any real count, and far from overflowing a meter.
		var n float64
		switch v := reflect.ValueOf(info[key]); {
		case v.CanInt():
			n = float64(v.Int())
		case v.CanUint():
			n = float64(v.Uint())
		case v.CanFloat():
			n = v.Float()
		}
		if n > 0 {
			return int64(min(n, limit))
		}
		return 0
	}
	// Anthropic counts cached input apart from the rest; OpenAI includes it.
	anthropicInput := count("InputTokens") + count("CacheReadInputTokens") + count("CacheCreationInputTokens")
	usage := Usage{
		Input:  cmp.Or(count("PromptTokens"), anthropicInput, count("input_tokens")),
		Output: cmp.Or(count("CompletionTokens"), count("OutputTokens"), count("output_tokens")),
	}
	usage.Output = max(usage.Output, count("TotalTokens")-usage.Input)
	return usage
}

// looksUnfinished catches a stream that the stock OpenAI client saw end early and
// took for a success. A complete one may lack a stop reason or usage, but not both.
// The client is known by a key that only it reports, which also works through wrappers.
func looksUnfinished(response *llms.ContentResponse, streamed Reply) bool {
	choice := response.Choices[0]
	return streamed.StopReason == "" && streamed.Usage == Usage{} &&
		choice != nil && choice.GenerationInfo["PromptAudioTokens"] != nil
}
