// Package expr compiles boolean CEL expressions over one Go value, whose fields
// go by the names that encoding/json gives them.
//
// Its errors quote the expression and carry no package prefix, so that a caller
// can say where the expression came from.
package expr

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
)

// TimeLimit is how long one evaluation may spend in loops such as all and exists.
const TimeLimit = 2 * time.Second

// ErrTimeLimit is wrapped by the error of an evaluation that passed [TimeLimit].
var ErrTimeLimit = errors.New("ran past the time limit of " + TimeLimit.String() +
	"; work the value out in Go and test a field")

// Program is a compiled expression. It is safe for concurrent use.
type Program[T any] struct {
	source    string
	program   cel.Program
	positions *ast.SourceInfo
	// limit is zero for an expression with no loop, which needs no timer.
	limit time.Duration
	// direct, if set, gives the same answer as program, sooner.
	direct test
}

// Compile type-checks source, in which variable names a T. T may be any type
// that encoding/json accepts; what an interface holds is checked on evaluation.
func Compile[T any](variable, source string) (*Program[T], error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	p, err := newProvider()
	if err != nil {
		return nil, err
	}
	root := p.celType(reflect.TypeFor[T](), nil)
	env, err := cel.NewEnv(
		cel.CustomTypeProvider(p),
		cel.CustomTypeAdapter(p),
		cel.Variable(variable, root),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		ext.Strings(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", quote(source), err)
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, fmt.Errorf("%s: %s", quote(source), p.explain(issues.Errors(), source, variable, root))
	}
	if result := checked.OutputType(); result.Kind() != types.BoolKind && result.Kind() != types.DynKind {
		return nil, notBool(source, result.String())
	}
	compiled := &Program[T]{source: source, positions: checked.NativeRep().SourceInfo()}
	compiled.direct = planner{p, reflect.TypeFor[T]()}.test(checked.NativeRep().Expr())
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	if hasLoop(checked.NativeRep()) {
		// cel.CostLimit would make every loop quadratic. One turn of a loop may
		// scan a whole list, so the clock is checked on each.
		compiled.limit = TimeLimit
		options = append(options, cel.InterruptCheckFrequency(1))
	}
	if compiled.program, err = env.Program(checked, options...); err != nil {
		return nil, fmt.Errorf("%s: %w", quote(source), err)
	}
	return compiled, nil
}

// Eval reports whether the expression holds for *v, which it neither changes
// nor keeps. A missing key, a null or a wrong type is an error, never false.
// Only an expression with a loop heeds ctx.
func (p *Program[T]) Eval(ctx context.Context, v *T) (bool, error) {
	if p.direct != nil && v != nil {
		return p.direct(reflect.ValueOf(v).Elem()), nil
	}
	out, err := p.run(ctx, binding[T]{v})
	if err != nil {
		return false, explainEval(p.source, p.positions, err)
	}
	holds, ok := out.(types.Bool)
	if !ok {
		return false, notBool(p.source, out.Type().TypeName())
	}
	return bool(holds), nil
}

func (p *Program[T]) run(ctx context.Context, vars cel.Activation) (ref.Val, error) {
	if p.limit == 0 {
		out, _, err := p.program.Eval(vars)
		return out, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.limit, ErrTimeLimit)
	defer cancel()
	out, _, err := p.program.ContextEval(ctx, vars)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return out, err
}

func hasLoop(checked *ast.AST) bool {
	return len(ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.ComprehensionKind))) > 0
}

// binding holds one pointer and no more, so it becomes an interface without
// allocating.
type binding[T any] struct{ value *T }

// ResolveName can ignore the name: the checker admits only the one variable.
func (b binding[T]) ResolveName(string) (any, bool) { return b.value, true }

func (binding[T]) Parent() cel.Activation { return nil }
