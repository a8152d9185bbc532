package conditions_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

// claimDesk is a supervisor whose workers close the claim and hand it back.
func claimDesk(router graph.Router[claim]) (*graph.Graph[claim], error) {
	b := graph.New[claim]("desk")
	b.AddNode("supervisor", func(context.Context, *claim) error { return nil })
	b.SetEntry("supervisor")
	b.AddConditionalEdges("supervisor", router)
	for _, name := range []string{"billing", "orders"} {
		b.AddNode(name, func(_ context.Context, c *claim) error {
			c.Seen, c.Closed = append(c.Seen, name), true
			return nil
		})
		b.AddEdge(name, "supervisor")
	}
	return b.Compile(graph.Config{Store: checkpoint.NewMemory()})
}

func TestCompileReportsEveryBadRuleAndNothingElse(t *testing.T) {
	_, err := claimDesk(conditions.First(
		conditions.CEL[claim](conditions.When(`state.clsoed`, graph.End), conditions.When(`state.cnets > 0`, "billing")),
		conditions.CELAll[claim](conditions.When(`state.text ==`, "billing")),
		conditions.Examples(claim.text, conditions.Choice{To: "orders"})))
	for _, want := range []string{"supervisor", `did you mean "closed"?`, `did you mean "cents"?`, "Syntax error", "nothing to learn"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "reach") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestARunThatNoRouterCanPlaceFailsAndGoesOnAfterAnUpdate(t *testing.T) {
	g, err := claimDesk(conditions.First(
		conditions.CEL[claim](conditions.When(`state.closed`, graph.End)),
		conditions.Examples(claim.text, deskChoices()...)))
	if err != nil {
		t.Fatal(err)
	}
	if dot := g.DOT(); !strings.Contains(dot, "state.closed") {
		t.Errorf("no label in %s", dot)
	}
	run, err := g.Start(t.Context(), "7", claim{Text: "tell me a joke"})
	if !errors.Is(err, graph.ErrNoRoute) || run.Status != graph.Failed || !strings.Contains(err.Error(), "supervisor") {
		t.Fatalf("got %s, %v", run.Status, err)
	}
	if _, err := g.Update(t.Context(), "7", func(c *claim) { c.Text = "track my order" }); err != nil {
		t.Fatal(err)
	}
	if run, err = g.Resume(t.Context(), "7"); err != nil || !slices.Equal(run.State.Seen, []string{"orders"}) {
		t.Fatalf("got %+v, %v", run, err)
	}
	var reasons []string
	for step, err := range g.History(t.Context(), "7") {
		if err != nil {
			t.Fatal(err)
		}
		for _, route := range step.Routes {
			if route.From == "supervisor" {
				reasons = append(reasons, route.Reason)
			}
		}
	}
	if want := []string{"examples: same as an example", "rule: state.closed"}; !slices.Equal(reasons, want) {
		t.Errorf("history has reasons %q, want %q", reasons, want)
	}
}

func TestAPanicInTheTextFunctionFailsTheRun(t *testing.T) {
	g, err := claimDesk(conditions.First(
		conditions.CEL[claim](conditions.When(`state.closed`, graph.End)),
		conditions.Examples(func(c claim) string { return c.Seen[0] }, deskChoices()...)))
	if err != nil {
		t.Fatal(err)
	}
	if run, err := g.Start(t.Context(), "7", claim{}); run.Status != graph.Failed || !strings.Contains(run.Error, "index out of range") {
		t.Errorf("got %+v, %v", run, err)
	}
}
