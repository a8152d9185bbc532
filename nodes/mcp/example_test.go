package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/reeve-go/reeve/internal/mcptest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/mcp"
)

func Example() {
	ctx := context.Background()
	server := httptest.NewServer(mcptest.Handler(mcptest.Server()))
	defer server.Close()

	client, err := mcp.Connect(ctx, mcp.Server{URL: server.URL})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	agent := nodes.Agent{Instructions: "You look after orders."}
	for _, tool := range client.Tools() {
		tool.Approve = tool.Name == "orders_refund"
		agent.Tools = append(agent.Tools, tool)
	}

	fmt.Println(agent.Tools[0].Func(ctx, json.RawMessage(`{"text":"hello"}`)))
	// Output: hello <nil>
}
