package checkpoint

import (
	"bytes"
	"context"
	"errors"
)

func (s *Bolt) viewRun(ctx context.Context, id string, fn func(*txn, *boltRun) error) error {
	return s.runError(id, s.view(ctx, func(t *txn) error {
		r, err := t.loadRun(id)
		if errors.Is(err, ErrNotFound) && s.file.Flaw != nil {
			return s.file.Flaw // it may be what hides the run
		}
		if err != nil {
			return err
		}
		return fn(t, r)
	}))
}

// Info implements [Store].
func (s *Bolt) Info(ctx context.Context, id string) (info Info, err error) {
	leased := s.isLeased(id)
	err = s.viewRun(ctx, id, func(_ *txn, r *boltRun) error {
		info = r.Info
		info.Leased = leased || s.isLeased(id)
		return nil
	})
	return info, err
}

// Read implements [Store].
func (s *Bolt) Read(ctx context.Context, id string, from int64, limit int) (records []Record, err error) {
	err = s.viewRun(ctx, id, func(t *txn, r *boltRun) (err error) {
		start, end := r.page(from, limit)
		records, err = t.readLog(r, start, end)
		return err
	})
	return records, err
}

// Inbox implements [Store].
func (s *Bolt) Inbox(ctx context.Context, id string) (messages []Record, err error) {
	err = s.viewRun(ctx, id, func(t *txn, r *boltRun) (err error) {
		messages, err = t.readInbox(r)
		return err
	})
	return messages, err
}

func (t *txn) readInbox(r *boltRun) ([]Record, error) {
	var messages []Record
	for seq := r.Acked + 1; seq <= r.Posted; seq++ {
		data, err := t.need(inboxTable, t.key(r.Serial, seq))
		if err != nil {
			return nil, err
		}
		messages = append(messages, Record{Seq: seq, Data: bytes.Clone(data)})
	}
	return messages, nil
}
