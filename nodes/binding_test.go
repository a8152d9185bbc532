package nodes_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

type ticket struct {
	Customer int         `json:"customer"`
	Text     string      `json:"text"`
	Team     nodes.State `json:"team"`
	Review   nodes.State `json:"review"`
}

func teamOf(t *ticket) *nodes.State { return &t.Team }

func TestAValueReachesToolsGatesAndRulesButNoModel(t *testing.T) {
	customer := nodes.NewValue[int]("customer")
	var seen []int
	see := func(ctx context.Context) (string, error) {
		n, err := customer.Get(ctx)
		seen = append(seen, n)
		return "", err
	}
	m := modeltest.New(modeltest.Call("orders", args{"customer": 1}), modeltest.Call("orders", "{}"), modeltest.Text("done"))
	w := agentWorker("w", m, noArgs("orders", see).WithApproval())
	w.Gates = []nodes.Gate{{Func: func(ctx context.Context, _ nodes.Brief, _ nodes.Report) (string, error) { return see(ctx) }}}
	boss := modeltest.New(delegate(task("a", "", "g")), finish("ok"))
	team := ledBy(boss, w)
	team.Assign.Rules = []nodes.Rule{{Worker: "w", When: "request.values.customer > 9000"}}

	b := graph.New[ticket]("desk")
	nodes.AddTeam(b, team, nodes.Binding[ticket]{
		State: teamOf, Request: func(t ticket) string { return t.Text },
		Values: []nodes.Derived[ticket]{nodes.Derive(customer, func(t ticket) int { return t.Customer })},
	})
	b.SetEntry(nodes.SupervisorNode)
	g := assert.Must(b.Compile(graph.Config{Store: checkpoint.NewMemory()}))
	id, _ := asked[nodes.ToolRequest](t, assert.Must(g.Start(t.Context(), runID, ticket{Customer: 9007199254740993, Text: "help"})), "approve-tool")
	assert.Alike(t, "outcome", resume(t, g, nodes.Approve(id)).State.Team.Outcome, nodes.Completed)
	assert.Alike(t, "seen", seen, []int{1<<53 + 1, 1<<53 + 1})
	for _, r := range append(m.Requests(), boss.Requests()...) {
		lacks(t, r.Text(), "900719925")
	}

	if _, err := see(t.Context()); err == nil {
		t.Error("a value that is not set was found")
	}
	assert.Alike(t, "outside a team", assert.Must(customer.Get(assert.Must(customer.With(t.Context(), 3)))), 3)
}

func TestTwoTeamsInOneGraphWithRulesOnItsState(t *testing.T) {
	b := graph.New[ticket]("desk")
	nodes.AddTeam(b, solo(echo("x"), echo("vip")), nodes.Binding[ticket]{
		State: teamOf, Request: func(t ticket) string { return t.Text },
		Router: conditions.CEL[ticket](conditions.When("state.customer < 10", "vip")),
		Then: conditions.CEL[ticket](
			conditions.When(`state.team.outcome == "completed" && state.team.subtasks[0].worker == "vip"`, "review-supervisor"),
			conditions.Else(graph.End)),
	})
	nodes.AddTeam(b, nodes.Team{Workers: []nodes.Worker{echo("x")}, Route: nodes.Routing{Rules: []nodes.Rule{{Worker: "x"}}}}, nodes.Binding[ticket]{
		Prefix: "review-", State: func(t *ticket) *nodes.State { return &t.Review }, Request: func(t ticket) string { return t.Team.Answer },
	})
	b.SetEntry(nodes.SupervisorNode)
	g := assert.Must(b.Compile(graph.Config{}))
	for customer, want := range map[int][]string{1: {"vip(help)", "x(vip(help))"}, 50: {"x(the goal)", ""}} {
		s := assert.Must(g.Start(t.Context(), fmt.Sprint(customer), ticket{Customer: customer, Text: "help"})).State
		assert.Alike(t, "answers", []string{s.Team.Answer, s.Review.Answer}, want)
	}
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	m := modeltest.New()
	typo := new(ledger).tool()
	typo.ApproveWhen = "args.cetns > 1"
	circle := nodes.Team{}
	circle.Workers = []nodes.Worker{{Name: "self", Team: &circle}}
	x := echo("x")
	x.Fallback, x.Gates = "x", []nodes.Gate{{}, {CEL: "report.sumary == ''"}, {Worker: "x"}, {Schema: json.RawMessage(`{"type":1}`)}}
	team := nodes.Team{
		Supervisor: nodes.Supervisor{Model: m, PromptSize: 100},
		Budget:     nodes.Budget{Cost: 1},
		Route:      nodes.Routing{Rules: []nodes.Rule{{Worker: "biling", Pattern: "(", When: "request.txt == ''", Keywords: []string{""}}}},
		Assign:     nodes.Routing{Router: conditions.CEL[nodes.Request](conditions.Else("nobody"))},
		Workers: []nodes.Worker{
			{Name: "billing", Agent: &nodes.Agent{MaxTurns: -1, Price: &nodes.Price{Input: -1}, Tools: []nodes.Tool{
				typo, constant("report", ""), {Name: "a b"},
				nodes.NewTool("n", "", func(context.Context, int) (int, error) { return 0, nil }),
				nodes.ApproveIf(constant("c", ""), func(refund) bool { return true }),
			}}},
			x, echo("x"), {Name: "supervisor"}, {Name: "loop", Team: &circle}, {Name: "g", Graph: &nodes.Subgraph{}},
		},
	}
	invalid, ok := errors.AsType[*nodes.ConfigError](team.Validate())
	if !ok {
		t.Fatalf("got %v", team.Validate())
	}
	var fields []string
	for _, p := range invalid.Problems {
		fields = append(fields, p.Field)
	}
	assert.Alike(t, "fields", fields, []string{
		"Workers[0].Agent.Model", "Workers[0].Agent.Price", "Workers[0].Agent.MaxTurns",
		"Workers[0].Agent.Tools[0].ApproveWhen", "Workers[0].Agent.Tools[1].Name", "Workers[0].Agent.Tools[2].Name",
		"Workers[0].Agent.Tools[2].Func", "Workers[0].Agent.Tools[3].Schema", "Workers[0].Agent.Tools[4]",
		"Workers[1].Gates[0]", "Workers[1].Gates[1].CEL", "Workers[1].Gates[2].Worker", "Workers[1].Gates[3].Schema",
		"Workers[2].Name", "Workers[3].Name", "Workers[3]", "Workers[4].Team.Workers[0].Team", "Workers[5].Graph",
		"Route.Rules[0].Worker", "Route.Rules[0].Keywords", "Route.Rules[0].Pattern", "Route.Rules[0].When", "Assign.Router",
		"Supervisor.Price", "Supervisor.PromptSize",
	})
	assert.Contains(t, invalid.Error(), `did you mean "billing"`, "cents", "summary")

	x = echo("x")
	x.Fallback = "x"
	b := graph.New[ticket]("desk")
	nodes.AddTeam(b, solo(x), nodes.Binding[ticket]{})
	b.SetEntry(nodes.SupervisorNode)
	_, err := b.Compile(graph.Config{})
	assert.Contains(t, fmt.Sprint(err), "circle: x -> x", "Binding.State")
}
