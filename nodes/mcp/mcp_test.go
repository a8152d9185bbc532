package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/mcptest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/mcp"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestMain(m *testing.M) {
	mcptest.ServeIfAsked()
	goleak.VerifyTestMain(m)
}

const token = "tok-5ecret/value"

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func connect(t *testing.T, s mcp.Server) *mcp.Client {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // The connection must outlive it.
	c, err := mcp.Connect(ctx, s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func call(ctx context.Context, c *mcp.Client, name, arguments string) (string, error) {
	tools := c.Tools()
	return tools[slices.IndexFunc(tools, func(t nodes.Tool) bool { return t.Name == name })].Func(ctx, json.RawMessage(arguments))
}

func gives(t *testing.T, c *mcp.Client, name, arguments, want string) {
	t.Helper()
	if got, err := call(t.Context(), c, name, arguments); got != want || err != nil {
		t.Errorf("%s(%s) = %q, %v; want %q", name, arguments, got, err, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), token) {
		t.Errorf("the error is %v, want %q and no secret", err, want)
	}
}

func TestBothTransports(t *testing.T) {
	t.Setenv("TOKEN", token)
	for name, s := range map[string]mcp.Server{
		"stdio": {Command: mcptest.Command()},
		"http":  {URL: serve(t, mcptest.Handler(mcptest.Server()))},
	} {
		t.Run(name, func(t *testing.T) {
			s.Secrets = []string{"TOKEN"}
			c := connect(t, s)
			var wg sync.WaitGroup
			for i := range 8 {
				wg.Go(func() { gives(t, c, "echo", fmt.Sprintf(`{"text":"é%d"}`, i), fmt.Sprint("é", i)) })
			}
			wg.Wait()
			gives(t, c, "echo", `{"text":"is `+token+`"}`, "is ${TOKEN}")
			_, err := call(t.Context(), c, "fail", `{"text":"bad `+token+`"}`)
			fails(t, err, "bad ${TOKEN}")

			model := modeltest.New(modeltest.Call("orders_refund", `{"cents":"x"}`), modeltest.Call("orders_refund", `{"cents":250}`), modeltest.Text("done"))
			runWorker(t, model, c)
			requests := model.Requests()
			if got := requests[1].Last().Text; !strings.Contains(got, "cents") || strings.Contains(got, "refunded") {
				t.Errorf("a call that does not fit the schema gave %q", got)
			}
			if got := requests[2].Last().Text; !strings.HasPrefix(got, "refunded 250 with key ") || strings.Contains(got, "nil") {
				t.Errorf("the refund gave %q", got)
			}

			if err := c.Close(); err != nil {
				t.Error(err)
			}
			if _, err := call(t.Context(), c, "echo", `{}`); !errors.Is(err, mcp.ErrClosed) {
				t.Errorf("after Close: %v", err)
			}
		})
	}
}

func runWorker(t *testing.T, model *modeltest.Model, c *mcp.Client) nodes.State {
	t.Helper()
	g, err := nodes.Team{
		Workers: []nodes.Worker{{Name: "clerk", Agent: &nodes.Agent{Model: model, Tools: c.Tools()}}},
		Route:   nodes.Routing{Rules: []nodes.Rule{{Worker: "clerk"}}},
	}.Compile(graph.Config{})
	if err != nil {
		t.Fatal(err)
	}
	run, err := g.Start(t.Context(), "run", nodes.State{Request: "go"})
	if err != nil || run.State.Answer != "done" {
		t.Fatal(run.State, err)
	}
	return run.State
}

func TestACommandGetsOnlyTheVariablesItIsGiven(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "short")
	c := connect(t, mcp.Server{Command: mcptest.Command(), Env: map[string]string{"REGION": "north"}})
	gives(t, c, "getenv", `{"text":"OPENAI_API_KEY"}`, "")
	gives(t, c, "getenv", `{"text":"REGION"}`, "north")
	gives(t, c, "getenv", `{"text":"PATH"}`, os.Getenv("PATH"))
}

func TestACrashFailsOneCallAndTheNextRestarts(t *testing.T) {
	t.Setenv("TOKEN", token)
	c := connect(t, mcp.Server{Command: mcptest.Command(), Env: map[string]string{"TOKEN": token}, Secrets: []string{"TOKEN"}})
	for range 3 {
		_, err := call(t.Context(), c, "crash", `{}`)
		fails(t, err, "out of luck, token ${TOKEN}")
		gives(t, c, "echo", `{"text":"back"}`, "back")
	}
}

// hanging returns a server whose tool "hang" signals each call, and ends when released.
func hanging() (server *sdk.Server, started chan bool, release func()) {
	server, started = mcptest.Server(), make(chan bool, 9)
	released, release := context.WithCancel(context.Background())
	sdk.AddTool(server, &sdk.Tool{Name: "hang"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		started <- true
		<-released.Done()
		return nil, nil, nil
	})
	return server, started, release
}

func TestAfterARestartOnlyARefusedCallIsSentAgain(t *testing.T) {
	server, started, release := hanging()
	var handler atomic.Value
	handler.Store(mcptest.Handler(server))
	c := connect(t, mcp.Server{Headers: map[string]string{"Authorization": "Bearer x"}, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer x" {
			t.Error("a request lacks the header")
		}
		handler.Load().(http.Handler).ServeHTTP(w, r)
	}))})
	taken := make(chan error)
	go func() {
		_, err := call(t.Context(), c, "hang", `{}`)
		taken <- err
	}()
	<-started
	old := slices.Collect(server.Sessions())
	handler.Store(mcptest.Handler(server)) // It knows no session.
	gives(t, c, "echo", `{"text":"again"}`, "again")
	release()
	if err := <-taken; len(started) > 0 {
		t.Errorf("a call that the server had taken was sent again, and gave %v", err)
	}
	for _, session := range old {
		session.Close()
	}
}

