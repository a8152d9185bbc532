package state

import (
	"maps"
	"reflect"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// mapOps works on one common type of map without reflection.
type mapOps struct {
	equal func(a, b unsafe.Pointer) bool
	clone func(p unsafe.Pointer)
	find  func(p unsafe.Pointer) finder
}

func fastMap(t reflect.Type) *mapOps {
	switch reflect.MapOf(t.Key(), t.Elem()) {
	case reflect.TypeFor[map[string]string]():
		return opsFor(same[string])
	case reflect.TypeFor[map[string]int]():
		return opsFor(same[int])
	case reflect.TypeFor[map[string]int64]():
		return opsFor(same[int64])
	case reflect.TypeFor[map[string]bool]():
		return opsFor(same[bool])
	case reflect.TypeFor[map[string]float64]():
		return opsFor(sameFloat)
	case reflect.TypeFor[map[string]any]():
		return opsFor(equalAny)
	}
	return nil
}

func same[V comparable](a, b V) bool { return a == b }

func opsFor[V any](equal func(a, b V) bool) *mapOps {
	at := func(p unsafe.Pointer) *map[string]V { return (*map[string]V)(p) }
	return &mapOps{
		equal: func(a, b unsafe.Pointer) bool { return maps.EqualFunc(*at(a), *at(b), equal) },
		clone: func(p unsafe.Pointer) { *at(p) = maps.Clone(*at(p)) },
		find: func(p unsafe.Pointer) finder {
			m, found := *at(p), new(V)
			return func(key unsafe.Pointer) unsafe.Pointer {
				var ok bool
				if *found, ok = m[*(*string)(key)]; !ok {
					return nil
				}
				return unsafe.Pointer(found)
			}
		},
	}
}

// entries yields shallow copies of the keys and values of the map at p, until fn returns false. Each copy lasts until
// the next is made. It reports whether it reached the end.
func (n *node) entries(p unsafe.Pointer, fn func(key, value unsafe.Pointer) bool) bool {
	m := n.at(p)
	if m.Len() == 0 {
		return true
	}
	key, value := n.key.alloc(), n.elem.alloc()
	k, v := n.key.at(key), n.elem.at(value)
	for it := m.MapRange(); it.Next(); {
		k.SetIterKey(it)
		v.SetIterValue(it)
		if !fn(key, value) {
			return false
		}
	}
	return true
}

// A finder returns a shallow copy of a key's value, which lasts until the next call, or nil.
type finder func(key unsafe.Pointer) unsafe.Pointer

func (n *node) finder(p unsafe.Pointer) finder {
	if n.fast != nil {
		return n.fast.find(p)
	}
	if n.key.kind == kindLeaf {
		return n.finderByName(p)
	}
	m, found := n.at(p), n.elem.alloc()
	slot := n.elem.at(found)
	return func(key unsafe.Pointer) unsafe.Pointer {
		v := m.MapIndex(n.key.at(key))
		if !v.IsValid() {
			return nil
		}
		slot.Set(v)
		return found
	}
}

// finderByName serves keys with text methods: two with the same text need not be ==.
func (n *node) finderByName(p unsafe.Pointer) finder {
	values := map[string]unsafe.Pointer{}
	n.entries(p, func(key, value unsafe.Pointer) bool {
		if name, err := n.key.keyName(key); err == nil {
			values[name] = n.elem.dup(value)
		}
		return true
	})
	return func(key unsafe.Pointer) unsafe.Pointer {
		name, err := n.key.keyName(key)
		if err != nil {
			return nil // accepting or encoding the key reports this
		}
		return values[name]
	}
}

// A mapWriter fills a new map.
type mapWriter struct {
	m          reflect.Value
	key, value unsafe.Pointer // the next entry
	k, v       reflect.Value
}

func (n *node) newMap(size int) mapWriter {
	w := mapWriter{m: reflect.MakeMapWithSize(n.typ, size), key: n.key.alloc(), value: n.elem.alloc()}
	w.k, w.v = n.key.at(w.key), n.elem.at(w.value)
	return w
}

// put stores the next entry and clears its place.
func (w *mapWriter) put() {
	w.m.SetMapIndex(w.k, w.v)
	w.v.SetZero()
}

// keyName returns the JSON name of a map key.
func (n *node) keyName(p unsafe.Pointer) (string, error) {
	switch n.kind {
	case kindInt:
		return strconv.FormatInt(n.loadInt(p), 10), nil
	case kindUint:
		return strconv.FormatUint(n.loadUint(p), 10), nil
	case kindLeaf:
		return n.marshalText(p)
	}
	return *(*string)(p), nil
}

// parseKey sets the map key at p from its JSON name.
func (n *node) parseKey(p unsafe.Pointer, name string) error {
	switch n.kind {
	case kindInt, kindUint:
		return n.parseNumber(p, name)
	case kindLeaf:
		return n.unmarshalText(p, name)
	}
	if !utf8.ValidString(name) {
		return errUTF8
	}
	*(*string)(p) = name
	return nil
}

// inEntry records that err happened in the map entry with the given key.
func (n *node) inEntry(key unsafe.Pointer, err error) error {
	name, _ := n.key.keyName(key)
	return within(named(name), err)
}
