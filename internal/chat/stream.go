package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"unicode/utf8"
)

// tokenStream turns a client's chunks, which may come from any goroutine, into clean text.
type tokenStream struct {
	emit func(string)

	mu      sync.Mutex
	partial []byte // the start of a character that the next chunk ends
	closed  bool
	err     error
}

func (s *tokenStream) write(_ context.Context, chunk []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.err != nil || isCallDelta(chunk) {
		return s.err
	}
	s.partial = append(s.partial, chunk...)
	s.flush(wholeRunes(s.partial))
	return s.err
}

// close ends the stream, and reports a panic in emit even if the client swallowed it.
func (s *tokenStream) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.err == nil {
		s.flush(len(s.partial))
	}
	return s.err
}

func (s *tokenStream) flush(n int) {
	defer recoverAs(&s.err, "the token callback")
	text := Clean(string(s.partial[:n]))
	s.partial = s.partial[n:]
	if text != "" {
		s.emit(text)
	}
}

// wholeRunes returns the length of b without an unfinished last character.
func wholeRunes(b []byte) int {
	for i := len(b) - 1; i >= max(0, len(b)-utf8.UTFMax); i-- {
		if utf8.RuneStart(b[i]) {
			if !utf8.FullRune(b[i:]) {
				return i
			}
			break
		}
	}
	return len(b)
}

// isCallDelta recognises the pieces of tool calls that the OpenAI client passes off as text.
func isCallDelta(chunk []byte) bool {
	if !bytes.HasPrefix(chunk, []byte(`[{"`)) {
		return false
	}
	var deltas []struct {
		Function *struct{ Arguments *string }
	}
	return json.Unmarshal(chunk, &deltas) == nil && deltas[0].Function != nil && deltas[0].Function.Arguments != nil
}
