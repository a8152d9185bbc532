package state

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unicode"
)

const (
	mergeAppend = "append"
	mergeSum    = "sum"
	mergeLast   = "last"
)

func isScratch(f reflect.StructField) bool { return f.Name == "_" || f.Tag.Get("json") == "-" }

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func (b *builder) fields(n *node, at place) {
	for source := range n.typ.Fields() {
		if isScratch(source) {
			continue
		}
		if f, ok := b.field(source, at); ok {
			n.fields = append(n.fields, f)
		}
	}
	b.later = append(b.later, func() {
		n.byName = map[string]int{}
		b.members(n, n, nil, at)
	})
}

func (b *builder) field(source reflect.StructField, parent place) (field, bool) {
	t := source.Type
	options := strings.Split(source.Tag.Get("json"), ",")
	embedsStruct := source.Anonymous && pointee(t).Kind() == reflect.Struct
	f := field{source: source, offset: source.Offset, name: options[0], merge: source.Tag.Get("merge")}
	if f.name == "" {
		f.name, f.embedded = source.Name, embedsStruct
	}
	at := parent.field(&f)
	switch {
	case !source.IsExported() && !embedsStruct:
		b.refuse(at, `it is unexported, so it would be lost; export it, or tag it json:"-" to use it as scratch`)
		return f, false
	case !source.IsExported() && t.Kind() == reflect.Pointer:
		b.refuse(at, "JSON cannot set an embedded pointer to an unexported struct; embed it by value, or export the type")
		return f, false
	case f.embedded && (marshals(pointee(t)) || unmarshals(pointee(t))):
		b.refuse(at, "the JSON or text methods of the embedded %s would be ignored; make it a named field", t)
		return f, false
	case JSONIgnores(f.name):
		b.refuse(at, "encoding/json ignores the name %q; use letters, digits and plain punctuation", f.name)
	}
	f.node = b.node(t, at)
	f.label = string(appendString(nil, f.name)) + ":"
	options = options[1:]
	canBeEmpty := t.Kind() != reflect.Struct && (t.Kind() != reflect.Array || t.Len() == 0)
	f.omit = !f.embedded && (slices.Contains(options, "omitzero") || slices.Contains(options, "omitempty") && canBeEmpty)
	if slices.Contains(options, "string") {
		f.node = b.quote(f.node)
	}
	if f.source.Type.Size() == 0 { // at its own offset it could lie past the end of the struct
		f.offset = 0
	}
	f.shortcut = f.findShortcut()
	b.checkMerge(&f, at)
	return f, true
}

// JSONIgnores reports whether encoding/json passes over this name in a tag, for a character in it.
func JSONIgnores(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// quote applies the ",string" option, which only scalars and pointers to them heed.
func (b *builder) quote(n *node) *node {
	isScalar := func(n *node) bool { return n != nil && n.kind >= kindBool && n.kind <= kindNumber }
	switch {
	case isScalar(n):
		q := b.newNode(n.typ)
		q.kind, q.quoted = n.kind, true
		return q
	case n.kind == kindPointer && n.typ.Name() == "" && isScalar(n.elem):
		q := b.newNode(n.typ)
		q.kind, q.elem = kindPointer, b.quote(n.elem)
		return q
	}
	return n
}

func (b *builder) checkMerge(f *field, at place) {
	switch {
	case f.merge == "":
	case f.merge != mergeAppend && f.merge != mergeSum && f.merge != mergeLast:
		b.refuse(at, `unknown merge tag %q; use "append", "sum" or "last"`, f.merge)
	case f.embedded:
		b.refuse(at, "an embedded struct cannot have a merge tag; tag its fields, or make it a named field")
	case f.merge == mergeAppend && f.kind != kindSlice:
		b.refuse(at, `merge:"append" needs a slice that is stored as a list, not %s; change the type, or use "last"`, f.typ)
	case f.merge == mergeSum && f.kind != kindInt && f.kind != kindUint && f.kind != kindFloat:
		b.refuse(at, `merge:"sum" needs a plain integer or float, not %s; change the type, or use "last"`, f.typ)
	}
}

// members adds the JSON fields of inner, which outer embeds through via, to outer.
func (b *builder) members(outer, inner *node, via member, at place) {
	for i := range inner.fields {
		f := &inner.fields[i]
		m, at := append(slices.Clip(via), f), at.field(f)
		first, taken := outer.byName[f.name]
		switch {
		case f.embedded && slices.Contains(via, f):
			b.refuse(at, "%s embeds itself; make it a named field", f.typ)
		case f.embedded && f.kind == kindPointer:
			b.members(outer, f.elem, m, at)
		case f.embedded:
			b.members(outer, f.node, m, at)
		case taken:
			b.refuse(at, "duplicate JSON name %q, which the field %s has too, so one would be lost; give each its own name",
				f.name, outer.members[first].last().source.Name)
		default:
			outer.byName[f.name] = len(outer.members)
			outer.members = append(outer.members, m)
		}
	}
}

// promotedFrom returns the embedded type whose marshal method speaks for all of t, if t has other fields to lose.
func promotedFrom(t reflect.Type) reflect.Type {
	if t.Kind() != reflect.Struct || declaresMarshal(t) || declaresMarshal(reflect.PointerTo(t)) {
		return nil
	}
	var lender reflect.Type
	stored := 0
	for f := range t.Fields() {
		if f.Anonymous && marshals(pointee(f.Type)) {
			lender = f.Type
		} else if isScratch(f) {
			continue
		}
		stored++
	}
	if lender != nil && stored == 1 {
		return promotedFrom(lender)
	}
	return lender
}

// declaresMarshal tells a written method from a promoted one, which the compiler generates. Reflection alone cannot.
func declaresMarshal(t reflect.Type) bool {
	m, ok := t.MethodByName("MarshalJSON")
	if !ok {
		if m, ok = t.MethodByName("MarshalText"); !ok {
			return false
		}
	}
	fn := runtime.FuncForPC(m.Func.Pointer())
	file, _ := fn.FileLine(fn.Entry())
	return file != "<autogenerated>"
}
