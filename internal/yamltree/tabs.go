package yamltree

import "strings"

// The lexer drops some tabs and loses its place at others. So it is given
// spaces in their stead, and the tabs are put back into the text that it finds.
// Only text that is folded or has escapes keeps the spaces.

// tabbedLines returns the lines that hold a tab, by number.
func tabbedLines(lines []string) map[int][]rune {
	tabbed := map[int][]rune{}
	for i, line := range lines {
		if strings.Contains(line, "\t") {
			tabbed[i+1] = []rune(line)
		}
	}
	return tabbed
}

// restored returns source if text is source with spaces for tabs, and otherwise text.
func restored(text, source string) string {
	if strings.ReplaceAll(source, "\t", " ") == text {
		return source
	}
	return text
}

func (c *converter) restoreInline(n *Node) {
	line, start := c.tabbed[n.Line], n.Column-1
	if n.Quoted {
		start++
	}
	if end := start + len([]rune(n.Text)); end <= len(line) {
		n.Text = restored(n.Text, string(line[start:end]))
	}
}

// restoreBlock also refuses tabs in the block's indentation, which may have been meant to end it.
func (c *converter) restoreBlock(n *Node) {
	if len(c.tabbed) == 0 || strings.TrimSpace(n.Text) == "" {
		return
	}
	texts, indent := strings.Split(n.Text, "\n"), 0
	for i, line := range c.lines[min(n.Line, len(c.lines)):] {
		own := len(line) - len(strings.TrimLeft(line, " \t"))
		if own == len(line) {
			continue
		}
		if indent == 0 {
			indent = own
		}
		if own < indent {
			break
		}
		if p, bad := badIndent(c.lines, n.Line+i+1); bad && p.Column <= indent {
			c.problems = append(c.problems, p)
			return
		}
		if i < len(texts) {
			texts[i] = restored(texts[i], line[indent:])
		}
	}
	n.Text = strings.Join(texts, "\n")
}
