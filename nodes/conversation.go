package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/internal/effectname"
)

// conversation is an agent at work on one answer.
type conversation struct {
	*agent
	system   string
	history  []Message
	tools    []*tool
	maxTurns int

	// final, if set, is a tool whose call is the answer. The accept functions take
	// an answer, or return what the model must put right.
	final       *chat.Tool
	requireTool bool
	acceptCall  func(arguments string) error
	acceptText  func(text string) error

	made effectname.ToolCalls
}

func (a *agent) converse(history []Message) *conversation {
	return &conversation{
		agent: a, system: a.Instructions, history: slices.Clip(history),
		tools: slices.Clip(a.tools), maxTurns: a.MaxTurns, made: effectname.ToolCalls{},
	}
}

func (c *conversation) run(ctx context.Context) error {
	request := chat.Request{System: c.system, RequireTool: c.requireTool, MaxTokens: c.MaxReplyTokens}
	for _, t := range c.tools {
		request.Tools = append(request.Tools, chat.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	if c.final != nil {
		request.Tools = append(request.Tools, *c.final)
	}
	caller := modelCaller{agent: c.Name, models: []pricedModel{{c.Model, c.Price}}, stream: !c.NoStream}
	question := len(c.history) - 1
	var tokens int64
	for range c.maxTurns {
		if c.MaxTokens > 0 && tokens >= c.MaxTokens {
			return graph.Permanent(fmt.Errorf("nodes: agent %q: %w: used %d of %d", c.Name, ErrTokenLimit, tokens, c.MaxTokens))
		}
		request.Messages = sendable(c.history, question, c.MaxHistory)
		reply, err := caller.call(ctx, request)
		if err != nil {
			return err
		}
		tokens += reply.Usage.Total()
		if done, err := c.take(ctx, reply); done || err != nil {
			return err
		}
	}
	return graph.Permanent(fmt.Errorf("nodes: agent %q: %w: no answer after %d turns", c.Name, ErrTurnLimit, c.maxTurns))
}

// take adds a reply and all that answers it to the history, and reports whether it was the final one.
func (c *conversation) take(ctx context.Context, reply chat.Reply) (bool, error) {
	if reply.Cut {
		return false, fmt.Errorf("nodes: agent %q: %w", c.Name, errCutOff)
	}
	if len(reply.Calls) == 0 {
		text := replyText(reply)
		problem := errors.New("the reply was empty")
		if text != "" {
			c.history = append(c.history, Message{Role: AssistantRole, Text: text})
			problem = c.acceptText(text)
		}
		if problem != nil {
			c.history = append(c.history, Message{Role: UserRole, Text: "Try again: " + errorText(problem)})
		}
		return problem == nil, nil
	}
	c.history = append(c.history, assistantMessage(reply))
	if call := reply.Calls[0]; len(reply.Calls) == 1 && c.isFinal(call) {
		result, problem := "Received.", c.acceptCall(call.Arguments)
		if problem != nil {
			result = badArguments(problem)
		}
		c.history = append(c.history, Message{Role: ToolRole, CallID: call.ID, Text: result})
		return problem == nil, nil
	}
	return false, c.runTools(ctx, reply.Calls)
}

func (c *conversation) isFinal(call chat.ToolCall) bool {
	return c.final != nil && call.Name == c.final.Name
}

func badArguments(err error) string { return "Error: bad arguments: " + errorText(err) }

// maxParallelTools bounds what one reply can start at once.
const maxParallelTools = 32

// runTools gives every call one result, whatever happens to it or to the others.
func (c *conversation) runTools(ctx context.Context, calls []chat.ToolCall) error {
	results, errs := make([]toolResult, len(calls)), make([]error, len(calls))
	var stop error
	if len(calls) > 1 { // A spent budget should be one question, not one for each call.
		stop = budget.Check(ctx, "tools of "+c.Name)
	}
	var wg sync.WaitGroup
	slots := make(chan struct{}, maxParallelTools)
	for i, call := range calls {
		prepared, refusal := c.prepare(call)
		record := enterCall(ctx, call)
		settle := func(result toolResult, err error) {
			switch {
			case isStop(err):
				result.Text = "Error: not run: " + errorText(err)
			case err != nil:
				result.Text = interruptedResult
			}
			results[i], errs[i] = result, err
			record(result)
		}
		if refusal != "" || stop != nil {
			settle(toolResult{Text: refusal}, stop)
			continue
		}
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			settle(prepared.run(ctx))
		})
	}
	wg.Wait()

	files, _ := ctx.Value(filesKey{}).(*collector[File])
	for i, call := range calls {
		c.history = append(c.history, Message{Role: ToolRole, CallID: call.ID, Text: results[i].Text})
		files.add(results[i].Files...)
	}
	return errors.Join(errs...)
}

// prepare returns the call to run, or else what to tell the model.
func (c *conversation) prepare(call chat.ToolCall) (toolCall, string) {
	if c.isFinal(call) {
		return toolCall{}, "Error: not taken. Call it alone, once you have seen the other results."
	}
	names := make([]string, len(c.tools))
	for i, t := range c.tools {
		names[i] = t.Name
	}
	at := slices.Index(names, call.Name)
	if at < 0 {
		if c.final != nil {
			names = append(names, c.final.Name)
		}
		return toolCall{}, fmt.Sprintf("Error: there is no tool %q. The tools are: %s.", clip.End(call.Name, 80), cmp.Or(strings.Join(names, ", "), "none"))
	}
	arguments, err := c.tools[at].arguments(call.Arguments)
	if err != nil {
		return toolCall{}, badArguments(err)
	}
	return toolCall{c.tools[at], c.Name, call.ID, c.made.Next(c.Name, call.Name, arguments), arguments}, ""
}
