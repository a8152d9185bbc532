package teamfile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
)

func (l *loader) routing(path string, at *yamltree.Node, spec routingSpec, team teamSpec, byExample bool) nodes.Routing {
	l.places[path] = at
	var routing nodes.Routing
	for _, r := range spec.Rules {
		routing.Rules = append(routing.Rules, nodes.Rule{Worker: r.Worker, Keywords: r.Keywords, Pattern: r.Pattern, When: r.When, Label: r.Label})
	}
	var choices []conditions.Choice
	var examples *yamltree.Node
	for _, entry := range team.Agents {
		w := entry.Value
		if w.Standby {
			l.refuse(w.Node, "a worker on standby", "examples")
			continue
		}
		choices = append(choices, conditions.Choice{To: workerID(entry), Description: w.describe(), Examples: w.Examples})
		if len(w.Examples) > 0 {
			examples = cmp.Or(examples, w.At("examples"))
		}
	}
	text := func(r nodes.Request) string { return r.Text }
	var routers []graph.Router[nodes.Request]
	if byExample && examples != nil {
		l.places[path+".Router"] = examples
		routers = append(routers, conditions.Examples(text, choices...))
	}
	if spec.RouterModel != "" {
		model, _ := l.model(at.At("router_model"), spec.RouterModel, "")
		routers = append(routers, conditions.LLM(model, text, choices...))
	}
	if len(routers) > 0 {
		routing.Router = conditions.First(routers...)
	}
	return routing
}

const requestMark = "{request}"

// plan returns the fixed plan as a function, or nil. As a subtask may only wait
// for those above it, there can be no cycle.
func (l *loader) plan(subtasks []subtaskSpec, workers []string) func(context.Context, nodes.Request) ([]nodes.Delegation, error) {
	if len(subtasks) == 0 {
		return nil
	}
	var plan []nodes.Delegation
	var ids []string
	for _, s := range subtasks {
		id := cmp.Or(s.ID, s.Worker)
		if !slices.Contains(workers, s.Worker) {
			l.fail(s.At("worker"), "there is no worker %q%s", s.Worker, suggest.Hint(s.Worker, workers))
		}
		if slices.Contains(ids, id) {
			l.fail(s.At("id"), "two subtasks have the ID %q; give each its own id", id)
		}
		for i, after := range s.After {
			if !slices.Contains(ids, after) {
				l.fail(s.At("after").Item(i), "no subtask above this one has the ID %q%s", after, suggest.Hint(after, ids))
			}
		}
		ids = append(ids, id)
		plan = append(plan, nodes.Delegation{
			ID: id, Worker: s.Worker, Goal: cmp.Or(strings.TrimSpace(s.Goal), requestMark), Constraints: s.Constraints, Expect: s.Expect,
			After: s.After, Optional: s.Optional, MaxTurns: s.MaxTurns, MaxTokens: s.MaxTokens,
		})
	}
	return func(_ context.Context, r nodes.Request) ([]nodes.Delegation, error) {
		filled, fill := slices.Clone(plan), strings.NewReplacer(requestMark, r.Text).Replace
		for i, d := range plan {
			d.Goal, d.Constraints, d.Expect, d.After = fill(d.Goal), fill(d.Constraints), fill(d.Expect), slices.Clone(d.After)
			filled[i] = d
		}
		return filled, nil
	}
}
