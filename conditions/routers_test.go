package conditions_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

type claim struct {
	Text   string         `json:"text"`
	Cents  int            `json:"cents"`
	Closed bool           `json:"closed"`
	Extra  map[string]any `json:"extra"`
	Seen   []string       `json:"seen" merge:"append"`
}

func (c claim) text() string { return c.Text }

func deskChoices() []conditions.Choice {
	return []conditions.Choice{
		{To: "billing", Examples: []string{"I was charged twice", "please refund my payment", "the invoice is wrong"}},
		{To: "orders", Examples: []string{"where is my parcel", "the delivery is late", "track my order"}},
	}
}

// decides checks what a router makes of c, written as "target (reason)".
func decides(t *testing.T, router graph.Router[claim], c claim, want string) {
	t.Helper()
	routes, err := router.Route(t.Context(), c)
	var got []string
	for _, route := range routes {
		got = append(got, route.To+" ("+route.Reason+")")
	}
	if errors.Is(err, graph.ErrNoRoute) {
		got = append(got, "abstains")
	} else if err != nil {
		got = append(got, err.Error())
	}
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("%+v:\n got %s\nwant %s", c, got, want)
	}
}

func hasEdges(t *testing.T, router graph.Router[claim], want ...graph.Edge) {
	t.Helper()
	got, err := router.Edges()
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func claimRules() []conditions.Rule {
	return []conditions.Rule{
		conditions.When(`state.cents > 0`, "billing"),
		conditions.When(`state.text.contains("parcel")`, "orders"),
		conditions.Else(graph.End),
	}
}

func TestCELTakesTheFirstTrueRule(t *testing.T) {
	router := conditions.CEL[claim](claimRules()...)
	decides(t, router, claim{Cents: 1, Text: "parcel"}, "billing (rule: state.cents > 0)")
	decides(t, router, claim{Text: "parcel"}, `orders (rule: state.text.contains("parcel"))`)
	decides(t, router, claim{}, "END (rule: else)")
	decides(t, conditions.CEL[claim](claimRules()[:2]...), claim{}, "abstains")
	hasEdges(t, router,
		graph.Edge{To: "billing", Label: "state.cents > 0"},
		graph.Edge{To: "orders", Label: `state.text.contains("parcel")`},
		graph.Edge{To: graph.End, Label: "else"})
}

func TestCELAllTakesEveryTrueRuleAndElseOnlyWhenNoneIs(t *testing.T) {
	router := conditions.CELAll[claim](claimRules()...)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			decides(t, router, claim{Cents: 1, Text: "parcel"},
				`billing (rule: state.cents > 0), orders (rule: state.text.contains("parcel"))`)
			decides(t, router, claim{Cents: 1}, "billing (rule: state.cents > 0)")
			decides(t, router, claim{}, "END (rule: else)")
		})
	}
	wg.Wait()
	decides(t, conditions.CELAll[claim](claimRules()[:2]...), claim{}, "abstains")
}

func TestSimpleRulesDoNotAllocate(t *testing.T) {
	router, ctx := threeRules(`state.n >= 1000`, `state.next == "a"`, `state.next == "b"`), t.Context()
	allocs := testing.AllocsPerRun(1000, func() {
		if _, err := router.Route(ctx, loop{N: 500, Next: "b"}); err != nil {
			t.Fatal(err)
		}
	})
	if allocs > 0 {
		t.Errorf("%v allocations a decision", allocs)
	}
}

func TestExamplesRouteOrAbstain(t *testing.T) {
	choices := append([]conditions.Choice{{To: "other", Examples: []string{" "}}}, deskChoices()...)
	router := conditions.Examples(claim.text, choices...)
	hasEdges(t, router, graph.Edge{To: "billing"}, graph.Edge{To: "orders"})
	decides(t, router, claim{Text: "Track my order!"}, "orders (examples: same as an example)")
	decides(t, router, claim{Text: "tell me a joke"}, "abstains")
	decides(t, router, claim{}, "abstains")
	routes, err := router.Route(t.Context(), claim{Text: "you charged me twice"})
	if err != nil || routes[0].To != "billing" || !strings.HasPrefix(routes[0].Reason, "examples: lead 0.") {
		t.Errorf("got %+v, %v", routes, err)
	}
}

