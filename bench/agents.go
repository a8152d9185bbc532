package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

const finalAnswer = "That is all."

func agentDiskRow(size scale) row {
	r := row{name: "S5", title: "Agents' disk, scripted model", once: true, metrics: []metric{diskUsed}}
	few := size.of(20)
	for _, kind := range []struct {
		name string
		of   func(n int) measureFunc
	}{{"reeve, agent of %d turns", agentOf}, {"reeve, team of %d delegations", teamOf}} {
		short, long := fmt.Sprintf(kind.name, few), fmt.Sprintf(kind.name, 10*few)
		r.entries = append(r.entries, &entry{name: short, measure: kind.of(few)}, &entry{name: long, measure: kind.of(10 * few)})
		r.targets = append(r.targets, target{long, diskUsed, atMost, 12, short})
	}
	return r
}

// pages returns n different texts of 1 KiB.
func pages(n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = appending(n).message(i)[:1023] + "."
	}
	return texts
}

// agentOf has an agent read a page in each turn, and then answer.
func agentOf(turns int) measureFunc {
	type lookup struct {
		Page int `json:"page"`
	}
	type chat struct {
		Messages []nodes.Message `json:"messages"`
	}
	want := pages(turns)
	compile := func(store checkpoint.Store) (*graph.Graph[chat], error) {
		var script []modeltest.Reply
		for i := range turns {
			script = append(script, modeltest.Call("read", lookup{i}))
		}
		read := nodes.NewTool("read", "Reads a page", func(_ context.Context, l lookup) (string, error) { return want[l.Page], nil })
		agent := nodes.Agent{Model: modeltest.New(append(script, modeltest.Text(finalAnswer))...), Tools: []nodes.Tool{read}, MaxTurns: turns + 1}
		b := graph.New[chat]("chat")
		b.AddNode("agent", nodes.AgentNode(agent, func(c *chat) *[]nodes.Message { return &c.Messages }))
		b.SetEntry("agent")
		b.AddEdge("agent", graph.End)
		return b.Compile(graph.Config{Store: store})
	}
	return storedTexts(compile, chat{[]nodes.Message{nodes.UserMessage("Read every page.")}}, want, func(c chat) (texts []string) {
		for _, m := range c.Messages {
			if m.Role != nodes.UserRole && m.Text != "" {
				texts = append(texts, m.Text)
			}
		}
		return texts
	})
}

// teamOf has a supervisor delegate one page at a time to an agent, and then answer.
func teamOf(delegations int) measureFunc {
	want := pages(delegations)
	compile := func(store checkpoint.Store) (*graph.Graph[nodes.State], error) {
		var orders, reports []modeltest.Reply
		for i, page := range want {
			orders = append(orders, modeltest.Call("delegate", nodes.Delegation{ID: fmt.Sprint("page-", i), Worker: "writer", Goal: fmt.Sprint("Write page ", i)}))
			reports = append(reports, modeltest.Text(page))
		}
		orders = append(orders, modeltest.Call("finish", map[string]string{"answer": finalAnswer}))
		team := nodes.Team{
			Supervisor: nodes.Supervisor{Model: modeltest.New(orders...)},
			Workers:    []nodes.Worker{{Name: "writer", Description: "Writes a page", Agent: &nodes.Agent{Model: modeltest.New(reports...)}}},
			Budget:     nodes.Budget{Delegations: delegations, Tokens: -1},
		}
		return team.Compile(graph.Config{Store: store})
	}
	return storedTexts(compile, nodes.State{Request: "Write every page."}, want, func(s nodes.State) (texts []string) {
		for _, subtask := range s.Subtasks {
			texts = append(texts, subtask.Report.Output)
		}
		return append(texts, s.Answer)
	})
}

// storedTexts makes one run, and checks that the file holds the pages and then the answer.
func storedTexts[S any](compile func(checkpoint.Store) (*graph.Graph[S], error), input S, pages []string, texts func(S) []string) measureFunc {
	return func(ctx context.Context, t *trial) error {
		err := withGraph(t, compile, func(g *graph.Graph[S]) error {
			_, err := g.Start(ctx, runID(0), input)
			return err
		})
		if err != nil {
			return err
		}
		return withGraph(t, compile, func(g *graph.Graph[S]) error {
			run, err := g.Load(ctx, runID(0))
			if got := texts(run.State); err == nil && !slices.Equal(got, append(slices.Clip(pages), finalAnswer)) {
				err = fmt.Errorf("wrong result: %d texts are stored, want %d pages in order and the answer", len(got), len(pages))
			}
			return err
		})
	}
}

func withGraph[S any](t *trial, compile func(checkpoint.Store) (*graph.Graph[S], error), use func(*graph.Graph[S]) error) error {
	return withStore(t, func(store checkpoint.Store) error {
		g, err := compile(store)
		if err != nil {
			return err
		}
		return use(g)
	})
}
