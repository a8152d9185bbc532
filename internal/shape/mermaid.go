package shape

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

var (
	mermaidForms  = map[form]string{plainBox: "(%s)", sentBox: "[[%s]]", startBox: "((%s))", endBox: "(((%s)))"}
	mermaidArrows = map[EdgeKind]string{Conditional: "-.->", Join: "==>", OnError: "-.-x", Fallback: "-.-o", calls: "--o"}
)

// mermaid writes a flowchart. Nodes get numbered IDs, because a name could be
// one of Mermaid's keywords.
type mermaid struct {
	strings.Builder
	ids map[string]string
}

// Mermaid draws the same picture as DOT, as a Mermaid flowchart.
func (g Graph) Mermaid(trail *Trail) string {
	p := newPicture(g, trail)
	w := &mermaid{ids: map[string]string{}}
	w.WriteString("flowchart TD\n")
	if p.title != "" {
		fmt.Fprintf(w, "  heading[%s]\n  style heading fill:none,stroke:none\n", mermaidLabel(p.title))
	}
	w.cluster(p.top, "  ")
	for i, l := range p.links {
		w.link(i, l)
	}
	return w.String()
}

func (w *mermaid) cluster(c cluster, indent string) {
	for _, b := range c.boxes {
		id := fmt.Sprintf("n%d", len(w.ids))
		w.ids[b.id] = id
		form := fmt.Sprintf(mermaidForms[b.form], mermaidLabel(append([]string{b.name}, b.notes...)...))
		fmt.Fprintf(w, "%s%s%s\n", indent, id, form)
		fmt.Fprintf(w, "%sstyle %s fill:%s,stroke:%s,color:%s\n", indent, id, b.paint.fill, b.paint.line, b.paint.text)
	}
	for _, inner := range c.clusters {
		fmt.Fprintf(w, "%ssubgraph c%d [%s]\n", indent, inner.number, mermaidLabel(inner.label))
		w.cluster(inner, indent+"  ")
		fmt.Fprintf(w, "%send\n", indent)
		fmt.Fprintf(w, "%sstyle c%d fill:%s,stroke:%s,color:%s\n", indent, inner.number, frameFill, faint, ink)
	}
}

func (w *mermaid) link(index int, l link) {
	arrow := cmp.Or(mermaidArrows[l.kind], "-->")
	if len(l.labels) > 0 {
		arrow += "|" + mermaidLabel(l.labels...) + "|"
	}
	fmt.Fprintf(w, "  %s %s %s\n", w.ids[l.from], arrow, w.ids[l.to])
	switch {
	case l.taken:
		fmt.Fprintf(w, "  linkStyle %d stroke:%s,stroke-width:3px\n", index, l.color)
	case l.color != linkColor:
		fmt.Fprintf(w, "  linkStyle %d stroke:%s\n", index, l.color)
	}
}

func mermaidLabel(texts ...string) string {
	text := strings.Join(display(mermaidEscape, texts...), "<br>")
	if strings.TrimSpace(text) == "" {
		text = "#160;" // an empty string is a syntax error
	}
	return `"` + text + `"`
}

// mermaidEscape keeps only what is known to be harmless. Even inside quotes
// Mermaid reads HTML, Markdown, icons, maths, directives and "direction LR".
func mermaidEscape(line string) string {
	var b strings.Builder
	inWord := false
	for i, r := range line {
		wordy := unicode.IsLetter(r) || unicode.IsDigit(r)
		var plain bool
		switch {
		case i == 0:
			plain = unicode.IsLetter(r) || r == '(' || r == '×'
		case unicode.IsSpace(r):
			plain = r == ' ' && !strings.HasSuffix(line[:i], "direction")
		case r == '_':
			plain = inWord
		default:
			plain = wordy || r > unicode.MaxLatin1 || strings.ContainsRune(".,'?!()/=+-", r)
		}
		if plain {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
		inWord = wordy
	}
	return b.String()
}
