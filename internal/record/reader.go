package record

import (
	"context"

	"github.com/reeve-go/reeve/checkpoint"
)

const pageSize = 256

// Reader folds a run's log into facts, a page at a time.
type Reader struct {
	Store checkpoint.Store
	ID    string
	// Next is the record to read next. At first it must be a snapshot's.
	Next int64
	// Run holds the facts so far; nil before the first record.
	Run *Run
	// Bytes is the size of the records read.
	Bytes int
}

// Entry is a record with the bytes that it was stored as.
type Entry struct {
	checkpoint.Record
	Decoded *Record
}

// Scan reads up to, but not including, record until. It shows visit, which may
// be nil, each record but the first just before applying it, and stops after
// applying one for which visit returns false.
func (r *Reader) Scan(ctx context.Context, until int64, visit func(Entry) bool) error {
	for r.Next < until {
		page, err := r.Store.Read(ctx, r.ID, r.Next, int(min(pageSize, until-r.Next)))
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return damaged(r.Next, "it is missing")
		}
		for _, stored := range page {
			if more, err := r.fold(stored, visit); err != nil || !more || r.Next >= until {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) fold(stored checkpoint.Record, visit func(Entry) bool) (more bool, err error) {
	rec, err := Open(r.ID, stored.Seq, stored.Data)
	if err != nil {
		return false, err
	}
	// A gap is fine if a snapshot ends it: the log was trimmed while we read.
	if (r.Run == nil || stored.Seq != r.Next) && rec.Snapshot == nil {
		return false, damaged(stored.Seq, "the records that it builds on are missing")
	}
	more = r.Run == nil || visit == nil || visit(Entry{stored, rec})
	if r.Run == nil {
		r.Run = &Run{}
	}
	if err := r.Run.Apply(rec); err != nil {
		return false, damaged(stored.Seq, err.Error())
	}
	r.Next = stored.Seq + 1
	r.Bytes += len(stored.Data)
	return more, nil
}

// Load reads a run's present, as of info, from its newest snapshot.
func Load(ctx context.Context, store checkpoint.Store, info checkpoint.Info) (*Reader, error) {
	reader := &Reader{Store: store, ID: info.ID, Next: info.Base}
	if err := reader.Scan(ctx, info.Next, nil); err != nil {
		return nil, err
	}
	if reader.Run == nil {
		return nil, damaged(info.Base, "it is missing")
	}
	return reader, nil
}

// LoadWithInbox reads a run as its next owner will find it: with the messages
// in its inbox applied. Those are at least the first info.Posted.
func LoadWithInbox(ctx context.Context, store checkpoint.Store, info checkpoint.Info) (*Run, error) {
	var inbox []checkpoint.Record
	if info.Posted > info.Acked {
		var err error
		if inbox, err = store.Inbox(ctx, info.ID); err != nil {
			return nil, err
		}
		// The log is read after the inbox, so that a message that moves from one
		// to the other is seen in one of them.
		if info, err = store.Info(ctx, info.ID); err != nil {
			return nil, err
		}
	}
	reader, err := Load(ctx, store, info)
	if err != nil {
		return nil, err
	}
	return reader.Run, reader.Run.ApplyInbox(info.ID, inbox, info.Acked)
}

// ApplyInbox applies the messages whose numbers are above after.
func (r *Run) ApplyInbox(id string, inbox []checkpoint.Record, after int64) error {
	for _, message := range inbox {
		if message.Seq <= after {
			continue
		}
		rec, err := Open(id, InInbox, message.Data)
		if err != nil {
			return err
		}
		if err := r.Apply(rec); err != nil {
			return damaged(InInbox, err.Error())
		}
	}
	return nil
}
