package yamltree

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// Place is embedded in a struct to learn which map it was read from.
type Place struct{ *Node }

// Named holds things with names, in the file's order. It reads a map from name
// to thing, or a list of things that each have the key "name".
type Named[T any] []Entry[T]

// Entry is a thing and its name.
type Entry[T any] struct {
	Name *Node
	// Listed is set if Name is the thing's own "name", and not its key.
	Listed bool
	Value  T
}

func (Named[T]) isNamed() {}

// Find returns the thing with the name.
func (n Named[T]) Find(name string) (value T, found bool) {
	for _, e := range n {
		if e.Name.Text == name {
			return e.Value, true
		}
	}
	return value, false
}

// Names returns the names in order.
func (n Named[T]) Names() []string {
	names := make([]string, len(n))
	for i, e := range n {
		names[i] = e.Name.Text
	}
	return names
}

// unlimited is the word for no limit. It reads as -1.
const unlimited = "unlimited"

var (
	namedType    = reflect.TypeFor[interface{ isNamed() }]()
	nodeType     = reflect.TypeFor[*Node]()
	durationType = reflect.TypeFor[time.Duration]()
)

// field is a struct field tagged `key:"name,options" doc:"..."`. The options are
//
//	required   it must be given
//	short      a scalar in place of the struct is this field
//	zero       a number may be 0; otherwise it must be positive
//	unlimited  a number or duration may be that word
//
// A tag `enum:"a,b"` lists a string's values. A *Node field takes anything.
type field struct {
	reflect.StructField
	key     string
	options []string
}

func (f field) is(option string) bool { return slices.Contains(f.options, option) }

func (f field) enum() []string {
	return strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if tag, ok := f.Tag.Lookup("key"); ok {
			parts := strings.Split(tag, ",")
			fields = append(fields, field{f, parts[0], parts[1:]})
		}
	}
	return fields
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		keys = append(keys, f.key)
	}
	return keys
}

func shortField(t reflect.Type) (field, bool) {
	for _, f := range fieldsOf(t) {
		if f.is("short") {
			return f, true
		}
	}
	return field{}, false
}

// entryType returns the T of a Named[T].
func entryType(named reflect.Type) reflect.Type {
	f, _ := named.Elem().FieldByName("Value")
	return f.Type
}
