package expr

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// structType is a Go struct type as CEL sees it.
type structType struct {
	provider *provider
	goType   reflect.Type
	celType  *types.Type
	fields   []jsonField
}

func newStructType(p *provider, name string, t reflect.Type) *structType {
	return &structType{p, t, types.NewObjectType(name), jsonFields(t)}
}

func (s *structType) field(name string) (*jsonField, bool) {
	i := slices.IndexFunc(s.fields, func(f jsonField) bool { return f.name == name })
	if i < 0 {
		return nil, false
	}
	return &s.fields[i], true
}

func (s *structType) names() []string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	return names
}

// structIn finds the struct in what CEL selects a field from: an object or the
// variable's pointer. For null the result is not a struct.
func structIn(target any) reflect.Value {
	if o, ok := target.(*object); ok {
		return o.value
	}
	v := reflect.ValueOf(target)
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

func (f *jsonField) get(owner reflect.Value, read reader) ref.Val {
	if owner.Kind() != reflect.Struct {
		return types.NewErr("cannot read %q of null; test for it first with has() or != null", f.name)
	}
	v, err := owner.FieldByIndexErr(f.index)
	if err != nil { // behind a nil embedded pointer, where JSON leaves the field out
		v = reflect.Zero(f.goType)
	}
	return read(v)
}

func (f *jsonField) isSet(owner reflect.Value) bool {
	if owner.Kind() != reflect.Struct {
		return false
	}
	v, err := owner.FieldByIndexErr(f.index)
	return err == nil && !isEmpty(v)
}

// isEmpty is IsZero, but with nil and empty the same, as they are after a restart.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Struct:
		for i := range v.NumField() {
			if !isEmpty(v.Field(i)) {
				return false
			}
		}
		return true
	default:
		return v.IsZero()
	}
}

// object is a Go struct as a CEL value.
type object struct {
	of    *structType
	value reflect.Value
}

func (o *object) Type() ref.Type { return o.of.celType }

// Value returns what [structIn] is given.
func (o *object) Value() any { return o }

func (o *object) ConvertToNative(t reflect.Type) (any, error) {
	return nil, fmt.Errorf("%s cannot be converted to %s", o.of.celType, t)
}

func (o *object) ConvertToType(t ref.Type) ref.Val {
	if t == types.TypeType {
		return o.of.celType
	}
	return types.NewErr("%s cannot be converted to %s", o.of.celType, t.TypeName())
}

func (o *object) Equal(other ref.Val) ref.Val {
	peer, ok := other.(*object)
	if !ok || peer.of != o.of {
		return types.False
	}
	for _, f := range o.of.fields {
		read := o.of.provider.read
		if equal := types.Equal(f.get(o.value, read), f.get(peer.value, read)); equal != types.True {
			return equal
		}
	}
	return types.True
}

// Get selects a field of a struct whose type the checker did not know.
func (o *object) Get(name ref.Val) ref.Val {
	text := fmt.Sprint(name.Value())
	f, ok := o.of.field(text)
	if !ok {
		return types.NewErr("undefined field '%s'%s", text, o.of.hint(text, ""))
	}
	return f.get(o.value, o.of.provider.read)
}

// IsSet is has() for such a struct.
func (o *object) IsSet(name ref.Val) ref.Val {
	f, ok := o.of.field(fmt.Sprint(name.Value()))
	return types.Bool(ok && f.isSet(o.value))
}
