package yamltree

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/reeve-go/reeve/internal/suggest"
)

const (
	maxDepth = 64
	// maxExpanded bounds a tree with its aliases expanded: the bytes of its text, and nodeSize for each node.
	maxExpanded = 8 << 20
	nodeSize    = 32
)

// Parse reads one document. The node is nil if the problems leave nothing to go on with.
func Parse(text string) (root *Node, problems []Problem) {
	defer func() {
		if r := recover(); r != nil {
			root, problems = nil, []Problem{{1, 1, fmt.Sprintf("the YAML cannot be read: %v", r)}}
		}
	}()
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // Or a block of text at the very end would lose its line break.
	}
	lines := strings.Split(text, "\n")
	tokens := lexer.Tokenize(strings.ReplaceAll(text, "\t", " "))
	if problems = checkTokens(tokens, lines); problems != nil {
		return nil, problems
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		problem := Problem{1, 1, err.Error()}
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			problem = nodeAt(syntax.GetToken()).Problem("%s", syntax.GetMessage())
		}
		return nil, []Problem{explain(problem, lines)}
	}
	c := converter{anchors: map[string]*Node{}, lines: lines, tabbed: tabbedLines(lines)}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body == nil || directive {
			continue
		}
		switch n := c.convert(doc.Body); {
		case n.Kind == Null:
		case root != nil:
			return nil, []Problem{n.Problem("a second YAML document starts here; remove the --- before it, or move it to a file of its own")}
		default:
			root = n
		}
	}
	switch {
	case c.fatal:
		return nil, c.problems
	case root == nil:
		return nil, []Problem{{1, 1, "the file is empty"}}
	}
	return root, c.problems
}

func nodeAt(t *token.Token) *Node {
	return &Node{Line: max(t.Position.Line, 1), Column: max(t.Position.Column, 1), size: nodeSize}
}

type converter struct {
	anchors  map[string]*Node
	lines    []string
	tabbed   map[int][]rune
	problems []Problem
	fatal    bool
	oversize bool
}

func (c *converter) fail(at *Node, format string, args ...any) *Node {
	c.problems, c.fatal = append(c.problems, at.Problem(format, args...)), true
	return &Node{Line: at.Line, Column: at.Column}
}

func (c *converter) convert(from ast.Node) *Node {
	n := nodeAt(from.GetToken())
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		n = c.convert(from.Value)
		c.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if c.anchors[name] == nil {
			return c.fail(n, "*%s names no anchor that ends before it (put text that starts with * in quotes)%s",
				name, suggest.Hint(name, slices.Collect(maps.Keys(c.anchors))))
		}
		return c.anchors[name]
	case *ast.TagNode:
		return c.tagged(n, from)
	case *ast.MappingKeyNode:
		return c.convert(from.Value)
	case *ast.SequenceNode:
		n.Kind = List
		for _, item := range from.Values {
			n.Items = append(n.Items, c.adopt(n, c.convert(item)))
		}
	case *ast.MappingNode:
		c.fill(n, from.Values, from.IsFlowStyle)
	case *ast.MappingValueNode:
		c.fill(n, []*ast.MappingValueNode{from}, false)
	case *ast.LiteralNode:
		n.Kind, n.Text, n.Quoted = Scalar, from.Value.Value, true
		c.restoreBlock(n)
	default:
		t := from.GetToken()
		n.Kind, n.Text, n.Quoted = Scalar, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
		c.restoreInline(n)
	}
	n.size += len(n.Text)
	return n
}

func (c *converter) tagged(at *Node, from *ast.TagNode) *Node {
	tag := from.Start.Value
	if !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, tag) {
		return c.fail(at, "%s reads as a YAML tag, which is not supported; put text that starts with ! in quotes", tag)
	}
	n := *c.convert(from.Value)
	n.Quoted = tag == "!!str"
	return &n
}

// adopt counts child towards the limits of its parent.
func (c *converter) adopt(parent, child *Node) *Node {
	parent.size, parent.depth = min(parent.size+child.size, maxExpanded+1), max(parent.depth, child.depth+1)
	if (parent.size > maxExpanded || parent.depth > maxDepth) && !c.oversize {
		c.oversize = true
		c.fail(parent, "with its aliases expanded this is more than %d MiB or %d levels deep", maxExpanded>>20, maxDepth)
	}
	return child
}

func (c *converter) fill(n *Node, entries []*ast.MappingValueNode, flow bool) {
	n.Kind = Map
	if !flow && len(entries) > 0 {
		first := nodeAt(entries[0].Key.GetToken())
		n.Line, n.Column = first.Line, first.Column
	}
	seen := map[string]*Node{}
	var merged []*Node
	for _, entry := range entries {
		key, value := c.convert(entry.Key), c.adopt(n, c.convert(entry.Value))
		switch {
		case entry.Key.IsMergeKey() && value.Kind == List:
			merged = append(merged, value.Items...)
		case entry.Key.IsMergeKey():
			merged = append(merged, value)
		case key.Kind != Scalar:
			c.fail(key, "a key must be text, not %s", key.describe())
		case seen[key.Text] != nil:
			c.problems = append(c.problems, key.Problem("%q is given twice; the first is on line %d", key.Text, seen[key.Text].Line))
		default:
			seen[key.Text] = c.adopt(n, key)
			n.Pairs = append(n.Pairs, Pair{key, value})
		}
	}
	for _, source := range merged {
		if c.fatal {
			return
		}
		if source.Kind != Map {
			c.fail(n, "<< takes a map or a list of maps, not %s", source.describe())
		}
		for _, p := range source.Pairs {
			if seen[p.Key.Text] == nil {
				seen[p.Key.Text] = p.Key
				n.Pairs = append(n.Pairs, p)
			}
		}
	}
}
