package telemetry

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/notes"
)

// A run's link is stored as the value of this W3C header.
const traceparent = "traceparent"

// beginRun spans one stretch of a run, up to its next pause or its end.
func (t *Telemetry) beginRun(ctx context.Context, e graph.Event) graph.Span {
	var links []trace.Link
	before := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{traceparent: e.Link})
	if link := trace.LinkFromContext(before); link.SpanContext.IsValid() {
		links = append(links, link)
	}
	ctx, span := t.tracer.Start(ctx, "invoke_workflow "+e.Graph, trace.WithTimestamp(e.Time), trace.WithLinks(links...),
		trace.WithAttributes(
			semconv.GenAIOperationNameInvokeWorkflow, semconv.GenAIWorkflowName(e.Graph), semconv.GenAIConversationID(e.RunID),
			runKey.String(e.RunID), graphKey.String(e.Graph)))
	t.log(ctx, slog.LevelInfo, "run running", e, slog.Int("step", e.Step))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return graph.Span{Context: ctx, Link: carrier[traceparent], End: func(e graph.Event) {
		how := endingOf(runWork, e)
		span.SetAttributes(stepKey.Int(e.Step))
		t.metrics.runs.Add(ctx, 1, t.metrics.labels(graphKey.String(e.Graph), statusKey.String(string(how.status))))
		t.finish(ctx, e, how, slog.Int("step", e.Step))
	}}
}

// beginTask spans one attempt of a task.
func (t *Telemetry) beginTask(ctx context.Context, e graph.Event) graph.Span {
	ctx, span := t.tracer.Start(ctx, "task "+e.Node, trace.WithTimestamp(e.Time), trace.WithAttributes(
		runKey.String(e.RunID), graphKey.String(e.Graph), nodeKey.String(e.Node),
		stepKey.Int(e.Step), pathKey.String(e.Path), attemptKey.Int(e.Attempt)))
	d := &delegation{Telemetry: t, task: ctx, began: e}
	return graph.Span{Context: context.WithValue(ctx, delegationKey{t}, d), End: func(e graph.Event) {
		how := endingOf(taskWork, e)
		if d.end(e) { // A task that goes to a fallback fails with its subtask's error.
			how.cause = t.content(how.cause)
		}
		for _, note := range e.Notes {
			if turn, ok := decode[notes.Outcome](note, notes.OutcomeName); ok {
				span.SetAttributes(outcomeKey.String(turn.Outcome))
			}
		}
		t.metrics.taskTime.Record(ctx, e.Duration.Seconds(),
			t.metrics.labels(graphKey.String(e.Graph), nodeKey.String(e.Node), statusKey.String(string(how.status))))
		t.finish(ctx, e, how, slog.Int("attempt", e.Attempt))
	}}
}
