package state

import (
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// DecodeExact reads any JSON as strictly as [Plan.Decode] does, and keeps each number as a json.Number.
func DecodeExact(data []byte) (any, error) {
	var v any
	n, err := nodeFor(reflect.TypeFor[any]())
	if err == nil {
		err = finish(&v, n.decode(data, unsafe.Pointer(&v), decodeOptions{exactNumbers: true}))
	}
	return v, err
}

// dynamic accepts what an `any` holds, as nil, bool, float64, string, []any or map[string]any.
func (w *acceptor) dynamic(n *node, dst *any, src any, reuse bool) error {
	switch v := src.(type) {
	case nil, bool:
		*dst = src
		return nil
	case float64:
		*dst = src
		return checkFinite(v)
	case string:
		if *dst = src; !utf8.ValidString(v) {
			return errUTF8
		}
		return nil
	case int:
		if int64(v) > -exactLimit && int64(v) < exactLimit {
			*dst = float64(v)
			return nil
		}
	case map[string]any:
		own, ok := (*dst).(map[string]any)
		err := w.container(n.object, unsafe.Pointer(&own), boxed(v), reuse && ok)
		*dst = own
		return err
	case []any:
		own, ok := (*dst).([]any)
		err := w.container(n.list, unsafe.Pointer(&own), boxed(v), reuse && ok)
		*dst = anyList(own)
		return err
	}
	return w.convert(n, dst, src)
}

// convert turns any other Go value into JSON values, by the rules for its own type.
func (w *acceptor) convert(n *node, dst *any, src any) error {
	held, err := nodeFor(reflect.TypeOf(src))
	if err != nil {
		return fmt.Errorf("an `any` holds a %T, which cannot be stored: %w", src, err)
	}
	given, accepted := held.alloc(), held.alloc()
	held.at(given).Set(reflect.ValueOf(src))
	if err := w.value(held, accepted, given, false); err != nil {
		return err
	}
	var e encoder
	if err := e.value(held, accepted); err != nil {
		return err
	}
	d := decoder{scanner: scanner{data: e.buf}, depth: w.depth}
	*dst, err = d.dynamic(n)
	return err
}

func boxed[T any](v T) unsafe.Pointer { return unsafe.Pointer(&v) }

// anyList is never nil, so that encoding/json too writes it as a list.
func anyList(items []any) []any {
	if items == nil {
		return []any{}
	}
	return items
}

// unwrap returns the object, list or string in the accepted `any` at p with its plan, or nil for any other value.
func (n *node) unwrap(p unsafe.Pointer) (*node, unsafe.Pointer) {
	switch v := (*(*any)(p)).(type) {
	case map[string]any:
		return n.object, boxed(v)
	case []any:
		return n.list, boxed(v)
	case string:
		return n.str, boxed(v)
	}
	return nil, nil
}

func (d *decoder) dynamic(n *node) (any, error) {
	switch d.peek() {
	case '{':
		var object map[string]any
		err := d.value(n.object, unsafe.Pointer(&object))
		return object, err
	case '[':
		var list []any
		err := d.value(n.list, unsafe.Pointer(&list))
		return anyList(list), err
	case '"':
		return d.string()
	case 't', 'f':
		return d.skip()[0] == 't', nil
	case 'n':
		d.skip()
		return nil, nil
	}
	if d.exactNumbers {
		return json.Number(d.skip()), nil
	}
	return parseAnyNumber(string(d.skip()))
}

func (e *encoder) dynamic(n *node, p unsafe.Pointer) error {
	switch v := (*(*any)(p)).(type) {
	case nil:
		e.write(null)
	case bool:
		e.bool(v)
	case float64:
		e.buf = appendFloat(e.buf, v, 64)
		return checkFinite(v)
	default:
		held, value := n.unwrap(p)
		if held == nil {
			return fmt.Errorf("an `any` holds a %T, so the value was never accepted", v)
		}
		return e.value(held, value)
	}
	return nil
}
