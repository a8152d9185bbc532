package nodes_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// Scripted models stand in for real ones, which come from package models.
func ExampleTeam() {
	ctx, store := context.Background(), checkpoint.NewMemory()
	strong := modeltest.New(
		modeltest.Call("delegate", `{"id": "facts", "worker": "researcher", "goal": "Find out what a reeve did."}`).
			AndCall("delegate", `{"id": "text", "worker": "writer", "goal": "Write one sentence.", "after": ["facts"]}`),
		modeltest.Call("finish", `{"forward": "text"}`))
	cheap := modeltest.New(modeltest.Text("Ran an estate's workers."), modeltest.Text("A reeve ran an estate's workers."))

	team := nodes.Team{
		Supervisor: nodes.Supervisor{Model: strong},
		Workers: []nodes.Worker{
			{Name: "researcher", Description: "Finds facts", Agent: &nodes.Agent{Model: cheap}},
			{Name: "writer", Description: "Writes plain prose", Agent: &nodes.Agent{Model: cheap, Instructions: "Be brief."}},
		},
	}
	g, err := team.Compile(graph.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	run, err := g.Start(ctx, "question-1", nodes.State{Request: "What was a reeve?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State.Outcome, "-", run.State.Answer)
	// Output: completed - A reeve ran an estate's workers.
}

// Rules and Go functions make a team that needs no model.
func ExampleAddTeam() {
	type Ticket struct {
		Customer int         `json:"customer"`
		Text     string      `json:"text"`
		Team     nodes.State `json:"team"`
		Closed   bool        `json:"closed"`
	}
	customer := nodes.NewValue[int]("customer")
	desk := func(name string) nodes.Worker {
		return nodes.Worker{Name: name, Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
			n, err := customer.Get(ctx)
			return nodes.Report{Output: fmt.Sprintf("The %s desk has helped customer %d.", name, n)}, err
		}}
	}
	team := nodes.Team{
		Workers: []nodes.Worker{desk("billing"), desk("orders"), desk("signup")},
		Route: nodes.Routing{Rules: []nodes.Rule{
			{Worker: "billing", Keywords: []string{"refund", "money back"}},
			{Worker: "orders", Pattern: `order \d+`},
		}},
	}

	b := graph.New[Ticket]("support")
	nodes.AddTeam(b, team, nodes.Binding[Ticket]{
		State:   func(t *Ticket) *nodes.State { return &t.Team },
		Request: func(t Ticket) string { return t.Text },
		Values:  []nodes.Derived[Ticket]{nodes.Derive(customer, func(t Ticket) int { return t.Customer })},
		Router:  conditions.CEL[Ticket](conditions.When(`state.customer == 0`, "signup")),
		Next:    "close",
	})
	b.AddNode("close", func(_ context.Context, t *Ticket) error {
		t.Closed = t.Team.Outcome.Answered()
		return nil
	})
	b.SetEntry(nodes.SupervisorNode)
	b.AddEdge("close", graph.End)

	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		log.Fatal(err)
	}
	run, err := g.Start(context.Background(), "ticket-7", Ticket{Customer: 31, Text: "Return order 1042 and refund it."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State.Team.Answer)
	fmt.Println("closed:", run.State.Closed)
	// Output:
	// The billing desk has helped customer 31.
	//
	// The orders desk has helped customer 31.
	// closed: true
}

func ExampleAgentNode() {
	ctx := context.Background()
	model := modeltest.New(modeltest.Call("refund", `{"order": 1042, "cents": 9900}`), modeltest.Text("It is refunded."))

	type Refund struct {
		Order int `json:"order" jsonschema:"the order's number"`
		Cents int `json:"cents"`
	}
	refund := nodes.NewTool("refund", "Refund an order.", func(_ context.Context, r Refund) (string, error) {
		return fmt.Sprintf("%d cents sent back", r.Cents), nil
	})
	refund.ApproveWhen = `args.cents > 5000`
	agent := nodes.Agent{Model: model, Instructions: "You handle refunds.", Tools: []nodes.Tool{refund}}

	type Chat struct {
		Messages []nodes.Message `json:"messages"`
	}
	b := graph.New[Chat]("chat")
	b.AddNode("agent", nodes.AgentNode(agent, func(c *Chat) *[]nodes.Message { return &c.Messages }))
	b.SetEntry("agent")
	b.AddEdge("agent", graph.End)
	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		log.Fatal(err)
	}

	run, err := g.Continue(ctx, "chat-1", func(c *Chat) {
		c.Messages = append(c.Messages, nodes.UserMessage("Refund order 1042."))
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, string(run.Questions[0].Payload))
	run, err = g.Resume(ctx, "chat-1", nodes.Approve(run.Questions[0].ID))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Status, run.State.Messages[3].Text)
	// Output:
	// paused {"agent":"agent","tool":"refund","arguments":{"cents":9900,"order":1042}}
	// done It is refunded.
}

func ExampleReplyAs() {
	ctx := context.Background()
	agent := nodes.Agent{Model: modeltest.New(modeltest.Call("respond", `{"topic": "billing", "urgent": true}`))}

	type Triage struct {
		Topic  string `json:"topic"`
		Urgent bool   `json:"urgent"`
	}
	history := []nodes.Message{nodes.UserMessage("I was charged twice!")}
	triage, err := nodes.ReplyAs[Triage](ctx, agent, &history)
	fmt.Println(triage, err)
	// Output: {billing true} <nil>
}
