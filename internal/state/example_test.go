package state_test

import (
	"fmt"
	"log"

	"github.com/reeve-go/reeve/internal/state"
)

type Research struct {
	Topic   string         `json:"topic"`
	Notes   []string       `json:"notes" merge:"append"`
	Tokens  int            `json:"tokens" merge:"sum"`
	Status  string         `json:"status" merge:"last"`
	Sources map[string]int `json:"sources"`
	Buffer  []byte         `json:"-"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Two tasks change their own clones of one state, and the step stores one patch.
func Example() {
	plan, err := state.For[Research]()
	check(err)
	var base, merged Research
	check(plan.Accept(&base, &Research{Topic: "bees", Tokens: 100}))

	var results []*Research
	for _, source := range []string{"web", "books"} {
		var own, result Research
		plan.Clone(&own, &base)
		own.Notes = append(own.Notes, "from "+source)
		own.Tokens += 10
		own.Sources[source] = 1
		check(plan.Advance(&result, &base, &own, nil))
		results = append(results, &result)
	}
	check(plan.Merge(&merged, &base, results))

	patch, err := plan.Diff(nil, &base, &merged)
	check(err)
	changes, err := state.Ops(patch)
	check(err)
	for _, c := range changes {
		fmt.Println(c.Op, c.Path, string(c.Value))
	}
	// Output:
	// append notes ["from web","from books"]
	// set tokens 120
	// set sources.books 1
	// set sources.web 1
}
