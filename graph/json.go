package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/internal/schema"
	"github.com/reeve-go/reeve/internal/shape"
)

// jsonGraph converts between a graph's states and JSON.
type jsonGraph[S any] struct{ *Graph[S] }

func (g jsonGraph[S]) outline() shape.Graph { return g.shape }

// describeJSON leaves out a schema that cannot be made, which Compile rules out.
func (g jsonGraph[S]) describeJSON() (shape, state json.RawMessage, inputs map[string]json.RawMessage) {
	inputs = map[string]json.RawMessage{}
	for name, spec := range g.inputs {
		described, _ := spec.schema()
		inputs[name] = slices.Clone(described)
	}
	state, _ = schema.For[S]()
	return slices.Clone(g.shapeJSON), slices.Clone(state), inputs
}

func (g jsonGraph[S]) parse(data json.RawMessage) (s S, err error) {
	if len(data) > 0 {
		if err := g.plan.Decode(data, &s); err != nil {
			return s, fmt.Errorf("%w: the state does not fit graph %q: %w", ErrBadInput, g.name, err)
		}
	}
	return s, nil
}

func (g jsonGraph[S]) raw(run Run[S], err error) (rawRun, error) {
	if run.ID == "" && err != nil {
		return rawRun{}, err
	}
	data, encodeErr := marshal(run.State)
	if err == nil {
		err = runError(run.ID, encodeErr)
	}
	return withState(run, data), err
}

func (g jsonGraph[S]) typedEdit(edit rawEdit) func(*S) error {
	return func(s *S) error {
		if edit == nil {
			return nil
		}
		data, err := marshal(*s)
		if err == nil {
			data, err = edit(data)
		}
		if err == nil && len(data) == 0 {
			err = fmt.Errorf("%w: the edit returned no state", ErrBadInput)
		}
		if err == nil {
			*s, err = g.parse(data)
		}
		return err
	}
}

func (g jsonGraph[S]) startJSON(ctx context.Context, id string, state json.RawMessage) (rawRun, error) {
	s, err := g.parse(state)
	if err != nil {
		return rawRun{}, runError(id, err)
	}
	return g.raw(g.Start(ctx, id, s))
}

func (g jsonGraph[S]) submitJSON(ctx context.Context, id string, state json.RawMessage) error {
	s, err := g.parse(state)
	if err != nil {
		return runError(id, err)
	}
	return g.Submit(ctx, id, s)
}

func (g jsonGraph[S]) resumeJSON(ctx context.Context, id string, answers []Answer) (rawRun, error) {
	return g.raw(g.Resume(ctx, id, answers...))
}

func (g jsonGraph[S]) continueJSON(ctx context.Context, id string, edit rawEdit) (rawRun, error) {
	return g.raw(g.nextTurn(ctx, id, g.typedEdit(edit), (*level[S]).execute))
}

func (g jsonGraph[S]) submitTurnJSON(ctx context.Context, id string, edit rawEdit) error {
	_, err := g.nextTurn(ctx, id, g.typedEdit(edit), (*level[S]).handOver)
	return err
}

func (g jsonGraph[S]) updateJSON(ctx context.Context, id string, edit rawEdit) (rawRun, error) {
	return g.raw(g.own(ctx, id, func(root *level[S]) (Run[S], error) { return root.update(g.typedEdit(edit)) }))
}

func (g jsonGraph[S]) forkJSON(ctx context.Context, id string, step int, newID string) (rawRun, error) {
	return g.raw(g.Fork(ctx, id, step, newID))
}

func (g jsonGraph[S]) loadJSON(ctx context.Context, id string) (rawRun, error) {
	return g.raw(g.Load(ctx, id))
}

func (g jsonGraph[S]) loadAtJSON(ctx context.Context, id string, step int) (rawRun, error) {
	return g.raw(g.LoadAt(ctx, id, step))
}
