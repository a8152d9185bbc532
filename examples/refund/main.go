// Refund pauses for approval in one process, and pays in another:
//
//	go run ./examples/refund request ticket-7
//	go run ./examples/refund approve ticket-7
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

type ticket struct {
	Cents    int    `json:"cents"`
	Approved bool   `json:"approved"`
	Receipt  string `json:"receipt"`
}

var approve = graph.NewQuestion[int, bool]("approve-refund")

func review(ctx context.Context, t *ticket) (err error) {
	t.Approved, err = approve.Ask(ctx, t.Cents) // Pauses the run until there is an answer.
	return err
}

func pay(ctx context.Context, t *ticket) (err error) {
	// Do records the result, so a resumed run does not pay again.
	t.Receipt, err = graph.Do(ctx, "pay", func(ctx context.Context) (string, error) {
		fmt.Println("paying", t.Cents, "cents") // Call your payment service here, with this key.
		return graph.IdempotencyKey(ctx), nil
	})
	return err
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: refund request|approve|reject ID")
	}
	ctx, action, id := context.Background(), os.Args[1], os.Args[2]

	b := graph.New[ticket]("refund")
	b.AddNode("review", review)
	b.AddNode("pay", pay)
	b.SetEntry("review")
	b.AddConditionalEdges("review", conditions.CEL[ticket](
		conditions.When(`state.approved`, "pay"),
		conditions.Else(graph.End)))
	b.AddEdge("pay", graph.End)

	store := must(checkpoint.Open("refunds.db"))
	defer store.Close()
	g := must(b.Compile(graph.Config{Store: store}))

	var run graph.Run[ticket]
	switch action {
	case "request":
		run = must(g.Start(ctx, id, ticket{Cents: 3490}))
	case "approve", "reject":
		var answers []graph.Answer
		for _, q := range must(g.Load(ctx, id)).Questions {
			answers = append(answers, approve.Answer(q.ID, action == "approve"))
		}
		run = must(g.Resume(ctx, id, answers...))
	default:
		log.Fatalf("%q is not request, approve or reject", action)
	}
	fmt.Println(id, "is", run.Status)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
