package state

import (
	"reflect"
	"time"
	"unsafe"
)

type kind uint8

const (
	kindInvalid kind = iota
	kindBool
	kindInt
	kindUint
	kindFloat
	kindString
	kindNumber // json.Number
	kindTime
	kindBytes
	kindRaw  // json.RawMessage
	kindLeaf // has its own JSON or text methods
	kindAny
	kindPointer
	kindSlice
	kindArray
	kindMap
	kindStruct
)

// A node is the plan for one type.
type node struct {
	kind   kind
	flat   bool // assignment makes a copy that shares nothing mutable
	quoted bool // a scalar with the ",string" option
	text   bool // a leaf that is written by MarshalText
	size   uintptr
	typ    reflect.Type

	elem *node // of a pointer, slice, array or map
	key  *node // of a map
	fast *mapOps

	fields  []field
	members []member       // a struct's JSON fields in order, those of embedded structs included
	byName  map[string]int // indexes into members

	plain *node // for a leaf with no marshal method, the plan of its structure

	object, list, str *node // what an `any` can hold besides scalars
}

// A field is a stored Go field of a struct.
type field struct {
	*node
	offset   uintptr
	name     string // in JSON
	label    string // the name as JSON, with its colon
	merge    string // the merge tag
	omit     bool   // left out of the JSON when zero
	embedded bool   // its own fields stand in its place
	shortcut shortcut
	source   reflect.StructField
}

// A shortcut accepts one of the commonest sorts of field without a call. Most steps are little else.
type shortcut uint8

const (
	noShortcut shortcut = iota
	copyWord
	copyByte
	copyString
	skipEmpty
)

func (n *node) findShortcut() shortcut {
	switch exact := n.kind == kindBool || n.kind == kindInt || n.kind == kindUint; {
	case exact && n.size == 8:
		return copyWord
	case exact && n.size == 1:
		return copyByte
	case n.kind == kindSlice:
		return skipEmpty
	case n.kind == kindString:
		return copyString
	}
	return noShortcut
}

// A member is the way to a JSON field: any embedded structs, and then the field itself.
type member []*field

func (m member) last() *field { return m[len(m)-1] }

// find returns the member within the struct at p, or nil if the JSON leaves it out.
func (m member) find(p unsafe.Pointer) unsafe.Pointer {
	for _, f := range m {
		p = f.in(p)
		if f.embedded && f.kind == kindPointer {
			if p = deref(p); p == nil {
				return nil
			}
		}
	}
	if m.last().omitted(p) {
		return nil
	}
	return p
}

func (f *field) in(p unsafe.Pointer) unsafe.Pointer { return unsafe.Add(p, f.offset) }

func (f *field) omitted(p unsafe.Pointer) bool { return f.omit && f.isZero(p) }

func (f *field) within(err error) error {
	if f.embedded {
		return err
	}
	return within(named(f.name), err)
}

// header is the memory of any slice.
type header struct {
	data     unsafe.Pointer
	len, cap int
}

// stringHeader is the memory of a string.
type stringHeader struct {
	data unsafe.Pointer
	len  int
}

func deref(p unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(p) }

func setPointer(p, to unsafe.Pointer) { *(*unsafe.Pointer)(p) = to }

// memory views size bytes at p, only for comparing them.
func memory(p unsafe.Pointer, size uintptr) string { return unsafe.String((*byte)(p), size) }

func (n *node) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(n.typ, p).Elem() }

func (n *node) alloc() unsafe.Pointer { return reflect.New(n.typ).UnsafePointer() }

// assign makes a shallow copy.
func (n *node) assign(dst, src unsafe.Pointer) { n.at(dst).Set(n.at(src)) }

// dup returns a new shallow copy.
func (n *node) dup(src unsafe.Pointer) unsafe.Pointer {
	p := n.alloc()
	n.assign(p, src)
	return p
}

// items returns the elements of a slice or an array.
func (n *node) items(p unsafe.Pointer) header {
	if n.kind == kindArray {
		return header{p, n.typ.Len(), n.typ.Len()}
	}
	return *(*header)(p)
}

func (n *node) item(h header, i int) unsafe.Pointer {
	return unsafe.Add(h.data, uintptr(i)*n.elem.size)
}

func (n *node) makeSlice(length, capacity int) header {
	return header{reflect.MakeSlice(n.typ, length, capacity).UnsafePointer(), length, capacity}
}

// copyItems makes shallow copies of count elements of a slice.
func (n *node) copyItems(dst header, to int, src header, from, count int) {
	if count > 0 {
		reflect.Copy(reflect.SliceAt(n.elem.typ, n.item(dst, to), count), reflect.SliceAt(n.elem.typ, n.item(src, from), count))
	}
}

// isZero reports whether the value is zero, with empty the same as nil.
func (n *node) isZero(p unsafe.Pointer) bool {
	switch n.kind {
	case kindBool, kindInt, kindUint, kindFloat:
		return memory(p, n.size) == "\x00\x00\x00\x00\x00\x00\x00\x00"[:n.size]
	case kindString, kindNumber:
		return *(*string)(p) == ""
	case kindTime:
		return sameTime(*(*time.Time)(p), time.Time{})
	case kindBytes, kindRaw, kindSlice:
		return (*header)(p).len == 0
	case kindArray:
		for h, i := n.items(p), 0; i < h.len; i++ {
			if !n.elem.isZero(n.item(h, i)) {
				return false
			}
		}
		return true
	case kindStruct:
		for i := range n.fields {
			if f := &n.fields[i]; !f.isZero(f.in(p)) {
				return false
			}
		}
		return true
	}
	v := n.at(p)
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return v.Len() == 0
	}
	return v.IsZero()
}

// blank sets the value to what an omitted field holds: zero, but for its maps.
func (n *node) blank(p unsafe.Pointer) {
	switch {
	case n.typ.Kind() == reflect.Map:
		n.at(p).Set(reflect.MakeMap(n.typ))
	case n.kind == kindStruct:
		for i := range n.fields {
			n.fields[i].blank(n.fields[i].in(p))
		}
	case n.kind == kindArray:
		for h, i := n.items(p), 0; i < h.len; i++ {
			n.elem.blank(n.item(h, i))
		}
	default:
		n.at(p).SetZero()
	}
}

// isNull reports whether an accepted value's JSON is null. A pointer to such a value comes back as nil.
func (n *node) isNull(p unsafe.Pointer) bool {
	switch n.kind {
	case kindPointer, kindAny, kindRaw:
		return n.isZero(p)
	case kindLeaf:
		data, err := n.marshal(p)
		return err == nil && string(data) == null
	}
	return false
}

// isSilent reports whether a struct's JSON has no fields. An embedded pointer to such a struct comes back as nil.
func (n *node) isSilent(p unsafe.Pointer) bool {
	for _, m := range n.members {
		if m.find(p) != nil {
			return false
		}
	}
	return true
}
