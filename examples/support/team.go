package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

// ticket is the state of one run.
type ticket struct {
	Text string      `json:"text"`
	Team nodes.State `json:"team"`
	// A person who is asked either picks Workers or writes the Reply.
	Workers []string `json:"workers"`
	Reply   string   `json:"reply"`
}

func (t ticket) reply() string { return cmp.Or(t.Reply, t.Team.Answer) }

var (
	workerNames = []string{"orders", "billing", "policy"}
	theMessage  = nodes.NewValue[message]("message")
)

// compile builds the desk. The model may be nil.
func compile(s *shop, model llms.Model, store checkpoint.Store) (*graph.Graph[ticket], error) {
	team := nodes.Team{
		Workers: []nodes.Worker{
			{Name: "orders", Description: "Where an order is, and returning it", Func: s.orders},
			{Name: "billing", Description: "Payments and refunds for an order", Func: s.billing,
				Retry: graph.RetryPolicy{Attempts: 3, Backoff: 50 * time.Millisecond}},
			{Name: "policy", Description: "The shop's terms for returns, refunds, shipping and warranty", Func: s.policy},
		},
		// Every rule that matches counts, and the workers' outputs are joined into one reply.
		Route: nodes.Routing{Rules: []nodes.Rule{
			{Worker: "orders", When: `request.values.message.parcel`},
			{Worker: "billing", When: `request.values.message.money`},
			{Worker: "policy", Keywords: []string{"policy", "policies", "warranty", "shipping cost"}},
		}},
	}
	if model != nil {
		var choices []conditions.Choice
		for _, w := range team.Workers {
			choices = append(choices, conditions.Choice{To: w.Name, Description: w.Description})
		}
		team.Route.Router = conditions.LLM(model, func(r nodes.Request) string { return r.Text }, choices...)
	}

	b := graph.New[ticket]("support")
	nodes.AddTeam(b, team, nodes.Binding[ticket]{
		State:   func(t *ticket) *nodes.State { return &t.Team },
		Request: func(t ticket) string { return t.Text },
		Values:  []nodes.Derived[ticket]{nodes.Derive(theMessage, func(t ticket) message { return readMessage(t.Text) })},
		Router:  graph.RouteFunc(pickedByPerson, workerNames...),
		Then: conditions.CEL[ticket](
			conditions.When(`state.team.outcome == "completed"`, graph.End),
			conditions.Else("person")),
	})
	b.SetEntry(nodes.SupervisorNode)
	b.AddNode("person", person)
	b.AddConditionalEdges("person", conditions.CEL[ticket](
		conditions.When(`state.reply == ""`, nodes.SupervisorNode),
		conditions.Else(graph.End)))
	return b.Compile(graph.Config{Store: store})
}

// person takes the messages that nothing routed, and those that a worker failed.
func person(ctx context.Context, t *ticket) error {
	question := "Who should take this (orders, billing, policy), or what is the reply?"
	for _, sub := range t.Team.Current() {
		if sub.Status == nodes.Failed {
			question = sub.Worker + " failed: " + sub.Error + ". " + question
		}
	}
	answer, err := nodes.Escalate(ctx, question)
	if err != nil {
		return err
	}
	t.Workers = strings.Fields(strings.ToLower(strings.ReplaceAll(answer, ",", " ")))
	if slices.ContainsFunc(t.Workers, func(word string) bool { return !slices.Contains(workerNames, word) }) {
		t.Workers, t.Reply = nil, answer
	}
	return nil
}

func pickedByPerson(_ context.Context, t ticket) ([]graph.Route, error) {
	if len(t.Workers) == 0 {
		return nil, graph.ErrNoRoute
	}
	return graph.To(t.Workers...), nil
}
