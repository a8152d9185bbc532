package shape

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Check reports the problems in g's flow: nodes that cannot be reached, joins
// that cannot fill, and nodes or loops that cannot reach End. Each cause is
// reported once, in a stable order; nodes that merely suffer from it get no
// error of their own.
//
// Names are the caller's to check. An edge from an unknown node is ignored, and
// one to an unknown node is trusted to lead to End once it is corrected.
// Without a valid entry, reachability is not checked.
func (g Graph) Check() []error {
	f, err := newFlow(g)
	if err != nil {
		return []error{fmt.Errorf("checking the edges: %w", err)}
	}
	var problems []error
	if f.reached != nil {
		problems = append(f.unreachable(), f.unfillableJoins()...)
	}
	return slices.Concat(problems, f.deadEnds(), f.endlessLoops())
}

// unreachable reports each group that nothing leads to, with the nodes behind it.
func (f *flow) unreachable() []error {
	var problems []error
	told := map[string]bool{End: true}
	for _, group := range f.groups {
		if group.entered || f.reached[group.nodes[0]] {
			continue
		}
		var behind []string
		for queue := slices.Clone(group.nodes); len(queue) > 0; queue = queue[1:] {
			for _, next := range f.next[queue[0]] {
				if !told[next] && !f.reached[next] && f.groupOf[next] != group {
					told[next] = true
					behind, queue = append(behind, next), append(queue, next)
				}
			}
		}
		text := fmt.Sprintf("node %s is unreachable from the entry %q", list(group.nodes), f.entry)
		remedy := "add an edge to it, or remove it"
		if len(group.nodes) > 1 {
			text = fmt.Sprintf("nodes %s are unreachable from the entry %q", list(group.nodes), f.entry)
			remedy = "add an edge to one of them, or remove them"
		}
		if len(behind) > 0 {
			text += fmt.Sprintf(" (which also cuts off %s)", list(behind))
		}
		problems = append(problems, fmt.Errorf("%s; %s", text, remedy))
	}
	return problems
}

// unfillableJoins reports the joins that a run can start to fill but never finish.
func (f *flow) unfillableJoins() []error {
	var problems []error
	runs := f.runnable()
	for _, join := range f.edges {
		if join.Kind != Join || !slices.ContainsFunc(join.From, func(name string) bool { return runs[name] }) {
			continue
		}
		// Any other source that cannot run is behind a join that is itself reported.
		missing := slices.DeleteFunc(slices.Clone(join.From), func(name string) bool {
			return runs[name] || f.reached[name] && f.groupOf[name] != f.groupOf[join.To]
		})
		if len(missing) > 0 {
			problems = append(problems, fmt.Errorf(
				"the join into %q can never fill: it waits for %s, unreachable before the join fires; "+
					"add an edge there, or join only the other sources", join.To, list(missing)))
		}
	}
	return problems
}

func (f *flow) deadEnds() []error {
	var problems []error
	for _, name := range f.names {
		if !f.continues[name] {
			problems = append(problems, fmt.Errorf(
				"node %q has no outgoing edge to follow when it succeeds, so no path to END; add one, such as AddEdge(%q, graph.End)",
				name, name))
		}
	}
	return problems
}

// endlessLoops reports each loop that nothing leaves. Every node without a path
// to End leads to such a loop or to a dead end.
func (f *flow) endlessLoops() []error {
	var problems []error
	for _, group := range f.groups {
		if group.left || slices.ContainsFunc(group.nodes, func(name string) bool { return !f.continues[name] }) {
			continue
		}
		problems = append(problems, fmt.Errorf(
			"the loop through %s has no path to END; add a conditional edge that leaves it for graph.End",
			list(group.nodes)))
	}
	return problems
}

// list quotes names for an error, and counts those that would make it unreadable.
func list(names []string) string {
	const most = 10
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	text := strings.Join(quoted, ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
