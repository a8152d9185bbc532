// Package mcptest is an MCP server, built with the official SDK, for tests.
package mcptest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const serveArgument = "serve-mcp"

// Command starts the server on stdio, in a test binary whose TestMain calls [ServeIfAsked].
func Command() []string { return []string{os.Args[0], serveArgument} }

// ServeIfAsked serves and exits if this process was started by [Command].
func ServeIfAsked() {
	if len(os.Args) == 2 && os.Args[1] == serveArgument {
		s := Server()
		add(s, "crash", func(context.Context, *sdk.CallToolRequest, text) (string, error) {
			fmt.Fprintln(os.Stderr, "out of luck, token", os.Getenv("TOKEN"))
			os.Exit(3)
			return "", nil
		})
		fmt.Fprintln(os.Stderr, s.Run(context.Background(), &sdk.StdioTransport{}))
		os.Exit(1) // With 0, a binary built with -race lingers for a second.
	}
}

// Handler serves s over streamable HTTP.
func Handler(s *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil)
}

type text struct {
	Text string `json:"text,omitempty"`
}

type refund struct {
	Cents int64 `json:"cents"`
}

// Server lists its tools two to a page.
func Server() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, &sdk.ServerOptions{PageSize: 2})
	add(s, "echo", func(_ context.Context, _ *sdk.CallToolRequest, in text) (string, error) { return in.Text, nil })
	add(s, "fail", func(_ context.Context, _ *sdk.CallToolRequest, in text) (string, error) {
		return "", errors.New(in.Text)
	})
	add(s, "getenv", func(_ context.Context, _ *sdk.CallToolRequest, in text) (string, error) {
		return os.Getenv(in.Text), nil
	})
	add(s, "orders.refund", func(_ context.Context, r *sdk.CallToolRequest, in refund) (string, error) {
		return fmt.Sprintf("refunded %d with key %v", in.Cents, r.Params.Meta["reeve/idempotency-key"]), nil
	})
	return s
}

func add[In any](s *sdk.Server, name string, fn func(context.Context, *sdk.CallToolRequest, In) (string, error)) {
	sdk.AddTool(s, &sdk.Tool{Name: name, Description: "The tool " + name + "."},
		func(ctx context.Context, r *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
			out, err := fn(ctx, r, in)
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: out}}}, nil, err
		})
}
