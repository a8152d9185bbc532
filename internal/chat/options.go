package chat

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tmc/langchaingo/llms"
)

func encodeOptions(req Request, info Info) ([]llms.CallOption, error) {
	var options []llms.CallOption
	if len(req.Tools) > 0 {
		tools, err := encodeTools(req.Tools, info)
		if err != nil {
			return nil, err
		}
		options = append(options, llms.WithTools(tools))
		if req.RequireTool {
			options = append(options, llms.WithToolChoice("required"))
		}
	}
	if req.JSON {
		options = append(options, llms.WithJSONMode())
	}
	if req.MaxTokens > 0 {
		options = append(options, llms.WithMaxTokens(req.MaxTokens))
	}
	if IsReasoning(info.Name) { // The stock client would send 0 to some of these.
		options = append(options, llms.WithTemperature(1))
	}
	return options, nil
}

func encodeTools(tools []Tool, info Info) ([]llms.Tool, error) {
	encoded := make([]llms.Tool, len(tools))
	seen := map[string]bool{}
	for i, tool := range tools {
		if !ValidToolName(tool.Name) {
			return nil, fmt.Errorf("chat: tool name %q must be 1 to %d letters, digits, _ or -", tool.Name, maxToolName)
		}
		if seen[tool.Name] {
			return nil, fmt.Errorf("chat: two tools are named %q", tool.Name)
		}
		seen[tool.Name] = true
		schema, err := objectSchema(tool.Schema)
		if err != nil {
			return nil, fmt.Errorf("chat: schema of tool %q: %w", tool.Name, err)
		}
		if info.Provider != OpenAI && info.Provider != Anthropic && info.Provider != Scripted {
			dropNullTypes(schema)
		}
		encoded[i] = llms.Tool{Type: "function", Function: &llms.FunctionDefinition{
			Name: tool.Name, Description: Clean(tool.Description), Parameters: schema,
		}}
	}
	return encoded, nil
}

// objectSchema returns the schema as the plain map, with a type and properties, that every client takes.
func objectSchema(raw json.RawMessage) (map[string]any, error) {
	var schema map[string]any
	if len(raw) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if err := decoder.Decode(&schema); err != nil {
			return nil, err
		}
	}
	if schema == nil {
		schema = map[string]any{}
	}
	if kind := withoutNull(schema["type"]); kind != nil && kind != "object" {
		return nil, fmt.Errorf("the arguments must be an object, not %v", kind)
	}
	schema["type"] = "object"
	if schema["properties"] == nil {
		schema["properties"] = map[string]any{}
	}
	return schema, nil
}

// dropNullTypes turns ["null","array"] into "array" throughout, for clients that take only single types.
func dropNullTypes(value any) {
	switch value := value.(type) {
	case map[string]any:
		if kind, ok := value["type"]; ok {
			value["type"] = withoutNull(kind)
		}
		for _, child := range value {
			dropNullTypes(child)
		}
	case []any:
		for _, child := range value {
			dropNullTypes(child)
		}
	}
}

func withoutNull(kind any) any {
	if pair, ok := kind.([]any); ok && len(pair) == 2 {
		for i := range pair {
			if pair[i] == "null" {
				return pair[1-i]
			}
		}
	}
	return kind
}
