package graph

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/shape"
)

// DOT draws a run for Graphviz: its graph, the path that it took, and where it stands.
func (rs *Runs) DOT(ctx context.Context, id string) (string, error) {
	return rs.draw(ctx, id, shape.Graph.DOT)
}

// Mermaid is [Runs.DOT] as a Mermaid flowchart.
func (rs *Runs) Mermaid(ctx context.Context, id string) (string, error) {
	return rs.draw(ctx, id, shape.Graph.Mermaid)
}

// Shape returns the nodes and edges of the graph that last ran a run, as the JSON
// that is stored with it.
func (rs *Runs) Shape(ctx context.Context, id string) (json.RawMessage, error) {
	facts, _, err := rs.load(ctx, id)
	if err != nil {
		return nil, runError(id, err)
	}
	return facts.Shape, nil
}

func (rs *Runs) draw(ctx context.Context, id string, render func(shape.Graph, *shape.Trail) string) (string, error) {
	trail := &shape.Trail{RunID: id, Visits: map[string]int{}, Current: map[string]string{}}
	taken := map[[2]string]int{}
	follow := func(from, to string, times int) {
		index, seen := taken[[2]string{from, to}]
		if !seen {
			index, taken[[2]string{from, to}] = len(trail.Taken), len(trail.Taken)
			trail.Taken = append(trail.Taken, shape.Taken{From: from, To: to})
		}
		trail.Taken[index].Times += times
	}
	facts, err := rs.scan(ctx, id, func(facts *record.Run, entry record.Entry) bool {
		switch rec := entry.Decoded; {
		case len(rec.At) > 0:
		case rec.Checkpoint != nil:
			for _, decision := range rec.Checkpoint.Routes {
				follow(decision.From, decision.To, 1+decision.More)
			}
		case rec.Result != nil && facts.Root.Task(rec.Result.Task) != nil:
			node := facts.Root.Tasks[rec.Result.Task].Node
			if rec.Result.Status == record.Done {
				trail.Visits[node]++
			} else if rec.Result.Fallback != nil {
				follow(node, rec.Result.Fallback.Node, 1)
			}
		}
		return true
	})
	if err != nil {
		return "", runError(id, err)
	}
	var drawn shape.Graph
	if err := json.Unmarshal(facts.Shape, &drawn); err != nil {
		return "", runError(id, fmt.Errorf("%w: its shape: %w", ErrDamaged, err))
	}
	trail.Status = string(facts.Status)
	for i := range facts.Root.Tasks {
		task := &facts.Root.Tasks[i]
		// Of a node's tasks, show the one that most needs attention.
		if shown := Status(trail.Current[task.Node]); task.Status != record.Done && shown != Failed && (shown != Paused || task.Status == record.Failed) {
			trail.Current[task.Node] = string(statusOf(task.Status))
		}
	}
	return render(drawn, trail), nil
}
