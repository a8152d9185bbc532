package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	dag "github.com/dominikbraun/graph"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/effectname"
)

// codedPlan is the subtasks that rules or Team.Plan made of a request.
type codedPlan struct {
	Subtasks []Subtask `json:"subtasks,omitempty"`
	Routed   bool      `json:"routed,omitempty"`
}

func (v *visit) planInCode(ctx context.Context) (codedPlan, error) {
	plan, err := v.routeRequest(ctx)
	routed := len(plan) > 0
	if err == nil && !routed && v.Plan != nil {
		plan, err = v.callPlan(ctx)
	}
	if err != nil {
		return codedPlan{}, err
	}
	var inputs []string // What a nested team was given goes to each subtask that starts its plan.
	for _, sub := range v.state.Subtasks {
		if sub.Turn == 0 {
			inputs = append(inputs, sub.ID)
		}
	}
	for i := range plan {
		if len(plan[i].After) == 0 {
			plan[i].After = inputs
		}
	}
	plan, problems := v.checkPlan(plan, v.workerNames())
	if len(problems) > 0 {
		return codedPlan{}, fmt.Errorf("nodes: the plan of team %q cannot run: %s", v.Name, strings.Join(problems, "; "))
	}
	return codedPlan{plan, routed}, nil
}

func (v *visit) routeRequest(ctx context.Context) (plan []Subtask, err error) {
	var picks []pick
	if v.stateRouter != nil || v.route.router != nil { // They may call a model.
		err = budget.Check(ctx, "route")
	}
	if err == nil && v.stateRouter != nil {
		picks, err = picksOf(v.stateRouter(ctx))
	}
	if err == nil && len(picks) == 0 {
		picks, err = v.route.pick(ctx, v.state.Request)
	}
	for _, p := range picks {
		if lastWithID(plan, p.Worker) < 0 {
			plan = append(plan, Subtask{
				Delegation: Delegation{ID: p.Worker, Worker: p.Worker, Goal: v.state.Request},
				RoutedBy:   p.By, RouteReason: p.Reason,
			})
		}
	}
	return plan, err
}

func (v *visit) callPlan(ctx context.Context) ([]Subtask, error) {
	request, err := newRequest(ctx, v.state.Request)
	if err != nil {
		return nil, err
	}
	delegations, err := v.Plan(ctx, request)
	if errors.Is(err, graph.ErrNoRoute) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("nodes: Plan: %w", err)
	}
	plan, err := v.assignWorkers(ctx, delegations, byPlan)
	unnamed := map[string]int{}
	for i, sub := range plan {
		if sub.ID != "" {
			continue
		}
		plan[i].ID = sub.Worker
		if unnamed[sub.Worker]++; unnamed[sub.Worker] > 1 {
			plan[i].ID += fmt.Sprint("-", unnamed[sub.Worker])
		}
	}
	return plan, err
}

// assignWorkers makes subtasks of delegations, with the workers that Team.Assign picks.
func (v *visit) assignWorkers(ctx context.Context, delegations []Delegation, by string) ([]Subtask, error) {
	plan := make([]Subtask, len(delegations))
	for i, d := range delegations {
		d.Goal, d.Constraints, d.Expect = chat.Clean(d.Goal), chat.Clean(d.Constraints), chat.Clean(d.Expect)
		plan[i] = Subtask{Delegation: d, RoutedBy: by}
		if !v.assign.isSet() {
			continue
		}
		if v.assign.router != nil { // It may call a model.
			if err := budget.Check(ctx, "assign"); err != nil {
				return nil, err
			}
		}
		picks, err := graph.Do(ctx, "assign "+effectname.Hash([]byte(d.Goal)), func(ctx context.Context) ([]pick, error) { return v.assign.pick(ctx, d.Goal) })
		if err != nil {
			return nil, err
		}
		if len(picks) > 0 && (d.Worker == "" || !hasFailed(v.state.Current(), picks[0].Worker)) {
			plan[i].Worker, plan[i].RoutedBy, plan[i].RouteReason = picks[0].Worker, picks[0].By, picks[0].Reason
		}
	}
	return plan, nil
}

