package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/internal/record"
)

// Tracer is called, from any goroutine, as a run's stretch of work, a task's
// attempt, an effect or a write begins. Unlike an observer it can wrap the context
// that the work gets, which is what spans need.
type Tracer func(ctx context.Context, begin Event) Span

// Span is a [Tracer]'s part in one piece of work. Every field is optional.
type Span struct {
	// Context is given to the work. It must be derived from the tracer's.
	Context context.Context
	// End gets the first event again, with its Status, Error, Duration and Notes.
	End func(Event)
	// Link, for a run, is stored, and comes back as [Event.Link] on the next resume.
	Link string
}

// Trace returns a context under which every run that is started or resumed is
// traced by t.
func Trace(ctx context.Context, t Tracer) context.Context {
	if t == nil {
		return ctx
	}
	h := hooksOf(ctx)
	h.tracers = append(slices.Clip(h.tracers), t)
	return context.WithValue(ctx, hooksKey{}, h)
}

// span is one piece of work under all of a run's tracers. A nil span does nothing.
type span struct {
	run   *owner
	event Event
	parts []Span
}

// trace begins a span. The caller does not hold mu.
func (r *owner) trace(ctx context.Context, begin Event) (context.Context, *span) {
	if !r.hooks.traced() {
		return ctx, nil
	}
	begin.Time, begin.RunID, begin.Status = r.now(), r.id, Running
	s := &span{run: r, event: begin}
	for _, tracer := range r.hooks.tracers {
		s.guard(func() {
			part := tracer(ctx, begin)
			ctx, s.parts = cmp.Or(part.Context, ctx), append(s.parts, part)
		})
	}
	return ctx, s
}

// announce tells observers and tracers that an attempt of a task begins.
func (t *ticket) announce() (s *span) {
	r := t.nest.run
	if !r.hooks.active() {
		return nil
	}
	a := t.open()
	r.mu.Lock()
	event := a.event(TaskEvent)
	r.mu.Unlock()
	event.Status = Running
	r.emit(event)
	a.Context, s = r.trace(a.Context, event)
	return s
}

func (s *span) guard(fn func()) {
	if err := guard(func() error { fn(); return nil }); err != nil {
		s.run.fail(fmt.Errorf("tracer: %w", err))
	}
}

func (s *span) link() (link string) {
	if s != nil {
		for _, part := range s.parts {
			link = cmp.Or(part.Link, link)
		}
	}
	return link
}

func (s *span) finish(status Status, errText string, notes []Note) {
	event := s.event
	event.Time, event.Status, event.Error, event.Notes = s.run.now(), status, errText, notes
	event.Duration = event.Time.Sub(s.event.Time)
	for _, part := range slices.Backward(s.parts) {
		if part.End != nil {
			s.guard(func() { part.End(event) })
		}
	}
}

func (s *span) end(err error, notes []Note) {
	switch {
	case s == nil:
	case err == nil:
		s.finish(Done, "", notes)
	case errors.Is(err, ErrPaused):
		s.finish(Paused, "", notes)
	default:
		s.finish(Failed, errorText(err), notes)
	}
}

func (s *span) endTask(result *record.Result, notes []Note) {
	status := resultStatus(result)
	if result.Error != "" {
		status = Failed
	}
	s.finish(status, result.Error, notes)
}

func (s *span) endRun(status Status, step int, err error) {
	if s != nil {
		s.event.Step = step
		s.finish(cmp.Or(status, Failed), errorText(err), nil)
	}
}
