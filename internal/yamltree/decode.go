package yamltree

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reeve-go/reeve/internal/suggest"
)

// Decode fills as much of a T as it can. Keys that start with "x-" are ignored,
// as a home for anchors.
func Decode[T any](root *Node) (T, []Problem) {
	var value T
	var d decoder
	d.value(root, reflect.ValueOf(&value).Elem(), field{key: "the file"})
	return value, d.problems
}

type decoder struct {
	problems []Problem
	// parents holds the structs being filled, to say where a stray key belongs.
	parents []reflect.Type
}

func (d *decoder) add(at *Node, format string, args ...any) {
	d.problems = append(d.problems, at.Problem(format, args...))
}

func (d *decoder) mismatch(n *Node, f field, want string) {
	if f.is(unlimited) {
		want += ", or " + unlimited
	}
	d.add(n, "%s must be %s, not %s", f.key, want, n.describe())
}

func (d *decoder) value(n *Node, v reflect.Value, f field) {
	switch t := v.Type(); {
	case t == nodeType:
		v.Set(reflect.ValueOf(n))
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		d.value(n, v.Elem(), f)
	case t.Implements(namedType):
		d.named(n, v, f)
	case t.Kind() == reflect.Struct:
		d.object(n, v, f, false)
	case t.Kind() == reflect.Slice:
		if n.Kind != List && n.Kind != Null {
			d.mismatch(n, f, "a list such as [a, b]")
		}
		v.Set(reflect.MakeSlice(t, len(n.Items), len(n.Items)))
		for i, item := range n.Items {
			d.value(item, v.Index(i), field{key: "an item of " + f.key, options: []string{"required"}})
		}
	case t.Kind() == reflect.Map:
		if n.Kind != Map && n.Kind != Null {
			d.mismatch(n, f, "a map such as {name: value}")
		}
		v.Set(reflect.MakeMap(t))
		for _, p := range n.Pairs {
			item := reflect.New(t.Elem()).Elem()
			d.value(p.Value, item, field{key: p.Key.Text})
			v.SetMapIndex(reflect.ValueOf(p.Key.Text), item)
		}
	case t.Kind() == reflect.String:
		d.text(n, v, f)
	case t.Kind() == reflect.Bool:
		i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(n.Text))
		if v.SetBool(i%2 == 1); i < 0 {
			d.mismatch(n, f, "true or false")
		}
	default:
		d.number(n, v, f)
	}
}

func (d *decoder) text(n *Node, v reflect.Value, f field) {
	switch enum := f.enum(); {
	case n.Kind == Map:
		d.add(n, `%s must be text, not a map; put text that starts with { or holds ": " in quotes`, f.key)
	case n.Kind == List:
		d.add(n, "%s must be text, not a list; put text that starts with [ in quotes", f.key)
	case n.Kind == Null && f.is("required"):
		d.mismatch(n, f, "text")
	case n.Kind == Scalar && len(enum) > 0:
		i := slices.IndexFunc(enum, func(e string) bool { return strings.EqualFold(e, n.Text) })
		if i < 0 {
			d.add(n, "%s %s is not supported: it must be %s%s", f.key, n.describe(), strings.Join(enum, " or "), suggest.Hint(n.Text, enum))
			return
		}
		v.SetString(enum[i])
	default:
		v.SetString(n.Text)
	}
}

func (d *decoder) number(n *Node, v reflect.Value, f field) {
	text := strings.ReplaceAll(n.Text, "_", "")
	x, err := strconv.ParseFloat(text, 64)
	want := "a number"
	switch {
	case v.Type() == durationType:
		var duration time.Duration
		duration, err = time.ParseDuration(strings.ReplaceAll(text, " ", ""))
		x, want = float64(duration), "a time with a unit, such as 30s, 5m or 2h,"
	case v.CanInt():
		if want = "a whole number"; x != math.Trunc(x) {
			err = strconv.ErrSyntax
		}
	}
	switch {
	case f.is(unlimited) && strings.EqualFold(text, unlimited):
		x = -1
	case err == nil && x < 1<<62 && (x > 0 || x == 0 && f.is("zero")):
	case f.is("zero"):
		d.mismatch(n, f, want+" from 0 up")
		return
	default:
		d.mismatch(n, f, want+" above 0")
		return
	}
	if v.CanInt() {
		v.SetInt(int64(x))
	} else {
		v.SetFloat(x)
	}
}

