// Package telemetry reports runs through OpenTelemetry and [log/slog].
//
// Make one [Telemetry] and start or resume runs under a context from
// [Telemetry.Attach]. Each run, task, delegation, model call and tool call is then
// a span, named as in version 1.41 of the GenAI semantic conventions. A node's own
// spans nest inside, and a resumed run links to the span on which it stopped.
//
// The package uses only the OpenTelemetry API. Your program sets up the SDK.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/reeve-go/reeve/graph"
)

const scopeName = "github.com/reeve-go/reeve/graph/telemetry"

// Config says where telemetry goes. The zero value uses OpenTelemetry's global
// providers, logs nothing and captures no content.
type Config struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Logger gets runs and questions at Info, failures at Warn, a failed run or
	// write at Error, and the rest at Debug.
	Logger *slog.Logger
	// CaptureContent adds what users and models wrote: briefs, reports, gates'
	// feedback, tools' arguments and results, and the errors of tools and subtasks.
	CaptureContent bool
}

// Telemetry reports any number of runs, of any graphs. It is safe for concurrent use.
type Telemetry struct {
	tracer  trace.Tracer
	metrics *metrics
	logger  *slog.Logger
	capture bool
}

// New fails only if the meter provider refuses an instrument.
func New(cfg Config) (*Telemetry, error) {
	if cfg.TracerProvider == nil {
		cfg.TracerProvider = otel.GetTracerProvider()
	}
	if cfg.MeterProvider == nil {
		cfg.MeterProvider = otel.GetMeterProvider()
	}
	m, err := newMetrics(cfg.MeterProvider.Meter(scopeName, metric.WithSchemaURL(semconv.SchemaURL)))
	if err != nil {
		return nil, fmt.Errorf("telemetry: %w", err)
	}
	return &Telemetry{
		tracer:  cfg.TracerProvider.Tracer(scopeName, trace.WithSchemaURL(semconv.SchemaURL)),
		metrics: m,
		logger:  cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		capture: cfg.CaptureContent,
	}, nil
}

type attachedKey struct{ *Telemetry }

// Attach returns a context under which every run that is started or resumed is
// reported. Attaching twice reports nothing twice, so it is also safe to call from
// [graph.Config.Context], which covers the runs that a background owner takes up.
func (t *Telemetry) Attach(ctx context.Context) context.Context {
	if ctx.Value(attachedKey{t}) != nil {
		return ctx
	}
	traced := graph.Trace(context.WithValue(ctx, attachedKey{t}, true), t.begin)
	return graph.Observe(traced, func(e graph.Event) { t.observe(ctx, e) })
}

func (t *Telemetry) begin(ctx context.Context, e graph.Event) graph.Span {
	switch e.Kind {
	case graph.RunEvent:
		return t.beginRun(ctx, e)
	case graph.TaskEvent:
		return t.beginTask(ctx, e)
	case graph.EffectEvent:
		return t.beginEffect(ctx, e)
	case graph.WriteEvent:
		return graph.Span{End: func(e graph.Event) { t.endWrite(ctx, e) }}
	}
	return graph.Span{}
}

// observe reports what takes no time, and so has no span.
func (t *Telemetry) observe(ctx context.Context, e graph.Event) {
	switch {
	case e.Kind == graph.StepEvent && e.Reason == "step":
		t.metrics.steps.Add(ctx, 1, t.metrics.labels(graphKey.String(e.Graph)))
		t.log(ctx, slog.LevelDebug, "step committed", e, slog.Int("step", e.Step))
	case e.Kind == graph.QuestionEvent:
		t.log(ctx, slog.LevelInfo, "question asked", e, slog.String("question", e.Name))
	case e.Kind == graph.AnswerEvent:
		t.log(ctx, slog.LevelInfo, "question answered", e, slog.String("question", e.Name))
	}
}

func (t *Telemetry) endWrite(ctx context.Context, e graph.Event) {
	t.metrics.writeTime.Record(ctx, e.Duration.Seconds(), t.metrics.labels(graphKey.String(e.Graph)))
	if e.Status == graph.Failed {
		t.metrics.countFailure(ctx, writeWork, e)
		t.log(ctx, slog.LevelError, "write failed", e, slog.String("error", e.Error))
	}
}
