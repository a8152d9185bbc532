package conditions_test

import (
	"testing"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

type loop struct {
	N    int    `json:"n"`
	Next string `json:"next"`
}

func threeRules() graph.Router[loop] {
	return conditions.CEL[loop](
		conditions.When(`state.n >= 1000`, graph.End),
		conditions.When(`state.next == "a"`, "a"),
		conditions.When(`state.next == "b"`, "b"),
		conditions.Else("c"))
}

// BenchmarkCEL evaluates all three rules for each decision.
func BenchmarkCEL(b *testing.B) {
	router, ctx := threeRules(), b.Context()
	b.ReportAllocs()
	for b.Loop() {
		if routes, err := router.Route(ctx, loop{N: 500, Next: "b"}); err != nil || routes[0].To != "b" {
			b.Fatal(routes, err)
		}
	}
}
