package graphtest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// Scripted is an answer that waits for its question.
type Scripted struct {
	question string
	value    json.RawMessage
}

// Answer scripts the answer to the next question of this kind.
func Answer[Q, A any](question graph.Question[Q, A], answer A) Scripted {
	return Scripted{question.Name(), question.Answer("", answer).Value}
}

// Result is how a node ended.
type Result[S any] struct {
	// Run is Done, Failed, or Paused on a question that had no scripted answer.
	graph.Run[S]
	// Answered holds the questions that took a scripted answer, in order.
	Answered []graph.OpenQuestion
}

// RunNode runs one node as a real run would: on its own copy of s, with its effects
// recorded, and again from its top after each answer. Each question takes the first
// unused answer of its kind. The error is the node's, or names an answer that the
// node never asked for.
func RunNode[S any](ctx context.Context, node graph.Node[S], s S, answers ...Scripted) (Result[S], error) {
	b := graph.New[S]("graphtest")
	b.AddNode("node", node)
	b.SetEntry("node")
	b.AddEdge("node", graph.End)
	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	if err != nil {
		return Result[S]{}, err
	}
	unused := slices.Clone(answers)
	var result Result[S]
	for result.Run, err = g.Start(ctx, runID, s); err == nil; {
		var given []graph.Answer
		for _, question := range result.Questions {
			if i := slices.IndexFunc(unused, func(a Scripted) bool { return a.question == question.Name }); i >= 0 {
				given = append(given, graph.Answer{ID: question.ID, Value: unused[i].value})
				result.Answered = append(result.Answered, question)
				unused = slices.Delete(unused, i, i+1)
			}
		}
		if len(given) == 0 {
			break
		}
		result.Run, err = g.Resume(ctx, runID, given...)
	}
	if err == nil && len(unused) > 0 {
		err = fmt.Errorf("graphtest: the node never asked for the answer %s to question %q", unused[0].value, unused[0].question)
	}
	return result, err
}
