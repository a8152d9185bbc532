package checkpoint

import (
	"context"
	"errors"
)

// update sends everything that reads or changes a lease through the queue, which
// puts it in one order with the writes. What changes no table costs no commit.
func (s *Bolt) update(ctx context.Context, id string, w *write) error {
	err := ctx.Err()
	if err == nil {
		err = s.submit(w)
	}
	return s.runError(id, err)
}

func (s *Bolt) updateHeld(ctx context.Context, lease Lease, do func(*writer, *holder) error) error {
	return s.update(ctx, lease.ID, &write{makesRoom: true, do: func(w *writer) error {
		h, err := w.held(lease)
		if err != nil {
			return err
		}
		return do(w, h)
	}})
}

// Create implements [Store].
func (s *Bolt) Create(ctx context.Context, id, graph string, first Batch) (Lease, error) {
	if err := checkCreate(id, first); err != nil {
		return Lease{}, s.runError(id, err)
	}
	var lease Lease
	var due bool
	err := s.update(ctx, id, &write{do: func(w *writer) error {
		_, _, err := w.current(id)
		if err == nil {
			return ErrExists
		}
		if !errors.Is(err, ErrNotFound) {
			return err
		}
		w.serial++
		h := w.grant(&boltRun{Info: Info{ID: id, Graph: graph, Serial: w.serial, Created: w.now}})
		lease = h.Lease
		due, err = w.append(h, &boltRun{}, first)
		return err
	}})
	if err != nil {
		return Lease{}, err
	}
	if due {
		s.watchers.Due()
	}
	return lease, nil
}

// Acquire implements [Store]. It writes nothing.
func (s *Bolt) Acquire(ctx context.Context, id string) (lease Lease, info Info, err error) {
	err = s.update(ctx, id, &write{do: func(w *writer) error {
		r, h, err := w.current(id)
		if err != nil {
			return err
		}
		if h != nil {
			return ErrBusy
		}
		lease, info = w.grant(r).Lease, r.Info
		return nil
	}})
	if err != nil {
		return Lease{}, Info{}, err
	}
	info.Leased = true
	return lease, info, nil
}

// Renew implements [Store]. It writes nothing.
func (s *Bolt) Renew(ctx context.Context, lease Lease) (posted int64, err error) {
	err = s.updateHeld(ctx, lease, func(_ *writer, h *holder) error {
		posted = h.run.Posted
		return nil
	})
	return posted, err
}

// Release implements [Store]. It writes nothing.
func (s *Bolt) Release(_ context.Context, lease Lease) error {
	var due bool
	err := s.submit(&write{do: func(w *writer) error {
		if h := s.leases[lease.ID]; h != nil && h.Epoch == lease.Epoch && !h.ended {
			w.end(h)
			due = h.run == nil || h.run.wantsOwner()
		}
		return nil
	}})
	if due {
		s.watchers.Due()
	}
	return s.runError(lease.ID, err)
}

// Append implements [Store].
func (s *Bolt) Append(ctx context.Context, lease Lease, batch Batch) (int64, error) {
	var result struct {
		posted int64
		due    bool
	}
	err := s.update(ctx, lease.ID, &write{do: func(w *writer) error {
		h, err := w.held(lease)
		if err == nil {
			err = h.run.checkBatch(batch)
		}
		if err != nil {
			result.posted, err = w.forgiveRepeat(lease, batch, err)
			return err
		}
		was := *h.run
		result.posted = was.Posted
		result.due, err = w.append(h, &was, batch)
		return err
	}})
	if err != nil {
		return 0, err
	}
	if result.due {
		s.watchers.Due()
	}
	return result.posted, nil
}

// append reports whether the batch leaves the run in want of an owner.
func (w *writer) append(h *holder, was *boltRun, b Batch) (due bool, err error) {
	r := h.run
	if r.live = !r.apply(b, w.now); !r.live {
		w.end(h)
	}
	return !r.live && r.wantsOwner(),
		errors.Join(w.appendLog(r, h.Epoch, b), w.deleteMessages(r.Serial, was.Acked, r.Acked), w.saveRun(r, was))
}

// forgiveRepeat returns the refusal of a batch, unless that batch landed last.
func (w *writer) forgiveRepeat(lease Lease, b Batch, refusal error) (posted int64, err error) {
	r, h, err := w.current(lease.ID)
	if err != nil || lease.Epoch < w.store.firstEpoch || h == nil && !b.Release || h != nil && h.Epoch != lease.Epoch {
		return 0, refusal
	}
	last, records, err := w.recordsFrom(r, r.last, b.Seq)
	if err != nil || last.epoch != lease.Epoch || last.seq != b.Seq || !r.endsWith(b, records) {
		return 0, refusal
	}
	return r.Posted, nil
}

// Post implements [Store].
func (s *Bolt) Post(ctx context.Context, id string, after int64, data []byte) error {
	err := s.update(ctx, id, &write{do: func(w *writer) error {
		r, _, err := w.current(id)
		if err != nil {
			return err
		}
		if err := r.checkPost(after); err != nil {
			return err
		}
		was := *r
		r.Posted++
		return errors.Join(w.put(inboxTable, w.key(r.Serial, r.Posted), raw(data)), w.saveRun(r, &was))
	}})
	if err == nil {
		s.watchers.Posted(id)
	}
	return err
}

// Trim implements [Store]. The file reuses the room; [Compact] gives it back.
func (s *Bolt) Trim(ctx context.Context, lease Lease, first Record) error {
	return s.updateHeld(ctx, lease, func(w *writer, h *holder) error {
		r, was := h.run, *h.run
		if err := r.checkTrim(first.Seq); err != nil {
			return err
		}
		if err := w.trimLog(r, first); err != nil {
			return err
		}
		r.First, r.Base = first.Seq, max(r.Base, first.Seq)
		return w.saveRun(r, &was)
	})
}

// Delete implements [Store]. It also deletes a run whose log is damaged.
func (s *Bolt) Delete(ctx context.Context, lease Lease) error {
	return s.updateHeld(ctx, lease, func(w *writer, h *holder) error {
		w.end(h)
		return w.deleteRun(h.run)
	})
}
