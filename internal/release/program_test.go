package release

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// This file is a whole program against the core API. It must never need an edit.

type Ticket struct {
	Text   string   `json:"text"`
	Cents  int      `json:"cents"`
	Notes  []string `json:"notes" merge:"append"`
	Closed bool     `json:"closed"`
}

type Refund struct{ Cents int }

var approve = graph.NewQuestion[Refund, bool]("approve-refund")

type gateway struct{ keys []string }

func (g *gateway) billing(ctx context.Context, t *Ticket) error {
	refund := Refund{Cents: t.Cents}
	ok, err := approve.Ask(ctx, refund)
	if err != nil {
		return err
	}
	if ok {
		receipt, err := graph.Do(ctx, "refund", func(ctx context.Context) (string, error) {
			g.keys = append(g.keys, graph.IdempotencyKey(ctx))
			return "receipt", nil
		})
		if err != nil {
			return err
		}
		t.Notes = append(t.Notes, receipt)
	}
	t.Closed = true
	return nil
}

func support(store checkpoint.Store, model llms.Model, payments *gateway) (*graph.Graph[Ticket], error) {
	b := graph.New[Ticket]("support")
	b.AddNode("supervisor", func(context.Context, *Ticket) error { return nil })
	b.AddNode("billing", payments.billing, graph.Retry(graph.RetryPolicy{Attempts: 3}))
	b.AddNode("orders", func(_ context.Context, t *Ticket) error {
		t.Notes, t.Closed = append(t.Notes, "shipped"), true
		return nil
	})
	b.SetEntry("supervisor")
	b.AddConditionalEdges("supervisor", conditions.First(
		conditions.CEL[Ticket](
			conditions.When(`state.closed`, graph.End),
			conditions.When(`state.cents > 0`, "billing")),
		conditions.LLM(model, func(t Ticket) string { return t.Text },
			conditions.Choice{To: "billing", Description: "Payments and refunds"},
			conditions.Choice{To: "orders", Description: "Shipping and returns"})))
	b.AddEdge("billing", "supervisor")
	b.AddEdge("orders", "supervisor")
	return b.Compile(graph.Config{Store: store})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAWholeProgram(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "runs.db")
	model, payments := modeltest.New(modeltest.Text("orders")), &gateway{}
	store := must(checkpoint.Open(path))
	g := must(support(store, model, payments))
	if run := must(g.Start(ctx, "ticket-7", Ticket{Text: "refund me", Cents: 500})); run.Status != graph.Paused {
		t.Fatalf("the refund is %s", run.Status)
	}
	if run := must(g.Start(ctx, "ticket-8", Ticket{Text: "where is it?"})); !slices.Equal(run.State.Notes, []string{"shipped"}) {
		t.Fatalf("the model's route gave %+v", run)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}

	store = must(checkpoint.Open(path))
	defer store.Close()
	g = must(support(store, model, payments))
	run := must(g.Load(ctx, "ticket-7"))
	run = must(g.Resume(ctx, "ticket-7", approve.Answer(run.Questions[0].ID, true)))
	if run.Status != graph.Done || !slices.Equal(run.State.Notes, []string{"receipt"}) || len(payments.keys) != 1 {
		t.Errorf("after %d payments: %+v", len(payments.keys), run)
	}
}
