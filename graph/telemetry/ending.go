package telemetry

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/clip"
)

// work is a kind of thing that can fail.
type work string

const (
	runWork        work = "run"
	taskWork       work = "task"
	delegationWork work = "delegation"
	modelWork      work = "model"
	toolWork       work = "tool"
	writeWork      work = "write"
)

// interrupted stands for the status of work whose context was cancelled.
const interrupted graph.Status = "interrupted"

// ending is how a span's work ended. Only [graph.Failed] is an error.
type ending struct {
	work   work
	status graph.Status
	// cause is why it failed, if that may be told.
	cause      string
	began, end time.Time
}

func endingOf(w work, e graph.Event) ending {
	status := e.Status
	if status == graph.Running || status == graph.Pending {
		status = interrupted
	}
	return ending{work: w, status: status, cause: e.Error, began: e.Time.Add(-e.Duration), end: e.Time}
}

// finish ends the span of ctx, and logs and counts it to match.
func (t *Telemetry) finish(ctx context.Context, e graph.Event, how ending, details ...slog.Attr) {
	span := trace.SpanFromContext(ctx)
	span.SetAttributes(statusKey.String(string(how.status)))
	level, failureLevel := slog.LevelDebug, slog.LevelWarn
	if how.work == runWork {
		level, failureLevel = slog.LevelInfo, slog.LevelError
	}
	details = append(details, slog.Duration("duration", how.end.Sub(how.began)))
	if how.status == graph.Failed {
		level = failureLevel
		span.SetStatus(codes.Error, clip.Middle(how.cause, maxText))
		span.SetAttributes(semconv.ErrorTypeOther)
		t.metrics.countFailure(ctx, how.work, e)
		if how.cause != "" {
			details = append(details, slog.String("error", how.cause))
		}
	}
	t.log(ctx, level, string(how.work)+" "+string(how.status), e, details...)
	span.End(trace.WithTimestamp(how.end))
}

func (t *Telemetry) log(ctx context.Context, level slog.Level, msg string, e graph.Event, details ...slog.Attr) {
	if !t.logger.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{slog.String("run", e.RunID), slog.String("graph", e.Graph)}
	if e.Path != "" {
		attrs = append(attrs, slog.String("task", e.Path))
	}
	attrs = append(attrs, details...)
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		attrs = append(attrs, slog.String("trace_id", span.TraceID().String()), slog.String("span_id", span.SpanID().String()))
	}
	t.logger.LogAttrs(ctx, level, msg, attrs...)
}