func TestCallsEndWithTheirContextOrClose(t *testing.T) {
	server, started, release := hanging()
	c := connect(t, mcp.Server{URL: serve(t, mcptest.Handler(server))})
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	if _, err := call(ctx, c, "hang", `{}`); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	gives(t, c, "echo", `{"text":"still there"}`, "still there")
	go func() { <-started; c.Close() }()
	if _, err := call(t.Context(), c, "hang", `{}`); !errors.Is(err, mcp.ErrClosed) {
		t.Errorf("closed: %v", err)
	}
}

func TestContentAndNames(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "odd"}, nil)
	add := func(name string, result sdk.CallToolResult) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return &result, nil })
	}
	add("a_b", sdk.CallToolResult{StructuredContent: map[string]int{"n": 1}})
	add("a.b", sdk.CallToolResult{})
	add(strings.Repeat("long", 20), sdk.CallToolResult{})
	add("draw", sdk.CallToolResult{Content: []sdk.Content{
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "note:1", Text: "a note"}},
		&sdk.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG\x00")},
	}})
	add("print", sdk.CallToolResult{Content: []sdk.Content{&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "note:2", Blob: []byte("%PDF-1")}}}})
	server.AddTool(&sdk.Tool{Name: "remote", InputSchema: json.RawMessage(`{"type":"object","properties":{"p":{"type":"string","pattern":"(?=x)"}}}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{}, nil
		})
	c := connect(t, mcp.Server{URL: serve(t, mcptest.Handler(server))})
	gives(t, c, "a_b", `{}`, `{"n":1}`)
	gives(t, c, "print", `{}`, "[application/pdf, 6 bytes, not shown]")
	gives(t, c, "draw", `{}`, "note:1\na note\n[image/png, 5 bytes, not shown]")
	// The team compiles only if all names are valid and distinct, and all schemas usable.
	files := runWorker(t, modeltest.New(modeltest.Call("draw", `{}`), modeltest.Text("done")), c).Files()
	if len(files) != 1 || !strings.HasSuffix(files[0].Name, ".png") || string(files[0].Data) != "\x89PNG\x00" {
		t.Errorf("the files are %q", files)
	}
}

func TestConnectFailures(t *testing.T) {
	t.Setenv("TOKEN", token)
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	refusing := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.RawQuery, http.StatusUnauthorized) }))
	for want, s := range map[string]mcp.Server{
		"exactly one":  {},
		"http://":      {URL: "ftp://" + token},
		"not found":    {Command: []string{"no-such-mcp-server"}},
		"not defined":  {Command: []string{os.Args[0], "-unknown"}},
		"another host": {URL: serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)) + "?key=" + token},
		"Unauthorized": {URL: refusing + "?key=" + token},
	} {
		s.Secrets = []string{"TOKEN"}
		_, err := mcp.Connect(t.Context(), s)
		fails(t, err, want)
	}
}
