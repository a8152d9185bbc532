package graph

import (
	"context"
	"slices"

	"github.com/reeve-go/reeve/internal/shape"
)

// Node changes its own view of the state. The changes count only if it returns
// nil, and it may run again from its top after a retry, a pause or a crash, so
// wrap whatever must not repeat in [Do].
type Node[S any] func(ctx context.Context, s *S) error

// Builder collects a graph's nodes and edges, in any order. Its methods never
// fail: [Builder.Compile] reports every problem at once.
type Builder[S any] struct {
	name       string
	entry      string
	nodes      []nodeSpec[S]
	edges      []edgeSpec[S]
	inputs     []inputSpec[S]
	version    int
	migrations []Migration
}

type nodeSpec[S any] struct {
	name  string
	plain Node[S]
	sent  *sentSpec[S]
	options
}

type edgeSpec[S any] struct {
	kind   shape.EdgeKind
	from   []string
	to     string
	router Router[S]
}

// New starts a graph over the state type S. The name is stored with every run.
func New[S any](name string) *Builder[S] { return &Builder[S]{name: name} }

// AddNode adds a node. Its name is any non-empty UTF-8 string but [End].
func (b *Builder[S]) AddNode(name string, fn Node[S], opts ...Option) {
	b.nodes = append(b.nodes, nodeSpec[S]{name: name, plain: fn, options: collect(opts)})
}

// SetEntry names the node at which every turn starts.
func (b *Builder[S]) SetEntry(name string) { b.entry = name }

// AddEdge schedules to whenever from has run.
func (b *Builder[S]) AddEdge(from, to string) {
	b.edges = append(b.edges, edgeSpec[S]{kind: shape.Always, from: []string{from}, to: to})
}

// AddJoin schedules to once every node in from has run, in any steps of a turn.
func (b *Builder[S]) AddJoin(from []string, to string) {
	b.edges = append(b.edges, edgeSpec[S]{kind: shape.Join, from: slices.Clone(from), to: to})
}

// AddConditionalEdges lets r pick what follows from.
func (b *Builder[S]) AddConditionalEdges(from string, r Router[S]) {
	b.edges = append(b.edges, edgeSpec[S]{kind: shape.Conditional, from: []string{from}, router: r})
}

// AddErrorEdge keeps the run going when the plain node from has used up its
// retries: its changes are dropped, its other edges are not followed, and to is
// scheduled, which can read the error with [Caught].
func (b *Builder[S]) AddErrorEdge(from, to string) {
	b.edges = append(b.edges, edgeSpec[S]{kind: shape.OnError, from: []string{from}, to: to})
}
