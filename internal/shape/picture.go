package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// picture is a graph laid out for drawing, in terms that DOT and Mermaid share.
type picture struct {
	title string
	top   cluster
	links []link
	ids   map[string]bool
	// clusters counts those made so far, to number them.
	clusters int
}

type cluster struct {
	number   int
	label    string // empty for the frame around a node and the subgraphs it calls
	boxes    []box
	clusters []cluster
}

type form int

const (
	plainBox form = iota
	sentBox
	startBox
	endBox
)

type box struct {
	id     string // unique in the picture; a top-level node's is its name
	name   string
	notes  []string
	form   form
	pauses bool
	paint  paint
}

// calls leads from a node to the entry of a subgraph that it calls.
const calls EdgeKind = "calls"

type link struct {
	from, to string
	kind     EdgeKind
	labels   []string
	color    string
	taken    bool
	within   string // the top-level node whose subgraphs hold the link
}

type paint struct{ fill, line, text string }

const (
	ink        = "#1e293b"
	faint      = "#cbd5e1"
	faintText  = "#94a3b8"
	takenColor = "#15803d"
	linkColor  = "#475569"
	frameFill  = "#f8fafc"
)

var (
	nodePaint    = paint{"#eff6ff", "#3b82f6", ink}
	entryPaint   = paint{"#1d4ed8", "#1d4ed8", "#ffffff"}
	pausePaint   = paint{"#fef3c7", "#d97706", ink}
	markPaint    = paint{"#334155", "#334155", "#ffffff"}
	idlePaint    = paint{"#ffffff", faint, faintText}
	visitedPaint = paint{"#dcfce7", takenColor, ink}
	statusPaints = map[string]paint{"paused": pausePaint, "failed": {"#fee2e2", "#dc2626", ink}}
	linkColors   = map[EdgeKind]string{Join: "#7c3aed", OnError: "#dc2626", Fallback: "#c2410c"}
	linkWords    = map[EdgeKind]string{Join: "join", OnError: "on error", Fallback: "fallback"}
)

func newPicture(g Graph, trail *Trail) *picture {
	p := &picture{ids: map[string]bool{}}
	entry := p.place(&p.top, g, "")
	start := box{id: p.newID("START"), name: "START", form: startBox, paint: markPaint}
	p.top.boxes = slices.Insert(p.top.boxes, 0, start)
	if entry != "" {
		p.links = slices.Insert(p.links, 0, newLink(start.id, entry, Always, ""))
	}
	if trail != nil {
		p.mark(g, trail, start.id)
	}
	return p
}

// place adds g's nodes to c and returns the ID of its entry.
func (p *picture) place(c *cluster, g Graph, prefix string) (entry string) {
	// All of a graph's IDs are taken before any of its subgraphs', so that the
	// top level keeps its names.
	ids := map[string]string{End: p.newID(prefix + End)}
	for _, n := range g.Nodes {
		ids[n.Name] = p.newID(prefix + n.Name)
	}
	p.connect(g.Edges, ids)
	for _, n := range g.Nodes {
		b := newBox(n, ids[n.Name], n.Name == g.Entry)
		if len(n.Calls) == 0 {
			c.boxes = append(c.boxes, b)
		} else {
			c.clusters = append(c.clusters, p.frame(b, n.Calls))
		}
	}
	c.boxes = append(c.boxes, box{id: ids[End], name: End, form: endBox, paint: markPaint})
	return ids[g.Entry]
}

// frame draws a node together with the subgraphs that it calls.
func (p *picture) frame(caller box, subgraphs []Graph) cluster {
	frame := p.newCluster("")
	frame.boxes = []box{caller}
	first := len(p.links)
	for _, sub := range subgraphs {
		inner := p.newCluster(cmp.Or(sub.Name, "subgraph"))
		if entry := p.place(&inner, sub, caller.id+"/"+sub.Name+"/"); entry != "" {
			p.links = append(p.links, newLink(caller.id, entry, calls, ""))
		}
		frame.clusters = append(frame.clusters, inner)
	}
	for i := first; i < len(p.links); i++ {
		p.links[i].within = caller.id
	}
	return frame
}

func (p *picture) connect(edges []Edge, ids map[string]string) {
	joinsInto := map[string]int{}
	for _, e := range edges {
		label := cmp.Or(e.Label, linkWords[e.Kind])
		if e.Kind == Join {
			// Numbers tell apart the sources of several joins into one node.
			if joinsInto[e.To]++; joinsInto[e.To] > 1 {
				label += " " + strconv.Itoa(joinsInto[e.To])
			}
		}
		for _, from := range e.From {
			if ids[from] != "" && ids[e.To] != "" {
				p.links = append(p.links, newLink(ids[from], ids[e.To], e.Kind, label))
			}
		}
	}
}

func (p *picture) newCluster(label string) cluster {
	p.clusters++
	return cluster{number: p.clusters, label: label}
}

func (p *picture) newID(want string) string {
	id := want
	for n := 2; id == "" || p.ids[id]; n++ {
		id = fmt.Sprintf("%s (%d)", want, n)
	}
	p.ids[id] = true
	return id
}

func newBox(n Node, id string, entry bool) box {
	b := box{id: id, name: n.Name, paint: nodePaint, pauses: n.PauseBefore || n.PauseAfter}
	if n.Sent {
		b.form = sentBox
	}
	if n.PauseBefore {
		b.notes = append(b.notes, "(pause before)")
	}
	if n.PauseAfter {
		b.notes = append(b.notes, "(pause after)")
	}
	if entry {
		b.paint = entryPaint
	}
	return b
}

func newLink(from, to string, kind EdgeKind, label string) link {
	l := link{from: from, to: to, kind: kind, color: cmp.Or(linkColors[kind], linkColor)}
	if label != "" {
		l.labels = []string{label}
	}
	return l
}

// textColor is the link's own colour, unless that is too pale to read.
func (l link) textColor() string {
	if l.color == faint {
		return faintText
	}
	return l.color
}
