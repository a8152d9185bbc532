package shape

import (
	"errors"
	"slices"

	"github.com/dominikbraun/graph"
)

// flow is what Check needs to know about where a graph's edges lead.
type flow struct {
	entry     string
	names     []string            // in the order added
	next      map[string][]string // has a key for every node
	continues map[string]bool     // has an edge to follow on success
	edges     []Edge              // with their known ends only
	reached   map[string]bool     // nil without a valid entry
	groups    []*group            // in the order of their first nodes
	groupOf   map[string]*group
}

// group is a loop, or a node that is in none: a strongly connected component.
type group struct {
	nodes         []string
	entered, left bool // by an edge from, or to, somewhere else
}

func newFlow(g Graph) (*flow, error) {
	f := &flow{entry: g.Entry, next: map[string][]string{}, continues: map[string]bool{}}
	for _, n := range g.Nodes {
		if n.Name != "" && n.Name != End && !f.has(n.Name) {
			f.names = append(f.names, n.Name)
			f.next[n.Name] = nil
		}
	}
	for _, e := range g.Edges {
		f.add(e)
	}
	directed, err := f.directed()
	if err != nil {
		return nil, err
	}
	components, err := graph.StronglyConnectedComponents(directed)
	if err != nil {
		return nil, err
	}
	f.setGroups(components)
	if !f.has(f.entry) {
		return f, nil
	}
	f.reached = map[string]bool{}
	return f, graph.BFS(directed, f.entry, func(name string) (stop bool) {
		f.reached[name] = true
		return false
	})
}

func (f *flow) has(name string) bool {
	_, ok := f.next[name]
	return ok
}

func (f *flow) add(e Edge) {
	e.From = slices.DeleteFunc(slices.Clone(e.From), func(name string) bool { return !f.has(name) })
	if e.To != End && !f.has(e.To) {
		e.To = End
	} else {
		f.edges = append(f.edges, e)
	}
	for _, from := range e.From {
		f.next[from] = append(f.next[from], e.To)
		if e.Kind != OnError && e.Kind != Fallback {
			f.continues[from] = true
		}
	}
}

// directed returns the nodes and the edges between them, without End.
func (f *flow) directed() (graph.Graph[string, string], error) {
	directed := graph.New(graph.StringHash, graph.Directed())
	for _, name := range f.names {
		if err := directed.AddVertex(name); err != nil {
			return nil, err
		}
	}
	for _, from := range f.names {
		for _, to := range f.next[from] {
			if to == End {
				continue
			}
			if err := directed.AddEdge(from, to); err != nil && !errors.Is(err, graph.ErrEdgeAlreadyExists) {
				return nil, err
			}
		}
	}
	return directed, nil
}

// setGroups puts components, which come in no fixed order, into the order added.
func (f *flow) setGroups(components [][]string) {
	f.groupOf = map[string]*group{}
	for _, component := range components {
		g := &group{}
		for _, name := range component {
			f.groupOf[name] = g
		}
	}
	for _, name := range f.names {
		g := f.groupOf[name]
		if len(g.nodes) == 0 {
			f.groups = append(f.groups, g)
		}
		g.nodes = append(g.nodes, name)
		for _, to := range f.next[name] {
			if to == End {
				g.left = true
			} else if other := f.groupOf[to]; other != g {
				g.left, other.entered = true, true
			}
		}
	}
}

// runnable returns the nodes that can run when each join waits for all of its
// sources that are reached at all.
func (f *flow) runnable() map[string]bool {
	waiting := make([]int, len(f.edges))
	leaving := map[string][]int{}
	for i, e := range f.edges {
		for _, from := range e.From {
			if f.reached[from] {
				waiting[i]++
				leaving[from] = append(leaving[from], i)
			}
		}
	}
	runs := map[string]bool{f.entry: true}
	for queue := []string{f.entry}; len(queue) > 0; queue = queue[1:] {
		for _, i := range leaving[queue[0]] {
			waiting[i]--
			if to := f.edges[i].To; waiting[i] == 0 && !runs[to] {
				runs[to], queue = true, append(queue, to)
			}
		}
	}
	return runs
}
