// Package secret keeps the values of environment variables out of text.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve-go/reeve/internal/chat"
)

const (
	// minLength spares values such as "1" or "eu", whose hiding would wreck any text.
	minLength = 4
	// minDerived is for what nobody named a secret: a model key, which may be a
	// stand-in such as "test", and the pieces of a longer secret.
	minDerived = 12
)

// Set hides secrets. It is safe for concurrent use, and the nil Set hides nothing.
type Set struct {
	replacer *strings.Replacer
	longest  int
}

// New returns a set of the named variables' present values, and of the model vendors' keys.
func New(variables ...string) *Set {
	names := map[string]string{}
	add := func(name string, atLeast int) {
		if value := strings.TrimSpace(os.Getenv(name)); len(value) >= atLeast {
			for _, form := range forms(value) {
				names[form] = name
			}
		}
	}
	add("OPENAI_API_KEY", minDerived)
	add("ANTHROPIC_API_KEY", minDerived)
	for _, name := range variables {
		add(name, minLength)
	}
	// The longest goes first, in case one secret starts with another.
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var s Set
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(names), longestFirst) {
		pairs, s.longest = append(pairs, form, "${"+names[form]+"}"), max(s.longest, len(form))
	}
	s.replacer = strings.NewReplacer(pairs...)
	return &s
}

// forms returns value as programs commonly echo it.
func forms(value string) []string {
	inJSON, _ := json.Marshal(value) // A string always encodes.
	unquote := func(s string) string { return s[1 : len(s)-1] }
	all := []string{
		value, url.QueryEscape(value), url.PathEscape(value), unquote(string(inJSON)), unquote(strconv.Quote(value)),
		strings.ReplaceAll(value, "/", `\/`), hex.EncodeToString([]byte(value)),
	}
	pieces := strings.Split(value, "\n")
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		password, _ := u.User.Password()
		pieces = append(pieces, password, u.RequestURI())
	}
	// Inside longer base64, as in Basic authentication, a value starts at any of three offsets.
	for offset := range min(3, len(value)) {
		whole := []byte(value[offset:])
		for _, e := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			pieces = append(pieces, e.EncodeToString(whole), e.EncodeToString(whole[:len(whole)/3*3]))
		}
	}
	for _, piece := range pieces {
		if piece = strings.TrimSpace(piece); len(piece) >= minDerived {
			all = append(all, piece)
		}
	}
	return all
}

// Hide returns text that can be stored, with ${NAME} in place of each secret.
func (s *Set) Hide(text string) string {
	// Cleaning comes first: dropping NULs later could put a secret together again.
	return s.replace(chat.Clean(text))
}

// HideBytes is [Set.Hide] for what may not be text.
func (s *Set) HideBytes(data []byte) []byte { return []byte(s.replace(string(data))) }

func (s *Set) replace(text string) string {
	if s == nil {
		return text
	}
	return s.replacer.Replace(text)
}

// HideError returns err, or if its text holds a secret, an error that matches the same targets.
func (s *Set) HideError(err error) error {
	if err == nil {
		return nil
	}
	if text := s.Hide(err.Error()); text != err.Error() {
		return &hiddenError{text, func(target error) bool { return errors.Is(err, target) }}
	}
	return err
}

// hiddenError has no Unwrap, which would hand the secret back.
type hiddenError struct {
	text string
	is   func(error) bool
}

func (e *hiddenError) Error() string        { return e.text }
func (e *hiddenError) Is(target error) bool { return e.is(target) }
