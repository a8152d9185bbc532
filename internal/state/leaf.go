package state

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"
	"unsafe"
)

// receiver returns a pointer for calling a marshal method. It is to a copy, since a method may write to its receiver.
func (n *node) receiver(p unsafe.Pointer) any { return reflect.NewAt(n.typ, n.dup(p)).Interface() }

func (n *node) marshalText(p unsafe.Pointer) (_ string, err error) {
	defer n.blame("marshalling", &err)
	text, err := n.receiver(p).(encoding.TextMarshaler).MarshalText()
	if err == nil && !utf8.Valid(text) {
		err = errUTF8
	}
	return string(text), err
}

func (n *node) unmarshalText(p unsafe.Pointer, text string) (err error) {
	defer n.blame("unmarshalling", &err)
	n.at(p).SetZero()
	return reflect.NewAt(n.typ, p).Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
}

// marshal returns a leaf's compact JSON.
func (n *node) marshal(p unsafe.Pointer) (data []byte, err error) {
	if n.text {
		text, err := n.marshalText(p)
		return appendString(nil, text), err
	}
	defer n.blame("marshalling", &err)
	if n.plain != nil {
		return json.Marshal(n.receiver(p))
	}
	if data, err = n.receiver(p).(json.Marshaler).MarshalJSON(); err != nil {
		return nil, err
	}
	return compact(data)
}

// unmarshal replaces a leaf. The method gets its own copy of data, which it may keep.
func (n *node) unmarshal(p unsafe.Pointer, data []byte) (err error) {
	defer n.blame("unmarshalling", &err)
	v := n.at(p)
	v.SetZero()
	target := v.Addr().Interface()
	if u, ok := target.(json.Unmarshaler); ok {
		err = u.UnmarshalJSON(bytes.Clone(data))
	} else {
		err = json.Unmarshal(bytes.Clone(data), target)
	}
	if v.Kind() == reflect.Map && v.IsNil() {
		n.blank(p)
	}
	return err
}

// acceptLeaf sets dst to what src becomes when it is stored, once storing it again changes nothing more.
func (n *node) acceptLeaf(dst, src unsafe.Pointer, depth int) error {
	data, err := n.marshal(src)
	if err != nil && n.isZero(src) {
		return fmt.Errorf("%w; if the field may be unset, tag it omitzero", err)
	}
	if err != nil {
		return err
	}
	var previous unsafe.Pointer
	for range 4 {
		if err := errors.Join(checkDepth(data, depth), n.unmarshal(dst, data)); err != nil {
			return err
		}
		again, err := n.marshal(dst)
		if err != nil || bytes.Equal(again, data) || previous != nil && n.deepEqual(previous, dst) {
			return err
		}
		data, previous = again, n.dup(dst)
	}
	return fmt.Errorf("%s changes each time it is stored; make its unmarshal method undo its marshal method", n.typ)
}

func (n *node) deepEqual(a, b unsafe.Pointer) bool {
	return reflect.DeepEqual(reflect.NewAt(n.typ, a).Interface(), reflect.NewAt(n.typ, b).Interface())
}

func (n *node) equalLeaf(a, b unsafe.Pointer) bool {
	if memory(a, n.size) == memory(b, n.size) || n.deepEqual(a, b) {
		return true
	}
	// A zero leaf may be omitted, and b may have a cycle that only accepting it can report.
	if n.plain != nil || n.isZero(a) || n.isZero(b) {
		return false
	}
	x, errA := n.marshal(a)
	y, errB := n.marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

// detachLeaf copies by round trip: copying a leaf's private pointers could break what they mean.
func (n *node) detachLeaf(p unsafe.Pointer) {
	switch v := n.at(p); {
	case v.IsZero():
	case v.Kind() == reflect.Map && v.Len() == 0:
		n.blank(p)
	default:
		data, err := n.marshal(p)
		if err == nil {
			err = n.unmarshal(p, data)
		}
		if err != nil {
			panic(fmt.Errorf("state: cannot copy a value that was stored before: %w", err))
		}
	}
}

// acceptRaw returns a compact copy of a json.RawMessage, with nil for null.
func acceptRaw(raw []byte, depth int) ([]byte, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	raw, err := compact(raw)
	if err != nil || string(raw) == null {
		return nil, err
	}
	return raw, checkDepth(raw, depth)
}

// compact returns a checked copy of data without white space.
func compact(data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errUTF8
	}
	buf := bytes.NewBuffer(make([]byte, 0, len(data)))
	if err := json.Compact(buf, data); err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	return slices.Clip(buf.Bytes()), nil
}

// checkDepth checks valid JSON that stands at the given depth.
func checkDepth(data []byte, depth int) error {
	if depth+len(data)/2 <= MaxDepth {
		return nil
	}
	s := scanner{data: data}
	if s.skip(); depth+s.deepest > MaxDepth {
		return errDepth
	}
	return nil
}
