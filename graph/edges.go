package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/shape"
)

// edge is a plain edge to one node, or has a router.
type edge[S any] struct {
	to      *node[S]
	router  Router[S]
	ordinal int // among the node's routers, from 1
	targets map[string]*node[S]
	// first holds the first few targets, which are quicker to scan than to hash.
	first []*node[S]
}

const scannedTargets = 6

func (e *edge[S]) target(name string) (n *node[S], declared bool) {
	for _, n := range e.first {
		if n.name == name {
			return n, true
		}
	}
	n, declared = e.targets[name]
	return n, declared
}

type join[S any] struct {
	from []string
	to   string
	nth  int // among the joins into to
}

func (c *compiler[S]) addEdge(spec edgeSpec[S]) {
	if spec.kind == shape.Conditional {
		c.addRouter(spec.from[0], spec.router)
		return
	}
	where := fmt.Sprintf("%s from %s to %q", edgeWord(spec.kind), strings.Trim(fmt.Sprintf("%q", spec.from), "[]"), spec.to)
	var to, from *node[S]
	for _, name := range spec.from {
		from = c.find(where, name)
	}
	if spec.to != End {
		to = c.findPlain(where, spec.to)
	}
	switch {
	case spec.kind == shape.Join:
		c.addJoin(spec)
	case from == nil:
	case spec.kind == shape.Always:
		from.edges = append(from.edges, edge[S]{to: to})
	case from.sent != nil:
		c.report("%s: a sent node cannot have one; use Fallback or Recover", where)
	default:
		from.onError = append(from.onError, to)
	}
	c.g.shape.Edges = append(c.g.shape.Edges, shape.Edge{From: spec.from, To: spec.to, Kind: spec.kind})
}

func edgeWord(kind shape.EdgeKind) string {
	switch kind {
	case shape.Join:
		return "join"
	case shape.OnError:
		return "error edge"
	}
	return "edge"
}

func (c *compiler[S]) addJoin(spec edgeSpec[S]) {
	added := join[S]{from: slices.Compact(slices.Sorted(slices.Values(spec.from))), to: spec.to}
	if len(spec.from) == 0 || len(added.from) < len(spec.from) {
		c.report("join into %q: name at least one source, and each only once", spec.to)
	}
	for _, earlier := range c.g.joins {
		if earlier.to == added.to {
			added.nth++
		}
	}
	c.g.joins = append(c.g.joins, added)
}

func (c *compiler[S]) addRouter(source string, router Router[S]) {
	where := fmt.Sprintf("router after %q", source)
	from := c.find(where, source)
	var declared []Edge
	err := guard(func() (err error) {
		if router == nil {
			return errors.New("it is nil; give AddConditionalEdges a router")
		}
		if declared, err = router.Edges(); err == nil && len(declared) == 0 {
			return errors.New("it declares no targets; list every node that it may pick")
		}
		return err
	})
	c.wrap(where, err)
	if len(declared) == 0 {
		// Its targets are unknown, so take it to reach all, or every one would be reported too.
		for _, name := range append(slices.Collect(maps.Keys(c.g.nodes)), End) {
			declared = append(declared, Edge{To: name})
		}
	}
	added := edge[S]{router: router, ordinal: 1, targets: map[string]*node[S]{}}
	for _, e := range declared {
		if _, seen := added.targets[e.To]; !seen {
			added.targets[e.To] = nil
			if e.To != End {
				added.targets[e.To] = c.find(where, e.To)
			}
			if to := added.targets[e.To]; to != nil && len(added.first) < scannedTargets {
				added.first = append(added.first, to)
			}
		}
		c.g.shape.Edges = append(c.g.shape.Edges,
			shape.Edge{From: []string{source}, To: e.To, Kind: shape.Conditional, Label: validText(e.Label)})
	}
	if from == nil {
		return
	}
	for _, earlier := range from.edges {
		added.ordinal = max(added.ordinal, earlier.ordinal+1)
	}
	from.edges = append(from.edges, added)
}
