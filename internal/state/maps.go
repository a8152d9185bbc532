package state

import (
	"maps"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// mapOps works on one common type of map without reflection.
type mapOps struct {
	equal func(a, b unsafe.Pointer) bool
	clone func(p unsafe.Pointer)
	find  func(p unsafe.Pointer) finder
	// asIs reports whether every entry of src is accepted as it is. Those that are also in known need no check.
	asIs func(known, src unsafe.Pointer) bool
}

func fastMap(t reflect.Type) *mapOps {
	switch reflect.MapOf(t.Key(), t.Elem()) {
	case reflect.TypeFor[map[string]string]():
		return opsFor(same[string], utf8.ValidString)
	case reflect.TypeFor[map[string]int]():
		return opsFor(same[int], always[int])
	case reflect.TypeFor[map[string]int64]():
		return opsFor(same[int64], always[int64])
	case reflect.TypeFor[map[string]bool]():
		return opsFor(same[bool], always[bool])
	case reflect.TypeFor[map[string]float64]():
		return opsFor(sameFloat, func(f float64) bool { return checkFinite(f) == nil })
	case reflect.TypeFor[map[string]any]():
		return opsFor(equalAny, nil)
	}
	return nil
}

func same[V comparable](a, b V) bool { return a == b }

func always[V any](V) bool { return true }

// opsFor takes a nil valid for values that must be copied or normalised.
func opsFor[V any](equal func(a, b V) bool, valid func(V) bool) *mapOps {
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
		asIs: func(known, src unsafe.Pointer) bool {
			if valid == nil {
				return false
			}
			for key, value := range *at(src) {
				if old, ok := (*at(known))[key]; (!ok || !equal(old, value)) && (!utf8.ValidString(key) || !valid(value)) {
					return false
				}
			}
			return true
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

// put stores the next entry and clears its place. Keys that differed may have been normalised to one.
func (w *mapWriter) put() error {
	before := w.m.Len()
	w.m.SetMapIndex(w.k, w.v)
	w.v.SetZero()
	if w.m.Len() == before {
		return errDuplicate
	}
	return nil
}
