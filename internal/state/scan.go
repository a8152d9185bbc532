package state

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var errSurrogate = errors.New(`the text has half of a \u surrogate pair, which is not valid UTF-8`)

// A scanner reads JSON that is already known to be well formed.
type scanner struct {
	data    []byte
	pos     int
	deepest int // nesting met by skip
}

func isSpace(c byte) bool { return c <= ' ' }

// peek returns the first byte of the next token.
func (s *scanner) peek() byte {
	for isSpace(s.data[s.pos]) {
		s.pos++
	}
	return s.data[s.pos]
}

// more moves to the next entry of the list or object that opens here or is being read, or past its end.
func (s *scanner) more() bool {
	c := s.peek()
	s.pos++
	if c == ']' || c == '}' {
		return false
	}
	if c = s.peek(); c == ']' || c == '}' {
		s.pos++
		return false
	}
	return true
}

// skip passes over one value and returns it.
func (s *scanner) skip() []byte {
	s.peek()
	start := s.pos
	for depth := 0; ; {
		switch s.data[s.pos] {
		case '"':
			s.skipString()
		case '{', '[':
			s.pos++
			depth++
			s.deepest = max(s.deepest, depth)
		case '}', ']':
			s.pos++
			depth--
		default:
			s.pos++
			for depth == 0 && s.pos < len(s.data) && !endsScalar(s.data[s.pos]) {
				s.pos++
			}
		}
		if depth == 0 {
			return s.data[start:s.pos:s.pos]
		}
	}
}

func endsScalar(c byte) bool { return c == ',' || c == ']' || c == '}' || isSpace(c) }

func (s *scanner) skipString() {
	for s.pos++; ; {
		quote := s.pos + bytes.IndexByte(s.data[s.pos:], '"')
		s.pos = quote + 1
		backslashes := 0
		for s.data[quote-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return
		}
	}
}

// name reads a member's name and its colon.
func (s *scanner) name() (string, error) {
	name, err := s.string()
	s.peek()
	s.pos++
	return name, err
}

func (s *scanner) string() (string, error) { return unquote(s.skip()) }

// unquote refuses what encoding/json would replace with U+FFFD.
func unquote(token []byte) (string, error) {
	rest := token[1 : len(token)-1]
	if !utf8.Valid(rest) {
		return "", errUTF8
	}
	var b strings.Builder
	b.Grow(len(rest))
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 {
			b.Write(rest)
			return b.String(), nil
		}
		b.Write(rest[:i])
		if rest = rest[i:]; rest[1] != 'u' {
			b.WriteByte(escaped[strings.IndexByte(escapes, rest[1])])
			rest = rest[2:]
			continue
		}
		r := codeUnit(rest)
		if rest = rest[6:]; utf16.IsSurrogate(r) {
			if r = utf16.DecodeRune(r, codeUnit(rest)); r == utf8.RuneError {
				return "", errSurrogate
			}
			rest = rest[6:]
		}
		b.WriteRune(r)
	}
}

// codeUnit reads the \uXXXX that text starts with, or gives 0.
func codeUnit(text []byte) rune {
	if !bytes.HasPrefix(text, []byte(`\u`)) {
		return 0
	}
	r, _ := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(r)
}

// describe names the sort of JSON value that starts with c.
func describe(c byte) string {
	switch c {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return null
	}
	return "a number"
}
