package graph

import (
	"context"
	"errors"

	"github.com/reeve-go/reeve/internal/shape"
)

// End is the target that schedules nothing. A run is done when no task is left.
const End = shape.End

// ErrNoRoute is how a [Router] abstains.
var ErrNoRoute = errors.New("no route")

// Router decides a conditional edge. It may use [Do] and [Question.Ask].
type Router[S any] interface {
	// Edges lists every possible target. An error fails Compile.
	Edges() ([]Edge, error)
	// Route picks the next tasks. It must not change anything that s points to.
	// [ErrNoRoute] abstains; no routes with a nil error schedules nothing. The
	// caller does not change the slice, so a router may return the same one again.
	Route(ctx context.Context, s S) ([]Route, error)
}

// Edge is a possible target of a [Router], with its label in pictures.
type Edge struct{ To, Label string }

// Route is one decision of a [Router]. Make one for a sent node with [Sent.Send].
type Route struct {
	To string
	// Key optionally names a sent task within its step.
	Key string
	// After holds the keys of sent tasks in the same step that must finish first.
	After []string
	// Reason says why, in events and history.
	Reason string

	input any
}

// To returns a route to each of the nodes.
func To(nodes ...string) []Route {
	routes := make([]Route, len(nodes))
	for i, node := range nodes {
		routes[i].To = node
	}
	return routes
}

// RouteFunc makes a [Router] of a function and the targets it may pick.
func RouteFunc[S any](fn func(context.Context, S) ([]Route, error), targets ...string) Router[S] {
	return &funcRouter[S]{fn, targets}
}

type funcRouter[S any] struct {
	route   func(context.Context, S) ([]Route, error)
	targets []string
}

func (r *funcRouter[S]) Edges() ([]Edge, error) {
	if r.route == nil {
		return nil, errors.New("RouteFunc was given a nil function")
	}
	edges := make([]Edge, len(r.targets))
	for i, target := range r.targets {
		edges[i].To = target
	}
	return edges, nil
}

func (r *funcRouter[S]) Route(ctx context.Context, s S) ([]Route, error) { return r.route(ctx, s) }
