package telemetry_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/telemetry"
)

func Example() {
	spans := tracetest.NewSpanRecorder() // A real program gives its provider an exporter.
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))

	type Order struct{ Stock int }
	b := graph.New[Order]("shop")
	b.AddNode("check", func(ctx context.Context, o *Order) error {
		_, span := provider.Tracer("shop").Start(ctx, "query stock")
		defer span.End()
		o.Stock = 3
		return nil
	})
	b.SetEntry("check")
	b.AddEdge("check", graph.End)
	g, err := b.Compile(graph.Config{})
	if err != nil {
		log.Fatal(err)
	}

	t, err := telemetry.New(telemetry.Config{TracerProvider: provider})
	if err != nil {
		log.Fatal(err)
	}
	ctx := t.Attach(context.Background())
	if _, err := g.Start(ctx, "order-7", Order{}); err != nil {
		log.Fatal(err)
	}

	for _, span := range spans.Started() {
		fmt.Println(span.Name())
	}
	// Output:
	// invoke_workflow shop
	// task check
	// query stock
}