func TestFirstTakesTheFirstDecision(t *testing.T) {
	rules := conditions.CEL[claim](conditions.When(`state.closed`, graph.End))
	examples := conditions.Examples(claim.text, deskChoices()...)
	router := conditions.First(rules, conditions.First(examples, rules))
	decides(t, router, claim{Closed: true, Text: "track my order"}, "END (rule: state.closed)")
	decides(t, router, claim{Text: "track my order"}, "orders (examples: same as an example)")
	decides(t, router, claim{}, "abstains")
	hasEdges(t, router, graph.Edge{To: graph.End, Label: "state.closed"}, graph.Edge{To: "billing"}, graph.Edge{To: "orders"})

	nothing := graph.RouteFunc(func(context.Context, claim) ([]graph.Route, error) { return nil, nil })
	decides(t, conditions.First(nothing, rules), claim{Closed: true}, "")
}

func TestARuleThatFailsIsNeitherFalseNorAnAbstention(t *testing.T) {
	broken := conditions.CEL[claim](
		conditions.When(`state.closed`, graph.End),
		conditions.When(`state.extra.vip == true`, "billing"),
		conditions.Else("orders"))
	decides(t, conditions.First(broken, conditions.CEL[claim](conditions.Else("orders"))), claim{},
		"conditions: rule 2: `state.extra.vip == true`: 1:12: no such key: vip; test for it first with has() or in")
}

func TestEveryMistakeIsReportedByEdgesAndByRoute(t *testing.T) {
	when, otherwise := conditions.When, conditions.Else
	for name, test := range map[string]struct {
		router graph.Router[claim]
		want   []string
	}{
		"no rules": {conditions.CEL[claim](), []string{"no rules"}},
		"bad rules": {
			conditions.CELAll[claim](when(`true`, "a"), when(`state.cnets > 0`, "a"), when(`state.text`, ""), when("", "a"), conditions.Rule{}),
			[]string{"rule 2: `state.cnets > 0`: 1:6:", `did you mean "cents"?`, "rule 3: no target", "gives string", "rule 4: the expression is empty", "rule 5"},
		},
		"early Else":   {conditions.CEL[claim](otherwise("a"), when(`true`, "b")), []string{"rule 1", "must come last"}},
		"two Elses":    {conditions.CELAll[claim](otherwise("a"), otherwise("b")), []string{"only one Else"}},
		"no routers":   {conditions.First[claim](), []string{"no routers"}},
		"nil router":   {conditions.First(conditions.CEL[claim](otherwise("a")), nil), []string{"router 2 of First is nil"}},
		"bad link":     {conditions.First(conditions.CEL[claim]()), []string{"no rules"}},
		"no choices":   {conditions.Examples[claim](nil), []string{"no choices", "nil text function"}},
		"no examples":  {conditions.Examples(claim.text, conditions.Choice{To: "a"}), []string{"nothing to learn from"}},
		"wrong choice": {conditions.Examples(claim.text, append(deskChoices(), conditions.Choice{}, deskChoices()[0])...), []string{"choice 3 has no target", `"billing" is given twice`}},
	} {
		_, routeErr := test.router.Route(t.Context(), claim{})
		_, edgesErr := test.router.Edges()
		for _, err := range []error{routeErr, edgesErr} {
			for _, want := range test.want {
				if err == nil || errors.Is(err, graph.ErrNoRoute) || !strings.Contains(err.Error(), want) {
					t.Errorf("%s: got %v, want %s", name, err, want)
				}
			}
		}
	}
}
