package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reeve-go/reeve/internal/shape"
	"github.com/reeve-go/reeve/internal/state"
	"github.com/reeve-go/reeve/internal/suggest"
)

// node is a nodeSpec with its edges resolved. A nil *node stands for End.
type node[S any] struct {
	nodeSpec[S]
	edges   []edge[S]
	onError []*node[S]
}

// Compile checks the graph and returns it ready to run. Its error lists every
// problem found. Later changes to the builder do not reach the graph.
func (b *Builder[S]) Compile(cfg Config) (*Graph[S], error) {
	c := compiler[S]{g: &Graph[S]{
		name:    b.name,
		version: b.version,
		nodes:   map[string]*node[S]{},
		shape:   shape.Graph{Name: b.name, Version: b.version, Entry: b.entry},
		suspect: make(chan struct{}, 1),
	}}
	if b.name == "" || !utf8.ValidString(b.name) || strings.ContainsRune(b.name, 0) {
		c.report("the graph's name must be non-empty UTF-8 without NUL bytes; give one to New")
	}
	c.configure(cfg)
	var err error
	c.g.plan, err = state.For[S]()
	c.wrap("state", err)
	for _, spec := range b.nodes {
		c.addNode(spec)
	}
	c.setEntry(b.entry)
	for _, spec := range b.edges {
		c.addEdge(spec)
	}
	for _, n := range c.g.shape.Nodes {
		c.checkOptions(c.g.nodes[n.Name])
	}
	c.addInputs(b.inputs)
	c.addMigrations(b.migrations)
	c.problems = append(c.problems, c.g.shape.Check()...)
	if len(c.problems) > 0 {
		return nil, &compileError{b.name, c.problems}
	}
	c.g.shapeJSON, err = encodeShape(c.g.shape)
	return c.g, err
}

// encodeShape gives the bytes that a record of the shape reads back as.
func encodeShape(s shape.Graph) (json.RawMessage, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(s)
	return json.RawMessage(strings.TrimSpace(text.String())), err
}

type compileError struct {
	graph    string
	problems []error
}

func (e *compileError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "graph: cannot compile %q:", e.graph)
	for _, problem := range e.problems {
		text.WriteString("\n  - " + strings.ReplaceAll(problem.Error(), "\n", "\n    "))
	}
	return text.String()
}

func (e *compileError) Unwrap() []error { return e.problems }

type compiler[S any] struct {
	g        *Graph[S]
	problems []error
}

func (c *compiler[S]) report(format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf(format, args...))
}

// wrap reports each error in err as a problem of its own.
func (c *compiler[S]) wrap(where string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && sameText(err, joined.Unwrap()) {
		for _, each := range joined.Unwrap() {
			c.wrap(where, each)
		}
	} else if err != nil && strings.HasPrefix(err.Error(), where+": ") {
		c.problems = append(c.problems, err)
	} else if err != nil {
		c.report("%s: %w", where, err)
	}
}

// sameText reports whether err says nothing more than its parts.
func sameText(err error, parts []error) bool {
	return len(parts) > 0 && err.Error() == errors.Join(parts...).Error()
}

func (c *compiler[S]) configure(cfg Config) {
	if cfg.MaxSteps < 0 || cfg.MaxParallel < 0 {
		c.report("Config.MaxSteps and Config.MaxParallel cannot be negative; zero takes the default")
	}
	cfg.MaxSteps = cmp.Or(cfg.MaxSteps, defaultMaxSteps)
	cfg.MaxParallel = cmp.Or(cfg.MaxParallel, defaultMaxParallel)
	c.g.config = cfg
	c.g.runs = Runs{store: cfg.Store, graph: c.g.name}
}

func (c *compiler[S]) addNode(spec nodeSpec[S]) {
	switch {
	case spec.name == "" || spec.name == End || !utf8.ValidString(spec.name):
		c.report("node %q: a name must be non-empty UTF-8 and not %s; rename the node", spec.name, End)
		return
	case c.g.nodes[spec.name] != nil:
		c.report("node %q is added twice (a duplicate name); rename or remove one", spec.name)
		return
	case spec.plain == nil && (spec.sent == nil || spec.sent.work == nil):
		c.report("node %q has a nil function; give it one", spec.name)
	}
	if spec.sent != nil {
		c.wrap(fmt.Sprintf("input of node %q", spec.name), spec.sent.input.problem())
		c.wrap(fmt.Sprintf("output of node %q", spec.name), spec.sent.output.problem())
	}
	drawn := shape.Node{Name: spec.name, Sent: spec.sent != nil, PauseBefore: spec.pauseBefore, PauseAfter: spec.pauseAfter}
	for _, sub := range spec.calls {
		if sub.graph == nil {
			c.report("node %q: Calls was given an empty Untyped; use the subgraph's Untyped method", spec.name)
			continue
		}
		drawn.Calls = append(drawn.Calls, sub.graph.outline())
	}
	c.g.pausesBefore = c.g.pausesBefore || spec.pauseBefore
	c.g.nodes[spec.name] = &node[S]{nodeSpec: spec}
	c.g.shape.Nodes = append(c.g.shape.Nodes, drawn)
}

// find reports a name that is no node's.
func (c *compiler[S]) find(where, name string) *node[S] {
	n := c.g.nodes[name]
	if n == nil {
		hint := suggest.Hint(name, append(slices.Sorted(maps.Keys(c.g.nodes)), End))
		switch name {
		case End:
			hint = "; " + End + " can only be a target"
		case "START", "__start__":
			hint = "; there is no start node, so name the first one with SetEntry"
		}
		c.report("%s: unknown node %q%s", where, name, cmp.Or(hint, "; add it or correct the name"))
	}
	return n
}

// findPlain resolves a target that is scheduled with no input.
func (c *compiler[S]) findPlain(where, name string) *node[S] {
	n := c.find(where, name)
	if n != nil && n.sent != nil {
		c.report("%s: %q is a sent node and needs an input; reach it from a router, with Send", where, name)
	}
	return n
}

func (c *compiler[S]) setEntry(name string) {
	if name == "" {
		c.report("there is no entry node; call SetEntry")
		return
	}
	c.g.entry = c.findPlain("entry", name)
}

func (c *compiler[S]) checkOptions(n *node[S]) {
	where := fmt.Sprintf("node %q", n.name)
	if n.timeout < 0 || n.retry.Attempts < 0 || n.retry.Backoff < 0 || n.retry.MaxBackoff < 0 {
		c.report("%s: a Timeout or RetryPolicy cannot be negative", where)
	}
	if n.sent == nil {
		if n.fallback != nil || n.recovery != nil {
			c.report("%s: Fallback and Recover are for sent nodes; use AddErrorEdge", where)
		}
		return
	}
	input, output := n.sent.input.elem(), n.sent.output.elem()
	if r := n.recovery; r != nil && (r.convert == nil || r.input.elem() != input || r.output.elem() != output) {
		c.report("%s: Recover needs a func(%v, error) %v", where, input, output)
	}
	if n.fallback == nil {
		return
	}
	to := c.find(where+": Fallback", n.fallback.to)
	if to != nil && (to == n || to.sent == nil || to.sent.input.elem() != input || n.fallback.input.elem() != input) {
		c.report("%s: Fallback needs another sent node of this graph whose input is %v", where, input)
	}
	if to != nil && to.pauseBefore {
		c.report("%s: its Fallback starts in the middle of a step, so %q cannot have PauseBefore; ask a question there", where, to.name)
	}
	c.g.shape.Edges = append(c.g.shape.Edges, shape.Edge{From: []string{n.name}, To: n.fallback.to, Kind: shape.Fallback})
}
