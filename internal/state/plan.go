// Package state copies, compares, encodes and merges users' values through a plan built once for each type.
//
// A value is accepted once it has passed through [Plan.Accept], [Plan.Advance], [Plan.Decode] or a merge. An accepted
// value is exactly what decoding its JSON gives: empty slices are nil, maps are not, and scratch fields are zero.
// Accepted values share memory with each other, so they are never changed. User code gets a [Plan.Clone].
//
// This is the only package that uses unsafe. Every pointer that travels with a node points to a value of the node's type.
package state

import (
	"reflect"
	"sync"
	"unsafe"
)

// Plan works on values of type T. It is safe for concurrent use. A method's destination must not be one of its inputs,
// and is zero after an error.
type Plan[T any] struct{ root *node }

var plans sync.Map // reflect.Type to *Plan[T]

// For returns the plan for T. If T cannot be stored, the error joins every problem, each with its field and a remedy.
func For[T any]() (*Plan[T], error) {
	t := reflect.TypeFor[T]()
	if p, ok := plans.Load(t); ok {
		return p.(*Plan[T]), nil
	}
	root, err := nodeFor(t)
	if err != nil {
		return nil, err
	}
	p, _ := plans.LoadOrStore(t, &Plan[T]{root})
	return p.(*Plan[T]), nil
}

// Accept makes dst a validated, normalised deep copy of a user's value.
func (p *Plan[T]) Accept(dst, src *T) error {
	var w acceptor
	*dst = *new(T)
	return finish(dst, w.value(p.root, unsafe.Pointer(dst), unsafe.Pointer(src), false))
}

// Clone makes dst a deep copy of the accepted value src.
//
// A type that has its own JSON or text methods and holds references is copied through those methods. Clone panics with
// an error if they fail on a value that they have handled before.
func (p *Plan[T]) Clone(dst, src *T) {
	*dst = *src
	if !p.root.flat {
		p.root.detach(unsafe.Pointer(dst))
	}
}

// Flat reports whether assigning the accepted value v is sure to be a deep copy.
func (p *Plan[T]) Flat(v *T) bool {
	if p.root.flat || p.root.kind != kindStruct {
		return p.root.flat
	}
	for i := range p.root.fields {
		if p.root.fields[i].shares(unsafe.Pointer(v)) {
			return false
		}
	}
	return true
}

// Advance makes next the accepted form of edited, a changed clone of base. It validates only what changed, and next
// shares the rest with base. If patch is not nil, Advance appends to it as [Plan.Diff] does.
func (p *Plan[T]) Advance(next, base, edited *T, patch *[]byte) error {
	var w acceptor
	*next = *base
	err := w.value(p.root, unsafe.Pointer(next), unsafe.Pointer(edited), true)
	if err == nil && patch != nil {
		*patch, err = p.root.diff(*patch, unsafe.Pointer(base), unsafe.Pointer(next))
	}
	return finish(next, err)
}

// Diff appends the patch between two accepted values to buf, or nothing if they are equal.
func (p *Plan[T]) Diff(buf []byte, base, next *T) ([]byte, error) {
	buf, err := p.root.diff(buf, unsafe.Pointer(base), unsafe.Pointer(next))
	return buf, public(err)
}

// Encode appends the JSON of an accepted value to buf. Map keys are sorted, and an empty slice or map is never null.
func (p *Plan[T]) Encode(buf []byte, v *T) ([]byte, error) {
	e := encoder{buf: buf}
	if err := e.value(p.root, unsafe.Pointer(v)); err != nil {
		return buf, public(err)
	}
	return e.buf, nil
}

// Decode replaces v with the accepted value that data holds. Names must match exactly, and one that T lacks is an
// [*UnknownFieldError]. Missing fields are zero. v shares no memory with data.
func (p *Plan[T]) Decode(data []byte, v *T) error {
	*v = *new(T)
	return finish(v, p.root.decode(data, unsafe.Pointer(v), decodeOptions{}))
}

// DecodeKnown is like [Plan.Decode], but skips the fields that T lacks.
func (p *Plan[T]) DecodeKnown(data []byte, v *T) error {
	*v = *new(T)
	return finish(v, p.root.decode(data, unsafe.Pointer(v), decodeOptions{skipUnknown: true}))
}

// Apply makes next the result of a stored patch on base. It costs the size of base: replay many with a [Document].
func (p *Plan[T]) Apply(next, base *T, patch []byte) error {
	*next = *new(T)
	data, err := p.Encode(nil, base)
	if err != nil {
		return err
	}
	doc := Document{root: element{raw: data}}
	if err := doc.Apply(patch); err != nil {
		return err
	}
	return p.Decode(doc.Bytes(), next)
}

// Merge makes next the result of all edits, which are accepted values that each started from base.
// Changes that cannot be combined are a [*ConflictError].
func (p *Plan[T]) Merge(next, base *T, edits []*T) error {
	return p.merge(merger{}, next, base, edits)
}

// Rebase makes next the change from base to edited, put on top of moved. In a [*ConflictError], 0 is moved and 1 edited.
func (p *Plan[T]) Rebase(next, base, moved, edited *T) error {
	return p.merge(merger{rebase: true}, next, base, []*T{moved, edited})
}

func (p *Plan[T]) merge(m merger, next, base *T, edits []*T) error {
	all := make([]edit, len(edits))
	for i, e := range edits {
		all[i] = edit{i, unsafe.Pointer(e)}
	}
	*next = *base
	return finish(next, m.root(p.root, unsafe.Pointer(next), all))
}

func finish[T any](dst *T, err error) error {
	if err == nil {
		return nil
	}
	*dst = *new(T)
	return public(err)
}
