package cluster_test

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
)

// One program is both the worker and, given an ID, the client that submits a run.
func Example() {
	type Order struct {
		Shipped bool `json:"shipped"`
	}
	b := graph.New[Order]("orders")
	b.AddNode("ship", func(_ context.Context, o *Order) error {
		o.Shipped = true
		return nil
	})
	b.SetEntry("ship")
	b.AddEdge("ship", graph.End)

	run := func(ctx context.Context) error {
		store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
		if err != nil {
			return err
		}
		defer store.Close()
		g, err := b.Compile(graph.Config{Store: store})
		if err != nil {
			return err
		}
		if len(os.Args) > 1 {
			return g.Submit(ctx, os.Args[1], Order{})
		}
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		return cluster.Serve(ctx, cluster.Config{Grace: 20 * time.Second}, g.Untyped())
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
