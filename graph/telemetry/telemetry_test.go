package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/telemetry"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestEachFailedAttemptIsAnErrorACountAndALogLine(t *testing.T) {
	b := newBackend(t, false)
	g := oneNode("g", graph.Config{}, func(ctx context.Context, _ *counter) error {
		ownSpan(ctx, "query")
		graph.AddNote(ctx, "delegation", "a note of the user's own")
		_, err := graph.Do(ctx, "model of a ship", func(context.Context) (int, error) { return 0, errors.New("gateway 503") })
		return err
	}, graph.Retry(graph.RetryPolicy{Attempts: 2}))
	_, err := g.Start(b.ctx, "r", counter{})
	assert.Equal(t, "spans", b.tree(), `
invoke_workflow g (failed) ERROR
  task node (failed) ERROR
    query
  task node (failed) ERROR
    query`)
	assert.Equal(t, "cause", []any{err != nil, b.named("task node")[1].Status().Description}, []any{true, "gateway 503"})
	assert.Equal(t, "failures", b.metric("reeve.failures"), map[string]int64{"reeve.graph=g,reeve.work=run": 1, "reeve.graph=g,reeve.node=node,reeve.work=task": 2})
	id := b.named("invoke_workflow g")[0].SpanContext().TraceID()
	for _, line := range []string{`level=WARN msg="task failed" run=r graph=g task=node attempt=2 .*error="gateway 503" trace_id=` + id.String(), `level=ERROR msg="run failed"`} {
		if !regexp.MustCompile(line).MatchString(b.log.String()) {
			t.Errorf("no line matches %s in:\n%s", line, &b.log)
		}
	}
}

func TestAnInterruptionIsNoError(t *testing.T) {
	b := newBackend(t, false)
	ctx, cancel := context.WithCancel(b.ctx)
	agent := nodes.Agent{Model: modeltest.Func(func(context.Context, modeltest.Request) modeltest.Reply {
		cancel()
		return modeltest.Text("too late")
	})}
	_, err := oneNode("g", graph.Config{Store: checkpoint.NewMemory()}, func(ctx context.Context, _ *counter) error {
		_, err := agent.Reply(ctx, &[]nodes.Message{nodes.UserMessage("hello")})
		return err
	}).Start(ctx, "r", counter{})
	assert.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	assert.Equal(t, "spans", b.tree(), `
invoke_workflow g (interrupted)
  task node (interrupted)
    chat scripted (interrupted)`)
	assert.Equal(t, "failures", len(b.metric("reeve.failures")), 0)
}

func TestAttachingAgainReportsNothingTwice(t *testing.T) {
	b := newBackend(t, false)
	cfg := graph.Config{Context: func(ctx context.Context, _ string) (context.Context, error) { return b.Attach(ctx), nil }}
	inner := oneNode("inner", cfg, nothing)
	outer := oneNode("outer", cfg, func(ctx context.Context, c *counter) error {
		_, err := inner.Call(ctx, "call", *c)
		return err
	})
	assert.Must(outer.Start(b.ctx, "attached", counter{}))
	assert.Must(outer.Start(t.Context(), "not attached", counter{}))
	assert.Equal(t, "spans", b.tree(), strings.Repeat("\ninvoke_workflow outer\n  task node\n    task node", 2))
	assert.Equal(t, "steps", b.metric("reeve.steps"), map[string]int64{"reeve.graph=outer": 2, "reeve.graph=inner": 2})
}

// countingStore counts writes, and with err set fails each append.
type countingStore struct {
	checkpoint.Store
	writes int64
	err    error
}

func (s *countingStore) Create(ctx context.Context, id, name string, first checkpoint.Batch) (checkpoint.Lease, error) {
	s.writes++
	return s.Store.Create(ctx, id, name, first)
}

func (s *countingStore) Append(ctx context.Context, lease checkpoint.Lease, batch checkpoint.Batch) (int64, error) {
	if s.writes++; s.err != nil {
		return 0, s.err
	}
	return s.Store.Append(ctx, lease, batch)
}

func TestEveryWriteOfARunIsTimed(t *testing.T) {
	b, store := newBackend(t, false), &countingStore{Store: checkpoint.NewMemory()}
	g := oneNode("g", graph.Config{Store: store}, nothing)
	assert.Must(g.Start(b.ctx, "good", counter{}))
	assert.Equal(t, "writes", b.metric("reeve.write.duration"), map[string]int64{"reeve.graph=g": store.writes})

	store.err = errors.New("disk full")
	_, err := g.Start(b.ctx, "bad", counter{})
	assert.Equal(t, "error", errors.Is(err, store.err), true)
	assert.Equal(t, "failed writes", b.metric("reeve.failures")["reeve.graph=g,reeve.work=write"], 1)
}

func TestLabelsAreBounded(t *testing.T) {
	b := newBackend(t, false)
	for i := range 250 {
		assert.Must(oneNode(fmt.Sprint("customer ", i), graph.Config{}, nothing).Start(b.ctx, fmt.Sprint(i), counter{}))
	}
	assert.Must(oneNode("customer 0", graph.Config{}, nothing).Start(b.ctx, "again", counter{}))
	steps := b.metric("reeve.steps")
	assert.Equal(t, "series, others and an early one", []int64{int64(len(steps)), steps["reeve.graph=_OTHER"], steps["reeve.graph=customer 0"]}, []int64{201, 50, 2})
}

func BenchmarkRun(b *testing.B) {
	sdk := telemetry.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(tracetest.NewNoopExporter())),
		MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()))}
	g := oneNode("g", graph.Config{}, nothing)
	for name, ctx := range map[string]context.Context{"plain": b.Context(), "traced": assert.Must(telemetry.New(sdk)).Attach(b.Context())} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				assert.Must(g.Start(ctx, "r", counter{}))
			}
		})
	}
}
