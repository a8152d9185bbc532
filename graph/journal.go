package graph

import (
	"fmt"
	"sync"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// A snapshot is written when it would cut what a load reads to a third. So a
// state that only grows needs none, and snapshots add at most half to a log.
const (
	snapshotGain     = 3
	minSnapshotAfter = 16 << 10
)

// journal is an owner's records on their way to the store. A record is applied to
// the facts as it is added, and whoever needs it to be durable then flushes. One
// flush writes the records of all tasks, so parallel tasks share commits.
type journal struct {
	lease  checkpoint.Lease
	leased bool
	sealer record.Sealer

	pending [][]byte
	// events describes the pending records, for when they are stored.
	events []Event
	// next is the number of the next record to add, and stored the first not yet written.
	next, stored int64
	flushing     bool
	releasing    bool
	flushed      sync.Cond
	// broken is why nothing more can be written.
	broken error

	// base is the newest snapshot, and weight the bytes from there on.
	base           int64
	weight         int
	nextSnapshotAt int

	// These spare the records of every step an allocation.
	scratch           record.Record
	scratchResult     record.Result
	scratchCheckpoint record.Checkpoint
}

// add applies a record and queues it. The caller holds mu.
func (r *owner) add(rec record.Record) error {
	r.scratch = rec
	if r.timed {
		r.scratch.Time = r.now()
	}
	var data []byte
	if r.store != nil {
		var err error
		if data, err = r.sealer.Seal(r.id, r.next, &r.scratch); err != nil {
			return fmt.Errorf("encoding a record: %w", err)
		}
		if len(data) > maxRecordBytes {
			return checkSize("one record", len(data))
		}
	}
	events := r.events
	if r.hooks.observed() && rec.Note == nil { // a note is an event as soon as it is made
		events = describe(events, r.id, r.next, r.facts, &r.scratch)
	}
	if err := r.facts.Apply(&r.scratch); err != nil {
		return err
	}
	r.events = events
	if data != nil {
		r.queue(data)
	}
	return nil
}

// addResult and addCheckpoint are add for the records of every step. With no store
// and no observer they make no record, and only apply it.
func (n *nest) addResult(result *record.Result) error {
	r := n.run
	if !r.timed {
		return r.facts.EndAttempt(n.frame, result, time.Time{})
	}
	r.scratchResult = *result
	return r.add(record.Record{At: n.at, Result: &r.scratchResult})
}

func (n *nest) addCheckpoint(c *record.Checkpoint) error {
	r := n.run
	if !r.timed {
		return r.facts.Commit(n.frame, c)
	}
	r.scratchCheckpoint = *c
	return r.add(record.Record{At: n.at, Checkpoint: &r.scratchCheckpoint})
}

// write adds a record and waits until it is stored. The caller holds mu.
func (r *owner) write(rec record.Record) error {
	if err := r.add(rec); err != nil {
		return err
	}
	return r.flush()
}

func (r *owner) queue(data []byte) {
	r.pending = append(r.pending, data)
	r.next++
	r.weight += len(data)
}

// considerSnapshot follows a checkpoint. Trying costs the state's size, so the
// next try waits until the log has grown in proportion.
func (r *owner) considerSnapshot() {
	if r.weight < r.nextSnapshotAt {
		return
	}
	size := r.snapshot(r.weight / snapshotGain)
	r.nextSnapshotAt = max(snapshotGain*size, r.weight+r.weight/4)
}

// snapshot queues the facts as a record, unless that takes more than a limit
// other than zero, and returns its size. A load only takes longer without one.
func (r *owner) snapshot(limit int) int {
	data, err := r.sealer.Seal(r.id, r.next, &record.Record{Time: r.now(), Snapshot: r.facts})
	if err == nil && len(data) <= maxRecordBytes && (limit == 0 || len(data) <= limit) {
		r.base, r.weight = r.next, 0
		r.queue(data)
	}
	return len(data)
}

// flush returns once every record added so far is stored and its events are
// delivered. The caller holds mu, which flush lets go of while it waits.
func (r *owner) flush() error {
	for needed := r.next; r.broken == nil; {
		switch {
		case r.stored >= needed && (r.store != nil || len(r.events) == 0 && !r.flushing):
			return nil
		case r.flushing:
			r.flushed.Wait()
		default:
			r.flushPending()
		}
	}
	return r.broken
}

// flushAndRelease is an owner's last flush. It ends the lease with the same
// write, unless a message has arrived that the owner has not read.
func (r *owner) flushAndRelease() error {
	for r.flushing {
		r.flushed.Wait()
	}
	r.releasing = true
	defer func() { r.releasing = false }()
	return r.flush()
}

func (r *owner) flushPending() {
	batch := checkpoint.Batch{Seq: r.stored, Records: r.pending, Ack: r.inbox.read, Release: r.releasing}
	if len(r.pending) > 0 {
		batch.Head = checkpoint.Head{Status: string(r.facts.Status), Step: r.facts.Root.Step, Base: r.base, Wake: r.facts.Wake()}
	}
	events := r.events
	r.pending, r.events, r.flushing = nil, nil, true
	defer func() {
		r.flushing = false
		r.stored += int64(len(batch.Records))
		r.flushed.Broadcast()
	}()
	if len(batch.Records) > 0 {
		if err := r.writeBatch(batch); err != nil {
			r.breakDown(err)
			return
		}
	}
	if len(events) > 0 {
		r.mu.Unlock()
		defer r.mu.Lock()
		r.emit(events...)
	}
}

// writeBatch lets go of mu for the write.
func (r *owner) writeBatch(batch checkpoint.Batch) error {
	lease, graph, traced := r.lease, r.facts.Root.Graph, r.traced
	creating := lease.ID == ""
	var posted int64
	r.mu.Unlock()
	err := guard(func() (err error) {
		if traced != nil {
			_, span := r.trace(traced, Event{Kind: WriteEvent, Graph: graph, Step: batch.Head.Step})
			defer func() { span.end(err, nil) }()
		}
		if creating {
			lease, err = r.store.Create(r.background, r.id, graph, batch)
		} else {
			posted, err = r.store.Append(r.background, lease, batch)
		}
		return err
	})
	r.mu.Lock()
	switch {
	case err != nil && creating:
		return err
	case err != nil:
		return fmt.Errorf("storing step %d: %w", batch.Head.Step, err)
	case creating:
		r.hold(lease)
	}
	r.inbox.sawPosted(posted)
	if batch.Release && posted <= batch.Ack {
		r.dropLease()
	}
	return nil
}
