package shape

import (
	"cmp"
	"fmt"
	"slices"
)

// mark colours the path that a run took through the top level of g, and fades
// the rest. A trail says nothing of subgraphs, so those of a node that the run
// came to keep their plain colours.
func (p *picture) mark(g Graph, trail *Trail, start string) {
	p.title = fmt.Sprintf("%s, run %s: %s", g.Name, trail.RunID, trail.Status)
	times := map[[2]string]int{{start, g.Entry}: 1}
	for _, t := range trail.Taken {
		times[[2]string{t.From, t.To}] += t.Times
	}
	p.mergeParallelLinks()
	for i := range p.links {
		l := &p.links[i]
		if l.within != "" && trail.cameTo(l.within) {
			continue
		}
		n := times[[2]string{l.from, l.to}]
		l.taken, l.color = n > 0, faint
		if l.taken {
			l.color = takenColor
		}
		if n > 1 {
			l.labels = append(l.labels, fmt.Sprintf("×%d", n))
		}
	}
	p.top.mark(trail)
}

func (c *cluster) mark(trail *Trail) {
	for i := range c.boxes {
		c.boxes[i].mark(trail)
	}
	if isFrame := c.number > 0 && c.label == ""; isFrame && trail.cameTo(c.boxes[0].id) {
		return
	}
	for i := range c.clusters {
		c.clusters[i].mark(trail)
	}
}

func (t *Trail) cameTo(node string) bool {
	return t.Visits[node] > 0 || t.Current[node] != ""
}

func (b *box) mark(trail *Trail) {
	if b.form == startBox || b.id == End && trail.Status == "done" {
		return
	}
	b.paint = idlePaint
	visits := trail.Visits[b.id]
	if visits > 0 {
		b.paint = visitedPaint
	}
	if visits > 1 {
		b.notes = append(b.notes, fmt.Sprintf("×%d", visits))
	}
	if status := trail.Current[b.id]; status != "" {
		b.paint = cmp.Or(statusPaints[status], nodePaint)
		b.notes = append(b.notes, "["+status+"]")
	}
}

// mergeParallelLinks draws the conditions between two nodes as one link, since
// a trail does not say which of them held.
func (p *picture) mergeParallelLinks() {
	first := map[[2]string]int{}
	var merged []link
	for _, l := range p.links {
		if l.kind != Conditional {
			merged = append(merged, l)
			continue
		}
		i, seen := first[[2]string{l.from, l.to}]
		switch {
		case !seen:
			first[[2]string{l.from, l.to}] = len(merged)
			merged = append(merged, l)
		case len(merged[i].labels) == 0:
			merged[i].labels = l.labels
		case len(l.labels) > 0 && !slices.Equal(merged[i].labels, l.labels):
			merged[i].labels = append(merged[i].labels, "or "+l.labels[0])
		}
	}
	p.links = merged
}
