// Package standin lets a replay answer a run's effects in place of their calls.
package standin

import (
	"context"
	"encoding/json"
	"reflect"
)

// Source gives the result of the effect with this stored name and result type, or
// nil to have the call made. Parallel tasks call it at the same time.
type Source func(ctx context.Context, effect string, result reflect.Type) (json.RawMessage, error)

type sourceKey struct{}

// With returns a context under which source is asked before each effect's call.
func With(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// Result asks the source of ctx. With none it returns nil, and the call is made.
func Result[T any](ctx context.Context, effect string) (json.RawMessage, error) {
	if source, ok := ctx.Value(sourceKey{}).(Source); ok {
		return source(ctx, effect, reflect.TypeFor[T]())
	}
	return nil, nil
}
