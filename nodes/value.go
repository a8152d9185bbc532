package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
)

// Value is a typed fact, such as who the customer is, for a team's tools, gates
// and Go workers, in nested teams too. It is stored with the run as JSON, and no
// model can see or set it.
type Value[T any] struct{ name string }

// NewValue returns the value that is stored under name.
func NewValue[T any](name string) Value[T] { return Value[T]{name} }

// Derived is a [Value] and how to get it from the state S.
type Derived[S any] struct{ set func(S, *State) error }

// Derive is for [Binding.Values]: each turn begins by setting v to what fn returns.
func Derive[S, T any](v Value[T], fn func(S) T) Derived[S] {
	if fn == nil {
		return Derived[S]{}
	}
	return Derived[S]{func(s S, state *State) error { return v.Set(state, fn(s)) }}
}

// Get returns the value, or an error if nothing has set it.
func (v Value[T]) Get(ctx context.Context) (T, error) {
	var value T
	raw, ok := valuesOf(ctx)[v.name]
	if !ok {
		return value, fmt.Errorf("nodes: value %q is not set; add it to Binding.Values with Derive", v.name)
	}
	if err := json.Unmarshal(raw, &value); err != nil {
		return value, fmt.Errorf("nodes: value %q: %w", v.name, err)
	}
	return value, nil
}

// Set stores the value in a team's state, for a team with no [Binding].
func (v Value[T]) Set(s *State, value T) error {
	raw, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("nodes: value %q: %w", v.name, err)
	}
	if s.Values == nil {
		s.Values = map[string]json.RawMessage{}
	}
	s.Values[v.name] = raw
	return nil
}

// With returns a context in which Get finds the value, for an agent outside a team or a test of a tool.
func (v Value[T]) With(ctx context.Context, value T) (context.Context, error) {
	var s State
	err := v.Set(&s, value)
	return withValues(ctx, s.Values), err
}

type valuesKey struct{}

func valuesOf(ctx context.Context) map[string]json.RawMessage {
	values, _ := ctx.Value(valuesKey{}).(map[string]json.RawMessage)
	return values
}

func withValues(ctx context.Context, values map[string]json.RawMessage) context.Context {
	all := map[string]json.RawMessage{}
	maps.Copy(all, valuesOf(ctx))
	maps.Copy(all, values)
	return context.WithValue(ctx, valuesKey{}, all)
}

func newRequest(ctx context.Context, text string) (Request, error) {
	r := Request{Text: text, Values: map[string]any{}}
	for name := range valuesOf(ctx) {
		value, err := NewValue[any](name).Get(ctx)
		if err != nil {
			return r, err
		}
		r.Values[name] = value
	}
	return r, nil
}
