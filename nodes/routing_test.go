package nodes_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func routed(s nodes.State) (picks []string) {
	for _, sub := range s.Current() {
		picks = append(picks, sub.Worker+" by "+sub.RoutedBy)
	}
	return picks
}

func TestHybridRouting(t *testing.T) {
	for request, want := range map[string][]string{
		"REFUND!":                       {"billing by rule"},
		"my money\n back, and a refund": {"billing by rule"},
		"注文の返金をお願い":                     {"billing by rule"},
		"refund #1042, why?":            {"billing by rule", "orders by rule", "policy by rule"},
		"hours":                         {"policy by router"},
		"nonrefundable":                 nil,
		"érefund":                       nil,
	} {
		m := modeltest.New(finish("by the model"))
		team := ledBy(m, echo("billing"), echo("orders"), echo("policy"))
		team.Route = nodes.Routing{
			Rules: []nodes.Rule{
				{Worker: "billing", Keywords: []string{"refund", "返金"}},
				{Worker: "billing", Keywords: []string{"money back"}},
				{Worker: "orders", Pattern: `#\d+`},
				{Worker: "policy", When: `request.text.endsWith("?")`},
			},
			Router: conditions.CEL[nodes.Request](conditions.When(`state.text == "hours"`, "policy")),
		}
		_, run := start(t, team, request)
		s := ended(t, run, nodes.Completed)
		assert.Alike(t, request, routed(s), want)
		assert.Alike(t, request+": the supervisor was called", len(m.Requests()) > 0, want == nil)
		for _, sub := range s.Subtasks {
			assert.Contains(t, s.Answer, sub.Worker+"("+request+")")
		}
	}
}

func TestAClassifierRoutesAndTheModelTakesTheRest(t *testing.T) {
	m := modeltest.New(finish("by the model"))
	team := ledBy(m, echo("billing"), echo("orders"))
	team.Route.Router = conditions.Examples(func(r nodes.Request) string { return r.Text },
		conditions.Choice{To: "billing", Examples: []string{"refund my payment", "I want a refund", "please refund the payment", "a refund of my payment"}},
		conditions.Choice{To: "orders", Examples: []string{"where is the parcel", "track the parcel", "the parcel is late", "where is that late parcel"}})
	g, run := start(t, team, "refund my payment")
	assert.Alike(t, "picks", routed(run.State), []string{"billing by router"})
	assert.Alike(t, "supervisor calls", len(m.Requests()), 0)

	if err := g.Queue(t.Context(), runID, graph.Message{Input: "request", Value: []byte(`"Ζήτω"`)}); err != nil {
		t.Fatal(err)
	}
	assert.Alike(t, "the answer to a queued request", resume(t, g).State.Answer, "by the model")
}

func TestWithoutAModel(t *testing.T) {
	team := nodes.Team{Workers: []nodes.Worker{echo("x"), broken("y")}, Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "y", Keywords: []string{"fail"}}}}}
	ends(t, team, nodes.Unrouted)

	team.Route.Rules = append(team.Route.Rules, nodes.Rule{Worker: "x"})
	assert.Alike(t, "the rule without conditions", ends(t, team, nodes.Completed).Answer, "x(the request)")
	_, run := start(t, team, "fail")
	assert.Alike(t, "registry", statuses(ended(t, run, nodes.Incomplete)), []string{"y failed"})
}

func TestTheModelTakesOverWhenARoutedWorkerFails(t *testing.T) {
	team := ledBy(modeltest.New(delegate(task("x", "y", "g")), finish("saved")), broken("x"), echo("y"))
	team.Route.Rules = []nodes.Rule{{Worker: "x"}}
	assert.Alike(t, "answer", ends(t, team, nodes.Completed).Answer, "saved")
}

func TestRulesPickTheWorkerForAPlannedSubtask(t *testing.T) {
	m := modeltest.New(
		delegate(task("a", "", "draw it"), task("b", "x", "draw more"), task("c", "x", "count")),
		delegate(task("a", "x", "draw it"), task("b", "x", "draw more")),
		finish("ok"))
	team := ledBy(m, echo("x"), broken("artist"))
	team.Assign.Rules = []nodes.Rule{{Worker: "artist", Keywords: []string{"draw"}}}
	assert.Alike(t, "picks", routed(ends(t, team, nodes.Completed)), []string{"artist by rule", "artist by rule", "x by model", "x by model", "x by model"})
}

func TestPlanAndMergeInGo(t *testing.T) {
	merge := func(_ context.Context, r nodes.Request, subtasks []nodes.Subtask) (string, error) {
		if len(subtasks) < 2 {
			return "", graph.ErrNoRoute
		}
		return fmt.Sprint(r.Text, ": ", subtasks[1].ID, " ", subtasks[1].Report.Output), nil
	}
	team := planned([]nodes.Delegation{task("", "x", "1"), task("", "x", "2", "x")}, echo("x"))
	assert.Alike(t, "no merge", ends(t, team, nodes.Completed).Answer, "x(2<x(1))")

	team.Supervisor.Model = modeltest.New(finish("merged"))
	assert.Alike(t, "the model merges", ends(t, team, nodes.Completed).Answer, "merged")

	team.Merge = merge
	assert.Alike(t, "Go merges", ends(t, team, nodes.Completed).Answer, "the request: x-2 x(2<x(1))")

	team = ledBy(modeltest.New(delegate(task("a", "x", "1")), delegate(task("b", "x", "2"))), echo("x"))
	team.Merge = merge
	assert.Alike(t, "the model plans", ends(t, team, nodes.Completed).Answer, "the request: b x(2)")
}

func TestABadPlanOrNoRequestFailsTheRun(t *testing.T) {
	g := compile(t, planned([]nodes.Delegation{task("a", "nobody", "g")}, echo("x")))
	for request, want := range map[string]string{"go": `no worker "nobody"`, " ": "set State.Request"} {
		if _, err := g.Start(t.Context(), "run "+request+".", nodes.State{Request: request}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPicturesNameRulesAndStandbyWorkers(t *testing.T) {
	chart, checker := echo("chart"), echo("checker")
	chart.Gates, chart.Fallback, checker.Standby = []nodes.Gate{{Worker: "checker"}}, "checker", true
	team := nodes.Team{Workers: []nodes.Worker{chart, checker}, Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "chart", Pattern: `\.csv$`, Label: "a table"}}}}
	dot := compile(t, team).DOT()
	assert.Contains(t, dot, "a table", "checks chart", "stands in for")
	lacks(t, dot, "csv")
}
