package expr

import (
	"reflect"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/state"
)

// jsonField is a struct field as encoding/json sees it.
type jsonField struct {
	name, goName string
	index        []int
	goType       reflect.Type
	tagged       bool
}

// jsonFields lists the fields of t by encoding/json's rules: of those with one
// name the shallowest wins, then the tagged one, and a tie hides them all.
func jsonFields(t reflect.Type) []jsonField {
	all := candidates(t, nil, nil)
	var visible []jsonField
	for i, f := range all {
		beats := func(rival jsonField) bool {
			if rival.name != f.name || len(rival.index) > len(f.index) {
				return false
			}
			return len(rival.index) < len(f.index) || rival.tagged || !f.tagged
		}
		if !slices.ContainsFunc(all[:i], beats) && !slices.ContainsFunc(all[i+1:], beats) {
			visible = append(visible, f)
		}
	}
	return visible
}

// candidates lists the fields of t and of the structs it embeds. t lies at
// index, inside the structs in outer.
func candidates(t reflect.Type, index []int, outer []reflect.Type) []jsonField {
	if slices.Contains(outer, t) {
		return nil
	}
	var fields []jsonField
	for f := range t.Fields() {
		target := f.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		embedded := f.Anonymous && target.Kind() == reflect.Struct
		tag := f.Tag.Get("json")
		if tag == "-" || !f.IsExported() && !embedded {
			continue
		}
		name, _, _ := strings.Cut(tag, ",")
		tagged := name != "" && !state.JSONIgnores(name)
		at := slices.Concat(index, f.Index)
		if embedded && !tagged {
			fields = append(fields, candidates(target, at, append(outer, t))...)
			continue
		}
		if !tagged {
			name = f.Name
		}
		fields = append(fields, jsonField{name, f.Name, at, f.Type, tagged})
	}
	return fields
}
