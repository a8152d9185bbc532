package expr

import (
	"cmp"
	"reflect"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// test decides an expression straight from the variable's value.
type test func(reflect.Value) bool

// planner makes tests of the commonest rules: bool fields, and comparisons of int
// or string fields and literals, joined by !, && and ||. None of these can fail.
// CEL's interpreter allocates for each field it reads, and would take longer
// than all the rest of a step. Each method returns nil for anything else.
type planner struct {
	provider *provider
	root     reflect.Type
}

func (p planner) test(e ast.Expr) test {
	if e.Kind() != ast.CallKind {
		return operand(p, e, reflect.Value.Bool)
	}
	operator, args := e.AsCall().FunctionName(), e.AsCall().Args()
	switch operator {
	case operators.LogicalNot:
		if inner := p.test(args[0]); inner != nil {
			return func(v reflect.Value) bool { return !inner(v) }
		}
	case operators.LogicalAnd, operators.LogicalOr:
		left, right := p.test(args[0]), p.test(args[1])
		if left == nil || right == nil {
			return nil
		}
		if operator == operators.LogicalAnd {
			return func(v reflect.Value) bool { return left(v) && right(v) }
		}
		return func(v reflect.Value) bool { return left(v) || right(v) }
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		if ints := comparison(p, operator, args, reflect.Value.Int); ints != nil {
			return ints
		}
		return comparison(p, operator, args, reflect.Value.String)
	}
	return nil
}

func comparison[V cmp.Ordered](p planner, operator string, args []ast.Expr, read func(reflect.Value) V) test {
	left, right := operand(p, args[0], read), operand(p, args[1], read)
	if left == nil || right == nil {
		return nil
	}
	return map[string]test{
		operators.Equals:        func(v reflect.Value) bool { return left(v) == right(v) },
		operators.NotEquals:     func(v reflect.Value) bool { return left(v) != right(v) },
		operators.Less:          func(v reflect.Value) bool { return left(v) < right(v) },
		operators.LessEquals:    func(v reflect.Value) bool { return left(v) <= right(v) },
		operators.Greater:       func(v reflect.Value) bool { return left(v) > right(v) },
		operators.GreaterEquals: func(v reflect.Value) bool { return left(v) >= right(v) },
	}[operator]
}

// operand plans a literal or a field that CEL would read as a V.
func operand[V any](p planner, e ast.Expr, read func(reflect.Value) V) func(reflect.Value) V {
	if e.Kind() == ast.LiteralKind {
		literal, ok := e.AsLiteral().Value().(V)
		if !ok {
			return nil
		}
		return func(reflect.Value) V { return literal }
	}
	t, index := p.path(e)
	if t == nil || marshalsItself(t) {
		return nil
	}
	kind := t.Kind()
	if leaf, _ := p.provider.leaf(t); leaf == types.IntType && reflect.Zero(t).CanInt() {
		kind = reflect.Int64
	} else if leaf != types.StringType && leaf != types.BoolType {
		return nil
	}
	if kind != reflect.TypeFor[V]().Kind() {
		return nil
	}
	return func(v reflect.Value) V { return read(v.FieldByIndex(index)) }
}

// path finds the field that e selects from the variable, if no pointer lies on the way.
func (p planner) path(e ast.Expr) (reflect.Type, []int) {
	if e.Kind() != ast.SelectKind || e.AsSelect().IsTestOnly() {
		return nil, nil
	}
	t, index := p.root, []int(nil)
	if from := e.AsSelect().Operand(); from.Kind() != ast.IdentKind {
		t, index = p.path(from)
	}
	if t == nil || t.Kind() != reflect.Struct || marshalsItself(t) {
		return nil, nil
	}
	f, _ := p.provider.structOf(t).field(e.AsSelect().FieldName()) // the checker found it
	for _, i := range f.index {
		if t.Kind() != reflect.Struct {
			return nil, nil
		}
		t = t.Field(i).Type
	}
	return t, append(index, f.index...)
}
