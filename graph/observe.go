package graph

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
)

type hooksKey struct{}

// hooks is who follows the runs that are started under a context.
type hooks struct {
	observers []*observer
	tracers   []Tracer
}

type observer struct {
	mu sync.Mutex
	fn func(Event)
}

func hooksOf(ctx context.Context) hooks {
	h, _ := ctx.Value(hooksKey{}).(hooks)
	return h
}

func (h *hooks) observed() bool { return len(h.observers) > 0 }
func (h *hooks) traced() bool   { return len(h.tracers) > 0 }
func (h *hooks) active() bool   { return h.observed() || h.traced() }

// Observe returns a context under which every run that is started or resumed gives
// its events to fn as they happen, those of parallel and nested tasks too.
//
// fn gets one event at a time and the run waits for it, so keep it quick. It may
// load, answer, pause or cancel a run, but must not run one under this context. If
// it panics, the run fails.
func Observe(ctx context.Context, fn func(Event)) context.Context {
	if fn == nil {
		return ctx
	}
	h := hooksOf(ctx)
	h.observers = append(slices.Clip(h.observers), &observer{fn: fn})
	return context.WithValue(ctx, hooksKey{}, h)
}

// emit delivers events. The caller does not hold mu.
func (r *owner) emit(events ...Event) {
	for _, o := range r.hooks.observers {
		if err := o.deliver(events); err != nil {
			r.fail(fmt.Errorf("observer: %w", err))
		}
	}
}

func (o *observer) deliver(events []Event) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer catch(&err)
	for _, event := range events {
		o.fn(event)
	}
	return nil
}

// Stream calls run and yields the events of the runs that it starts or resumes
// under the context it is given, and then its error, if it has one. Leaving the
// loop early cancels that context and waits for run to return: a stored run can
// then be resumed.
func Stream(ctx context.Context, run func(context.Context) error) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		events, left, returned := make(chan Event), make(chan struct{}), make(chan struct{})
		observed := Observe(ctx, func(event Event) {
			select {
			case events <- event:
			case <-left:
			}
		})
		err := errGoexit
		go func() {
			defer close(returned)
			err = guard(func() error { return run(observed) })
		}()
		defer func() {
			cancel()
			close(left)
			<-returned
		}()
		for {
			select {
			case event := <-events:
				if !yield(event, nil) {
					return
				}
			case <-returned:
				if err != nil {
					yield(Event{}, err)
				}
				return
			}
		}
	}
}
