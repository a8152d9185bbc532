package conditions

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/expr"
)

// Rule is a condition and its target. Make one with [When] or [Else].
type Rule struct {
	condition, to string
	isElse        bool
}

// When routes to a node, or to [graph.End], if the CEL expression is true. In
// it, `state` is the state, with its fields under their JSON names.
func When(expr, to string) Rule { return Rule{condition: expr, to: to} }

// Else routes to a node, or to [graph.End], if no rule is true. It comes last.
func Else(to string) Rule { return Rule{condition: "else", to: to, isElse: true} }

// CEL routes by the first true rule, and abstains if there is none and no [Else].
//
// The rules are type-checked against S, and Compile reports every mistake. A
// rule that cannot be evaluated, as on a missing map key or after two seconds in
// a loop, is an error and not false.
func CEL[S any](rules ...Rule) graph.Router[S] { return newRuleRouter[S](rules, false) }

// CELAll is like [CEL] but routes by every true rule, so that their targets run
// in parallel. [Else] applies only when none is true.
func CELAll[S any](rules ...Rule) graph.Router[S] { return newRuleRouter[S](rules, true) }

type ruleRouter[S any] struct {
	all       bool
	rules     []compiledRule[S]
	otherwise []graph.Route
	abstain   error
	edges     []graph.Edge
	err       error
	// Rules read the state through a pointer, which would move every call's
	// copy of it to the heap.
	states sync.Pool
}

type compiledRule[S any] struct {
	program *expr.Program[S]
	routes  []graph.Route // has no spare capacity, so that append copies it
}

func newRuleRouter[S any](rules []Rule, all bool) *ruleRouter[S] {
	r := &ruleRouter[S]{
		all:     all,
		abstain: fmt.Errorf("conditions: no rule is true and there is no Else: %w", graph.ErrNoRoute),
		states:  sync.Pool{New: func() any { return new(S) }},
	}
	var problems []error
	if len(rules) == 0 {
		problems = append(problems, errors.New("conditions: no rules; give at least one When or Else"))
	}
	for i, rule := range rules {
		if rule.to == "" {
			problems = append(problems, ruleError(i, errors.New("no target; name a node or graph.End")))
		} else {
			r.edges = append(r.edges, graph.Edge{To: rule.to, Label: rule.condition})
		}
		if err := r.add(rule, i == len(rules)-1); err != nil {
			problems = append(problems, ruleError(i, err))
		}
	}
	r.err = errors.Join(problems...)
	return r
}

func (r *ruleRouter[S]) add(rule Rule, last bool) error {
	routes := []graph.Route{{To: rule.to, Reason: "rule: " + rule.condition}}
	if rule.isElse {
		if !last {
			return errors.New("there may be only one Else, and it must come last")
		}
		r.otherwise = routes
		return nil
	}
	program, err := expr.Compile[S]("state", rule.condition)
	r.rules = append(r.rules, compiledRule[S]{program, routes})
	return err
}

func ruleError(index int, err error) error {
	return fmt.Errorf("conditions: rule %d: %w", index+1, err)
}

func (r *ruleRouter[S]) Edges() ([]graph.Edge, error) { return r.edges, r.err }

func (r *ruleRouter[S]) Route(ctx context.Context, s S) ([]graph.Route, error) {
	if r.err != nil {
		return nil, r.err
	}
	state := r.states.Get().(*S)
	*state = s
	routes, err := r.match(ctx, state)
	*state = *new(S) // the pool must not keep a run's data alive
	r.states.Put(state)
	return routes, err
}

func (r *ruleRouter[S]) match(ctx context.Context, state *S) ([]graph.Route, error) {
	var routes []graph.Route
	for i, rule := range r.rules {
		holds, err := rule.program.Eval(ctx, state)
		switch {
		case err != nil:
			return nil, ruleError(i, err)
		case !holds:
		case !r.all:
			return rule.routes, nil
		case routes == nil:
			routes = rule.routes
		default:
			routes = append(routes, rule.routes...)
		}
	}
	switch {
	case routes != nil:
		return routes, nil
	case r.otherwise != nil:
		return r.otherwise, nil
	default:
		return nil, r.abstain
	}
}
