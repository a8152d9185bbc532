package expr

import (
	"bytes"
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// reader turns Go values of one type into CEL values. Lists, maps and structs
// are wrapped, not copied, so an expression pays only for what it reads.
type reader func(reflect.Value) ref.Val

func (p *provider) read(v reflect.Value) ref.Val {
	if !v.IsValid() {
		return types.NullValue
	}
	return p.reader(v.Type())(v)
}

func (p *provider) reader(t reflect.Type) reader {
	read, ok := p.readers.Load(t)
	if !ok {
		read, _ = p.readers.LoadOrStore(t, p.newReader(t))
	}
	return read.(reader)
}

func (p *provider) newReader(t reflect.Type) reader {
	if _, read := p.leaf(t); read != nil {
		return read
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Interface:
		return func(v reflect.Value) ref.Val { return p.read(v.Elem()) }
	case reflect.Struct:
		s := p.structOf(t)
		return func(v reflect.Value) ref.Val { return &object{s, v} }
	case reflect.Slice, reflect.Array:
		return func(v reflect.Value) ref.Val { return types.NewDynamicList(p, v.Interface()) }
	case reflect.Map:
		if hasTextKeys(t) {
			return p.readTextKeyed
		}
		return func(v reflect.Value) ref.Val { return types.NewDynamicMap(p, v.Interface()) }
	default:
		return func(reflect.Value) ref.Val { return types.NewErr("a %s cannot be read", t) }
	}
}

// leaf returns the type and reader of a t that has no parts, or else nils.
func (p *provider) leaf(t reflect.Type) (*types.Type, reader) {
	zero := reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[time.Time]():
		return types.TimestampType, func(v reflect.Value) ref.Val { return types.Timestamp{Time: v.Interface().(time.Time)} }
	case t == reflect.TypeFor[time.Duration]():
		return types.DurationType, func(v reflect.Value) ref.Val { return types.Duration{Duration: time.Duration(v.Int())} }
	case t == reflect.TypeFor[json.Number]():
		return types.DynType, readNumber
	case implements[json.Marshaler](t):
		return types.DynType, p.readJSON
	case implements[encoding.TextMarshaler](t):
		return types.StringType, readText
	case t.Kind() == reflect.Bool:
		return types.BoolType, func(v reflect.Value) ref.Val { return types.Bool(v.Bool()) }
	case t.Kind() == reflect.String:
		return types.StringType, readString
	case zero.CanInt():
		return types.IntType, func(v reflect.Value) ref.Val { return types.Int(v.Int()) }
	case zero.CanUint():
		return types.IntType, readUint
	case zero.CanFloat():
		return types.DoubleType, readFloat
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !marshalsItself(t.Elem()):
		return types.BytesType, func(v reflect.Value) ref.Val { return types.Bytes(v.Bytes()) }
	default:
		return nil, nil
	}
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func marshalsItself(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t)
}

// pointerTo returns a pointer to a copy of v, which has all of v's methods.
func pointerTo(v reflect.Value) any {
	ptr := reflect.New(v.Type())
	ptr.Elem().Set(v)
	return ptr.Interface()
}

func readString(v reflect.Value) ref.Val { return types.String(v.String()) }

// readUint gives an int where it can, so that `n == 0` needs no `0u`.
func readUint(v reflect.Value) ref.Val {
	n := v.Uint()
	if n > math.MaxInt64 {
		return types.Uint(n)
	}
	return types.Int(n)
}

// readFloat reads a float32 as it prints, so that its 0.1 equals 0.1.
func readFloat(v reflect.Value) ref.Val {
	f := v.Float()
	if v.Kind() == reflect.Float32 {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64) // what was formatted parses
	}
	return types.Double(f)
}

// readNumber gives a double, as an `any` would hold, unless that might round an integer.
func readNumber(v reflect.Value) ref.Val {
	const exact = 1 << 53
	number := json.Number(v.String())
	if n, err := number.Int64(); err == nil && (n > exact || n < -exact) {
		return types.Int(n)
	}
	f, err := number.Float64()
	if err != nil && number != "" { // encoding/json writes "" as 0
		return types.WrapErr(err)
	}
	return types.Double(f)
}

func (p *provider) readJSON(v reflect.Value) ref.Val {
	if raw, ok := v.Interface().(json.RawMessage); ok && len(raw) == 0 {
		return types.NullValue
	}
	data, err := json.Marshal(pointerTo(v))
	if err != nil {
		return types.WrapErr(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		return types.WrapErr(err)
	}
	return p.NativeToValue(decoded)
}

func readText(v reflect.Value) ref.Val {
	text, err := pointerTo(v).(encoding.TextMarshaler).MarshalText()
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(text)
}

// hasTextKeys reports whether the keys of map type t have methods that spell them.
func hasTextKeys(t reflect.Type) bool { return implements[encoding.TextMarshaler](t.Key()) }

// readTextKeyed copies the map, as a key cannot be looked up by its spelling.
func (p *provider) readTextKeyed(m reflect.Value) ref.Val {
	readKey := readText
	if m.Type().Key().Kind() == reflect.String {
		readKey = readString // as encoding/json does
	}
	entries := make(map[ref.Val]ref.Val, m.Len())
	for key, value := range m.Seq2() {
		text := readKey(key)
		if types.IsError(text) {
			return text
		}
		entries[text] = p.read(value)
	}
	return types.NewRefValMap(p, entries)
}
