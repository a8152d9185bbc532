package chat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// layout is how a turn with tool calls is spread over langchaingo messages.
type layout int

const (
	// grouped is one message with the text and all calls, then the results.
	grouped layout = iota
	// split is the same with one part in each message: the Anthropic client sends only the first.
	split
	// paired follows each call with its result, as if they had been made one by
	// one. Both clients can send it, so it suits a model that may hide either.
	paired
)

func layoutFor(provider string) layout {
	switch provider {
	case Anthropic:
		return split
	case "":
		return paired
	}
	return grouped
}

// Stand-ins for what vendors refuse to leave out.
const (
	emptyText   = "(empty)"
	openingText = "Begin."
	closingText = "Continue."
	// OpenAI refuses JSON mode unless a message names JSON, and Anthropic has no such mode.
	jsonText = "Reply with one JSON object and nothing else."
)

func encodeMessages(req Request, l layout) ([]llms.MessageContent, error) {
	var turns []llms.MessageContent
	ids := idSet{}
	for i := 0; i < len(req.Messages); i++ {
		switch m := req.Messages[i]; m.Role {
		case User:
			turns = append(turns, llms.TextParts(llms.ChatMessageTypeHuman, orEmptyText(m.Text)))
		case Assistant:
			results := leadingResults(req.Messages[i+1:])
			turn, err := encodeTurn(m, results, ids, l)
			if err != nil {
				return nil, fmt.Errorf("chat: message %d: %w", i, err)
			}
			turns = append(turns, turn...)
			i += len(results)
		case ToolResult:
			return nil, fmt.Errorf("chat: message %d: the result for %q follows no tool call", i, m.CallID)
		default:
			return nil, fmt.Errorf("chat: message %d: unknown role %q; use user, assistant or tool", i, m.Role)
		}
	}
	if len(turns) == 0 || turns[0].Role != llms.ChatMessageTypeHuman {
		turns = slices.Insert(turns, 0, llms.TextParts(llms.ChatMessageTypeHuman, openingText))
	}
	if turns[len(turns)-1].Role == llms.ChatMessageTypeAI { // It would be taken as the start of the reply.
		turns = append(turns, llms.TextParts(llms.ChatMessageTypeHuman, closingText))
	}
	system := Clean(req.System)
	if req.JSON {
		system = strings.TrimSpace(system + "\n\n" + jsonText)
	}
	if !blank(system) {
		turns = slices.Insert(turns, 0, llms.TextParts(llms.ChatMessageTypeSystem, system))
	}
	return turns, nil
}

func leadingResults(messages []Message) []Message {
	if n := slices.IndexFunc(messages, func(m Message) bool { return m.Role != ToolResult }); n >= 0 {
		return messages[:n]
	}
	return messages
}

// encodeTurn encodes what the assistant said, and the results in the order of its calls.
func encodeTurn(m Message, results []Message, ids idSet, l layout) ([]llms.MessageContent, error) {
	var said []llms.ContentPart
	if text := Clean(m.Text); !blank(text) {
		said = append(said, llms.TextPart(text))
	}
	var turn, answers []llms.MessageContent
	results = slices.Clone(results)
	for _, call := range m.Calls {
		at := slices.IndexFunc(results, func(r Message) bool { return r.CallID == call.ID })
		if at < 0 {
			return nil, fmt.Errorf("tool call %q of %q has no result", call.ID, call.Name)
		}
		id, name := ids.claim(call.ID), sendableName(call.Name)
		said = append(said, llms.ToolCall{ID: id, Type: "function", FunctionCall: &llms.FunctionCall{
			Name: name, Arguments: sendableArguments(call.Arguments),
		}})
		answers = append(answers, llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{
			llms.ToolCallResponse{ToolCallID: id, Name: name, Content: orEmptyText(results[at].Text)},
		}})
		results = slices.Delete(results, at, at+1)
	}
	if len(results) > 0 {
		return nil, fmt.Errorf("the result for %q answers none of its open tool calls", results[0].CallID)
	}
	if l == grouped && len(said) > 0 {
		return append([]llms.MessageContent{{Role: llms.ChatMessageTypeAI, Parts: said}}, answers...), nil
	}
	for _, part := range said {
		turn = append(turn, llms.MessageContent{Role: llms.ChatMessageTypeAI, Parts: []llms.ContentPart{part}})
		if _, isCall := part.(llms.ToolCall); isCall && l == paired {
			turn, answers = append(turn, answers[0]), answers[1:]
		}
	}
	return append(turn, answers...), nil
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func orEmptyText(text string) string {
	if text = Clean(text); !blank(text) {
		return text
	}
	return emptyText
}

// Vendors allow only these characters in tool names and call IDs.
var notIdentifier = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

const maxToolName, maxCallID = 64, 40

func isIdentifier(s string, maxLen int) bool {
	return s != "" && len(s) <= maxLen && !notIdentifier.MatchString(s)
}

// ValidToolName reports whether every vendor takes name: 1 to 64 ASCII letters, digits, _ or -.
func ValidToolName(name string) bool { return isIdentifier(name, maxToolName) }

// sendableName repairs a name that a model made up, which would have every later request refused.
func sendableName(name string) string {
	if name == "" {
		return "unnamed"
	}
	name = notIdentifier.ReplaceAllString(name, "_")
	return name[:min(len(name), maxToolName)]
}

// sendableArguments does the same for arguments that are not an object, and keeps them in the model's sight.
func sendableArguments(arguments string) string {
	arguments = strings.TrimSpace(Clean(arguments))
	if arguments == "" {
		return "{}"
	}
	var object map[string]any
	if json.Unmarshal([]byte(arguments), &object) == nil && object != nil {
		return arguments
	}
	quoted, _ := json.Marshal(arguments)
	return `{"malformed_arguments":` + string(quoted) + `}`
}

// idSet holds the call IDs of a conversation.
type idSet map[string]bool

// claim returns id, or a replacement if it is taken or a vendor would refuse it.
// Nothing is random, so that the same conversation gives the same request.
func (s idSet) claim(id string) string {
	for n := len(s) + 1; s[id] || !isIdentifier(id, maxCallID); n++ {
		id = fmt.Sprintf("call_%d", n)
	}
	s[id] = true
	return id
}
