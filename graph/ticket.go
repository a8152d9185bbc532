package graph

import (
	"context"
	"sync/atomic"

	"github.com/reeve-go/reeve/internal/record"
)

// ticket is the context of one call of a node or a router. Most such calls never
// use the run, so it becomes an attempt only when one is asked for.
type ticket struct {
	*site
	opened       atomic.Pointer[attempt]
	origin       int
	task, router int32
}

// site is what the tickets of one stretch of a level share.
type site struct {
	context.Context
	nest *nest
	// unused stands for every attempt that ended without having been opened.
	unused attempt
	// stock holds tickets for steps of one task, which are issued one at a time.
	stock []ticket
}

const ticketsInStock = 16

func (s *site) issue(ref record.Ref) *ticket {
	frame := s.nest.frame
	var t *ticket
	if len(frame.Tasks) > 1 {
		t = new(ticket)
	} else {
		if len(s.stock) == 0 {
			s.stock = make([]ticket, ticketsInStock)
		}
		t, s.stock = &s.stock[0], s.stock[1:]
	}
	t.site, t.origin, t.task, t.router = s, frame.Origin, int32(ref.Task), int32(ref.Router)
	task := &frame.Tasks[ref.Task]
	if task.Scopes == nil && task.Earlier == nil {
		return t
	}
	a := t.open()
	a.handovers = len(task.Earlier)
	s.nest.run.mu.Lock()
	a.answered, a.generation = a.stored().Answered, a.stored().Generation
	s.nest.run.mu.Unlock()
	return t
}

func (t *ticket) Value(key any) any {
	if key == (scopeKey{}) {
		return &t.open().scope
	}
	return t.site.Value(key)
}

// open returns the ticket's attempt, which has ended if the ticket has.
func (t *ticket) open() *attempt {
	if a := t.opened.Load(); a != nil && a != &t.unused {
		return a
	}
	a := &attempt{nest: t.nest, ref: record.Ref{Task: int(t.task), Router: int(t.router)}, origin: t.origin, number: 1}
	a.scope = scope{Context: t.Context, attempt: a}
	if t.opened.CompareAndSwap(nil, a) {
		return a
	}
	if other := t.opened.Load(); other != &t.unused {
		return other
	}
	a.closed = true
	return a
}

// context returns what to give user code. An attempt that was opened beforehand
// may have a deadline or a span of its own.
func (t *ticket) context() context.Context {
	if a := t.opened.Load(); a != nil {
		return &a.scope
	}
	return t
}

// close ends the call, and returns its attempt, whose fields then need no lock.
func (t *ticket) close() *attempt {
	if t.opened.CompareAndSwap(nil, &t.unused) {
		return &t.unused
	}
	a := t.opened.Load()
	a.nest.run.mu.Lock()
	a.closed = true
	a.nest.run.mu.Unlock()
	if a.calls != nil {
		for _, cancel := range a.calls.cancel {
			cancel()
		}
		a.calls.running.Wait()
	}
	return a
}
