package nodes_test

import (
	"fmt"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
)

// BenchmarkPlan shows what a subtask costs the team itself, and that this does not grow with the plan.
func BenchmarkPlan(b *testing.B) {
	for _, n := range []int{50, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			plan := make([]nodes.Delegation, n)
			for i := range plan {
				plan[i] = task("", "x", fmt.Sprint("goal ", i))
			}
			team := planned(plan, echo("x"))
			team.Budget.Delegations = n
			for b.Loop() {
				g := assert.Must(team.Compile(graph.Config{Store: checkpoint.NewMemory()}))
				if run := assert.Must(g.Start(b.Context(), runID, nodes.State{Request: "go"})); run.State.Outcome != nodes.Completed {
					b.Fatal(run.State.Reason)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/subtask")
		})
	}
}
