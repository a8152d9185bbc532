package graph

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/reeve-go/reeve/internal/record"
)

// Call runs g as a subgraph, from inside a node or router, and returns its final
// state. The nested run is stored with the caller's, whatever g's own store, and
// keeps to g's limits. Its pause or failure is the task's, so return the error.
// When the task runs again the nested run goes on where it stopped, or gives its
// result back, and s is ignored.
//
// The name works as that of a [Do], so give each input its own. Outside a run, Call runs g with no store.
func (g *Graph[S]) Call(ctx context.Context, name string, s S) (result S, err error) {
	caller := scopeOf(ctx)
	if caller == nil {
		alone := *g
		alone.config.Store = nil
		run, err := alone.Start(ctx, name, s)
		return run.State, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	place, failedInput, err := caller.beginCall(name, cancel)
	if err != nil {
		return result, err
	}
	out := failure(nil)
	defer func() { caller.endCall(name, out, failedInput) }()
	if failedInput != nil && !sameJSON(failedInput, s) {
		return result, Permanent(fmt.Errorf("graph: a failed call named %q had another input, and would be carried on "+
			"in place of this one; give each call its own name", name))
	}
	defer func() {
		if err != nil && failedInput == nil {
			failedInput, _ = marshal(s) // an input that cannot be stored has begun nothing
		}
	}()

	var child *level[S]
	if ctx, err = g.withDependencies(ctx, place.run.id); err == nil {
		child, err = g.enter(place, &s)
	}
	if err == nil {
		out = child.driveNested(ctx)
		err = out.err
	}
	switch {
	case err != nil:
		return result, fmt.Errorf("call %q of graph %q: %w", name, g.name, err)
	case out.status == record.Paused:
		return result, fmt.Errorf("%w: in call %q of graph %q", ErrPaused, name, g.name)
	}
	g.plan.Clone(&result, child.state)
	return result, nil
}

func sameJSON[S any](data json.RawMessage, s S) bool {
	other, _ := marshal(s)
	return bytes.Equal(data, other)
}

// beginCall claims a name and returns the place of its nested run, whose frame is
// nil if that has not begun. If a call of that name has just failed, it also
// returns that call's input.
func (s *scope) beginCall(name string, cancel context.CancelFunc) (place nest, failedInput json.RawMessage, err error) {
	if len(s.nest.at) >= maxDepth {
		return place, nil, Permanent(fmt.Errorf("graph: %w: call %q is nested more than %d deep", ErrLimit, name, maxDepth))
	}
	if !s.lock() {
		return place, nil, errTaskEnded
	}
	defer s.unlock()
	full, err := s.claim(name)
	if err != nil {
		return place, nil, err
	}
	if s.calls == nil {
		s.calls = &nestedCalls{}
	}
	s.calls.running.Add(1)
	s.calls.cancel, s.calls.names = append(s.calls.cancel, cancel), append(s.calls.names, full)
	frame, generation := s.stored().Calls[full], s.generation
	if frame != nil {
		generation = frame.Generation
	}
	return nest{
		run:     s.nest.run,
		frame:   frame,
		at:      append(slices.Clip(s.nest.at), record.Hop{Ref: s.ref, Call: full}),
		key:     s.identify("call", full, strconv.Itoa(generation)),
		hurried: s.hurried || s.nest.hurried,
	}, s.failedCalls[name], nil
}

func (s *scope) endCall(name string, out *outcome, input json.RawMessage) {
	defer s.calls.running.Done()
	if !s.lock() {
		return
	}
	defer s.unlock()
	failed := out.status != record.Done && out.status != record.Paused
	s.release(name, failed)
	if delete(s.failedCalls, name); failed {
		if s.failedCalls == nil {
			s.failedCalls = map[string]json.RawMessage{}
		}
		s.failedCalls[name] = input
	}
	if out.status == record.Paused {
		s.markWaiting()
		s.held = s.held || out.held
	}
}

// enter returns the level at a place: a new one, the one that an earlier attempt
// in this call left there, or one made from the store.
func (g *Graph[S]) enter(place nest, input *S) (*level[S], error) {
	if place.frame == nil {
		child := &level[S]{g: g, nest: place}
		return child, Permanent(child.begin(input))
	}
	child, ok := place.frame.State.Live.(*level[S])
	if !ok || child.g != g {
		child, err := g.adopt(place)
		return child, Permanent(err)
	}
	if child.key == "" { // adopted before its task ran
		child.key = place.key
	}
	child.hurried, child.steps = place.hurried, 0
	return child, nil
}

// driveNested drives a nested level, and stores where it stopped.
func (l *level[S]) driveNested(ctx context.Context) *outcome {
	out := l.drive(ctx)
	r := l.run
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	if out.status == record.Paused && (!l.frame.Paused || out.gated != l.frame.Held) {
		err = r.add(record.Record{At: l.at, Status: &record.StatusChange{To: record.Paused, Held: out.gated}})
	}
	if err == nil && out.status != record.Paused { // a pause is stored with the caller's
		err = r.flush()
	}
	if err != nil {
		return failure(err)
	}
	return out
}
