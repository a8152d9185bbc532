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

func threeRules(end, a, b string) graph.Router[loop] {
	return conditions.CEL[loop](conditions.When(end, graph.End), conditions.When(a, "a"), conditions.When(b, "b"))
}

// BenchmarkCEL evaluates all three rules for each decision.
func BenchmarkCEL(b *testing.B) {
	for name, router := range map[string]graph.Router[loop]{
		"simple":      threeRules(`state.n >= 1000`, `state.next == "a"`, `state.next == "b"`),
		"interpreted": threeRules(`state.n % 3 == 0`, `state.next.startsWith("a")`, `state.next in ["b", "c"]`),
	} {
		b.Run(name, func(b *testing.B) {
			ctx := b.Context()
			b.ReportAllocs()
			for b.Loop() {
				if routes, err := router.Route(ctx, loop{N: 500, Next: "b"}); err != nil || routes[0].To != "b" {
					b.Fatal(routes, err)
				}
			}
		})
	}
}
