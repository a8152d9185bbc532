// Package shape describes a graph without its code, so that it can be checked,
// stored with a run, and drawn.
package shape

// End is the target that schedules nothing.
const End = "END"

// Graph is a graph's nodes and edges, in the order they were added.
type Graph struct {
	Name    string `json:"name"`
	Version int    `json:"version,omitempty"`
	Entry   string `json:"entry"`
	Nodes   []Node `json:"nodes"`
	Edges   []Edge `json:"edges"`
}

// Node is one node, with the subgraphs it says it calls.
type Node struct {
	Name        string  `json:"name"`
	Sent        bool    `json:"sent,omitempty"`
	PauseBefore bool    `json:"pause_before,omitempty"`
	PauseAfter  bool    `json:"pause_after,omitempty"`
	Calls       []Graph `json:"calls,omitempty"`
}

// EdgeKind says when an edge is followed.
type EdgeKind string

// The kinds of edge.
const (
	Always      EdgeKind = ""
	Conditional EdgeKind = "conditional"
	Join        EdgeKind = "join"
	OnError     EdgeKind = "error"
	Fallback    EdgeKind = "fallback"
)

// Edge leads to one target. Only a join has several sources.
type Edge struct {
	From  []string `json:"from"`
	To    string   `json:"to"`
	Kind  EdgeKind `json:"kind,omitempty"`
	Label string   `json:"label,omitempty"`
}

// Trail is the path that one run took through a graph, and where it stands.
type Trail struct {
	RunID  string `json:"run_id"`
	Status string `json:"status"`
	// Visits counts the finished tasks of each node.
	Visits map[string]int `json:"visits"`
	// Taken counts how often each edge was followed.
	Taken []Taken `json:"taken"`
	// Current holds a status for each node with an unfinished task: "pending",
	// "running", "paused" or "failed".
	Current map[string]string `json:"current"`
}

// Taken is an edge that a run followed. A join has one for each source.
type Taken struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Times int    `json:"times"`
}
