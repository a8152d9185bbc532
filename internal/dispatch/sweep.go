package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

const (
	pageSize = 4096
	// maxRest bounds the rest after a slow listing.
	maxRest = time.Second
	// followUp is how soon runs that were due are looked at again, whatever the poll.
	followUp = time.Second
)

// Sweep gives take the due runs, oldest first, whenever there are any. It returns
// nil when ctx ends, and an error only if a store has been closed.
func (d *Dispatcher) Sweep(ctx context.Context, take func(due []Run) error) error {
	for _, s := range d.sources {
		defer s.Store().Watch("", d.rouse)()
	}
	var complaints backoff
	for ctx.Err() == nil {
		began := time.Now()
		found := findings{now: began, next: began.Add(d.Poll)}
		for name, s := range d.sources {
			if err := d.list(ctx, name, s, &found); errors.Is(err, checkpoint.ErrClosed) {
				return err
			} else if ctx.Err() == nil {
				d.complain(&s.complaints, err)
			}
		}
		d.attempts.forget(began)
		// Resting keeps a long listing from taking the store's time from the runs.
		rested := time.Now().Add(min(2*time.Since(began), maxRest))
		if len(found.due) > 0 {
			slices.SortFunc(found.due, func(a, b Run) int { return cmp.Compare(a.Serial, b.Serial) })
			if err := take(found.due); ctx.Err() == nil {
				d.complain(&complaints, err)
			}
			found.lookAgainBy(time.Now().Add(followUp))
		}
		sleepUntil(ctx, rested, nil)
		sleepUntil(ctx, found.next, d.roused)
	}
	return nil
}

func (d *Dispatcher) rouse() {
	select {
	case d.roused <- struct{}{}:
	default:
	}
}

type findings struct {
	now time.Time
	due []Run
	// next is when to look again, if nothing happens before.
	next time.Time
}

func (f *findings) lookAgainBy(t time.Time) {
	if t.Before(f.next) {
		f.next = t
	}
}

// list looks as far ahead as the next poll, which is how timers fire on time.
func (d *Dispatcher) list(ctx context.Context, graph string, s *source, found *findings) (failure error) {
	for info, err := range s.List(ctx, checkpoint.Query{Graph: graph, Due: found.next, Limit: pageSize}) {
		if err != nil {
			failure = fmt.Errorf("listing the due runs of graph %q: %w", graph, err)
			continue
		}
		run := Run{
			Graph: graph, ID: info.ID, Serial: info.Serial, Next: info.Next, Posted: info.Posted,
			Fresh: info.Updated.Equal(info.Created),
		}
		at := d.attempts.notBefore(run)
		// A store rounds a wake-up time down to the microsecond.
		if wake := info.Wake.Add(time.Microsecond); info.Posted == info.Acked && wake.After(at) {
			at = wake
		}
		if at.After(found.now) {
			found.lookAgainBy(at)
		} else {
			found.due = append(found.due, run)
		}
	}
	return failure
}

// complain reports an error that concerns no one run, ever more rarely while it lasts.
func (d *Dispatcher) complain(pace *backoff, err error) {
	switch {
	case err == nil:
		*pace = backoff{}
	case !time.Now().Before(pace.until):
		pace.extend()
		d.OnError("", err)
	}
}

func sleepUntil(ctx context.Context, t time.Time, roused <-chan struct{}) {
	timer := time.NewTimer(time.Until(t))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-roused:
	case <-timer.C:
	}
}
