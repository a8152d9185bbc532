package nodes_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
)

type both struct{ Left, Right nodes.State }

// sideBySide runs two teams at once in one graph.
func sideBySide(t *testing.T, team func() nodes.Team) graph.Run[both] {
	b := graph.New[both]("both")
	b.AddNode("split", func(context.Context, *both) error { return nil })
	b.SetEntry("split")
	for prefix, state := range map[string]func(*both) *nodes.State{
		"left-": func(s *both) *nodes.State { return &s.Left }, "right-": func(s *both) *nodes.State { return &s.Right },
	} {
		nodes.AddTeam(b, team(), nodes.Binding[both]{State: state, Prefix: prefix, Request: func(both) string { return "go" }})
		b.AddEdge("split", prefix+nodes.SupervisorNode)
	}
	return assert.Must(assert.Must(b.Compile(graph.Config{})).Start(t.Context(), runID, both{}))
}

func TestTwoTeamsAtOnceKeepTheirOwnBudgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := sideBySide(t, func() nodes.Team {
			team, _ := tireless(nodes.Budget{Tokens: 450, Delegations: 3})
			return team
		})
		want := nodes.Usage{Delegations: 2, Tokens: 500, Cost: 0.05}
		assert.Alike(t, "usage", []nodes.Usage{run.State.Left.Usage, run.State.Right.Usage}, []nodes.Usage{want, want})
		assert.Alike(t, "the run's tokens", run.Meters["tokens"], 1000)
	})
}

func TestTwoTeamsAtOnceMayUseTheSameIDs(t *testing.T) {
	run := sideBySide(t, func() nodes.Team {
		return planned([]nodes.Delegation{task("a", "x", "1"), task("b", "x", "2", "a")}, echo("x"))
	})
	assert.Alike(t, "answers", []string{run.State.Left.Answer, run.State.Right.Answer}, []string{"x(2<x(1))", "x(2<x(1))"})
}
