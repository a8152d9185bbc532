package budget

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/reeve-go/reeve/graph"
)

// Stop is the error of a call that did not start because a budget is spent.
type Stop struct {
	Kind  Kind  `json:"kind"`
	Used  int64 `json:"used"`
	Limit int64 `json:"limit"`
	// Level counts the limits outside the one that is spent.
	Level int `json:"level,omitempty"`
}

func (s *Stop) Error() string {
	switch s.Kind {
	case Time:
		return fmt.Sprintf("the budget of %v of working time is spent", time.Duration(s.Limit)*time.Millisecond)
	case Cost:
		return fmt.Sprintf("the cost budget of %s is spent", strconv.FormatFloat(Cost.Plain(s.Limit), 'f', -1, 64))
	}
	return fmt.Sprintf("the budget of %d %s is spent", s.Limit, s.Kind)
}

// Plain returns n in the unit that people use: money for a cost, seconds for time.
func (k Kind) Plain(n int64) float64 {
	switch k {
	case Cost:
		return float64(n) / 1e9
	case Time:
		return float64(n) / 1e3
	}
	return float64(n)
}

// guarded is what an effect records: its result, or why it did not start.
type guarded[T any] struct {
	Value T     `json:"value,omitzero"`
	Stop  *Stop `json:"stop,omitempty"`
}

// Do is [graph.Do] for a call that may not start once tokens, money or time
// are spent; it then returns a *[Stop]. The check is part of the effect, so a
// replay neither pays nor decides again.
func Do[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	return persist(ctx, name, func(ctx context.Context) (g guarded[T], err error) {
		defer Tick(ctx)
		if g.Stop = scopeOf(ctx).spent(ctx, Tokens, Cost, Time); g.Stop == nil {
			g.Value, err = fn(ctx)
		}
		return g, err
	})
}

// Check is [Do] with nothing to call.
func Check(ctx context.Context, name string) error { return claim(ctx, name, false) }

// Delegate is [Check] that also takes one delegation from the budgets.
func Delegate(ctx context.Context, name string) error { return claim(ctx, name, true) }

func claim(ctx context.Context, name string, delegation bool) error {
	s := scopeOf(ctx)
	if len(s.levels) == 0 {
		return nil
	}
	_, err := persist(ctx, name, func(ctx context.Context) (g guarded[bool], _ error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if g.Stop = s.spent(ctx, Tokens, Cost, Time); g.Stop == nil && delegation {
			if g.Stop = s.spent(ctx, Delegations); g.Stop == nil {
				Spend(ctx, Delegations, 1)
			}
		}
		return g, nil
	})
	return err
}

// persist makes the effect until it starts, or until a spent budget is not raised.
func persist[T any](ctx context.Context, name string, effect func(context.Context) (guarded[T], error)) (T, error) {
	for {
		g, err := graph.Do(ctx, name, effect)
		if err != nil || g.Stop == nil {
			return g.Value, err
		}
		if err := scopeOf(ctx).raise(ctx, name, g.Stop); err != nil {
			return g.Value, err
		}
	}
}

func (s scope) spent(ctx context.Context, kinds ...Kind) *Stop {
	for i, l := range s.levels {
		for _, k := range kinds {
			if used, limit := l.standing(ctx, k); limit > 0 && used >= limit {
				return &Stop{Kind: k, Used: used, Limit: limit, Level: i}
			}
		}
	}
	return nil
}

// raise returns nil if the work may go on. A limit grows in whole multiples of
// itself, and is topped up, so parallel tasks that are each told yes raise it once.
func (s scope) raise(ctx context.Context, name string, stop *Stop) error {
	if stop.Level >= len(s.levels) || s.levels[stop.Level].Raise == nil {
		return stop
	}
	l := s.levels[stop.Level]
	step := l.Max[stop.Kind]
	if step <= 0 { // The program has lifted the limit since.
		return nil
	}
	raised, err := graph.Do(ctx, "raise for "+name, func(ctx context.Context) (bool, error) {
		raises := stop.Used / step
		ok, err := l.Raise(ctx, *stop, step*(1+raises))
		if ok && err == nil {
			s.topUp(ctx, l.account.raises(stop.Kind), l.Since.Raises[stop.Kind]+raises)
		}
		return ok, err
	})
	if err == nil && !raised {
		return stop
	}
	return err
}
