package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/effectname"
	"github.com/reeve-go/reeve/internal/notes"
)

// visit is one run of the supervisor node. It ends with subtasks pending, or with an outcome.
type visit struct {
	*team
	state *State
	// fresh is set when the visit begins a turn.
	fresh       bool
	stateRouter func(context.Context) ([]graph.Route, error)
}

// nesting counts the teams above a task, also those with a user's graph in between.
type nesting struct{ depth, max int }

type nestingKey struct{}

// enter puts the team's budget in force.
func (t *team) enter(ctx context.Context, b books) context.Context {
	n, _ := ctx.Value(nestingKey{}).(nesting)
	ctx = context.WithValue(ctx, nestingKey{}, nesting{n.depth + 1, cmp.Or(n.max, t.MaxDepth)})
	limit := budget.Limit{Max: t.limits, Since: b.Since}
	if t.Budget.AskToRaise {
		limit.Raise = t.askToRaise
	}
	return budget.Enter(budget.Open(ctx, b.Account), limit, &t.meters)
}

func (v *visit) run(ctx context.Context) error {
	s := v.state
	if v.fresh {
		if err := v.begin(ctx); err != nil {
			return err
		}
	}
	ctx = v.enter(withValues(ctx, s.Values), s.Progress.Books)
	err := v.decide(ctx)
	if stop, ok := errors.AsType[*budget.Stop](err); ok {
		_, outcome := kindOfBudget(stop.Kind)
		s.Progress.Stop = stop
		v.stopShort(ctx, outcome, stop.Error())
	} else if err != nil {
		return err
	}
	v.account(ctx)
	return nil
}

func (v *visit) begin(ctx context.Context) error {
	s := v.state
	if blank(s.Request) {
		return graph.Permanent(errors.New("nodes: the team has no request; set State.Request"))
	}
	if n, ok := ctx.Value(nestingKey{}).(nesting); ok && n.depth >= n.max {
		return graph.Permanent(fmt.Errorf("nodes: team %q is nested more than %d levels deep; raise MaxDepth on the outermost team", v.Name, n.max))
	}
	opened, err := graph.Do(ctx, "begin", func(ctx context.Context) (books, error) {
		account := graph.TaskPath(ctx)
		return books{account, budget.Mark(budget.Open(ctx, account))}, nil
	})
	*s = State{
		Request: chat.Clean(s.Request), Turn: s.Turn + 1, Progress: progress{Books: opened},
		Messages: s.Messages, Subtasks: s.Subtasks, Values: s.Values,
	}
	return err
}

func (v *visit) decide(ctx context.Context) error {
	s := v.state
	if s.Progress.Stop != nil {
		return s.Progress.Stop
	}
	var settled bool
	var err error
	if v.fresh {
		settled, err = v.startWithoutModel(ctx)
	} else {
		settled, err = v.mergeWithoutModel(ctx)
	}
	if settled || err != nil {
		return err
	}
	s.Progress.Routed = false
	return v.consult(ctx)
}

func (v *visit) startWithoutModel(ctx context.Context) (bool, error) {
	var plan codedPlan
	if v.stateRouter != nil || v.route.isSet() || v.Plan != nil {
		// The name keeps an Update during a pause from being given the plan for the old request.
		values, err := json.Marshal(v.state.Values)
		if err == nil {
			plan, err = graph.Do(ctx, "plan "+effectname.Hash([]byte(v.state.Request), values), v.planInCode)
		}
		if err != nil {
			return false, err
		}
	}
	outcome, reason := Unrouted, "no rule, router or plan took the request, and the supervisor has no model"
	if len(plan.Subtasks) > 0 {
		refusal, err := v.dispatch(ctx, plan.Subtasks)
		if refusal == "" {
			v.state.Progress.Routed = plan.Routed
			return true, err
		}
		outcome, reason = Rejected, refusal
	}
	if v.Supervisor.Model == nil {
		v.stopShort(ctx, outcome, reason)
	}
	return v.Supervisor.Model == nil, nil
}

func (v *visit) mergeWithoutModel(ctx context.Context) (bool, error) {
	s, hasModel := v.state, v.Supervisor.Model != nil
	if blockers := s.blockers(); len(blockers) > 0 {
		if !hasModel {
			v.stopShort(ctx, Incomplete, "required subtasks were not done: "+strings.Join(blockers, ", "))
		}
		return !hasModel, nil
	}
	if v.Merge != nil {
		request, err := newRequest(ctx, s.Request)
		if err != nil {
			return false, err
		}
		answer, err := v.Merge(ctx, request, slices.Clone(s.Current()))
		switch {
		case err == nil:
			v.finish(ctx, strings.ToValidUTF8(answer, "\uFFFD"))
			return true, nil
		case !errors.Is(err, graph.ErrNoRoute):
			return false, fmt.Errorf("nodes: Merge: %w", err)
		case hasModel:
			return false, nil
		}
	}
	if hasModel && !s.Progress.Routed {
		return false, nil
	}
	v.finish(ctx, s.joined())
	return true, nil
}

// dispatch registers a plan, unless a person refuses it. It returns the refusal.
func (v *visit) dispatch(ctx context.Context, plan []Subtask) (string, error) {
	s := v.state
	if v.ReviewPlan {
		if refusal, err := v.review(ctx, plan); refusal != "" || err != nil {
			return refusal, err
		}
	}
	for i, sub := range plan {
		if s.Progress.Stop == nil {
			err := budget.Delegate(ctx, "delegate")
			if !errors.As(err, &s.Progress.Stop) && err != nil {
				return "", err
			}
		}
		if sub.Turn, sub.Status = s.Turn, Pending; s.Progress.Stop != nil {
			sub.Status, sub.Error = Stopped, s.Progress.Stop.Error()
			graph.AddNote(ctx, notes.DelegationName, sub.note())
		}
		plan[i] = sub
	}
	s.Subtasks = append(s.Subtasks, plan...)
	if plan[0].Status == Stopped { // Otherwise what the budget allows runs first.
		return "", s.Progress.Stop
	}
	return "", nil
}

func (v *visit) review(ctx context.Context, plan []Subtask) (string, error) {
	request := PlanRequest{Request: v.state.Request}
	for _, sub := range plan {
		request.Subtasks = append(request.Subtasks, sub.Delegation)
	}
	answer, err := ReviewPlan.Ask(ctx, request)
	if err != nil || answer.Approve {
		return "", err
	}
	proposal, err := encode(request.Subtasks)
	refusal := "The plan was rejected, and none of it ran. Reason: " + cmp.Or(answer.Reason, "none given")
	v.remember("I propose this plan: "+proposal, refusal)
	return refusal, err
}

// remember keeps an exchange with a person in sight for the rest of the turn.
func (v *visit) remember(said, heard string) {
	v.state.Progress.Asked = append(v.state.Progress.Asked, Message{Role: AssistantRole, Text: said}, UserMessage(heard))
}
