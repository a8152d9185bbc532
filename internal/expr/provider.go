package expr

import (
	"reflect"
	"slices"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// provider shows Go types and values to CEL. cel-go's own ext.NativeTypes hides
// interface fields, reads a nil pointer as a zero value and names some fields
// differently from encoding/json.
type provider struct {
	*types.Registry

	// An interface may hold a type that is first seen during an evaluation.
	readers sync.Map // reflect.Type to reader
	structs sync.Map // CEL type name to *structType

	// lacking holds, in order, the structs in which the checker sought a name in vain.
	lacking map[string][]*structType
}

func newProvider() (*provider, error) {
	registry, err := types.NewRegistry()
	return &provider{Registry: registry, lacking: map[string][]*structType{}}, err
}

// celType returns the type of t's values. outer holds the lists, maps and
// pointers that t lies in, as one that contains itself has no finite type.
func (p *provider) celType(t reflect.Type, outer []reflect.Type) *types.Type {
	if leaf, _ := p.leaf(t); leaf != nil {
		return leaf
	}
	if slices.Contains(outer, t) {
		return types.DynType
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Struct:
		return p.structOf(t).celType
	case reflect.Slice, reflect.Array:
		return types.NewListType(p.celType(t.Elem(), outer))
	case reflect.Map:
		key := types.StringType
		if !hasTextKeys(t) {
			key = p.celType(t.Key(), outer)
		}
		return types.NewMapType(key, p.celType(t.Elem(), outer))
	case reflect.Pointer:
		switch target := p.celType(t.Elem(), outer); target.Kind() {
		case types.DynKind, types.StructKind, types.TimestampKind, types.DurationKind:
			return target // these compare with null as they are
		default:
			return types.NewNullableType(target)
		}
	default:
		return types.DynType
	}
}

// structOf describes the struct t, once.
func (p *provider) structOf(t reflect.Type) *structType {
	// The space keeps an expression from spelling the name, and so from
	// mistaking state.Ticket for the type Ticket of a package called state.
	for name := "struct " + t.String(); ; name += "'" {
		s, ok := p.named(name)
		if !ok {
			stored, _ := p.structs.LoadOrStore(name, newStructType(p, name, t))
			s = stored.(*structType)
		}
		if s.goType == t { // two Go types may print alike
			return s
		}
	}
}

func (p *provider) named(name string) (*structType, bool) {
	s, ok := p.structs.Load(name)
	if !ok {
		return nil, false
	}
	return s.(*structType), true
}

// FindStructType implements [types.Provider].
func (p *provider) FindStructType(name string) (*types.Type, bool) {
	s, ok := p.named(name)
	if !ok {
		return nil, false
	}
	return types.NewTypeTypeWithParam(s.celType), true
}

// FindStructFieldType implements [types.Provider]. CEL calls it only while compiling.
func (p *provider) FindStructFieldType(typeName, name string) (*types.FieldType, bool) {
	s, ok := p.named(typeName)
	if !ok {
		return nil, false
	}
	f, ok := s.field(name)
	if !ok {
		p.lacking[name] = append(p.lacking[name], s)
		return nil, false
	}
	read := p.reader(f.goType)
	return &types.FieldType{
		Type:  p.celType(f.goType, nil),
		IsSet: func(target any) bool { return f.isSet(structIn(target)) },
		GetFrom: func(target any) (any, error) {
			value := f.get(structIn(target), read)
			if err, ok := value.(*types.Err); ok {
				return nil, err
			}
			return value, nil
		},
	}, true
}

// NativeToValue implements [types.Adapter].
func (p *provider) NativeToValue(value any) ref.Val {
	if v, ok := value.(ref.Val); ok {
		return v
	}
	return p.read(reflect.ValueOf(value))
}
