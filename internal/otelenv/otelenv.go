// Package otelenv sets up OpenTelemetry for the command, from the standard OTEL_*
// variables.
package otelenv

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/reeve-go/reeve/graph/telemetry"
)

// Options is what the command adds to the environment.
type Options struct {
	// Version is the service's version.
	Version string
	// Logger, if set, gets the log of every run, whether or not anything is exported.
	Logger *slog.Logger
	// Warn, if set, is told of the first problem with exporting, from any goroutine.
	// The text may be a collector's, so clean it for a terminal.
	Warn func(error)
	// FlushTimeout bounds the wait on exit. The default is three seconds.
	FlushTimeout time.Duration
}

// Start returns a context under which runs are reported, and a function to call
// before exit, which sends what is left. With no endpoint or exporter named in the
// environment, nothing is exported and no connection is made.
//
// An error is a mistake in a variable. The context and the function are usable even
// then, and export nothing, so the caller may warn and go on.
func Start(ctx context.Context, opts Options) (_ context.Context, flush func(), err error) {
	p := &pipeline{Options: opts}
	cfg := telemetry.Config{Logger: opts.Logger, CaptureContent: capturesContent()}
	if err = p.connect(ctx, &cfg); err != nil {
		p.flush()
		p.shutdowns, cfg.TracerProvider, cfg.MeterProvider = nil, nil, nil
		err = fmt.Errorf("telemetry is off: %w", err)
	}
	if len(p.shutdowns) == 0 && opts.Logger == nil {
		return ctx, func() {}, err
	}
	t, newErr := telemetry.New(cfg)
	if newErr != nil {
		return ctx, p.flush, newErr
	}
	// A CI job or a script hands its span down in the environment.
	parent := propagation.MapCarrier{"traceparent": os.Getenv("TRACEPARENT"), "tracestate": os.Getenv("TRACESTATE")}
	return t.Attach(propagation.TraceContext{}.Extract(ctx, parent)), sync.OnceFunc(p.flush), err
}

func capturesContent() bool {
	switch strings.ToLower(variable("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")) {
	case "true", "span_only", "span_and_event":
		return true
	}
	return false
}

// pipeline is the providers that are running.
type pipeline struct {
	Options
	shutdowns []func(context.Context) error
	warned    sync.Once
}

func (p *pipeline) connect(ctx context.Context, cfg *telemetry.Config) error {
	traces, tracesErr := protocolFor("TRACES")
	metrics, metricsErr := protocolFor("METRICS")
	if err := cmp.Or(tracesErr, metricsErr); err != nil || traces == off && metrics == off {
		return err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(p.warn))
	otel.SetLogger(logr.Discard()) // It prints a header that it cannot parse, and headers hold keys.
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(semconv.ServiceName("reeve"), semconv.ServiceVersion(p.Version)), resource.WithFromEnv())
	if err != nil {
		return fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	if traces != off {
		exporter, err := spanExporter(ctx, traces)
		if err != nil {
			return err
		}
		provider := sdktrace.NewTracerProvider(sdktrace.WithResource(service), sdktrace.WithBatcher(exporter))
		cfg.TracerProvider, p.shutdowns = provider, append(p.shutdowns, provider.Shutdown)
	}
	if metrics != off {
		exporter, err := metricExporter(ctx, metrics)
		if err != nil {
			return err
		}
		provider := sdkmetric.NewMeterProvider(sdkmetric.WithResource(service), sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
		cfg.MeterProvider, p.shutdowns = provider, append(p.shutdowns, provider.Shutdown)
	}
	return nil
}

func spanExporter(ctx context.Context, over protocol) (sdktrace.SpanExporter, error) {
	if over == overGRPC {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

func metricExporter(ctx context.Context, over protocol) (sdkmetric.Exporter, error) {
	if over == overGRPC {
		return otlpmetricgrpc.New(ctx)
	}
	return otlpmetrichttp.New(ctx)
}

func (p *pipeline) warn(err error) {
	if p.Warn != nil {
		p.warned.Do(func() { p.Warn(fmt.Errorf("telemetry was not all sent: %w", err)) })
	}
}

// flush has a context of its own, since the command's has ended after a Ctrl-C.
func (p *pipeline) flush() {
	timeout := cmp.Or(p.FlushTimeout, 3*time.Second)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	done := make(chan error, len(p.shutdowns))
	for _, shutdown := range p.shutdowns {
		go func() { done <- shutdown(ctx) }()
	}
	for range p.shutdowns {
		select {
		case err := <-done:
			if err != nil {
				p.warn(err)
			}
		case <-ctx.Done():
			p.warn(fmt.Errorf("the collector did not take it within %v", timeout))
			return
		}
	}
}
