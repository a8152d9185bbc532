package graph

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// owner is the one call that may write a run. It holds the lease, the facts and
// the journal, and is shared by the tasks of every depth.
type owner struct {
	id    string
	store checkpoint.Store
	// background has the call's values but not its end: a result that has been
	// computed is stored even if the caller has gone.
	background context.Context
	hooks      hooks
	// timed says that somebody will see times, so that reading the clock pays.
	timed bool

	// mu guards everything below, and the facts. It is never held during I/O or
	// while a node, router or observer runs.
	mu    sync.Mutex
	facts *record.Run
	journal
	// meters is facts.Meters with what running tasks have spent so far.
	meters map[string]int64
	// interrupt cancels the context of the run's tasks.
	interrupt context.CancelCauseFunc
	// resuming says that the call is a Resume, and has yet to say so in the log.
	resuming bool
	// pauseAsked says that a Pause has come during this call's work.
	pauseAsked bool
	// fault fails the run from outside its tasks.
	fault error
	// badAnswer is set when an answer fitted its schema but not its Go type.
	badAnswer error
	pools     map[*pool]struct{}
	inbox     inbox
	renewal   *time.Timer
	// traced carries the run's span, while there is one.
	traced context.Context
}

func newOwner(ctx context.Context, store checkpoint.Store, id string) *owner {
	r := &owner{id: id, store: store, background: context.WithoutCancel(ctx), hooks: hooksOf(ctx)}
	r.timed = store != nil || r.hooks.active()
	r.flushed.L = &r.mu
	return r
}

// begin gives a new run its first record.
func (r *owner) begin(graph string, shape json.RawMessage) {
	r.facts = &record.Run{Shape: shape, Nonce: rand.Text(), Root: record.Frame{Graph: graph, Step: -1}}
	if r.store != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.snapshot(0)
	}
}

// take makes the owner that of a stored run.
func (r *owner) take(ctx context.Context, lease checkpoint.Lease, info checkpoint.Info) error {
	r.mu.Lock()
	r.hold(lease)
	r.mu.Unlock()
	reader, err := record.Load(ctx, r.store, info)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.facts, r.meters = reader.Run, maps.Clone(reader.Run.Meters)
	r.next, r.stored, r.base, r.weight = info.Next, info.Next, info.Base, reader.Bytes
	r.inbox.read, r.inbox.due = info.Acked, info.Posted > info.Acked
	return nil
}

func (r *owner) rootNest() nest {
	return nest{run: r, frame: &r.facts.Root, key: r.facts.Nonce}
}

func (r *owner) now() time.Time {
	if !r.timed {
		return time.Time{}
	}
	return time.Now().UTC()
}

// hold starts keeping a lease. The caller holds mu.
func (r *owner) hold(lease checkpoint.Lease) {
	r.lease, r.leased = lease, true
	if lease.TTL > 0 {
		r.renewLater(time.Now().Add(lease.TTL))
	}
}

func (r *owner) renewLater(lapses time.Time) {
	r.renewal = time.AfterFunc(min(r.lease.TTL/3, time.Until(lapses)/2), func() { r.renew(lapses) })
}

// renew puts up with a store that is unreachable only while the lease lasts.
// After that another owner may be running the same tasks.
func (r *owner) renew(lapses time.Time) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(r.background, max(time.Until(lapses), r.lease.TTL/3))
	posted, err := r.store.Renew(ctx, r.lease)
	cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.leased || r.releasing && errors.Is(err, checkpoint.ErrLeaseLost):
	case err == nil:
		r.inbox.sawPosted(posted)
		r.renewLater(began.Add(r.lease.TTL))
	case errors.Is(err, checkpoint.ErrLeaseLost) || time.Until(lapses) < r.lease.TTL/20:
		r.breakDown(fmt.Errorf("renewing the lease: %w", err))
	default:
		r.renewLater(lapses)
	}
}

// dropLease notes that the lease has ended. The caller holds mu.
func (r *owner) dropLease() {
	r.leased = false
	if r.renewal != nil {
		r.renewal.Stop()
	}
}

// close gives up the lease, if the last write has not. Records that were added
// but not flushed are dropped.
func (r *owner) close() {
	r.mu.Lock()
	for r.flushing {
		r.flushed.Wait()
	}
	leased := r.leased
	r.dropLease()
	r.mu.Unlock()
	if leased {
		// A lease that cannot be released lapses, which is all that a caller could wait for.
		_ = r.store.Release(r.background, r.lease)
	}
}

// breakDown stops the run because nothing more can be stored. The caller holds mu.
func (r *owner) breakDown(err error) {
	if r.broken == nil {
		r.broken = err
		r.stopTasks(err)
	}
}

// fail stops the run so that it ends as failed.
func (r *owner) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fault == nil {
		r.fault = err
		r.stopTasks(err)
	}
}

func (r *owner) stopTasks(cause error) {
	if r.interrupt != nil {
		r.interrupt(cause)
	}
}

// over reports whether the run has nothing left to run.
func (r *owner) over() bool {
	facts := r.facts
	return facts.Cancelling || facts.Status == record.Done && len(facts.Queue) == 0
}

// leave writes a status, unless it is empty, and lets go of the run without
// reading its inbox.
func (r *owner) leave(change record.StatusChange) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if change.To != "" {
		if err := r.add(record.Record{Status: &change}); err != nil {
			return err
		}
	}
	return r.flushAndRelease()
}

// settle stores what the inbox held and carries out a pause or a cancel that
// found no live owner. It runs nothing.
func (r *owner) settle() error {
	if err := r.readInbox(); err != nil {
		return err
	}
	var change record.StatusChange
	switch facts := r.facts; {
	case facts.Cancelling && facts.Status != record.Cancelled:
		change.To = record.Cancelled
	case facts.Pausing:
		change = record.StatusChange{To: record.Paused, Held: true}
	}
	return r.leave(change)
}
