package graph_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

type Ticket struct {
	Cents int      `json:"cents"`
	Notes []string `json:"notes" merge:"append"`
}

var approve = graph.NewQuestion[int, bool]("approve-refund")

func billing(ctx context.Context, t *Ticket) error {
	ok, err := approve.Ask(ctx, t.Cents) // pauses the run the first time
	if err != nil || !ok {
		return err
	}
	receipt, err := graph.Do(ctx, "refund", func(ctx context.Context) (string, error) {
		return pay(graph.IdempotencyKey(ctx), t.Cents)
	})
	t.Notes = append(t.Notes, receipt)
	return err
}

func pay(_ string, cents int) (string, error) { return fmt.Sprint("refunded ", cents), nil }

func refunds() *graph.Graph[Ticket] {
	b := graph.New[Ticket]("refunds")
	b.AddNode("billing", billing, graph.Retry(graph.RetryPolicy{Attempts: 3, Backoff: time.Second}))
	b.SetEntry("billing")
	b.AddEdge("billing", graph.End)
	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		log.Fatal(err)
	}
	return g
}

func Example() {
	g, ctx := refunds(), context.Background()
	run, err := g.Start(ctx, "ticket-7", Ticket{Cents: 500})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, run.Questions[0].Name)

	// With checkpoint.Open for a store, this may be days later, in another process.
	run, err = g.Resume(ctx, "ticket-7", approve.Answer(run.Questions[0].ID, true))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, run.State.Notes)
	// Output:
	// paused approve-refund
	// done [refunded 500]
}

func ExampleAddSent() {
	type Library struct {
		Texts []string `json:"texts"`
		Words int      `json:"words"`
	}
	b := graph.New[Library]("word-count")
	b.AddNode("split", func(context.Context, *Library) error { return nil })
	count := graph.AddSent(b, "count",
		func(_ context.Context, text string) (int, error) { return len(strings.Fields(text)), nil },
		func(l *Library, words int) { l.Words += words })
	b.AddConditionalEdges("split", graph.RouteFunc(func(_ context.Context, l Library) (routes []graph.Route, _ error) {
		for _, text := range l.Texts {
			routes = append(routes, count.Send(text))
		}
		return routes, nil
	}, "count"))
	b.SetEntry("split")
	b.AddEdge("count", graph.End)
	g, err := b.Compile(graph.Config{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := g.Start(context.Background(), "books", Library{Texts: []string{"one two", "three"}})
	fmt.Println(run.State.Words, err)
	// Output: 3 <nil>
}

func ExampleGraph_Call() {
	type Order struct {
		Cents    int  `json:"cents"`
		Refunded bool `json:"refunded"`
	}
	sub := refunds()
	b := graph.New[Order]("returns")
	b.AddNode("return", func(ctx context.Context, o *Order) error {
		ticket, err := sub.Call(ctx, "refund", Ticket{Cents: o.Cents})
		o.Refunded = len(ticket.Notes) > 0
		return err
	}, graph.Calls(sub.Untyped()))
	b.SetEntry("return")
	b.AddEdge("return", graph.End)
	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		log.Fatal(err)
	}
	run, err := g.Start(context.Background(), "order-1042", Order{Cents: 500})
	fmt.Println(run.Status, run.Questions[0].Path, err)
	// Output: paused return/refund/billing <nil>
}

func ExampleBuilder_AddErrorEdge() {
	b := graph.New[Ticket]("fallible")
	b.AddNode("charge", func(context.Context, *Ticket) error {
		return graph.Permanent(errors.New("card expired"))
	})
	b.AddNode("apologise", func(ctx context.Context, t *Ticket) error {
		t.Notes = append(t.Notes, graph.Caught(ctx).Error())
		return nil
	})
	b.AddErrorEdge("charge", "apologise")
	b.SetEntry("charge")
	b.AddEdge("charge", graph.End)
	b.AddEdge("apologise", graph.End)
	g, err := b.Compile(graph.Config{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := g.Start(context.Background(), "ticket-8", Ticket{})
	fmt.Println(run.Status, run.State.Notes, err)
	// Output: done [node "charge": card expired] <nil>
}

func ExampleStream() {
	g, ctx := refunds(), context.Background()
	start := func(ctx context.Context) error {
		_, err := g.Start(ctx, "ticket-7", Ticket{Cents: 500})
		return err
	}
	for event, err := range graph.Stream(ctx, start) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Kind == graph.TaskEvent {
			fmt.Println(event.Path, event.Status)
		}
	}
	// Output:
	// billing running
	// billing paused
}

func ExampleGraph_Fork() {
	g, ctx := refunds(), context.Background()
	if _, err := g.Start(ctx, "ticket-7", Ticket{Cents: 500}); err != nil {
		log.Fatal(err)
	}
	if _, err := g.Fork(ctx, "ticket-7", 0, "what-if"); err != nil {
		log.Fatal(err)
	}
	if _, err := g.Update(ctx, "what-if", func(t *Ticket) { t.Cents = 250 }); err != nil {
		log.Fatal(err)
	}
	for c, err := range g.History(ctx, "what-if") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%d %s %s\n", c.Step, c.Cause, c.Changes)
	}
	// Output:
	// 0 input [{ set {"cents":500,"notes":[]}}]
	// 1 update [{cents set 250}]
}
