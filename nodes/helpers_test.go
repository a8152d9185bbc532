package nodes_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	args    = map[string]any
	teamRun = graph.Run[nodes.State]
)

const runID = "run"

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			t.Errorf("%q should not be in:\n%s", s, text)
		}
	}
}

func compile(t *testing.T, team nodes.Team) *graph.Graph[nodes.State] {
	t.Helper()
	g, err := team.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func start(t *testing.T, team nodes.Team, request string) (*graph.Graph[nodes.State], teamRun) {
	t.Helper()
	g := compile(t, team)
	run, err := g.Start(t.Context(), runID, nodes.State{Request: request})
	if err != nil {
		t.Fatal(err)
	}
	return g, run
}

// ends runs the team, and checks that its turn ends with the outcome.
func ends(t *testing.T, team nodes.Team, want nodes.Outcome) nodes.State {
	t.Helper()
	_, run := start(t, team, "the request")
	return ended(t, run, want)
}

func ended(t *testing.T, run teamRun, want nodes.Outcome) nodes.State {
	t.Helper()
	if s := run.State; run.Status != graph.Done || s.Outcome != want {
		t.Fatalf("the run is %s with outcome %q (%s), want %q\nsubtasks: %+v", run.Status, s.Outcome, s.Reason, want, s.Subtasks)
	}
	return run.State
}

// asked returns the run's only question.
func asked[Q, S any](t *testing.T, run graph.Run[S], name string) (string, Q) {
	t.Helper()
	if run.Status != graph.Paused || len(run.Questions) != 1 || run.Questions[0].Name != name {
		t.Fatalf("the run is %s with questions %+v, want one named %q", run.Status, run.Questions, name)
	}
	var payload Q
	if err := json.Unmarshal(run.Questions[0].Payload, &payload); err != nil {
		t.Fatal(err)
	}
	return run.Questions[0].ID, payload
}

func resume[S any](t *testing.T, g *graph.Graph[S], answers ...graph.Answer) graph.Run[S] {
	t.Helper()
	run, err := g.Resume(t.Context(), runID, answers...)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func nextTurn(t *testing.T, g *graph.Graph[nodes.State], request string) teamRun {
	t.Helper()
	run, err := g.Continue(t.Context(), runID, func(s *nodes.State) { s.Request = request })
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// recorded returns the stored notes of one name, from every depth.
func recorded[N, S any](t *testing.T, g *graph.Graph[S], name string) []N {
	t.Helper()
	var found []N
	for event, err := range g.Runs().Events(t.Context(), runID, 0) {
		if err != nil {
			t.Fatal(err)
		}
		if event.Kind == graph.NoteEvent && event.Name == name {
			var note N
			if err := json.Unmarshal(event.Data, &note); err != nil {
				t.Fatal(err)
			}
			found = append(found, note)
		}
	}
	return found
}

func task(id, worker, goal string, after ...string) nodes.Delegation {
	return nodes.Delegation{ID: id, Worker: worker, Goal: goal, After: after}
}

func delegate(plan ...nodes.Delegation) modeltest.Reply {
	var reply modeltest.Reply
	for _, d := range plan {
		reply = reply.AndCall("delegate", d)
	}
	return reply
}

func finish(answer string) modeltest.Reply { return modeltest.Call("finish", args{"answer": answer}) }

func ledBy(m *modeltest.Model, workers ...nodes.Worker) nodes.Team {
	return nodes.Team{Supervisor: nodes.Supervisor{Model: m}, Workers: workers}
}

func planned(plan []nodes.Delegation, workers ...nodes.Worker) nodes.Team {
	return nodes.Team{Workers: workers, Plan: func(context.Context, nodes.Request) ([]nodes.Delegation, error) { return plan, nil }}
}

// solo is a team that gives one subtask to its first worker.
func solo(workers ...nodes.Worker) nodes.Team {
	return planned([]nodes.Delegation{task("a", workers[0].Name, "the goal")}, workers...)
}

// echo is a worker whose output is "name(goal<input<input)".
func echo(name string) nodes.Worker {
	return nodes.Worker{Name: name, Description: "The " + name + " desk", Func: func(_ context.Context, b nodes.Brief) (nodes.Report, error) {
		output := name + "(" + b.Goal
		for _, in := range b.Inputs {
			output += "<" + in.Report.Output
		}
		return nodes.Report{Output: output + ")"}, nil
	}}
}

func broken(name string) nodes.Worker {
	return nodes.Worker{Name: name, Func: func(context.Context, nodes.Brief) (nodes.Report, error) {
		return nodes.Report{}, errors.New(name + " is down")
	}}
}

func agentWorker(name string, m *modeltest.Model, tools ...nodes.Tool) nodes.Worker {
	return nodes.Worker{Name: name, Agent: &nodes.Agent{Model: m, Tools: tools}}
}

func always(reply modeltest.Reply) *modeltest.Model {
	return modeltest.Func(func(context.Context, modeltest.Request) modeltest.Reply { return reply })
}

func statuses(s nodes.State) []string {
	var all []string
	for _, sub := range s.Subtasks {
		all = append(all, sub.ID+" "+string(sub.Status))
	}
	return all
}

type refund struct {
	Order int `json:"order" jsonschema:"the order's number"`
	Cents int `json:"cents"`
}

// ledger has a refund tool, and remembers its calls.
type ledger struct {
	mu      sync.Mutex
	refunds []refund
}

func (l *ledger) tool() nodes.Tool {
	return nodes.NewTool("refund", "Refund an order.", func(_ context.Context, r refund) (string, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.refunds = append(l.refunds, r)
		return "refunded", nil
	})
}

func noArgs(name string, fn func(context.Context) (string, error)) nodes.Tool {
	return nodes.NewTool(name, "", func(ctx context.Context, _ struct{}) (string, error) { return fn(ctx) })
}

func constant(name, output string) nodes.Tool {
	return noArgs(name, func(context.Context) (string, error) { return output, nil })
}

type chat struct {
	Messages []nodes.Message `json:"messages"`
}

func chatGraph(a nodes.Agent, store checkpoint.Store) *graph.Graph[chat] {
	b := graph.New[chat]("chat")
	b.AddNode("agent", nodes.AgentNode(a, func(c *chat) *[]nodes.Message { return &c.Messages }))
	b.SetEntry("agent")
	b.AddEdge("agent", graph.End)
	return assert.Must(b.Compile(graph.Config{Store: store}))
}

func hello() chat { return chat{[]nodes.Message{nodes.UserMessage("hello")}} }

func startChat(t *testing.T, a nodes.Agent) (*graph.Graph[chat], graph.Run[chat]) {
	t.Helper()
	g := chatGraph(a, checkpoint.NewMemory())
	run, err := g.Start(t.Context(), runID, hello())
	if err != nil {
		t.Fatal(err)
	}
	return g, run
}

// results returns what the tools answered, and checks that each call has exactly one result.
func results(t *testing.T, history []nodes.Message) []string {
	t.Helper()
	var texts, calls, answered []string
	for _, m := range history {
		for _, call := range m.Calls {
			calls = append(calls, call.ID)
		}
		if m.Role == nodes.ToolRole {
			texts, answered = append(texts, m.Text), append(answered, m.CallID)
		}
	}
	assert.Alike(t, "calls answered", answered, calls)
	return texts
}
