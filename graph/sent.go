package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Sent is a handle on a sent node whose input is an I.
type Sent[I any] struct {
	name  string
	input typed[I]
}

type sentSpec[S any] struct {
	input, output codec
	work          func(ctx context.Context, input any) (any, error)
	merge         func(s *S, output any)
}

// AddSent adds a node that has its own input and output and never sees the state,
// so a router can send it any number of tasks in one step. When the step ends,
// merge puts each output into the state, one at a time in task order. A nil merge
// drops the outputs.
func AddSent[S, I, O any](b *Builder[S], name string,
	work func(context.Context, I) (O, error), merge func(*S, O), opts ...Option,
) Sent[I] {
	input, output := codecFor[I](), codecFor[O]()
	spec := &sentSpec[S]{input: input, output: output}
	if work != nil {
		spec.work = func(ctx context.Context, in any) (any, error) {
			result, err := work(ctx, input.clone(in))
			if err != nil {
				return nil, err
			}
			out, err := output.accept(&result)
			if err != nil {
				return nil, Permanent(fmt.Errorf("its output cannot be stored: %w", err))
			}
			return out, nil
		}
	}
	if merge != nil {
		spec.merge = func(s *S, out any) { merge(s, output.clone(out)) }
	}
	b.nodes = append(b.nodes, nodeSpec[S]{name: name, sent: spec, options: collect(opts)})
	return Sent[I]{name, input}
}

// Send returns a route that makes one task of the node, with a copy of in.
func (n Sent[I]) Send(in I) Route {
	if n.name == "" {
		return Route{input: badInput{errors.New("Send was called on a Sent that did not come from AddSent")}}
	}
	accepted, err := n.input.accept(&in)
	if err != nil {
		return Route{To: n.name, input: badInput{fmt.Errorf("the input for %q cannot be stored: %w", n.name, err)}}
	}
	return Route{To: n.name, input: accepted}
}

// badInput carries an error from Send to the step that reads the route.
type badInput struct{ err error }

// ResultOf returns a copy of the output of a task named in this task's [Route.After].
func ResultOf[O any](ctx context.Context, key string) (O, error) {
	var none O
	s := scopeOf(ctx)
	if s == nil {
		return none, errors.New("graph: ResultOf was called outside a run")
	}
	if !s.lock() {
		return none, errTaskEnded
	}
	if !slices.Contains(s.task().After, key) {
		s.unlock()
		return none, Permanent(fmt.Errorf("graph: ResultOf: %q is not in this task's Route.After", key))
	}
	source := s.nest.frame.Task(s.nest.keys[key])
	node, out := source.Node, source.Out
	s.unlock()
	output := codecFor[O]()
	if !output.holds(out) {
		return none, Permanent(fmt.Errorf("graph: ResultOf: the output of task %q, from node %q, is not of type %v",
			key, node, output.elem()))
	}
	return output.clone(out), nil
}
