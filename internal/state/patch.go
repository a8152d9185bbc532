package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

const (
	opSet    = "set"    // ["set", path, value]
	opDelete = "delete" // ["delete", path]
	opAppend = "append" // ["append", path, [values]]
	opSplice = "splice" // ["splice", path, index, count, [values]]
	opExtend = "extend" // ["extend", path, "text"]
)

// Op is one change of a patch, for showing to people.
type Op struct {
	// Path is like notes[3].text, and empty for the whole value. That of a splice ends in the range that it replaced,
	// like notes[0:2].
	Path string
	// Op is "set", "delete", "append" or "splice" for a list, or "extend" for a string that grew.
	Op string
	// Value is what was written: a list of elements for "append" and "splice", and nothing for "delete".
	Value json.RawMessage
}

// Ops lists the changes in a patch. An empty patch has none.
func Ops(patch []byte) ([]Op, error) {
	changes, err := parsePatch(patch)
	if err != nil {
		return nil, err
	}
	var ops []Op
	for _, c := range changes {
		path := formatPath(c.path)
		if c.op == opSplice {
			path += fmt.Sprintf("[%d:%d]", c.index, c.index+c.count)
		}
		ops = append(ops, Op{path, c.op, c.value})
	}
	return ops, nil
}

// Replace returns a patch that replaces the whole value with the JSON doc.
func Replace(doc []byte) []byte { return fmt.Appendf(nil, `[[%q,[],%s]]`, opSet, doc) }

type change struct {
	op           string
	path         []segment
	index, count int
	value        []byte
}

// parsePatch returns changes that share no memory with patch.
func parsePatch(patch []byte) ([]change, error) {
	if len(patch) == 0 {
		return nil, nil
	}
	patch, err := compact(patch)
	if err != nil {
		return nil, fmt.Errorf("state: bad patch: %w", err)
	}
	if patch[0] != '[' {
		return nil, fmt.Errorf("state: bad patch: got %s, want a list", describe(patch[0]))
	}
	var changes []change
	for i, raw := range split(patch) {
		c, err := parseChange(split(raw))
		if err != nil {
			return nil, fmt.Errorf("state: bad patch: change %d: %w", i, err)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// split returns the elements of a compact JSON list, and none for any other value.
func split(list []byte) [][]byte {
	var items [][]byte
	for s := (scanner{data: list}); list[0] == '[' && s.more(); {
		items = append(items, s.skip())
	}
	return items
}

func parseChange(parts [][]byte) (c change, err error) {
	if len(parts) < 2 || parts[0][0] != '"' || parts[1][0] != '[' {
		return c, errors.New("want a list that starts with an operation and a path")
	}
	if c.op, err = unquote(parts[0]); err != nil {
		return c, err
	}
	if c.path, err = parsePath(parts[1]); err != nil {
		return c, err
	}
	args := parts[2:]
	if len(args) > 0 {
		c.value = args[len(args)-1]
	}
	var ok bool
	switch c.op {
	case opSet:
		ok = len(args) == 1
	case opDelete:
		ok = len(args) == 0 && len(c.path) > 0 && c.path[len(c.path)-1].index < 0
	case opAppend:
		ok = len(args) == 1 && c.value[0] == '['
	case opExtend:
		ok = len(args) == 1 && c.value[0] == '"'
	case opSplice:
		if len(args) == 3 {
			c.index, c.count = parseIndex(args[0]), parseIndex(args[1])
			ok = c.index >= 0 && c.count >= 0 && c.value[0] == '['
		}
	default:
		return c, fmt.Errorf("unknown operation %.40q", c.op)
	}
	if !ok {
		return c, fmt.Errorf("wrong arguments for %q", c.op)
	}
	return c, nil
}

func parsePath(list []byte) ([]segment, error) {
	parts := split(list)
	if len(parts) > MaxDepth {
		return nil, errDepth
	}
	path := make([]segment, len(parts))
	for i, part := range parts {
		var err error
		if part[0] == '"' {
			path[i].index = -1
			path[i].name, err = unquote(part)
		} else if path[i].index = parseIndex(part); path[i].index < 0 {
			err = fmt.Errorf("%.40s in the path is neither a name nor an index", part)
		}
		if err != nil {
			return nil, err
		}
	}
	return path, nil
}

// parseIndex gives a negative number for anything but an index.
func parseIndex(token []byte) int {
	i, err := strconv.ParseInt(string(token), 10, 32)
	if err != nil {
		return -1
	}
	return int(i)
}
