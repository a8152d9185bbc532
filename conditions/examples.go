package conditions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/classify"
)

// Examples routes text(state) to the choice whose examples it is most like, and
// abstains when unsure, so that [First] can go on to a model. It needs no model
// or network, works in any script, and reads the first 4 KiB of a text.
//
// It learns before it returns, and sets its own threshold from the examples; the
// same examples always give the same decisions. It does not read descriptions.
// A choice without examples is not one of its targets, so Examples and [LLM] can
// share a list of choices.
func Examples[S any](text func(S) string, choices ...Choice) graph.Router[S] {
	edges, err := choiceEdges(choices)
	if text == nil {
		err = errors.Join(err, errors.New("conditions: Examples was given a nil text function"))
	}
	r := &exampleRouter[S]{text: text, err: err}
	var examples [][]string
	for i, edge := range edges {
		if slices.ContainsFunc(choices[i].Examples, classify.HasWords) {
			r.edges = append(r.edges, edge)
			examples = append(examples, choices[i].Examples)
		}
	}
	switch {
	case r.err != nil:
	case len(examples) == 0:
		r.err = errors.New("conditions: Examples has nothing to learn from; give each Choice a few example requests")
	default:
		r.classifier = classify.Learn(examples)
	}
	return r
}

type exampleRouter[S any] struct {
	text       func(S) string
	classifier *classify.Classifier
	edges      []graph.Edge // one for each class
	err        error
}

func (r *exampleRouter[S]) Edges() ([]graph.Edge, error) { return r.edges, r.err }

func (r *exampleRouter[S]) Route(_ context.Context, s S) ([]graph.Route, error) {
	if r.err != nil {
		return nil, r.err
	}
	verdict := r.classifier.Classify(r.text(s))
	reason := "examples: same as an example"
	if !verdict.Exact {
		reason = fmt.Sprintf("examples: lead %.2f, threshold %.2f", verdict.Lead, verdict.Threshold)
	}
	if !verdict.Sure {
		return nil, fmt.Errorf("conditions: unsure (%s): %w", reason, graph.ErrNoRoute)
	}
	return []graph.Route{{To: r.edges[verdict.Class].To, Reason: reason}}, nil
}
