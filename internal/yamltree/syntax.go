package yamltree

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"
)

// The parser's time grows with the square of a map's length, and its memory
// with the length of each value's path.
const maxTokens, maxKeys, maxKeyLength = 60_000, 5_000, 256

// checkTokens finds what the parser would misread, or spend too long on.
func checkTokens(tokens token.Tokens, lines []string) []Problem {
	var brackets, keys, line int
	var columns []int // Of the blocks that are open.
	var previous *token.Token
	for i, t := range slices.DeleteFunc(slices.Clone(tokens), func(t *token.Token) bool { return t.Type == token.CommentType }) {
		at := nodeAt(t)
		after := func(types ...token.Type) bool { return previous != nil && slices.Contains(types, previous.Type) }
		if brackets == 0 && !after(token.LiteralType, token.FoldedType) {
			if at.Line != line {
				if p, bad := badIndent(lines, at.Line); bad {
					return []Problem{p}
				}
				if after(token.SequenceEntryType) && at.Column <= previous.Position.Column {
					return []Problem{nodeAt(previous).Problem("this list item is empty")}
				}
			}
			if at.Line != line || after(token.SequenceEntryType, token.MappingKeyType) {
				columns = append(slices.DeleteFunc(columns, func(c int) bool { return c >= at.Column }), at.Column)
			}
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.MappingValueType:
			if keys++; previous != nil && len(previous.Value) > maxKeyLength {
				return []Problem{nodeAt(previous).Problem(`a key is at most %d bytes long; put text that holds ": " in quotes`, maxKeyLength)}
			}
		}
		switch {
		case brackets+len(columns) > maxDepth:
			return []Problem{at.Problem("this is nested more than %d levels deep", maxDepth)}
		case keys > maxKeys || i > maxTokens:
			return []Problem{at.Problem("the file has more than %d keys or %d values", maxKeys, maxTokens/2)}
		}
		previous, line = t, at.Line
	}
	return nil
}

// badIndent finds a character that only looks like a space at the start of a line with text.
func badIndent(lines []string, line int) (Problem, bool) {
	if line > len(lines) || strings.TrimSpace(lines[line-1]) == "" {
		return Problem{}, false
	}
	for i, r := range lines[line-1] {
		switch {
		case r == ' ':
		case r == '\t':
			return Problem{line, i + 1, "this line is indented with a tab, which YAML forbids; use spaces"}, true
		case unicode.In(r, unicode.Zs, unicode.Cf):
			return Problem{line, i + 1, fmt.Sprintf("this line is indented with %U, a no-break or invisible space; use plain spaces", r)}, true
		default:
			return Problem{}, false
		}
	}
	return Problem{}, false
}

var (
	falseSpace  = regexp.MustCompile(`^[ -]*([\w.]+:|-)[\x{a0}\x{202f}\x{3000}]`)
	secondColon = regexp.MustCompile(`^[\s-]*[\w.]+:\s+[^"'\[{#].*:(\s|$)`)
	bareBraces  = regexp.MustCompile(`(:\s+|-\s+)\{\w+\}\S|[\[{].*[^"']\$\{|\[.*[^"',\s]\{`)
)

// explain adds the usual cause to the parser's words.
func explain(p Problem, lines []string) Problem {
	for _, line := range []int{p.Line, p.Line + 1} {
		if indent, bad := badIndent(lines, line); bad {
			return indent
		}
	}
	for i, line := range lines[:min(p.Line, len(lines))] {
		if start := falseSpace.FindString(line); start != "" {
			return Problem{i + 1, utf8.RuneCountInString(start), "this is a no-break or wide space; YAML needs a plain one after : and -"}
		}
	}
	switch line := lines[min(p.Line, len(lines))-1]; {
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="), strings.HasPrefix(line, ">>>>>>>"):
		p.Message = "this is the marker of a merge conflict"
	case strings.HasPrefix(line, "```"):
		p.Message = "this is a Markdown code fence; remove it"
	case strings.Contains(line, ": !"):
		p.Message += "; put text that starts with ! in quotes"
	case secondColon.MatchString(line):
		p.Message += `; put text that holds ": " in quotes`
	case bareBraces.MatchString(line):
		p.Message += "; put text that holds { } in quotes"
	default:
		p.Message += "; check the indentation, quotes and brackets here and just above"
	}
	p.Message = "not valid YAML: " + p.Message
	return p
}
