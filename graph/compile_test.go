package graph_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/reeve-go/reeve/graph"
)

func echo(_ context.Context, in string) (string, error) { return in, nil }

func routesTo(targets ...string) graph.Router[ledger] {
	return graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) { return graph.To(targets[0]), nil }, targets...)
}

func TestCompileReportsEveryProblemAtOnce(t *testing.T) {
	type unsafeState struct {
		hidden   int
		Callback func()   `json:"callback"`
		Notes    []string `json:"notes" merge:"apend"`
	}
	nothing := func(_ context.Context, s *unsafeState) error { s.hidden++; return nil }
	b := graph.New[unsafeState]("broken")
	for _, name := range []string{"supervisor", "billing", "billing", "island", "ping", "pong", graph.End} {
		b.AddNode(name, nothing)
	}
	b.SetEntry("supervisor")
	b.AddEdge("supervisor", "biling")
	b.AddEdge("supervisor", "ping")
	b.AddEdge("supervisor", graph.End)
	b.AddEdge("ping", "pong")
	b.AddEdge("pong", "ping")
	b.AddEdge("island", graph.End)
	_, err := b.Compile(graph.Config{})
	errorIs(t, err, nil, "hidden", "callback", "apend", `"billing" is added twice`, `node "END"`,
		`unknown node "biling"; did you mean "billing"?`, `"island"`, `"ping"`, `"pong"`)
}

func TestCompileRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*builder){
		"no entry":             func(b *builder) { b.SetEntry("") },
		`entry: unknown node`:  func(b *builder) { b.SetEntry("x") },
		"nil function":         func(b *builder) { b.AddNode("x", nil) },
		"can only be a target": func(b *builder) { b.AddEdge(graph.End, "n") },
		"with SetEntry":        func(b *builder) { b.AddEdge("START", "n") },
		"it is nil":            func(b *builder) { b.AddConditionalEdges("n", nil) },
		"declares no targets":  func(b *builder) { b.AddConditionalEdges("n", routesTo()) },
		`unknown node "x"`:     func(b *builder) { b.AddConditionalEdges("n", routesTo("x")) },
		"at least one source":  func(b *builder) { b.AddJoin(nil, "n") },
		"cannot be negative":   func(b *builder) { b.AddNode("x", logs("x"), graph.Timeout(-time.Second)) },
		"empty Untyped":        func(b *builder) { b.AddNode("x", logs("x"), graph.Calls(graph.Untyped{})) },
		"migration from":       func(b *builder) { b.SetVersion(1, graph.Migration{From: 1}) },
		"are for sent nodes":   func(b *builder) { b.AddNode("x", logs("x"), graph.Recover(func(string, error) string { return "" })) },
		"Recover needs a func(": func(b *builder) {
			graph.AddSent(b, "x", echo, nil, graph.Recover(func(string, error) int { return 0 }))
		},
		"Fallback: unknown": func(b *builder) { graph.AddSent(b, "x", echo, nil, graph.Fallback(graph.Sent[string]{}, nil)) },
		"needs an input": func(b *builder) {
			graph.AddSent(b, "x", echo, nil)
			b.AddEdge("n", "x")
		},
		"use Fallback or Recover": func(b *builder) {
			graph.AddSent(b, "x", echo, nil)
			b.AddErrorEdge("x", "n")
		},
		`input of node "x"`: func(b *builder) {
			graph.AddSent(b, "x", func(context.Context, chan int) (int, error) { return 0, nil }, nil)
		},
	} {
		t.Run(want, func(t *testing.T) {
			b := only(logs("n"))
			spoil(b)
			errorIs(t, errOf(b.Compile(graph.Config{})), nil, want)
		})
	}
}

func TestABadRouterIsOneProblem(t *testing.T) {
	b := only(logs("n"))
	b.AddNode("worker", logs("worker"))
	b.AddEdge("worker", graph.End)
	b.AddConditionalEdges("n", nil)
	_, err := b.Compile(graph.Config{})
	errorIs(t, err, nil, `router after "n"`)
	same(t, "problems", strings.Count(err.Error(), "\n  - "), 1)
}

func TestACompiledGraphIsSeparateFromItsBuilder(t *testing.T) {
	b := only(logs("n"))
	g := inMemory(t, b)
	b.AddNode("late", logs("late"))
	b.AddEdge("n", "late")
	logIs(t, done(t)(g.Start(t.Context(), "r", ledger{})), "n")
}
