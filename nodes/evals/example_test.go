package evals_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/evals"
)

func Example() {
	acknowledge := func(_ context.Context, b nodes.Brief) (nodes.Report, error) {
		return nodes.Report{Output: "Noted: " + b.Goal}, nil
	}
	team := nodes.Team{
		Workers: []nodes.Worker{{Name: "billing", Func: acknowledge}, {Name: "orders", Func: acknowledge}},
		Route: nodes.Routing{Rules: []nodes.Rule{
			{Worker: "billing", Keywords: []string{"refund", "invoice"}},
			{Worker: "orders", Keywords: []string{"parcel"}},
		}},
	}
	cases, err := evals.Read(strings.NewReader(`{"request": "I want a refund", "worker": "billing"}
{"request": "I was charged twice", "worker": "billing"}
{"request": "Tell me a joke", "worker": ""}
{"request": "Where is my parcel?", "worker": "orders", "reports": {"orders": "It comes on Friday."}, "contains": "Friday"}
{"worker": "billing", "brief": "Refund order 7", "contains": "order 7"}`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := evals.Run(context.Background(), team, cases, evals.Config{Threshold: 0.9})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(report)
	// Output:
	// Scored          correct  accuracy
	// routing         3/4      75.0%
	// merging         1/1      100.0%
	// worker billing  1/1      100.0%
	//
	// Confusion (a row for each expected worker)
	//          (none)  billing  orders
	// (none)   1       0        0
	// billing  1       1        0
	// orders   0       0        1
	//
	// Decided by  correct  accuracy
	// nothing     1/2      50.0%
	// rule        2/2      100.0%
	//
	// line 2: "I was charged twice": went to (none), not billing
	//
	// Used 0 tokens (0 in, 0 out) in 0 model calls.
	// 4 of 5 cases are right, and 0 broke down.
	// FAIL: below the threshold of 90.0%: routing has 3 of 4 (75.0%)
}
