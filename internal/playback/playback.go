// Package playback answers the model calls and tool calls of agents and teams
// from an earlier run, so that it can be run again offline.
package playback

import (
	"context"
	"encoding/json"
	"fmt"
)

// The starts of the names of effects that can be played back. A model's name
// goes on with the agent and a hash of the request; a tool's with the tool, a
// hash of its arguments, and how often the agent has made that same call.
const (
	Model = "model "
	Tool  = "tool "
)

// Source returns what an effect of the given name recorded, as it was stored.
// Parallel tasks call it at the same time.
type Source func(ctx context.Context, effect string) (json.RawMessage, error)

type sourceKey struct{}

// With returns a context under which no model or tool is called: source answers instead.
func With(ctx context.Context, source Source) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// Fill decodes the effect's result into v if ctx has a [Source], and reports whether it has.
func Fill[T any](ctx context.Context, effect string, v *T) (bool, error) {
	source, ok := ctx.Value(sourceKey{}).(Source)
	if !ok {
		return false, nil
	}
	recorded, err := source(ctx, effect)
	if err != nil {
		return true, err
	}
	if err := json.Unmarshal(recorded, v); err != nil {
		return true, fmt.Errorf("playback: effect %q: %w", effect, err)
	}
	return true, nil
}
