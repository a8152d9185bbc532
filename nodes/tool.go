package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	lcschema "github.com/tmc/langchaingo/schema"

	"github.com/reeve-go/reeve/internal/expr"
	"github.com/reeve-go/reeve/internal/schema"
)

// Tool is a function that an [Agent] may call. [NewTool] makes one of a typed
// function; fill in the struct for a schema that is known only at run time.
type Tool struct {
	// Name is up to 64 letters, digits, _ or -.
	Name        string
	Description string
	// Schema is the JSON schema of the arguments, an object. Empty takes any object.
	Schema json.RawMessage
	// Func gets arguments that fit Schema. Its error or panic goes back to the
	// model. It runs inside an effect, so [graph.IdempotencyKey] is this call's,
	// and at the same time as the other calls of its turn.
	Func func(ctx context.Context, arguments json.RawMessage) (string, error)

	// Approve asks a person [ApproveTool] before every call.
	Approve bool
	// ApproveWhen asks only if this CEL over args holds, as in `args.cents > 5000`,
	// or cannot be evaluated. See also [ApproveIf].
	ApproveWhen string
	// AtMostOnce is for a service that takes no idempotency key. After a crash or a
	// timeout, a person is asked what happened. See [graph.DoAtMostOnce].
	AtMostOnce bool
	// MaxOutput is the size in bytes that output is visibly cut to. The default is 32 KiB.
	MaxOutput int
	// Timeout, if set, limits each call.
	Timeout time.Duration

	typed     *argumentType
	approveIf []condition
	err       error // What a constructor found wrong.
}

// condition tests a tool's arguments.
type condition func(ctx context.Context, arguments json.RawMessage) (bool, error)

// argumentType is what NewTool knows of its Go type.
type argumentType struct {
	reflect.Type
	decode  func(json.RawMessage) error
	compile func(source string) (condition, error)
}

// NewTool makes a tool of fn. The schema comes from the struct A: a field is
// required unless it is omitempty or omitzero, and a `jsonschema:"..."` tag
// describes it. A string result goes to the model as it is, any other as JSON.
func NewTool[A, R any](name, description string, fn func(context.Context, A) (R, error)) Tool {
	t := Tool{Name: name, Description: description, typed: &argumentType{
		Type:    reflect.TypeFor[A](),
		decode:  func(raw json.RawMessage) error { return json.Unmarshal(raw, new(A)) },
		compile: compileCondition[A],
	}}
	t.Schema, t.err = schema.For[A]()
	if fn == nil {
		return t
	}
	t.Func = func(ctx context.Context, raw json.RawMessage) (string, error) {
		var arguments A
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return "", err
		}
		result, err := fn(ctx, arguments)
		if err != nil {
			return "", err
		}
		if text, ok := any(result).(string); ok {
			return text, nil
		}
		return encode(result)
	}
	return t
}

// WithApproval returns the tool with Approve set.
func (t Tool) WithApproval() Tool {
	t.Approve = true
	return t
}

// ApproveIf returns t, asking a person before each call for which needed is
// true. It adds to the conditions that t already has.
func ApproveIf[A any](t Tool, needed func(A) bool) Tool {
	if t.typed != nil && t.typed.Type != reflect.TypeFor[A]() {
		t.err = errors.Join(t.err, fmt.Errorf("ApproveIf takes a %v, but the tool takes a %v", reflect.TypeFor[A](), t.typed.Type))
	}
	t.approveIf = append(slices.Clip(t.approveIf), onDecoded(func(_ context.Context, arguments *A) (bool, error) { return needed(*arguments), nil }))
	return t
}

func compileCondition[A any](source string) (condition, error) {
	program, err := expr.Compile[A]("args", source)
	if err != nil {
		return nil, err
	}
	return onDecoded(program.Eval), nil
}

func onDecoded[A any](test func(context.Context, *A) (bool, error)) condition {
	return func(ctx context.Context, raw json.RawMessage) (bool, error) {
		var arguments A
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return false, err
		}
		return test(ctx, &arguments)
	}
}

// LangChainTool is langchaingo's tools.Tool, declared here because that package links much else.
type LangChainTool interface {
	Name() string
	Description() string
	Call(ctx context.Context, input string) (string, error)
}

// FromLangChain makes a tool with one argument, input. Spaces in its name become underscores.
func FromLangChain(t LangChainTool) Tool {
	if t == nil {
		return Tool{err: errors.New("FromLangChain was given a nil tool")}
	}
	type arguments struct {
		Input string `json:"input"`
	}
	return NewTool(strings.Join(strings.Fields(t.Name()), "_"), t.Description(),
		func(ctx context.Context, a arguments) (string, error) { return t.Call(ctx, a.Input) })
}

// FromRetriever makes a tool with one argument, query. It gives the documents
// numbered, each with the "source" in its metadata, so that the model can cite it.
func FromRetriever(name, description string, r lcschema.Retriever) Tool {
	if r == nil {
		return Tool{Name: name, err: errors.New("FromRetriever was given a nil retriever")}
	}
	type arguments struct {
		Query string `json:"query" jsonschema:"what to search for"`
	}
	return NewTool(name, description, func(ctx context.Context, a arguments) (string, error) {
		documents, err := r.GetRelevantDocuments(ctx, a.Query)
		passages := make([]string, len(documents))
		for i, doc := range documents {
			heading := fmt.Sprintf("[%d]", i+1)
			if source, ok := doc.Metadata["source"]; ok {
				heading += fmt.Sprintf(" source: %v", source)
			}
			passages[i] = heading + "\n" + doc.PageContent
		}
		return cmp.Or(strings.Join(passages, "\n\n"), "Nothing was found."), err
	})
}
