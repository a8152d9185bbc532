package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"strings"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
)

type Greeting struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func greeter() *graph.Graph[Greeting] {
	b := graph.New[Greeting]("greeter")
	b.AddNode("greet", func(_ context.Context, g *Greeting) error {
		g.Text = "Hello, " + g.Name
		return nil
	})
	b.SetEntry("greet")
	b.AddEdge("greet", graph.End)
	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		log.Fatal(err)
	}
	return g
}

func ExampleServe() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	g := greeter()

	if err := inspect.Serve(ctx, g.Untyped()); err != nil {
		log.Print(err)
	}
}

func ExampleNew() {
	ctx, g, mux := context.Background(), greeter(), http.NewServeMux()

	inspector, err := inspect.New(inspect.Config{}, g.Untyped())
	if err != nil {
		log.Fatal(err)
	}
	mux.Handle("/reeve/", inspector)
	defer inspector.Shutdown(ctx) //nolint:errcheck // it fails only when ctx ends

	server := httptest.NewServer(mux)
	defer server.Close()
	resp, err := http.Post(server.URL+"/reeve/api/runs?wait=true", "application/json",
		strings.NewReader(`{"graph": "greeter", "id": "hello-1", "state": {"name": "world"}}`))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	run, err := g.Load(ctx, "hello-1")
	fmt.Println(resp.Status, run.Status, run.State.Text, err)
	// Output: 201 Created done Hello, world <nil>
}

func ExampleHandler_Observe() {
	ctx, g := context.Background(), greeter()
	inspector, err := inspect.New(inspect.Config{}, g.Untyped())
	if err != nil {
		log.Fatal(err)
	}

	ctx = inspector.Observe(ctx)
	run, err := g.Start(ctx, "hello-1", Greeting{Name: "world"})

	fmt.Println(run.Status, err)
	// Output: done <nil>
}

// staffMember stands for the host program's own sign-in.
func staffMember(*http.Request) (name string, onCall bool, err error) {
	return "", false, errors.New("sign in first")
}

func ExampleConfig() {
	cfg := inspect.Config{
		Hosts: []string{"admin.example.com"},
		Authorize: func(r *http.Request, a inspect.Action) (string, error) {
			name, onCall, err := staffMember(r)
			if err == nil && a.Write && !onCall {
				err = errors.New("only those on call may change a run")
			}
			return name, err
		},
	}
	inspector, err := inspect.New(cfg, greeter().Untyped())
	if err != nil {
		log.Fatal(err)
	}
	reply := httptest.NewRecorder()
	inspector.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "https://admin.example.com/api/runs", nil))
	fmt.Print(reply.Code, " ", reply.Body)
	// Output: 403 {"error":"inspect: forbidden: sign in first","code":"forbidden"}
}
