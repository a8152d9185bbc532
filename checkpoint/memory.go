package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reeve-go/reeve/internal/watch"
)

// Memory is a [Store] that lasts as long as its process, for tests and for
// runs that may pause but need not survive a restart. Its leases never lapse,
// and it calls its watchers before Post returns.
type Memory struct {
	watchers watch.Set

	mu     sync.Mutex
	runs   map[string]*memoryRun
	order  []*memoryRun // by Serial
	serial int64
	epoch  int64
}

type memoryRun struct {
	Info
	epoch      int64
	log, inbox [][]byte
	lastBatch  int // how many records the latest lease wrote last
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{runs: map[string]*memoryRun{}} }

// Create implements [Store].
func (m *Memory) Create(ctx context.Context, id, graph string, first Batch) (lease Lease, err error) {
	var due bool
	err = m.locked(ctx, id, func() error {
		if err := checkCreate(id, first); err != nil {
			return err
		}
		if m.runs[id] != nil {
			return ErrExists
		}
		m.serial++
		r := &memoryRun{Info: Info{ID: id, Graph: graph, Serial: m.serial}}
		m.runs[id], m.order = r, append(m.order, r)
		lease = m.lease(r)
		due = r.append(first)
		r.Created = r.Updated
		return nil
	})
	if due {
		m.watchers.Due()
	}
	return lease, err
}

// Acquire implements [Store].
func (m *Memory) Acquire(ctx context.Context, id string) (lease Lease, info Info, err error) {
	err = m.withRun(ctx, id, func(r *memoryRun) error {
		if r.Leased {
			return ErrBusy
		}
		lease = m.lease(r)
		info = r.Info
		return nil
	})
	return lease, info, err
}

// Renew implements [Store].
func (m *Memory) Renew(ctx context.Context, lease Lease) (posted int64, err error) {
	err = m.withLease(ctx, lease, func(r *memoryRun) error {
		posted = r.Posted
		return nil
	})
	return posted, err
}

// Release implements [Store].
func (m *Memory) Release(_ context.Context, lease Lease) error {
	var due bool
	m.mu.Lock()
	if r := m.runs[lease.ID]; r != nil && r.Leased && r.epoch == lease.Epoch {
		r.Leased, due = false, r.wantsOwner()
	}
	m.mu.Unlock()
	if due {
		m.watchers.Due()
	}
	return nil
}

// Append implements [Store].
func (m *Memory) Append(ctx context.Context, lease Lease, batch Batch) (posted int64, err error) {
	var due bool
	err = m.locked(ctx, lease.ID, func() error {
		if r := m.runs[lease.ID]; r != nil && r.epoch == lease.Epoch && r.repeats(batch) {
			posted = r.Posted
			return nil
		}
		r, err := m.held(lease)
		if err != nil {
			return err
		}
		if err := r.checkBatch(batch); err != nil {
			return err
		}
		due, posted = r.append(batch), r.Posted
		return nil
	})
	if due {
		m.watchers.Due()
	}
	return posted, err
}

// Info implements [Store].
func (m *Memory) Info(ctx context.Context, id string) (info Info, err error) {
	err = m.withRun(ctx, id, func(r *memoryRun) error {
		info = r.Info
		return nil
	})
	return info, err
}

// Read implements [Store].
func (m *Memory) Read(ctx context.Context, id string, from int64, limit int) (records []Record, err error) {
	err = m.withRun(ctx, id, func(r *memoryRun) error {
		start, end := r.page(from, limit)
		records = numbered(start, r.log[start-r.First:end-r.First])
		return nil
	})
	return records, err
}

