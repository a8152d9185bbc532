package telemetry_test

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/telemetry"
	"github.com/reeve-go/reeve/internal/assert"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// backend is the real SDK, keeping what it is given.
type backend struct {
	*telemetry.Telemetry
	ctx     context.Context
	spans   *tracetest.SpanRecorder
	metrics *sdkmetric.ManualReader
	log     bytes.Buffer
}

func newBackend(t *testing.T, capture bool) *backend {
	b := &backend{spans: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	b.Telemetry = assert.Must(telemetry.New(telemetry.Config{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(b.spans)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(b.metrics)),
		Logger:         slog.New(slog.NewTextHandler(&b.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		CaptureContent: capture,
	}))
	b.ctx = b.Attach(t.Context())
	t.Cleanup(func() { assert.Equal(t, "spans that ended", len(b.spans.Ended()), len(b.spans.Started())) })
	return b
}

// tree draws the spans in the order of their start, with any status but "done".
func (b *backend) tree() string {
	spans := b.spans.Started()
	var out strings.Builder
	var draw func(parent trace.SpanID, indent string)
	draw = func(parent trace.SpanID, indent string) {
		for _, span := range spans {
			if span.Parent().SpanID() != parent {
				continue
			}
			out.WriteString("\n" + indent + span.Name())
			if status := attributes(span)["reeve.status"]; status != "done" && status != "" {
				out.WriteString(" (" + status + ")")
			}
			if span.Status().Code == codes.Error {
				out.WriteString(" ERROR")
			}
			draw(span.SpanContext().SpanID(), indent+"  ")
		}
	}
	draw(trace.SpanID{}, "")
	return out.String()
}

func (b *backend) named(name string) []sdktrace.ReadOnlySpan {
	return slices.DeleteFunc(b.spans.Ended(), func(s sdktrace.ReadOnlySpan) bool { return s.Name() != name })
}

func attributes(span sdktrace.ReadOnlySpan) map[string]string {
	all := map[string]string{}
	for _, a := range span.Attributes() {
		all[string(a.Key)] = a.Value.String()
	}
	return all
}

// metric returns, by labels, the sums of integers or else the counts of measurements.
func (b *backend) metric(name string) map[string]int64 {
	var data metricdata.ResourceMetrics
	assert.Must(0, b.metrics.Collect(context.Background(), &data))
	points := map[string]int64{}
	add := func(labels attribute.Set, n int64) { points[labels.Encoded(attribute.DefaultEncoder())] = n }
	for _, m := range data.ScopeMetrics[0].Metrics {
		if m.Name != name {
			continue
		}
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Value)
			}
		case metricdata.Histogram[int64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Sum)
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, int64(p.Count))
			}
		}
	}
	return points
}

type counter struct {
	N int `json:"n"`
}

func oneNode(name string, cfg graph.Config, node graph.Node[counter], opts ...graph.Option) *graph.Graph[counter] {
	b := graph.New[counter](name)
	b.AddNode("node", node, opts...)
	b.SetEntry("node")
	b.AddEdge("node", graph.End)
	return assert.Must(b.Compile(cfg))
}

func nothing(context.Context, *counter) error { return nil }

// ownSpan makes a span as a user's code would.
func ownSpan(ctx context.Context, name string) {
	_, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("user").Start(ctx, name)
	span.End()
}
