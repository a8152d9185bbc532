package telemetry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/effectname"
	"github.com/reeve-go/reeve/internal/notes"
)

// beginEffect spans model calls and tool calls. The engine tells only of effects
// that it makes, so a recorded call is never reported again.
func (t *Telemetry) beginEffect(ctx context.Context, e graph.Event) graph.Span {
	if _, ok := effectname.Model(e.Name); ok {
		return t.beginModel(ctx, e)
	}
	if name, ok := effectname.Tool(e.Name); ok {
		return t.beginTool(ctx, e, name)
	}
	d, inTask := ctx.Value(delegationKey{t}).(*delegation)
	if inTask {
		if _, isTry := effectname.Try(e.Name); isTry { // After a pause it is the first sign of a subtask.
			d.open()
		}
		ctx = d.enclose(ctx)
	}
	return graph.Span{Context: ctx, End: func(e graph.Event) {
		for _, note := range e.Notes {
			if inTask {
				d.take(note)
			}
			if call, ok := ctx.Value(toolKey{t}).(*toolCall); ok { // An at-most-once call has an effect of its own inside.
				call.take(note)
			}
			t.noteVerdict(ctx, note)
		}
	}}
}

func (t *Telemetry) beginModel(parent context.Context, e graph.Event) graph.Span {
	client := trace.WithSpanKind(trace.SpanKindClient)
	first, _ := t.tracer.Start(parent, "chat", client, trace.WithTimestamp(e.Time))
	return graph.Span{Context: first, End: func(e graph.Event) {
		ctx, how, made := first, endingOf(modelWork, e), false
		for _, note := range e.Notes {
			call, ok := decode[notes.Model](note, notes.ModelName)
			if !ok {
				continue
			}
			if made { // The model before this one failed.
				how.began = how.end
				ctx, _ = t.tracer.Start(parent, "chat", client, trace.WithTimestamp(how.began))
			}
			how.status, how.cause, how.end, made = callStatus(parent, call.Error), call.Error, note.Time, true
			t.endModel(ctx, e, how, call)
		}
		if !made {
			endUnmade(ctx, e, "model")
		}
	}}
}

func (t *Telemetry) endModel(ctx context.Context, e graph.Event, how ending, call notes.Model) {
	labels := []attribute.KeyValue{semconv.GenAIOperationNameChat, semconv.GenAIProviderNameKey.String(cmp.Or(call.Provider, "unknown"))}
	if call.Model != "" {
		labels = append(labels, semconv.GenAIRequestModel(call.Model))
	}
	span := trace.SpanFromContext(ctx)
	span.SetName(strings.TrimSpace("chat " + call.Model))
	span.SetAttributes(labels...)
	span.SetAttributes(semconv.GenAIConversationID(e.RunID), costKey.Float64(call.Cost), estimatedKey.Bool(call.Estimated),
		semconv.GenAIUsageInputTokensKey.Int64(call.InputTokens), semconv.GenAIUsageOutputTokensKey.Int64(call.OutputTokens))
	if call.Agent != "" {
		span.SetAttributes(semconv.GenAIAgentName(call.Agent))
	}
	if call.StopReason != "" {
		span.SetAttributes(semconv.GenAIResponseFinishReasons(call.StopReason))
	}
	t.metrics.countTokens(ctx, call, labels)
	t.metrics.timeCall(ctx, how, labels)
	t.finish(ctx, e, how, slog.String("model", call.Model),
		slog.Int64("input_tokens", call.InputTokens), slog.Int64("output_tokens", call.OutputTokens))
}

// rejection begins the error that is noted for a call that a person refused.
const rejection = "A person rejected this call"

type toolKey struct{ *Telemetry }

// toolCall holds a call's note, once there is one.
type toolCall struct{ atomic.Pointer[notes.Tool] }

func (c *toolCall) take(note graph.Note) {
	if call, ok := decode[notes.Tool](note, notes.ToolName); ok {
		c.Store(&call)
	}
}

func (t *Telemetry) beginTool(ctx context.Context, e graph.Event, name string) graph.Span {
	ctx, span := t.tracer.Start(ctx, "execute_tool "+name, trace.WithTimestamp(e.Time), trace.WithAttributes(semconv.GenAIToolName(name)))
	noted := new(toolCall)
	return graph.Span{Context: context.WithValue(ctx, toolKey{t}, noted), End: func(e graph.Event) {
		for _, note := range e.Notes {
			noted.take(note)
		}
		call := noted.Load()
		if call != nil && strings.HasPrefix(call.Error, rejection) {
			call, e.Status = nil, "rejected"
		}
		if call == nil {
			endUnmade(ctx, e, "tool "+name)
			return
		}
		how := endingOf(toolWork, e)
		how.status, how.cause = callStatus(ctx, call.Error), t.content(call.Error)
		span.SetAttributes(semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolType("function"),
			semconv.GenAIToolCallID(call.CallID), semconv.GenAIAgentName(call.Agent))
		if t.capture {
			span.SetAttributes(text(semconv.GenAIToolCallArgumentsKey, string(call.Arguments)), text(semconv.GenAIToolCallResultKey, call.Output))
		}
		t.metrics.timeCall(ctx, how, []attribute.KeyValue{semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(name)})
		t.finish(ctx, e, how, slog.String("tool", name))
	}}
}

func callStatus(ctx context.Context, cause string) graph.Status {
	switch {
	case cause == "":
		return graph.Done
	case errors.Is(ctx.Err(), context.Canceled):
		return interrupted
	}
	return graph.Failed
}

// endUnmade ends the span of a call that waits for a person, was refused or cut
// short, or did not start because a budget is spent. It gets no operation and another
// name, so that each call that is made can be counted once.
func endUnmade(ctx context.Context, e graph.Event, what string) {
	status := e.Status
	switch status {
	case graph.Done:
		status = "skipped"
	case graph.Failed:
		status = interrupted
	}
	span := trace.SpanFromContext(ctx)
	span.SetName(string(status) + " " + what)
	span.SetAttributes(statusKey.String(string(status)))
	span.End(trace.WithTimestamp(e.Time))
}
