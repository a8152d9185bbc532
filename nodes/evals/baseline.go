package evals

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/nodes"
)

// baseline is the whole team, its workers' models included, and one agent that
// holds all its tools and instructions. Both are judged by what can be seen from
// outside: the answer, and the tools that they ask for.
type baseline struct {
	team  *graph.Graph[nodes.State]
	agent *graph.Graph[conversation]

	single    nodes.Agent
	realTools bool
	// owners holds, by tool, the workers of the outermost team that have it.
	owners  map[string][]string
	renamed map[string]string
}

type conversation struct {
	Values   map[string]json.RawMessage `json:"values"`
	Messages []nodes.Message            `json:"messages"`
	Answer   string                     `json:"answer"`
}

func newBaseline(team nodes.Team, cfg Config, graphs graph.Config) (_ *baseline, err error) {
	b := &baseline{realTools: cfg.RealTools, owners: map[string][]string{}, renamed: map[string]string{}}
	b.single = nodes.Agent{
		Name: "baseline", Model: cfg.BaselineModel, Price: cfg.BaselinePrice,
		Instructions: "Answer the user's request yourself, with the tools that you have. Your duties follow.",
	}
	team = clone(team)
	b.absorb(&team, "")
	if b.single.Model == nil {
		return nil, errors.New("evals: the baseline needs a model that can call tools, and the team has none; set BaselineModel")
	}
	if err := b.single.Validate(); err != nil {
		return nil, fmt.Errorf("evals: the baseline: %w", err)
	}
	if b.team, err = team.Compile(graphs); err != nil {
		return nil, err
	}
	builder := graph.New[conversation]("baseline")
	builder.AddNode("agent", b.reply)
	builder.SetEntry("agent")
	builder.AddEdge("agent", graph.End)
	b.agent, err = builder.Compile(graphs)
	return b, err
}

// absorb gives the single agent all that a team has, and stubs both alike.
func (b *baseline) absorb(team *nodes.Team, above string) {
	team.ReviewPlan = team.ReviewPlan && b.realTools
	b.instruct(team.Context, team.Supervisor.Instructions)
	b.offerModel(nodes.Agent{Model: team.Supervisor.Model, Price: team.Supervisor.Price, TextOnly: team.Supervisor.TextOnly})
	var coded []string
	for i, w := range team.Workers {
		owner := cmp.Or(above, w.Name)
		switch {
		case w.Team != nil:
			b.absorb(w.Team, owner)
		case w.Agent != nil:
			b.instruct(w.Description, w.Agent.Instructions)
			b.offerModel(*w.Agent)
			stubTools(w.Agent, owner, b.realTools)
			for _, tool := range w.Agent.Tools {
				b.addTool(tool, owner)
			}
		default:
			team.Workers[i], coded = b.stubCode(w, owner), append(coded, w.Name)
		}
	}
	for i, w := range team.Workers {
		// A stub cannot pass a report.
		team.Workers[i].Gates = slices.DeleteFunc(w.Gates, func(g nodes.Gate) bool { return slices.Contains(coded, g.Worker) })
		for _, gate := range team.Workers[i].Gates {
			if gate.Reviewer != nil {
				stubTools(gate.Reviewer, cmp.Or(above, w.Name), b.realTools)
			}
		}
	}
}

func (b *baseline) instruct(paragraphs ...string) {
	if text := strings.TrimSpace(strings.Join(paragraphs, "\n")); text != "" {
		b.single.Instructions += "\n\n" + text
	}
}

func (b *baseline) offerModel(a nodes.Agent) {
	if b.single.Model == nil && !a.TextOnly {
		b.single.Model, b.single.Price = a.Model, a.Price
	}
}

// stubCode stubs a worker that is a function or a graph. To the single agent it is a tool.
func (b *baseline) stubCode(w nodes.Worker, owner string) nodes.Worker {
	if w.Standby {
		return stubWorker(w, owner)
	}
	type task struct {
		Goal string `json:"goal" jsonschema:"what to do"`
	}
	b.addTool(nodes.NewTool(w.Name, w.Description, func(ctx context.Context, _ task) (string, error) {
		return stubReport(ctx, owner), nil
	}), owner)
	stub := stubWorker(w, owner)
	report := stub.Func
	stub.Func = func(ctx context.Context, brief nodes.Brief) (nodes.Report, error) {
		trialOf(ctx).used(w.Name)
		return report(ctx, brief)
	}
	return stub
}

// addTool keeps one of several equal tools, and numbers others that share a name.
func (b *baseline) addTool(tool nodes.Tool, owner string) {
	original := tool.Name
	b.owners[original] = append(b.owners[original], owner)
	for n := 2; ; n++ {
		at := slices.IndexFunc(b.single.Tools, func(t nodes.Tool) bool { return t.Name == tool.Name })
		if at < 0 && tool.Name != "respond" { // An agent keeps that name for its typed answers.
			break
		}
		if at >= 0 && sameTool(b.single.Tools[at], tool) {
			return
		}
		tool.Name = fmt.Sprintf("%s_%d", clip.Head(original, 56), n)
	}
	b.single.Tools, b.renamed[tool.Name] = append(b.single.Tools, tool), original
}

func sameTool(a, b nodes.Tool) bool {
	return a.Description == b.Description && bytes.Equal(a.Schema, b.Schema) && a.Approve == b.Approve && a.ApproveWhen == b.ApproveWhen
}

func (b *baseline) reply(ctx context.Context, c *conversation) (err error) {
	for name, value := range c.Values {
		if ctx, err = nodes.NewValue[json.RawMessage](name).With(ctx, value); err != nil {
			return err
		}
	}
	c.Answer, err = b.single.Reply(ctx, &c.Messages)
	return err
}

func (b *baseline) runTeam(ctx context.Context, t *trial) Result {
	t.request(ctx, b.team)
	return b.judge(t)
}

func (b *baseline) runAgent(ctx context.Context, t *trial) Result {
	t.renamed = b.renamed
	t.result.Answer = play(ctx, t, b.agent, conversation{Values: t.Values, Messages: []nodes.Message{nodes.UserMessage(t.Request)}}).Answer
	return b.judge(t)
}

// judge wants a tool of each expected worker that has any, and none of another.
func (b *baseline) judge(t *trial) Result {
	r := &t.result
	r.Unscored = len(b.owners) == 0 && !t.checksText() && r.Error == ""
	r.Problems = slices.Concat(t.textProblems(r.Answer), t.toolProblems())
	if t.Workers == nil {
		return r.judged()
	}
	expected := func(worker string) bool { return slices.Contains(t.Workers, worker) }
	var equipped, reached []string
	for _, owners := range b.owners {
		equipped = append(equipped, owners...)
	}
	for _, tool := range r.Tools {
		owners := b.owners[tool]
		if reached = append(reached, owners...); owners != nil && !slices.ContainsFunc(owners, expected) {
			r.Problems = append(r.Problems, fmt.Sprintf("asked for %s, a tool of %s", tool, label(sortedSet(owners))))
		}
	}
	for _, worker := range r.Expected {
		if slices.Contains(equipped, worker) && !slices.Contains(reached, worker) {
			r.Problems = append(r.Problems, "asked for no tool of "+worker)
		}
	}
	return r.judged()
}
