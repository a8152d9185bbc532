package graphtest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/graphtest"
)

type Ticket struct {
	Cents   int    `json:"cents"`
	Receipt string `json:"receipt"`
}

var approve = graph.NewQuestion[int, bool]("approve-refund")

// gateway pays once for each idempotency key.
type gateway map[string]int

func (paid gateway) refund(ctx context.Context, t *Ticket) error {
	ok, err := approve.Ask(ctx, t.Cents)
	if err != nil || !ok {
		return err
	}
	t.Receipt, err = graph.Do(ctx, "refund", func(ctx context.Context) (string, error) {
		paid[graph.IdempotencyKey(ctx)] = t.Cents
		return "receipt-1", nil
	})
	return err
}

func compile(node graph.Node[Ticket]) func(checkpoint.Store) (*graph.Graph[Ticket], error) {
	return func(store checkpoint.Store) (*graph.Graph[Ticket], error) {
		b := graph.New[Ticket]("refunds")
		b.AddNode("refund", node)
		b.SetEntry("refund")
		b.AddEdge("refund", graph.End)
		return b.Compile(graph.Config{Store: store})
	}
}

func ExampleRunNode() {
	result, err := graphtest.RunNode(context.Background(), gateway{}.refund, Ticket{Cents: 500},
		graphtest.Answer(approve, true))
	fmt.Println(result.Status, result.State.Receipt, string(result.Answered[0].Payload), err)
	// Output: done receipt-1 500 <nil>
}

func TestRefundIsPaidOnce(t *testing.T) {
	graphtest.FailEveryWrite(t, func() graphtest.Trial[Ticket] {
		paid := gateway{}
		return graphtest.Trial[Ticket]{
			Compile: compile(paid.refund),
			Input:   Ticket{Cents: 500},
			Answer:  func(q graph.OpenQuestion) graph.Answer { return approve.Answer(q.ID, true) },
			Check: func(graph.Run[Ticket]) error {
				if len(paid) != 1 {
					return fmt.Errorf("paid %d times", len(paid))
				}
				return nil
			},
		}
	})
}
