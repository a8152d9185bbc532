package teamfile_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tmc/langchaingo/schema"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

type refund struct {
	Cents int `json:"cents"`
}

func processRefund(_ context.Context, r refund) (string, error) {
	return fmt.Sprintf("refunded %d cents", r.Cents), nil
}

// faqs stands for any langchaingo retriever, such as a vector store's.
type faqs struct{}

func (faqs) GetRelevantDocuments(context.Context, string) ([]schema.Document, error) {
	return []schema.Document{{PageContent: "Refunds take five days.", Metadata: map[string]any{"source": "faq 7"}}}, nil
}

func registered() teamfile.Options {
	return teamfile.Options{
		Tools:     []nodes.Tool{nodes.NewTool("process_refund", "Refund a charge.", processRefund)},
		Knowledge: map[string]schema.Retriever{"billing_faqs": faqs{}},
	}
}

func ExampleLoad() {
	ctx := context.Background()
	file, err := teamfile.Load(ctx, "team.yaml", teamfile.Options{
		Tools:     []nodes.Tool{nodes.NewTool("process_refund", "Refund a charge.", processRefund)},
		Knowledge: map[string]schema.Retriever{"billing_faqs": faqs{}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	g, err := file.Compile(graph.Config{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := g.Start(ctx, "ticket-7", nodes.State{Request: "I was charged twice."})
	fmt.Println(run.State.Answer, err)
}

func ExampleCheck() {
	_, err := teamfile.Check("testdata/keyed.yaml", teamfile.Options{})
	fmt.Println(err)
	// Output:
	// testdata/keyed.yaml:7:13: there is no tool "process_refund"; declare it under tools, or register it in Go
	// testdata/keyed.yaml:8:17: there is no knowledge "billing_faqs"; give its path under knowledge, or register a retriever in Go
}
