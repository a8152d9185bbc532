package conditions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/graph"
)

// First asks the routers in turn and takes the decision of the first that does
// not abstain; if all do, so does First. Any other error stops the chain, so a
// broken rule is never covered up by a later guess.
func First[S any](routers ...graph.Router[S]) graph.Router[S] {
	c := &chain[S]{routers: slices.Clone(routers)}
	if len(routers) == 0 {
		c.err = errors.New("conditions: First was given no routers")
	}
	for i, router := range routers {
		if router == nil {
			c.err = errors.Join(c.err, fmt.Errorf("conditions: router %d of First is nil", i+1))
		}
	}
	return c
}

type chain[S any] struct {
	routers []graph.Router[S]
	err     error
}

func (c *chain[S]) Edges() ([]graph.Edge, error) {
	var merged []graph.Edge
	problems := []error{c.err}
	for _, router := range c.routers {
		if router == nil {
			continue
		}
		edges, err := router.Edges()
		problems = append(problems, err)
		for _, edge := range edges {
			if !slices.Contains(merged, edge) {
				merged = append(merged, edge)
			}
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err // some targets may be unknown, and would seem unreachable
	}
	return merged, nil
}

func (c *chain[S]) Route(ctx context.Context, s S) (routes []graph.Route, err error) {
	if c.err != nil {
		return nil, c.err
	}
	for _, router := range c.routers {
		if routes, err = router.Route(ctx, s); !errors.Is(err, graph.ErrNoRoute) {
			return routes, err
		}
	}
	return nil, err
}
