package telemetry

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/notes"
)

// maxLabelValues bounds each label. Names come from the program, never from a run,
// but a program may make a graph for each of its customers.
const maxLabelValues = 200

const otherValue = "_OTHER"

type metrics struct {
	runs, steps, failures         metric.Int64Counter
	tokens                        metric.Int64Histogram
	taskTime, writeTime, callTime metric.Float64Histogram

	mu   sync.Mutex
	seen map[attribute.Key]map[string]bool
}

func newMetrics(meter metric.Meter) (*metrics, error) {
	var errs []error
	counter := func(name, unit, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	timer := func(name, description string, bounds metric.HistogramOption) metric.Float64Histogram {
		h, err := meter.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description), bounds)
		errs = append(errs, err)
		return h
	}
	tokens, err := meter.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"),
		metric.WithDescription("Number of input and output tokens used."), buckets(1, 4, 14))
	m := &metrics{
		runs:      counter("reeve.runs", "{run}", "Times that a run stopped, by its status."),
		steps:     counter("reeve.steps", "{step}", "Steps committed, at any depth."),
		failures:  counter("reeve.failures", "{failure}", "Failures, by the kind of work."),
		tokens:    tokens,
		taskTime:  timer("reeve.task.duration", "Time that an attempt of a task took.", buckets(0.0001, 4, 13)),
		writeTime: timer("reeve.write.duration", "Time that a write to the store took.", buckets(0.00005, 2, 18)),
		callTime:  timer("gen_ai.client.operation.duration", "GenAI operation duration.", buckets(0.01, 2, 14)),
		seen:      map[attribute.Key]map[string]bool{},
	}
	return m, errors.Join(append(errs, err)...)
}

func buckets(first, factor float64, n int) metric.HistogramOption {
	bounds := []float64{first}
	for len(bounds) < n {
		bounds = append(bounds, bounds[len(bounds)-1]*factor)
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

// labels replaces each value past its key's share with otherValue.
func (m *metrics) labels(labels ...attribute.KeyValue) metric.MeasurementOption {
	labels = slices.Clone(labels)
	m.mu.Lock()
	for i, label := range labels {
		values, value := m.seen[label.Key], label.Value.AsString()
		switch {
		case values == nil:
			m.seen[label.Key] = map[string]bool{value: true}
		case len(values) < maxLabelValues:
			values[value] = true
		case !values[value]:
			labels[i] = label.Key.String(otherValue)
		}
	}
	m.mu.Unlock()
	return metric.WithAttributeSet(attribute.NewSet(labels...))
}

func (m *metrics) countFailure(ctx context.Context, w work, e graph.Event) {
	labels := []attribute.KeyValue{workKey.String(string(w)), graphKey.String(e.Graph)}
	if e.Node != "" {
		labels = append(labels, nodeKey.String(e.Node))
	}
	m.failures.Add(ctx, 1, m.labels(labels...))
}

func (m *metrics) countTokens(ctx context.Context, call notes.Model, labels []attribute.KeyValue) {
	if call.InputTokens+call.OutputTokens == 0 {
		return
	}
	if call.Estimated {
		labels = append(labels, estimatedKey.Bool(true))
	}
	m.tokens.Record(ctx, call.InputTokens, m.labels(append(labels, semconv.GenAITokenTypeInput)...))
	m.tokens.Record(ctx, call.OutputTokens, m.labels(append(labels, semconv.GenAITokenTypeOutput)...))
}

func (m *metrics) timeCall(ctx context.Context, how ending, labels []attribute.KeyValue) {
	if how.status == graph.Failed {
		labels = append(labels, semconv.ErrorTypeOther)
	}
	m.callTime.Record(ctx, how.end.Sub(how.began).Seconds(), m.labels(labels...))
}
