package state

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// A generator draws types, values of them and edits to those.
type generator struct {
	*rapid.T
	names int
	// tidy avoids the values on which this package differs from encoding/json by design: empty but not nil, and
	// pointers to null, to the zero time or to an embedded struct that writes nothing.
	tidy bool
}

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.T, "n") }

func pick[T any](g *generator, from ...T) T { return from[g.upTo(len(from)-1)] }

func (g *generator) typ(depth int) reflect.Type {
	if depth > 0 {
		switch g.upTo(9) {
		case 0, 1:
			return g.structType(depth)
		case 2, 3:
			return reflect.SliceOf(g.typ(depth - 1))
		case 4:
			key := pick[any](g, "", int8(0), uint64(0), level(0), netip.Addr{}, time.Time{})
			return reflect.MapOf(reflect.TypeOf(key), g.typ(depth-1))
		case 5:
			return reflect.PointerTo(g.typ(depth - 1))
		case 6:
			return reflect.ArrayOf(g.upTo(2), g.typ(depth-1))
		}
	}
	var integer any = new(big.Int)
	if g.tidy {
		integer = new(*big.Int) // encoding/json misses the pointer methods of a map's values
	}
	return reflect.TypeOf(pick[any](g, new(string), new(int64), new(any), new(bool), new(int8), new(uint16), new(uint64),
		new(float32), new(float64), new([]byte), new(time.Time), new(json.RawMessage), new(json.Number), new(level),
		integer, new(netip.Addr), new(chain), new(struct{}), new(map[string]any), new(map[string]int),
		new(map[string]string), new(map[string]float64))).Elem()
}

func (g *generator) structType(depth int) reflect.Type {
	fields := make([]reflect.StructField, 1+g.upTo(4))
	for i := range fields {
		g.names++
		f := reflect.StructField{Name: fmt.Sprint("F", g.names)}
		if depth > 1 && g.upTo(5) == 5 {
			f.Type, f.Anonymous = g.structType(depth-1), true
			if g.upTo(1) == 1 {
				f.Type = reflect.PointerTo(f.Type)
			}
		} else {
			f.Type = g.typ(depth - 1)
			name := pick(g, "", fmt.Sprint("f", g.names), fmt.Sprint("a <", g.names))
			f.Tag = reflect.StructTag(fmt.Sprintf("json:%q", pick(g, name, name+",omitempty", name+",omitzero", name+",string", "-")))
		}
		fields[i] = f
	}
	return reflect.StructOf(fields)
}

func (g *generator) text() string {
	return pick(g, "", "a", strings.Repeat("long ", 8), "<\"\\\n\x00\u2028é😀", rapid.StringN(0, 12, -1).Draw(g.T, "text"))
}

func (g *generator) dynamic(depth int) any {
	switch choice := g.upTo(5); {
	case choice == 0 && depth > 0:
		return map[string]any{g.text(): g.dynamic(depth - 1), "k": g.dynamic(depth - 1)}
	case choice == 1 && depth > 0:
		return []any{g.dynamic(depth - 1), g.dynamic(depth - 1)}
	}
	return pick[any](g, nil, true, g.text(), 1.5, 7, uint8(3), int64(1<<60), 1.2345678901234567e20, []string{"x"},
		message{"a", "b"}, level(1), json.Number("2"), []any{}, map[string]any{})
}

