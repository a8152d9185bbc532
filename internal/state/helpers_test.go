package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// level is an enum whose zero value is invalid.
type level int

var levels = []string{1: "low", 2: "high"}

func (l level) MarshalText() ([]byte, error) {
	if l < 1 || int(l) >= len(levels) {
		return nil, fmt.Errorf("no level %d", int(l))
	}
	return []byte(levels[l]), nil
}

func (l *level) UnmarshalText(text []byte) error {
	if *l = level(slices.Index(levels, string(text))); *l < 1 {
		return fmt.Errorf("no level %q", text)
	}
	return nil
}

type message struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

type box[T any] struct {
	V T `json:"v"`
}

type chain struct {
	N    int    `json:"n"`
	Next *chain `json:"next,omitempty"`
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %.600v, want it to hold %q", err, part)
		}
	}
}

func wantEqual(t fataler, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// tree reads JSON with encoding/json, numbers exact.
func tree(t fataler, data []byte) (v any) {
	t.Helper()
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return v
}

func planOf[T any](t fataler) *Plan[T] {
	t.Helper()
	p, err := For[T]()
	must(t, err)
	return p
}

func encoded[T any](t fataler, v *T) []byte {
	t.Helper()
	data, err := planOf[T](t).Encode(nil, v)
	must(t, err)
	return data
}

// accepted also checks that the value survives being stored.
func accepted[T any](t fataler, v T) *T {
	t.Helper()
	var got, reloaded T
	must(t, planOf[T](t).Accept(&got, &v))
	must(t, planOf[T](t).Decode(encoded(t, &got), &reloaded))
	wantEqual(t, "after a reload", reloaded, got)
	return &got
}

// step runs edit as a node would, and checks that the patch replays to the same value.
func step[T any](t fataler, base *T, edit func(*T)) (*T, string) {
	t.Helper()
	p, before := planOf[T](t), accepted(t, *base)
	var edited, next, replayed T
	var patch []byte
	p.Clone(&edited, base)
	edit(&edited)
	must(t, p.Advance(&next, base, &edited, &patch))
	must(t, p.Apply(&replayed, base, patch))
	wantEqual(t, "base", base, before)
	wantEqual(t, "next", &next, accepted(t, edited))
	wantEqual(t, "replay of "+string(patch), replayed, next)
	return &next, string(patch)
}

func patched(t fataler, doc []byte, patches ...string) []byte {
	t.Helper()
	d, err := Parse(doc)
	must(t, err)
	for _, patch := range patches {
		must(t, d.Apply([]byte(patch)))
	}
	return d.Bytes()
}

func messages(n, size int) []message {
	list := make([]message, n)
	for i := range list {
		list[i] = message{"user", fmt.Sprintf("%0*d", size, i)}
	}
	return list
}
