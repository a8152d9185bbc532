package checkpoint

import (
	"errors"
	"maps"
)

// holder is a lease. It is all that a Bolt keeps in memory for a run.
type holder struct {
	Lease
	// run saves reading the file at each step. It is nil after a failed commit.
	run *boltRun
	// A lease is visible from when it is granted until its end has been
	// committed, so that no reader sees a run at work without an owner.
	ended    bool
	replaces *holder
}

func (w *writer) grant(r *boltRun) *holder {
	s := w.store
	w.epoch++
	h := &holder{Lease: Lease{ID: r.ID, Epoch: w.epoch}, run: r, replaces: s.leases[r.ID]}
	w.granted = append(w.granted, h)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leases[r.ID] = h
	return h
}

func (w *writer) end(h *holder) {
	h.ended = true
	w.ended = append(w.ended, h)
}

// settleLeases makes the commit's changes to leases final, or undoes them.
func (w *writer) settleLeases(committed bool) {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := len(w.granted) - 1; i >= 0; i-- {
		switch h := w.granted[i]; {
		case committed:
			h.replaces = nil
		case h.replaces != nil:
			s.leases[h.ID] = h.replaces
		default:
			delete(s.leases, h.ID)
		}
	}
	w.granted = nil
	for _, h := range w.ended {
		if committed && s.leases[h.ID] == h {
			delete(s.leases, h.ID)
		}
	}
	w.ended = nil
	if !committed {
		for _, h := range s.leases {
			h.run, h.ended = nil, false
		}
	}
}

// current returns a run, and its lease if it has one.
func (w *writer) current(id string) (r *boltRun, h *holder, err error) {
	if h = w.store.leases[id]; h == nil || h.ended {
		r, err = w.loadRun(id)
		return r, nil, err
	}
	if h.run == nil {
		if r, err = w.loadRun(id); err != nil {
			return nil, nil, err
		}
		h.run = r
	}
	return h.run, h, nil
}

func (w *writer) held(lease Lease) (*holder, error) {
	_, h, err := w.current(lease.ID)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, errGone
	case err != nil:
		return nil, err
	case h == nil || h.Epoch != lease.Epoch:
		return nil, ErrLeaseLost
	}
	return h, nil
}

func (s *Bolt) isLeased(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leases[id] != nil
}

// leasedSince returns a test for runs that are leased at this call or at that
// one, to go with a read transaction that begins between them.
func (s *Bolt) leasedSince() func(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := maps.Clone(s.leases)
	return func(id string) bool { return before[id] != nil || s.isLeased(id) }
}
