package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

type ticket struct {
	Text  string   `json:"text"`
	Notes []string `json:"notes"`
}

type payment struct {
	Cents int `json:"cents"`
}

// shopMain is a Go program with a graph of its own: shop start ID, or shop resume ID.
func shopMain() {
	if err := runShop(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func runShop(ctx context.Context, verb, id string) error {
	b := graph.New[ticket]("shop")
	b.AddNode("triage", func(_ context.Context, t *ticket) error {
		t.Notes = append(t.Notes, "triaged")
		return nil
	})
	b.AddNode("billing", func(ctx context.Context, t *ticket) error {
		ok, err := graph.NewQuestion[payment, bool]("may-refund").Ask(ctx, payment{1500})
		if err != nil || !ok {
			return err
		}
		paid, err := graph.NewQuestion[string, payment]("how-much").Ask(ctx, t.Text)
		t.Notes = append(t.Notes, fmt.Sprint("paid ", paid.Cents))
		return err
	})
	b.SetEntry("triage")
	b.AddEdge("triage", "billing")
	b.AddEdge("billing", graph.End)

	store, err := checkpoint.Open("reeve.db")
	if err != nil {
		return err
	}
	defer store.Close()
	g, err := b.Compile(graph.Config{Store: store})
	if err != nil {
		return err
	}
	var run graph.Run[ticket]
	if verb == "start" {
		run, err = g.Start(ctx, id, ticket{Text: "charged twice"})
	} else {
		run, err = g.Resume(ctx, id)
	}
	fmt.Println(run.Status, run.State.Notes)
	return err
}

// chartsMain is an MCP server whose tool gives a file.
func chartsMain() {
	server := mcp.NewServer(&mcp.Implementation{Name: "charts"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "chart"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte("a picture\n")}}}, nil, nil
	})
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
