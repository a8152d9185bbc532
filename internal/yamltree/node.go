// Package yamltree reads YAML into a tree that knows its lines and columns, and
// fills structs from it with an error for every mistake. The same structs give
// the JSON Schema, so the two cannot drift apart.
package yamltree

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// Kind says what a [Node] holds.
type Kind int

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a value, with aliases and merge keys resolved. Nodes may be shared.
type Node struct {
	Kind         Kind
	Line, Column int
	// Text is a scalar as written: its type is for the reader to decide.
	Text   string
	Quoted bool
	Items  []*Node
	Pairs  []Pair

	size, depth int // With aliases expanded.
}

// Pair is an entry of a map.
type Pair struct{ Key, Value *Node }

// Problem is a mistake and its place.
type Problem struct {
	Line, Column int
	Message      string
}

// Problem returns a problem at n.
func (n *Node) Problem(format string, args ...any) Problem {
	return Problem{n.Line, n.Column, fmt.Sprintf(format, args...)}
}

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	for _, p := range n.Pairs {
		if p.Key.Text == key {
			return p.Value
		}
	}
	return nil
}

// At returns the value of a key, or n itself as the nearest place.
func (n *Node) At(key string) *Node {
	if value := n.Get(key); value != nil {
		return value
	}
	return n
}

// Item returns an item of a list, or n itself as the nearest place.
func (n *Node) Item(i int) *Node {
	if i < len(n.Items) {
		return n.Items[i]
	}
	return n
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// Value returns n for encoding/json. Each string, but no key, is replaced by what text returns.
func (n *Node) Value(text func(*Node) any) any {
	switch n.Kind {
	case List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value(text)
		}
		return items
	case Map:
		object := map[string]any{}
		for _, p := range n.Pairs {
			object[p.Key.Text] = p.Value.Value(text)
		}
		return object
	case Null:
		return nil
	}
	switch lower := strings.ToLower(n.Text); {
	case n.Quoted:
	case lower == "true", lower == "false":
		return lower == "true"
	case jsonNumber.MatchString(n.Text):
		return json.Number(n.Text)
	}
	return text(n)
}

// JSON returns n as JSON, and nil for a nil n.
func (n *Node) JSON() json.RawMessage {
	if n == nil {
		return nil
	}
	raw, _ := json.Marshal(n.Value(func(n *Node) any { return n.Text })) // Value holds nothing that fails.
	return raw
}

func (n *Node) describe() string {
	if n.Kind == Scalar {
		return fmt.Sprintf("%.40q", n.Text)
	}
	return [...]string{Null: "empty", List: "a list", Map: "a map"}[n.Kind]
}
