package checkpoint

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/reeve-go/reeve/internal/boltfile"
)

// write is one call's share of a commit.
type write struct {
	// do may be called again if its commit fails. An error before it has changed
	// a table is a refusal, which leaves the others in the commit alone.
	do        func(*writer) error
	makesRoom bool // exempt from the size limit
	err       error

	// turn is unlocked when the write is done or is to lead. It is not a channel
	// because a store may be used both inside and outside a synctest bubble.
	turn sync.Mutex
	done bool
}

// queue lets the first waiting writer commit for all that wait behind it.
type queue struct {
	mu      sync.Mutex
	waiting []*write
	led     bool
	// crowd is how many writers were about when the last commit ended.
	crowd int
}

func (s *Bolt) submit(w *write) error {
	q := &s.queue
	w.turn.Lock()
	q.mu.Lock()
	q.waiting = append(q.waiting, w)
	follows := q.led
	q.led = true
	q.mu.Unlock()
	if follows {
		if w.turn.Lock(); w.done {
			return w.err
		}
	}

	group := q.gather()
	if err := s.writer.commit(group); err != nil {
		for i, member := range group {
			if len(group) > 1 { // find out whose fault it is
				err = s.writer.commit(group[i : i+1])
			}
			if err != nil {
				member.err = err
			}
		}
	}
	q.handOver(group)
	return w.err
}

// gather takes the waiting writes. The writers that the last commit has just
// woken are likely to be back at once, so it yields to them while they keep
// coming: that saves a sync, and never waits on a clock.
func (q *queue) gather() []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	for seen := 0; seen < len(q.waiting) && len(q.waiting) < q.crowd; {
		seen = len(q.waiting)
		q.mu.Unlock()
		runtime.Gosched()
		q.mu.Lock()
	}
	group := q.waiting
	q.waiting = make([]*write, 0, len(group))
	return group
}

func (q *queue) handOver(group []*write) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.crowd = len(group) + len(q.waiting)
	for _, member := range group {
		member.done = true
		member.turn.Unlock()
	}
	if q.led = len(q.waiting) > 0; q.led {
		q.waiting[0].turn.Unlock()
	}
}

// writer is the state of the commit in progress, and what one commit leaves to
// the next.
type writer struct {
	store *Bolt
	txn
	counters
	now     time.Time
	granted []*holder
	ended   []*holder
	// unsure is set when a commit failed so late that it may be on the disk.
	unsure error
}

var errNothingToCommit = errors.New("nothing to commit")

// commit applies a group. After an error, none of it has happened.
func (w *writer) commit(group []*write) error {
	if w.unsure != nil {
		return w.unsure
	}
	var id int
	err := w.store.file.Update(func(tx *bolt.Tx) error {
		id, w.now = tx.ID(), micro(time.Now())
		w.txn = txn{tx: tx, buf: w.buf}
		w.limitGrowth(len(group) == 1 && group[0].makesRoom)
		return w.apply(group)
	})
	if errors.Is(err, errNothingToCommit) {
		err = nil
	}
	if err != nil && id != 0 && w.landed(id) {
		err = fmt.Errorf("a write failed and may or may not be on the disk; open the store again: %w", err)
		w.unsure = err
	}
	w.settleLeases(err == nil)
	if w.txn = (txn{buf: w.buf[:0]}); cap(w.buf) > 1<<20 {
		w.buf = nil
	}
	return err
}

func (w *writer) apply(group []*write) error {
	for _, member := range group {
		changes := w.changes
		if member.err = member.do(w); member.err != nil && w.changes > changes {
			return member.err
		}
	}
	if w.changes == 0 {
		return errNothingToCommit
	}
	return w.put(metaTable, []byte(countersKey), w.encode)
}

func (w *writer) limitGrowth(exempt bool) {
	db, limit := w.tx.DB(), w.store.maxSize
	db.AllocSize, db.MaxSize = boltfile.Growth(w.tx.Size()), limit
	if limit > 0 {
		db.AllocSize = min(db.AllocSize, limit/16)
	}
	if exempt {
		db.MaxSize = 0
	}
}

// landed reports whether bbolt now shows a transaction whose commit failed,
// as it does when only the last sync went wrong.
func (w *writer) landed(id int) (landed bool) {
	err := w.store.file.View(func(tx *bolt.Tx) error {
		landed = tx.ID() >= id
		return nil
	})
	return landed && err == nil
}
