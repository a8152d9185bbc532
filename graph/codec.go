package graph

import (
	"encoding/json"
	"reflect"

	"github.com/reeve-go/reeve/internal/state"
)

// codec handles the values of one type where tasks of several types meet. Each
// value is a pointer to that type.
type codec interface {
	// problem says why the type cannot be stored.
	problem() error
	elem() reflect.Type
	holds(value any) bool
	encode(value any) (json.RawMessage, error)
	decode(data []byte) (any, error)
}

type typed[T any] struct {
	plan *state.Plan[T]
	err  error
}

func codecFor[T any]() typed[T] {
	plan, err := state.For[T]()
	return typed[T]{plan, err}
}

func (c typed[T]) problem() error { return c.err }

func (typed[T]) elem() reflect.Type { return reflect.TypeFor[T]() }

func (typed[T]) holds(value any) bool {
	_, ok := value.(*T)
	return ok
}

func (c typed[T]) encode(value any) (json.RawMessage, error) {
	data, err := c.plan.Encode(nil, value.(*T))
	if err != nil {
		return nil, err
	}
	return data, checkSize("the value", len(data))
}

func (c typed[T]) decode(data []byte) (any, error) {
	value := new(T)
	return value, c.plan.Decode(data, value)
}

// accept returns a checked copy of a user's value, as a restart would give it.
func (c typed[T]) accept(value *T) (*T, error) {
	if c.err != nil {
		return nil, c.err
	}
	accepted := new(T)
	return accepted, c.plan.Accept(accepted, value)
}

func (c typed[T]) clone(value any) T {
	var copied T
	c.plan.Clone(&copied, value.(*T))
	return copied
}

// marshal checks a user's value and returns its JSON.
func marshal[T any](value T) (json.RawMessage, error) {
	c := codecFor[T]()
	accepted, err := c.accept(&value)
	if err != nil {
		return nil, err
	}
	return c.encode(accepted)
}
