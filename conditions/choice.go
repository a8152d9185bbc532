package conditions

import (
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/graph"
)

// Choice is a target that [LLM] or [Examples] may pick.
type Choice struct {
	// To is the node to route to, or [graph.End].
	To string
	// Description says what the target is for.
	Description string
	// Examples are requests that belong to the target.
	Examples []string
}

// choiceEdges checks the choices and returns an edge for each, in order.
func choiceEdges(choices []Choice) ([]graph.Edge, error) {
	if len(choices) == 0 {
		return nil, errors.New("conditions: no choices; give a Choice for each target")
	}
	var problems []error
	edges := make([]graph.Edge, len(choices))
	seen := make(map[string]bool, len(choices))
	for i, choice := range choices {
		switch {
		case choice.To == "":
			problems = append(problems, fmt.Errorf("conditions: choice %d has no target; set its To", i+1))
		case seen[choice.To]:
			problems = append(problems, fmt.Errorf("conditions: choice %q is given twice; merge the two", choice.To))
		}
		seen[choice.To] = true
		edges[i].To = choice.To
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return edges, nil
}
