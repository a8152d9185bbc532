package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/internal/schema"
)

// tool is a Tool that has been checked, with its defaults filled in.
type tool struct {
	Tool
	conditions []condition
}

func buildTool(c checker, t Tool) *tool {
	if t.err != nil {
		c.add("", "%v", t.err)
		return &tool{Tool: t}
	}
	c.name("Name", t.Name)
	if t.Func == nil {
		c.add("Func", "is nil")
	}
	notNegative(c, "MaxOutput", t.MaxOutput)
	notNegative(c, "Timeout", t.Timeout)
	t.MaxOutput = cmp.Or(t.MaxOutput, 32<<10)
	if len(t.Schema) == 0 {
		t.Schema = json.RawMessage(`{"type":"object"}`)
	}
	built := &tool{Tool: t, conditions: slices.Clip(t.approveIf)}
	if err := schema.Check(t.Schema); err != nil {
		c.check("Schema", err)
	} else if !describesObject(t.Schema) {
		c.add("Schema", "the arguments must be an object; in Go, a struct")
	}
	if t.ApproveWhen != "" {
		compile := compileCondition[map[string]any]
		if t.typed != nil {
			compile = t.typed.compile
		}
		when, err := compile(t.ApproveWhen)
		c.check("ApproveWhen", err)
		built.conditions = append(built.conditions, when)
	}
	return built
}

func describesObject(raw json.RawMessage) bool {
	var s struct{ Type json.RawMessage }
	return json.Unmarshal(raw, &s) == nil && (s.Type == nil || strings.Contains(string(s.Type), `"object"`))
}

// arguments checks what a model or a person wrote. It is encoded afresh, so that
// a repeated key cannot show an approver one value and the tool another.
func (t *tool) arguments(text string) (json.RawMessage, error) {
	var object map[string]any
	if err := decodeStrict(text, &object); err != nil || object == nil {
		return nil, errors.New("the arguments are not one JSON object")
	}
	canonical, err := encode(object)
	if err != nil {
		return nil, err
	}
	raw := json.RawMessage(canonical)
	if err := schema.Validate(t.Schema, raw); err != nil {
		return nil, err
	}
	if t.typed != nil {
		return raw, t.typed.decode(raw)
	}
	return raw, nil
}

// toolResult is what a tool call records.
type toolResult struct {
	Text  string `json:"text"`
	Files []File `json:"files,omitempty"`
}

// toolCall is one call with valid arguments.
type toolCall struct {
	*tool
	agent, id, effect string
	arguments         json.RawMessage
}

// run returns an error only if the agent cannot go on: a pause, a cancel or a spent budget.
func (c toolCall) run(ctx context.Context) (toolResult, error) {
	return budget.Do(ctx, c.effect, func(ctx context.Context) (toolResult, error) {
		note := notes.Tool{Agent: c.agent, Name: c.Name, CallID: c.id, Arguments: c.arguments}
		approval, err := c.approval(ctx)
		if err != nil {
			return toolResult{}, err
		}
		if !approval.Approve {
			note.Error = "A person rejected this call, so it did not run. Reason: " + cmp.Or(approval.Reason, "none given")
			graph.AddNote(ctx, notes.ToolName, note)
			return toolResult{Text: note.Error}, nil
		}
		var preface string
		if approval.Arguments != nil {
			note.Arguments = approval.Arguments
			preface = fmt.Sprintf("A person changed the arguments to %s.\n", approval.Arguments)
		}
		result, err := c.invoke(ctx, note)
		result.Text = preface + result.Text
		return result, err
	})
}

func (c toolCall) invoke(ctx context.Context, note notes.Tool) (toolResult, error) {
	call := func(ctx context.Context) (toolResult, error) {
		ctx, files := collectFiles(ctx)
		output, err := contain(ctx, c.Timeout, func(ctx context.Context) (string, error) { return c.Func(ctx, note.Arguments) })
		if err != nil && (mustPassUp(ctx, err) || isStop(err) || c.inDoubt(ctx, err)) {
			return toolResult{}, err
		}
		note.Output = clip.Middle(chat.Clean(output), c.MaxOutput)
		result := toolResult{Text: note.Output, Files: files.take()}
		if err != nil {
			note.Error = errorDetail(err)
			result = toolResult{Text: clip.Middle(strings.TrimSpace("Error: "+errorText(err)+"\n"+note.Output), c.MaxOutput)}
		}
		graph.AddNote(ctx, notes.ToolName, note)
		return result, nil
	}
	if !c.AtMostOnce {
		return call(ctx)
	}
	for { // A call in doubt leaves its intent open, so the next pass asks a person.
		if result, err := graph.DoAtMostOnce(ctx, c.Name, call); mustPassUp(ctx, err) || !c.inDoubt(ctx, err) {
			return result, err
		}
	}
}

// inDoubt reports whether a call that must not be repeated may have taken effect.
// A model that was told of the timeout would simply call again.
func (c toolCall) inDoubt(ctx context.Context, err error) bool {
	return c.AtMostOnce && errors.Is(err, context.DeadlineExceeded) && graph.RunID(ctx) != ""
}

// approval asks a person if the call needs it. Arguments are set only if they were edited.
func (c toolCall) approval(ctx context.Context) (ToolApproval, error) {
	needed := c.Approve
	if !needed && len(c.conditions) > 0 {
		var err error
		if needed, err = graph.Do(ctx, "needs approval", c.needsApproval); err != nil {
			return ToolApproval{}, err
		}
	}
	if !needed {
		return ToolApproval{Approve: true}, nil
	}
	request := ToolRequest{Agent: c.agent, Tool: c.Name, Arguments: c.arguments}
	for {
		answer, err := ApproveTool.Ask(ctx, request)
		if err != nil || !answer.Approve {
			return answer, err
		}
		if len(answer.Arguments) == 0 || string(answer.Arguments) == "null" {
			return ToolApproval{Approve: true}, nil
		}
		if answer.Arguments, err = c.tool.arguments(string(answer.Arguments)); err == nil {
			return answer, nil
		}
		request.Problem = errorText(err)
	}
}

// needsApproval errs on the side of asking.
func (c toolCall) needsApproval(ctx context.Context) (bool, error) {
	for _, test := range c.conditions {
		needed, err := contain(ctx, 0, func(ctx context.Context) (bool, error) { return test(ctx, c.arguments) })
		if needed || err != nil {
			return true, ctx.Err()
		}
	}
	return false, nil
}
