package main

import (
	"context"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

// job is the state of one run.
type job struct {
	Team nodes.State `json:"team"`
	// Failures is the output of the last go test, or empty if it passed.
	Failures string `json:"failures"`
}

func build(lead, worker llms.Model, f folder) *graph.Builder[job] {
	goTest := nodes.Gate{
		Name:     "go test",
		Feedback: "go test ./... fails:",
		Func:     func(ctx context.Context, _ nodes.Brief, _ nodes.Report) (string, error) { return f.test(ctx) },
	}
	team := nodes.Team{
		Supervisor: nodes.Supervisor{
			Model: lead,
			Instructions: "You lead work on a Go module. Have the implementer make the change, and then the tester test it. " +
				"They share one folder, so put each subtask after the one before. " +
				"If a test fails, decide whether the code or the test is wrong, and delegate the fix.",
		},
		Workers: []nodes.Worker{{
			Name:        "implementer",
			Description: "Writes Go code. Cannot change tests.",
			Agent: &nodes.Agent{
				Model:        worker,
				Instructions: "You write plain, idiomatic Go. Read the code before you change it. Your work must pass go test.",
				Tools:        f.tools(sources),
			},
			Gates: []nodes.Gate{goTest},
		}, {
			Name:        "tester",
			Description: "Writes Go tests. Cannot change other code.",
			Agent: &nodes.Agent{
				Model:        worker,
				Instructions: "You write table-driven Go tests, edge cases included. Never weaken a test to hide a bug in the code.",
				Tools:        f.tools(tests),
			},
			Gates: []nodes.Gate{goTest},
		}},
		Budget: nodes.Budget{Delegations: 12, Tokens: 500_000},
	}

	b := graph.New[job]("devteam")
	nodes.AddTeam(b, team, nodes.Binding[job]{State: func(j *job) *nodes.State { return &j.Team }, Next: "go test"})
	b.SetEntry(nodes.SupervisorNode)
	// Whatever the supervisor says, the tests have the last word.
	b.AddNode("go test", func(ctx context.Context, j *job) (err error) {
		j.Failures, err = f.test(ctx)
		return err
	})
	b.AddEdge("go test", graph.End)
	return b
}
