package chat

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// Clean makes text safe to store: it drops NUL and replaces invalid UTF-8.
func Clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "")
}

// Answer returns text without the <think> block that local reasoning models put first.
func Answer(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}

// FindJSON digs a JSON object or array out of prose or code fences. Of several
// it returns the longest, so that a footnote such as [1] is passed over.
func FindJSON(text string) (json.RawMessage, bool) {
	var longest json.RawMessage
	for _, value := range AllJSON(text) {
		if len(value) > len(longest) {
			longest = value
		}
	}
	return longest, longest != nil
}

// AllJSON returns the outermost JSON objects and arrays in the [Answer] of text,
// in order. A part of a value that is malformed or unfinished does not count.
func AllJSON(text string) []json.RawMessage {
	var values []json.RawMessage
	for text = Answer(text); ; {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return values
		}
		text = text[start:]
		var value json.RawMessage
		err := json.NewDecoder(strings.NewReader(text)).Decode(&value)
		switch {
		case err == nil:
			values = append(values, value)
			text = text[len(value):]
		case errors.Is(err, io.ErrUnexpectedEOF):
			return values
		default:
			text = text[malformedLen(text):]
		}
	}
}

// malformedLen says how much to skip at a bracket that opens no valid value: all
// of something that was meant as JSON, but only the bracket in prose.
func malformedLen(text string) int {
	if rest := strings.TrimLeft(text[1:], " \t\r\n"); rest == "" || !strings.Contains(`"{[`, rest[:1]) {
		return 1
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
