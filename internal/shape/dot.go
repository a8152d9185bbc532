package shape

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const dotDefaults = `  graph [fontname="Helvetica", fontsize=12, fontcolor="#475569", labelloc=t, pad=0.25, nodesep=0.45, ranksep=0.45];
  node [fontname="Helvetica", fontsize=13, shape=box, style="rounded,filled", margin="0.2,0.1", penwidth=1.3];
  edge [fontname="Helvetica", fontsize=10, arrowsize=0.75, penwidth=1.1];
`

var (
	dotForms = map[form]string{
		sentBox:  `, shape=box3d, style=filled`,
		startBox: `, shape=circle, fixedsize=true, width=0.5, fontsize=8`,
		endBox:   `, shape=doublecircle, fixedsize=true, width=0.42, fontsize=8`,
	}
	dotKinds = map[EdgeKind]string{
		Conditional: `, style=dashed`,
		Join:        `, arrowhead=normalnonetee`,
		OnError:     `, style=dotted, arrowhead=diamond`,
		Fallback:    `, style=dotted, arrowhead=odiamond`,
		calls:       `, arrowhead=empty`,
	}
	// Graphviz decodes HTML entities even in a quoted label.
	entity = regexp.MustCompile(`&(#?\w*;)`)
)

// DOT draws g for Graphviz. With a trail it shows the path that run took and
// where it stands. The same arguments always give the same bytes.
func (g Graph) DOT(trail *Trail) string {
	p := newPicture(g, trail)
	var w strings.Builder
	fmt.Fprintf(&w, "digraph %s {\n%s", dotID(g.Name), dotDefaults)
	if p.title != "" {
		fmt.Fprintf(&w, "  label=%s;\n", dotLabel(p.title))
	}
	p.top.writeDOT(&w, "  ")
	for _, l := range p.links {
		l.writeDOT(&w)
	}
	w.WriteString("}\n")
	return w.String()
}

func (c cluster) writeDOT(w *strings.Builder, indent string) {
	for _, b := range c.boxes {
		fmt.Fprintf(w, "%s%s [label=%s, fillcolor=%q, color=%q, fontcolor=%q%s", indent, dotID(b.id),
			dotLabel(append([]string{b.name}, b.notes...)...), b.paint.fill, b.paint.line, b.paint.text, dotForms[b.form])
		if b.pauses {
			w.WriteString(", peripheries=2")
		}
		w.WriteString("];\n")
	}
	for _, inner := range c.clusters {
		fill := "#ffffff"
		if inner.label == "" {
			fill = frameFill
		}
		fmt.Fprintf(w, "%ssubgraph cluster_%d {\n", indent, inner.number)
		fmt.Fprintf(w, "%s  graph [label=%s, labeljust=l, style=\"rounded,filled\", fillcolor=%q, color=%q, margin=12];\n",
			indent, dotLabel(inner.label), fill, faint)
		inner.writeDOT(w, indent+"  ")
		fmt.Fprintf(w, "%s}\n", indent)
	}
}

func (l link) writeDOT(w *strings.Builder) {
	fmt.Fprintf(w, "  %s -> %s [", dotID(l.from), dotID(l.to))
	if len(l.labels) > 0 {
		// The spaces keep the text off the line.
		lines := display(dotEscape, l.labels...)
		fmt.Fprintf(w, `label="  %s  ", fontcolor=%q, `, strings.Join(lines, `  \n  `), l.textColor())
	}
	fmt.Fprintf(w, "color=%q%s", l.color, dotKinds[l.kind])
	if l.taken {
		w.WriteString(", penwidth=2.2")
	}
	w.WriteString("];\n")
}

// dotID quotes as Go does, which keeps different names different. Graphviz
// limits the length of one string, so a long name is written as a sum.
func dotID(id string) string {
	const piece = 1000
	if len(id) <= piece {
		return strconv.Quote(id)
	}
	var pieces []string
	for runes := range slices.Chunk([]rune(id), piece) {
		pieces = append(pieces, strconv.Quote(string(runes)))
	}
	return strings.Join(pieces, " + ")
}

func dotLabel(texts ...string) string {
	return `"` + strings.Join(display(dotEscape, texts...), `\n`) + `"`
}

func dotEscape(line string) string {
	line = strings.ReplaceAll(line, `\`, `\\`)
	line = strings.ReplaceAll(line, `"`, `\"`)
	return entity.ReplaceAllString(line, "&amp;$1")
}