// leaf draws the types that are not filled by kind.
func (g *generator) leaf(v reflect.Value) any {
	switch v.Addr().Interface().(type) {
	case *time.Time:
		zone := pick(g, time.UTC, time.FixedZone("IST", 19800), time.FixedZone("", -7200))
		return pick(g, time.Time{}, time.Unix(int64(g.upTo(2e9)), int64(g.upTo(999))).In(zone))
	case *json.RawMessage:
		if !g.tidy && g.upTo(3) == 0 {
			return json.RawMessage(pick(g, "", " null"))
		}
		return pick(g, nil, json.RawMessage(`{"z": 1.0, "a": "<\u003c"}`), json.RawMessage(`9007199254740993`))
	case *json.Number:
		return pick[json.Number](g, "", "1.50", "9007199254740993")
	case *level:
		return level(1 + g.upTo(1))
	case *big.Int:
		return *pick(g, new(big.Int), new(big.Int).Lsh(big.NewInt(int64(1+g.upTo(9))), 70))
	case *netip.Addr:
		return pick(g, netip.Addr{}, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1%zone"))
	}
	return nil
}

func (g *generator) value(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	if leaf := g.leaf(v); leaf != nil {
		v.Set(reflect.ValueOf(leaf))
		return v
	}
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if !g.tidy || !isScratch(t.Field(i)) {
				v.Field(i).Set(g.value(t.Field(i).Type))
			}
			if g.tidy && t.Field(i).Anonymous && v.Field(i).Kind() == reflect.Pointer && jsonOf(v.Field(i)) == "{}" {
				v.Field(i).SetZero()
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			v.Index(i).Set(g.value(t.Elem()))
		}
	case reflect.Slice, reflect.Map:
		g.collection(v)
	case reflect.Pointer:
		if g.upTo(2) > 0 {
			v.Set(g.value(t.Elem()).Addr())
			if g.tidy && (jsonOf(v) == null || jsonOf(v) == `"0001-01-01T00:00:00Z"`) {
				v.SetZero()
			}
		}
	case reflect.Interface:
		held := g.dynamic(2)
		v.Set(reflect.ValueOf(&held).Elem())
	case reflect.String:
		v.SetString(g.text())
	case reflect.Bool:
		v.SetBool(g.upTo(1) == 1)
	case reflect.Float32, reflect.Float64:
		v.SetFloat(rapid.Float64Range(-1e38, 1e38).Draw(g.T, "float"))
		if g.tidy && v.Float() == 0 {
			v.SetZero()
		}
	default:
		v.Set(reflect.ValueOf(rapid.Int64().Draw(g.T, "int")).Convert(t))
	}
	return v
}

func (g *generator) collection(v reflect.Value) {
	t, size := v.Type(), g.upTo(3)
	switch {
	case size == 0 && (g.tidy || g.upTo(1) == 0):
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range size {
			g.setEntry(v)
		}
	default:
		v.Set(reflect.MakeSlice(t, size, size))
		for i := range size {
			v.Index(i).Set(g.value(t.Elem()))
		}
	}
}

// setEntry first removes a key that reads the same: times can, without being ==.
func (g *generator) setEntry(m reflect.Value) {
	key := g.value(m.Type().Key())
	for _, old := range m.MapKeys() {
		if jsonOf(old) == jsonOf(key) {
			m.SetMapIndex(old, reflect.Value{})
		}
	}
	m.SetMapIndex(key, g.value(m.Type().Elem()))
}

func jsonOf(v reflect.Value) string {
	data, _ := json.Marshal(v.Interface())
	return string(data)
}

// edit changes some part of v in place, as a node would.
func (g *generator) edit(v reflect.Value) {
	t := v.Type()
	switch whole := marshals(t) || t == reflect.TypeFor[json.Number]() || g.upTo(7) == 7; {
	case whole:
		v.Set(g.value(t))
	case t.Kind() == reflect.Struct && t.NumField() > 0:
		g.edit(v.Field(g.upTo(t.NumField() - 1)))
	case t.Kind() == reflect.Pointer && !v.IsNil():
		g.edit(v.Elem())
	case t.Kind() == reflect.Interface && isTextOrContainer(v.Interface()):
		v.Set(g.edited(v.Elem()))
	case t.Kind() == reflect.Map && v.Len() > 0:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(jsonOf(a), jsonOf(b)) })
		key := pick(g, keys...)
		v.SetMapIndex(key, pick(g, g.edited(v.MapIndex(key)), reflect.Value{}))
		if g.upTo(1) == 1 {
			g.setEntry(v)
		}
	case (t.Kind() == reflect.Array || t.Kind() == reflect.Slice && g.upTo(1) == 0) && v.Len() > 0:
		g.edit(v.Index(g.upTo(v.Len() - 1)))
	case t.Kind() == reflect.Slice:
		from := g.upTo(v.Len())
		to := from + g.upTo(v.Len()-from)
		v.Set(reflect.AppendSlice(reflect.AppendSlice(v.Slice3(0, from, from), g.value(t)), v.Slice(to, v.Len())))
	case t.Kind() == reflect.String:
		v.SetString(v.String() + g.text())
	default:
		v.Set(g.value(t))
	}
}

func isTextOrContainer(v any) bool {
	switch v.(type) {
	case string, []any, map[string]any:
		return true
	}
	return false
}

func (g *generator) edited(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	g.edit(own)
	return own
}

// scribble overwrites all that v can reach.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		scribble(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			scribble(v.Index(i))
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			scribble(value)
		}
		v.Clear()
	case reflect.Struct:
		if n, ok := v.Interface().(big.Int); ok {
			clear(n.Bits())
		}
		for f, value := range v.Fields() {
			if f.IsExported() {
				scribble(value)
			}
		}
	}
	if v.CanSet() {
		v.SetZero()
	}
}
