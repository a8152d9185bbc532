package conditions_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

type Request struct {
	Text    string   `json:"text"`
	Cents   int      `json:"cents"`
	Handled []string `json:"handled" merge:"append"`
}

// dispatch runs each request through a supervisor whose edges the router
// decides, and prints which workers handled it.
func dispatch(router graph.Router[Request], workers []string, requests ...Request) {
	b := graph.New[Request]("desk")
	b.AddNode("supervisor", func(context.Context, *Request) error { return nil })
	b.SetEntry("supervisor")
	b.AddConditionalEdges("supervisor", router)
	for _, name := range workers {
		b.AddNode(name, func(_ context.Context, r *Request) error {
			r.Handled = append(r.Handled, name)
			return nil
		})
		b.AddEdge(name, graph.End)
	}
	g, err := b.Compile(graph.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for i, request := range requests {
		run, err := g.Start(context.Background(), fmt.Sprint("request-", i), request)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(run.State.Handled)
	}
}

func Example_goFunction() {
	router := graph.RouteFunc(func(_ context.Context, r Request) ([]graph.Route, error) {
		if r.Cents > 0 {
			return graph.To("billing"), nil
		}
		return graph.To("orders"), nil
	}, "billing", "orders")

	dispatch(router, []string{"billing", "orders"}, Request{Cents: 1200}, Request{})
	// Output:
	// [billing]
	// [orders]
}

func ExampleCEL() {
	router := conditions.CEL[Request](
		conditions.When(`state.cents > 0`, "billing"),
		conditions.When(`state.text.matches("(?i)parcel|deliver")`, "orders"),
		conditions.Else(graph.End))

	dispatch(router, []string{"billing", "orders"},
		Request{Text: "Refund my parcel", Cents: 1200},
		Request{Text: "Parcel 1042 is late"},
		Request{Text: "Thanks"})
	// Output:
	// [billing]
	// [orders]
	// []
}

func ExampleCEL_misspeltField() {
	_, err := conditions.CEL[Request](conditions.When(`state.cnets > 0`, "billing")).Edges()
	fmt.Println(err) // Compile reports the same
	// Output:
	// conditions: rule 1: `state.cnets > 0`: 1:6: undefined field 'cnets'; did you mean "cents"?
}

func ExampleCELAll() {
	router := conditions.CELAll[Request](
		conditions.When(`state.cents > 0`, "billing"),
		conditions.When(`state.text.contains("parcel")`, "orders"))

	dispatch(router, []string{"billing", "orders"}, Request{Text: "Refund my parcel", Cents: 1200})
	// Output: [billing orders]
}

func ExampleExamples() {
	router := conditions.Examples(func(r Request) string { return r.Text },
		conditions.Choice{To: "billing", Examples: []string{
			"I was charged twice", "please refund my payment", "the invoice is wrong"}},
		conditions.Choice{To: "orders", Examples: []string{
			"where is my parcel", "the delivery is late", "track my order"}})

	dispatch(router, []string{"billing", "orders"},
		Request{Text: "You charged me twice"},
		Request{Text: "My parcel is late"})
	// Output:
	// [billing]
	// [orders]
}

func ExampleFirst() {
	text := func(r Request) string { return r.Text }
	choices := deskChoices()

	router := conditions.First(
		conditions.CEL[Request](conditions.When(`state.cents > 50000`, "person")),
		conditions.Examples(text, choices...),
		conditions.CEL[Request](conditions.Else("person")))

	dispatch(router, []string{"billing", "orders", "person"},
		Request{Text: "I want a refund", Cents: 90000},
		Request{Text: "I want a refund", Cents: 1200},
		Request{Text: "Tell me a joke"})
	// Output:
	// [person]
	// [billing]
	// [person]
}
