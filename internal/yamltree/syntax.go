package yamltree

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/token"
)

// maxKeys bounds the keys of a file, as the parser's time grows with the square of a map's length.
const maxKeys = 10_000

// checkTokens finds what the parser would misread, or spend too long on.
func checkTokens(tokens token.Tokens, lines []string) []Problem {
	var depth, dashes, keys, line int
	for _, t := range tokens {
		at := nodeAt(t)
		if at.Line != line {
			line, dashes = at.Line, 0
			inBlock := t.Prev != nil && (t.Prev.Type == token.LiteralType || t.Prev.Type == token.FoldedType)
			if p, bad := badIndent(lines, line); bad && depth == 0 && !inBlock && t.Type != token.CommentType {
				return []Problem{p}
			}
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		case token.SequenceEntryType, token.MappingKeyType, token.AnchorType, token.TagType:
			if depth == 0 {
				dashes++
			}
		case token.MappingValueType:
			keys++
		}
		switch {
		case depth+dashes > maxDepth:
			return []Problem{at.Problem("this is nested more than %d levels deep", maxDepth)}
		case keys > maxKeys:
			return []Problem{at.Problem("the file has more than %d keys", maxKeys)}
		}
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
	secondColon = regexp.MustCompile(`^[\s-]*[\w.]+:\s+[^"'\[{#].*:(\s|$)`)
	bareBraces  = regexp.MustCompile(`(:\s+|-\s+)\{\w+\}\S|[\[{].*[^"']\$\{|\[.*[^"',\s]\{`)
)

// explain adds the usual cause to the parser's words.
func explain(p Problem, lines []string) Problem {
	if indent, bad := badIndent(lines, p.Line); bad {
		return indent
	}
	switch line := lines[min(p.Line, len(lines))-1]; {
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="), strings.HasPrefix(line, ">>>>>>>"):
		p.Message = "this is the marker of a merge conflict"
	case strings.HasPrefix(line, "```"):
		p.Message = "this is a Markdown code fence; remove it"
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
