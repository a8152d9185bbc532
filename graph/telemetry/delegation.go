package telemetry

import (
	"context"
	"log/slog"
	"sync"

	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/notes"
)

type delegationKey struct{ *Telemetry }

// delegation is the subtask that a task works on. Nothing says so when the task
// begins, so its span opens at the first sign of one, and for most tasks never.
type delegation struct {
	*Telemetry
	task  context.Context
	began graph.Event

	mu    sync.Mutex
	span  trace.Span
	ended bool
}

func (d *delegation) open() trace.Span {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.began; d.span == nil && !d.ended {
		_, d.span = d.tracer.Start(d.task, "invoke_agent "+e.Node, trace.WithTimestamp(e.Time), trace.WithAttributes(
			semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName(e.Node), semconv.GenAIConversationID(e.RunID),
			subtaskKey.String(e.Key)))
	}
	return d.span
}

// enclose moves work from directly under the task's span to under the subtask's.
// A worker does all its work in effects, so none is missed.
func (d *delegation) enclose(ctx context.Context) context.Context {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.span == nil || !trace.SpanContextFromContext(ctx).Equal(trace.SpanContextFromContext(d.task)) {
		return ctx
	}
	return trace.ContextWithSpan(ctx, d.span)
}

// take puts a note on the span if it is about this subtask, and returns it.
func (d *delegation) take(note graph.Note) (notes.Delegation, bool) {
	sub, ok := decode[notes.Delegation](note, notes.DelegationName)
	if !ok || sub.Worker == "" || sub.ID != d.began.Key {
		return sub, false
	}
	span := d.open()
	if span == nil {
		return sub, false
	}
	span.SetAttributes(routedByKey.String(sub.RoutedBy), triesKey.Int(sub.Attempts), tokensKey.Int64(sub.Tokens), costKey.Float64(sub.Cost))
	if d.capture {
		span.SetAttributes(message(semconv.GenAIInputMessagesKey, "user", sub.Brief.Goal, sub.Brief.Constraints, sub.Brief.Expect))
	}
	if d.capture && sub.Report != nil {
		span.SetAttributes(message(semconv.GenAIOutputMessagesKey, "assistant", sub.Report.Output), text(summaryKey, sub.Report.Summary))
	}
	return sub, true
}

// end closes the span with its task, and reports whether there was one.
func (d *delegation) end(e graph.Event) bool {
	how := endingOf(delegationWork, e)
	for _, note := range e.Notes {
		if sub, ok := d.take(note); ok {
			how.status, how.cause = graph.Status(sub.Status), sub.Error
		}
	}
	d.mu.Lock()
	span := d.span
	d.ended = true
	d.mu.Unlock()
	if span != nil {
		how.cause = d.content(how.cause)
		d.finish(trace.ContextWithSpan(d.task, span), e, how, slog.String("worker", e.Node))
	}
	return span != nil
}

// noteVerdict makes a gate's verdict an event on the span of ctx.
func (t *Telemetry) noteVerdict(ctx context.Context, note graph.Note) {
	gate, ok := decode[notes.Gate](note, notes.GateName)
	if !ok {
		return
	}
	options := []trace.EventOption{trace.WithTimestamp(note.Time), trace.WithAttributes(gateKey.String(gate.Name), passedKey.Bool(gate.Passed))}
	if feedback := t.content(gate.Feedback); feedback != "" {
		options = append(options, trace.WithAttributes(text(feedbackKey, feedback)))
	}
	trace.SpanFromContext(ctx).AddEvent("reeve.gate", options...)
}
