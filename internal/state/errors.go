package state

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxDepth is how deeply a value's JSON may nest. It leaves room for a record around it within encoding/json's 10,000.
const MaxDepth = 5000

var (
	errUTF8  = errors.New("the text is not valid UTF-8; clean it with strings.ToValidUTF8, or keep it in a []byte")
	errCycle = errors.New("the value contains itself (a pointer cycle); refer to it by an ID instead")
	errDepth = fmt.Errorf("the value is nested too deep (over %d levels); keep its parts in a slice instead", MaxDepth)
)

// ConflictError reports that two edits changed one path in ways that cannot be combined.
type ConflictError struct {
	Path          string // empty for the whole value
	First, Second int    // indexes of the edits
}

func (e *ConflictError) Error() string {
	path := e.Path
	if path == "" {
		path = "the whole value"
	}
	return fmt.Sprintf("state: edits %d and %d both changed %s", e.First, e.Second, path)
}

// UnknownFieldError reports a JSON field that the Go type lacks.
type UnknownFieldError struct {
	Path string
	Hint string // ends the message, if a field has a similar name
}

func (e *UnknownFieldError) Error() string { return "state: unknown field " + e.Path + e.Hint }

// A segment is one part of a path: an index, or if that is negative a name.
type segment struct {
	name  string
	index int
}

func named(name string) segment { return segment{name, -1} }
func indexed(i int) segment     { return segment{index: i} }

// formatPath writes a path for people, such as notes[3].text or scores["two words"].
func formatPath(path []segment) string {
	odd := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var b strings.Builder
	for i, s := range path {
		switch {
		case s.index >= 0:
			b.WriteString("[" + strconv.Itoa(s.index) + "]")
		case s.name == "" || strings.ContainsFunc(s.name, odd):
			b.WriteString("[" + strconv.Quote(s.name) + "]")
		case i > 0:
			b.WriteString("." + s.name)
		default:
			b.WriteString(s.name)
		}
	}
	return b.String()
}

// Subpath returns the path of the member with the given name inside path, as errors and [Ops] write it.
func Subpath(path, name string) string {
	last := formatPath([]segment{named(name)})
	if path != "" && last[0] != '[' {
		path += "."
	}
	return path + last
}

// A pathError gathers its path while the stack unwinds, so that success pays nothing for it.
type pathError struct {
	error
	reversed []segment
}

// within records that err, if there is one, happened inside s.
func within(s segment, err error) error {
	if err == nil {
		return nil
	}
	e, ok := err.(*pathError) //nolint:errorlint // never wrapped
	if !ok {
		e = &pathError{error: err}
	}
	e.reversed = append(e.reversed, s)
	return e
}

// public gives an error the form in which it leaves the package.
func public(err error) error {
	if err == nil {
		return nil
	}
	var path []segment
	if e, ok := err.(*pathError); ok { //nolint:errorlint // never wrapped
		err, path = e.error, e.reversed
		slices.Reverse(path)
	}
	switch e := err.(type) { //nolint:errorlint // an error wrapped by a user's method keeps its own path
	case *ConflictError:
		e.Path = formatPath(path)
		return e
	case *UnknownFieldError:
		e.Path = formatPath(path)
		return e
	}
	const longest = 24
	switch {
	case len(path) == 0:
		return fmt.Errorf("state: %w", err)
	case len(path) > longest:
		return fmt.Errorf("state: %s...: %w", formatPath(path[:longest]), err)
	}
	return fmt.Errorf("state: %s: %w", formatPath(path), err)
}

// blame is deferred around a user's method of n. It says whose error it is, and turns a panic into one.
func (n *node) blame(doing string, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
	}
	if *err != nil {
		*err = fmt.Errorf("%s %s: %w", doing, n.typ, *err)
	}
}
