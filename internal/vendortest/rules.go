package vendortest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tmc/langchaingo/llms"
)

// The servers spell out their own rules, so that a mistake in a client's is not repeated here.
var identifier = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// addTool checks a tool's definition and offers it to the model.
func (c *call) addTool(name, description string, schema object) error {
	if !identifier.MatchString(name) {
		return fmt.Errorf("tool name %q does not match %s", name, identifier)
	}
	if slices.ContainsFunc(c.options.Tools, func(t llms.Tool) bool { return t.Function.Name == name }) {
		return fmt.Errorf("tool names must be unique: %q", name)
	}
	if err := checkSchema(schema); err != nil {
		return fmt.Errorf("invalid schema for tool %q: %w", name, err)
	}
	c.options.Tools = append(c.options.Tools, llms.Tool{Type: "function", Function: &llms.FunctionDefinition{
		Name: name, Description: description, Parameters: schema,
	}})
	return nil
}

func checkSchema(schema object) error {
	if schema["type"] != "object" {
		return fmt.Errorf(`the type must be "object", not %v`, schema["type"])
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
		if schema[keyword] != nil {
			return fmt.Errorf("%s is not allowed at the top level", keyword)
		}
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal([]byte(encode(schema)), &parsed); err != nil {
		return err
	}
	if _, err := parsed.Resolve(nil); err != nil {
		return err
	}
	return checkSubschema(&parsed)
}

func checkSubschema(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	types := append([]string{s.Type}, s.Types...)
	for _, kind := range types {
		if !slices.Contains([]string{"", "null", "boolean", "integer", "number", "string", "array", "object"}, kind) {
			return fmt.Errorf("unknown type %q", kind)
		}
	}
	if slices.Contains(types, "array") && s.Items == nil {
		return errors.New("an array schema is missing items")
	}
	if s.Enum != nil && len(s.Enum) == 0 {
		return errors.New("an enum is empty")
	}
	for _, child := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf, []*jsonschema.Schema{s.Items}) {
		if err := checkSubschema(child); err != nil {
			return err
		}
	}
	return nil
}

// openCalls maps the IDs of the tool calls that await a result to their tools.
type openCalls map[string]string

func (o openCalls) open(id, name, arguments string) (llms.ContentPart, error) {
	if _, repeated := o[id]; repeated || id == "" {
		return nil, fmt.Errorf("tool call ID %q is empty or repeated", id)
	}
	if !identifier.MatchString(name) {
		return nil, fmt.Errorf("the name %q in a tool call does not match %s", name, identifier)
	}
	o[id] = name
	return llms.ToolCall{ID: id, Type: "function", FunctionCall: &llms.FunctionCall{Name: name, Arguments: arguments}}, nil
}

func (o openCalls) answer(id, text string) (llms.MessageContent, error) {
	name, ok := o[id]
	if !ok {
		return llms.MessageContent{}, fmt.Errorf("the tool result for %q answers no call of the previous turn", id)
	}
	delete(o, id)
	return llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{
		llms.ToolCallResponse{ToolCallID: id, Name: name, Content: text},
	}}, nil
}

func (o openCalls) checkAnswered() error {
	if len(o) > 0 {
		return fmt.Errorf("tool calls %q must be followed at once by their results", slices.Sorted(maps.Keys(o)))
	}
	return nil
}

// block is a piece of a message's content. OpenAI's have only a type and a text.
type block struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	Content              content
}

// content is a list of blocks, or a string that stands for one block of text.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return decode(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() (text string) {
	for _, b := range c {
		text += b.Text
	}
	return text
}