// List implements [Store].
func (m *Memory) List(ctx context.Context, query Query) (infos []Info, err error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("checkpoint: %w", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	end := len(m.order)
	if query.Before != 0 {
		end = m.position(query.Before)
	}
	for i := end - 1; i >= 0 && len(infos) < query.limit(); i-- {
		if r := m.order[i]; query.matches(&r.Info) {
			infos = append(infos, r.Info)
		}
	}
	return infos, nil
}

// Post implements [Store].
func (m *Memory) Post(ctx context.Context, id string, after int64, data []byte) error {
	err := m.withRun(ctx, id, func(r *memoryRun) error {
		if err := r.checkPost(after); err != nil {
			return err
		}
		r.inbox = append(r.inbox, bytes.Clone(data))
		r.Posted++
		return nil
	})
	if err == nil {
		m.watchers.Posted(id)
	}
	return err
}

// Inbox implements [Store].
func (m *Memory) Inbox(ctx context.Context, id string) (messages []Record, err error) {
	err = m.withRun(ctx, id, func(r *memoryRun) error {
		messages = numbered(r.Acked+1, r.inbox)
		return nil
	})
	return messages, err
}

// Watch implements [Store].
func (m *Memory) Watch(id string, notify func()) (stop func()) { return m.watchers.Add(id, notify) }

// Trim implements [Store].
func (m *Memory) Trim(ctx context.Context, lease Lease, first Record) error {
	return m.withLease(ctx, lease, func(r *memoryRun) error {
		if err := r.checkTrim(first.Seq); err != nil {
			return err
		}
		r.log = slices.Clone(r.log[first.Seq-r.First:])
		r.log[0] = bytes.Clone(first.Data)
		r.First, r.Base = first.Seq, max(r.Base, first.Seq)
		return nil
	})
}

// Delete implements [Store].
func (m *Memory) Delete(ctx context.Context, lease Lease) error {
	return m.withLease(ctx, lease, func(r *memoryRun) error {
		delete(m.runs, r.ID)
		i := m.position(r.Serial)
		m.order = slices.Delete(m.order, i, i+1)
		return nil
	})
}

func (m *Memory) locked(ctx context.Context, id string, fn func() error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := ctx.Err()
	if err == nil {
		err = fn()
	}
	if err != nil {
		return fmt.Errorf("checkpoint: run %q: %w", id, err)
	}
	return nil
}

func (m *Memory) withRun(ctx context.Context, id string, fn func(*memoryRun) error) error {
	return m.locked(ctx, id, func() error {
		if r := m.runs[id]; r != nil {
			return fn(r)
		}
		return ErrNotFound
	})
}

func (m *Memory) withLease(ctx context.Context, lease Lease, fn func(*memoryRun) error) error {
	return m.locked(ctx, lease.ID, func() error {
		r, err := m.held(lease)
		if err != nil {
			return err
		}
		return fn(r)
	})
}

func (m *Memory) held(lease Lease) (*memoryRun, error) {
	switch r := m.runs[lease.ID]; {
	case r == nil:
		return nil, errGone
	case !r.Leased || r.epoch != lease.Epoch:
		return nil, ErrLeaseLost
	default:
		return r, nil
	}
}

func (m *Memory) lease(r *memoryRun) Lease {
	m.epoch++
	r.epoch, r.Leased, r.lastBatch = m.epoch, true, 0
	return Lease{ID: r.ID, Epoch: r.epoch}
}

func (m *Memory) position(serial int64) int {
	i, _ := slices.BinarySearchFunc(m.order, serial, func(r *memoryRun, s int64) int { return cmp.Compare(r.Serial, s) })
	return i
}

// append reports whether the batch leaves the run in want of an owner.
func (r *memoryRun) append(b Batch) (due bool) {
	for _, data := range b.Records {
		r.log = append(r.log, bytes.Clone(data))
	}
	acked := r.Acked
	r.Leased = !r.apply(b, micro(time.Now()))
	r.inbox = slices.Delete(r.inbox, 0, int(r.Acked-acked))
	r.lastBatch = len(b.Records)
	return !r.Leased && r.wantsOwner()
}

func (r *memoryRun) repeats(b Batch) bool {
	return r.lastBatch > 0 && (r.Leased || b.Release) && r.endsWith(b, r.log[max(0, len(r.log)-r.lastBatch):])
}

func numbered(first int64, data [][]byte) []Record {
	records := make([]Record, len(data))
	for i, d := range data {
		records[i] = Record{Seq: first + int64(i), Data: bytes.Clone(d)}
	}
	return records
}