const maxIDLength = 80

// checkPlan returns the plan with each subtask after its dependencies, or all that is wrong with it.
func (v *visit) checkPlan(plan []Subtask, choices []string) ([]Subtask, []string) {
	var problems []string
	index := map[string]int{}
	for i, sub := range plan {
		if _, taken := index[sub.ID]; taken {
			problems = append(problems, fmt.Sprintf("two subtasks have the id %q", sub.ID))
		}
		index[sub.ID] = i
	}
	for i := range plan {
		sub := &plan[i]
		report := func(format string, args ...any) {
			problems = append(problems, fmt.Sprintf("subtask %q: ", sub.ID)+fmt.Sprintf(format, args...))
		}
		if blank(sub.ID) || len(sub.ID) > maxIDLength || sub.ID != chat.Clean(sub.ID) || strings.ContainsAny(sub.ID, "[]/") || strings.ContainsFunc(sub.ID, unicode.IsControl) {
			report("the id must be 1 to %d characters on one line, without [, ] or /", maxIDLength)
		}
		if w, known := v.byName[sub.Worker]; !known || sub.RoutedBy == byModel && w.Standby {
			report("there is no worker %q; the workers are %s", sub.Worker, strings.Join(choices, ", "))
		} else {
			sub.Optional = sub.Optional || w.Optional
		}
		if blank(sub.Goal) {
			report("the goal is empty")
		}
		if sub.MaxTurns < 0 || sub.MaxTokens < 0 {
			report("max_turns and max_tokens cannot be negative")
		}
		var after []string
		for _, id := range sub.After {
			if !slices.Contains(after, id) {
				after = append(after, id)
			}
			if _, planned := index[id]; planned {
				continue
			}
			if earlier, ok := v.state.Subtask(id); !ok {
				report("after names %q, which does not exist; the ids are %s", id, knownIDs(slices.Concat(v.state.Subtasks, plan)))
			} else if earlier.Status != Done {
				report("after names %q, which is %s and has no report", id, earlier.Status)
			}
		}
		sub.After = after
	}
	if len(problems) > 0 {
		return nil, problems
	}
	if problems = cycles(plan, index); len(problems) > 0 {
		return nil, problems
	}
	return inOrder(plan, index), nil
}

// knownIDs lists the newest IDs.
func knownIDs(subtasks []Subtask) string {
	var ids []string
	for _, sub := range subtasks[max(len(subtasks)-40, 0):] {
		ids = append(ids, sub.ID)
	}
	return cmp.Or(strings.Join(ids, ", "), "none")
}

func cycles(plan []Subtask, index map[string]int) []string {
	var problems []string
	g := dag.New(dag.StringHash, dag.Directed())
	var errs []error
	for _, sub := range plan {
		errs = append(errs, g.AddVertex(sub.ID))
	}
	for _, sub := range plan {
		for _, id := range sub.After {
			if id == sub.ID {
				problems = append(problems, fmt.Sprintf("subtask %q is in a cycle: it comes after itself", id))
			} else if _, planned := index[id]; planned {
				errs = append(errs, g.AddEdge(sub.ID, id))
			}
		}
	}
	components, err := dag.StronglyConnectedComponents(g)
	if err = errors.Join(append(errs, err)...); err != nil {
		return []string{err.Error()}
	}
	for _, ids := range components {
		if len(ids) > 1 {
			slices.Sort(ids)
			problems = append(problems, "these subtasks wait for each other in a cycle: "+strings.Join(ids, ", "))
		}
	}
	slices.Sort(problems)
	return problems
}

// inOrder keeps the plan's order, but moves each dependency ahead of the first subtask that needs it.
func inOrder(plan []Subtask, index map[string]int) []Subtask {
	ordered, placed := make([]Subtask, 0, len(plan)), make([]bool, len(plan))
	var place func(int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		for _, id := range plan[i].After {
			if at, planned := index[id]; planned {
				place(at)
			}
		}
		ordered = append(ordered, plan[i])
	}
	for i := range plan {
		place(i)
	}
	return ordered
}
