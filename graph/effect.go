package graph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/standin"
)

// Do calls fn and records its result before it returns, so that a retry or a
// resume of the task gets the result back without the call. A crash between the
// call and the record repeats the call, with the same [IdempotencyKey]. If fn
// fails, nothing is recorded, so check a result inside fn.
//
// The record is found by name within the task, or within the enclosing Do. Give
// different calls, and concurrent ones, different names. Repeats of one name are
// counted, but a failure is not: in a loop that goes on past failures, put the
// item's ID in the name, or one item gets another's result. Outside a run, Do just
// calls fn.
func Do[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	return perform(ctx, name, fn, false)
}

// DoAtMostOnce is [Do] for a service that takes no idempotency key. It records its
// intent before the call. If it then cannot know how the call ended, because of a
// crash, a panic or the end of ctx, it pauses with the question [UnknownOutcome]
// rather than call again.
func DoAtMostOnce[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (T, error) {
	return perform(ctx, name, fn, true)
}

// UnknownOutcome is the name of the question that [DoAtMostOnce] asks. Its payload
// has the effect's name. Answer it with [RepeatEffect] or [TakeResult], or in JSON
// with {"repeat": true} or {"repeat": false, "result": ...}.
const UnknownOutcome = "unknown-outcome"

type doubt struct {
	Effect string `json:"effect"`
	Calls  int    `json:"calls"`
}

type verdict[T any] struct {
	Repeat bool `json:"repeat" jsonschema:"Make the call again"`
	Result *T   `json:"result,omitempty" jsonschema:"The result to take if it is not made again"`
}

// RepeatEffect answers an [UnknownOutcome] question: make the call again.
func RepeatEffect(id string) Answer {
	return Answer{ID: id, Value: json.RawMessage(`{"repeat":true}`)}
}

// TakeResult answers an [UnknownOutcome] question: the call gave this result.
func TakeResult[T any](id string, result T) Answer {
	return NewQuestion[doubt, verdict[T]](UnknownOutcome).Answer(id, verdict[T]{Result: &result})
}

func perform[T any](ctx context.Context, name string, fn func(context.Context) (T, error), once bool) (result T, err error) {
	outer := scopeOf(ctx)
	if outer == nil {
		return fn(ctx)
	}
	c := codecFor[T]()
	if c.err != nil {
		return result, Permanent(fmt.Errorf("graph: the result of effect %q cannot be stored: %w", name, c.err))
	}
	e, value, err := beginEffect(ctx, outer, name)
	if err != nil {
		return result, err
	}
	defer func() { e.release(value != nil) }()
	if value == nil {
		call := func(ctx context.Context) (json.RawMessage, error) {
			if value, err := standin.Result[T](ctx, e.name); value != nil || err != nil {
				return value, err // an offline replay answers from the stored run
			}
			return encodeResult(ctx, name, fn)
		}
		if once {
			value, err = callOnce[T](e, call)
		} else {
			value, err = e.call(call)
		}
		if err != nil {
			return result, err
		}
	}
	// The first call decodes too, so that it sees what a replay will.
	if err := c.plan.DecodeKnown(value, &result); err != nil {
		return result, Permanent(fmt.Errorf("graph: %w: the recorded result of effect %q: %w", ErrIncompatible, name, err))
	}
	return result, nil
}

// errUnstorable marks a call that succeeded, but whose result is lost.
var errUnstorable = errors.New("cannot be stored")

func encodeResult[T any](ctx context.Context, name string, fn func(context.Context) (T, error)) (_ json.RawMessage, err error) {
	defer catch(&err)
	result, err := fn(ctx)
	if err != nil {
		return nil, err
	}
	value, err := marshal(result)
	if err != nil {
		return nil, Permanent(fmt.Errorf("graph: the result of effect %q %w: %w", name, errUnstorable, err))
	}
	return value, nil
}

// effect is one Do under way.
type effect struct {
	scope
	// label is the name as the caller gave it.
	label  string
	intent record.Intent
}

// beginEffect claims a name, and returns the value recorded under it, if any.
func beginEffect(ctx context.Context, outer *scope, name string) (*effect, json.RawMessage, error) {
	if !outer.lock() {
		return nil, nil, errTaskEnded
	}
	defer outer.unlock()
	full, err := outer.claim(name)
	if err != nil {
		return nil, nil, err
	}
	stored := outer.stored()
	e := &effect{scope{Context: ctx, attempt: outer.attempt, parent: outer, name: full}, name, stored.Intents[full]}
	return e, stored.Effects[full], nil
}

func (e *effect) release(succeeded bool) {
	if e.lock() {
		e.parent.release(e.label, !succeeded && !e.waiting)
		e.unlock()
	}
}

// call makes the call and records how it ended.
func (e *effect) call(fn func(context.Context) (json.RawMessage, error)) (value json.RawMessage, err error) {
	if e.Err() != nil {
		return nil, interruption(e).err
	}
	if !e.lock() {
		return nil, errTaskEnded
	}
	r := e.nest.run
	began := e.event(EffectEvent)
	if began.Name = e.label; r.hooks.traced() {
		began.Data = strconv.AppendQuote(nil, IdempotencyKey(&e.scope))
	}
	if e.intent.Open {
		err = r.add(record.Record{At: e.nest.at, Effect: &record.Effect{Ref: e.ref, Name: e.name, Intent: &e.intent}})
	}
	if err == nil {
		err = r.flush() // what led to the call is stored before the world sees it
	}
	e.unlock()
	if err != nil {
		return nil, err
	}
	var span *span
	e.Context, span = r.trace(e.Context, began)
	value, err = fn(&e.scope)
	value, notes, err := e.finish(value, err)
	span.end(err, notes)
	return value, err
}

func (e *effect) finish(value json.RawMessage, cause error) (json.RawMessage, []Note, error) {
	if !e.lock() {
		return nil, nil, errTaskEnded
	}
	defer e.unlock()
	switch {
	case e.waiting && cause == nil: // fn swallowed a pause, so its result is not the real one
		value, cause = nil, ErrPaused
	case e.waiting && !errors.Is(cause, ErrPaused) && !isPanic(cause):
		cause = fmt.Errorf("%w: %w", ErrPaused, cause)
	}
	stored := &record.Effect{Ref: e.ref, Name: e.name, Value: value, Spend: e.spend}
	for meter, n := range e.spend {
		addTo(&e.attempt.spend, meter, -n)
	}
	if e.intent.Open && cause != nil && !inDoubt(e, cause) {
		stored.Intent = &record.Intent{Times: e.intent.Times}
	}
	if stored.Value != nil || stored.Intent != nil || stored.Spend != nil {
		if err := e.nest.run.write(record.Record{At: e.nest.at, Effect: stored}); err != nil {
			return nil, e.notes, err
		}
	}
	return value, e.notes, cause
}

// inDoubt reports whether a call that ended with this error may have taken effect.
func inDoubt(ctx context.Context, err error) bool {
	return ctx.Err() != nil || isPanic(err) || errors.Is(err, errUnstorable) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
}

// callOnce is call with an intent, and with a person's word on an earlier call
// whose end is unknown.
func callOnce[T any](e *effect, fn func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	if e.intent.Open {
		said, err := NewQuestion[doubt, verdict[T]](UnknownOutcome).Ask(&e.scope, doubt{e.label, e.intent.Times})
		if err != nil {
			return nil, err
		}
		if !said.Repeat {
			if said.Result == nil {
				said.Result = new(T)
			}
			value, err := marshal(*said.Result)
			value, _, err = e.finish(value, err)
			return value, err
		}
	}
	e.intent = record.Intent{Times: e.intent.Times + 1, Open: true}
	return e.call(fn)
}