func (d *decoder) named(n *Node, v reflect.Value, f field) {
	if n.Kind == Scalar {
		d.mismatch(n, f, "a map or a list")
	}
	add := func(name, value *Node, listed bool) {
		entry := reflect.New(v.Type().Elem()).Elem()
		entry.FieldByName("Name").Set(reflect.ValueOf(name))
		entry.FieldByName("Listed").SetBool(listed)
		d.object(value, entry.FieldByName("Value"), field{key: name.Text}, listed)
		v.Set(reflect.Append(v, entry))
	}
	for _, p := range n.Pairs {
		add(p.Key, p.Value, false)
	}
	seen := map[string]*Node{}
	for _, item := range n.Items {
		switch name := item.Get("name"); {
		case name == nil || name.Text == "":
			d.add(item, `each item of %s needs a name, as in "- name: ..."`, f.key)
			if item.Kind == Map { // A misspelt "name" deserves its own message.
				d.object(item, reflect.New(entryType(v.Type())).Elem(), f, true)
			}
		case seen[name.Text] != nil:
			d.add(name, "the name %q is given twice; the first is on line %d", name.Text, seen[name.Text].Line)
		default:
			seen[name.Text] = name
			add(name, item, true)
		}
	}
}

func (d *decoder) object(n *Node, v reflect.Value, f field, listed bool) {
	if place := v.FieldByName("Place"); place.IsValid() {
		place.Set(reflect.ValueOf(Place{n}))
	}
	if short, ok := shortField(v.Type()); ok && n.Kind == Scalar {
		d.value(n, v.FieldByIndex(short.Index), short)
		return
	}
	fields, keys := fieldsOf(v.Type()), keysOf(v.Type())
	if n.Kind != Map && n.Kind != Null {
		d.mismatch(n, f, "a map with keys such as "+strings.Join(keys[:min(len(keys), 3)], ", "))
		return
	}
	if listed {
		keys = append(keys, "name")
	}
	meant := map[string]bool{}
	for _, p := range n.Pairs {
		switch i := slices.Index(keys, p.Key.Text); {
		case i >= 0 && i < len(fields):
			d.parents = append(d.parents, v.Type())
			d.value(p.Value, v.FieldByIndex(fields[i].Index), fields[i])
			d.parents = d.parents[:len(d.parents)-1]
		case i < 0 && !strings.HasPrefix(p.Key.Text, "x-"):
			nearest, _ := suggest.Nearest(p.Key.Text, keys)
			meant[nearest] = true
			d.add(p.Key, "unknown key %.60q%s", p.Key.Text, d.hint(p, v.Type(), keys))
		}
	}
	for _, required := range fields {
		if required.is("required") && n.Get(required.key) == nil && !meant[required.key] {
			d.add(n, "%s needs the key %q", f.key, required.key)
		}
	}
}

// hint says what an unknown key of t may have been meant as.
func (d *decoder) hint(p Pair, t reflect.Type, keys []string) string {
	key := p.Key.Text
	if hint := suggest.Hint(key, keys); hint != "" {
		return hint
	}
	for _, f := range fieldsOf(t) {
		if f.Type.Kind() == reflect.Struct && slices.Contains(keysOf(f.Type), key) {
			return "; it belongs under " + f.key
		}
	}
	if len(d.parents) > 0 && slices.Contains(keysOf(d.parents[len(d.parents)-1]), key) {
		return "; it belongs further out, so check its indentation"
	}
	if p.Value.Kind == Null && p.Value.Line == p.Key.Line && strings.Contains(key, " ") {
		return "; inside { }, put text that holds a comma in quotes"
	}
	return "; the keys here are " + strings.Join(keys, ", ")
}
