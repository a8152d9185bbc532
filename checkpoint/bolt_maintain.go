package checkpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/reeve-go/reeve/internal/boltfile"
)

// Backup writes a consistent copy of the store to path while runs go on. The
// copy is a store like any other. It replaces what was at path all at once, or
// on an error not at all.
func (s *Bolt) Backup(ctx context.Context, path string) error {
	return fileError(fmt.Sprintf("back up %s to %s", s.path, path), s.file.Backup(ctx, path))
}

// Compact shrinks the store at path, which must not be open, to the size of
// what it holds. It needs room for a copy beside the file. If it is killed the
// store is unharmed, and an [Open] meanwhile gets the new file or [ErrLocked].
func Compact(path string) error {
	return fileError("compact "+path, boltfile.Compact(path, checkFormat))
}

// Verify reads the whole file while runs go on. It checks every page, checksum,
// log, inbox and index entry, and returns an [ErrDamaged] that names what it
// found, or nil. It does not look inside records.
func (s *Bolt) Verify(ctx context.Context) error {
	var found problems
	err := s.view(ctx, func(t *txn) error {
		found.add(t.scan(runsTable, func(id, row []byte) {
			if ctx.Err() != nil {
				return
			}
			if err := boltfile.Guard(func() error { return t.verifyRun(string(id), row) }); err != nil {
				found.add(fmt.Errorf("run %q: %w", id, err))
			}
		}))
		for table := range tableCount {
			if table != runsTable && ctx.Err() == nil {
				found.add(t.scan(table, func(_, _ []byte) {}))
			}
		}
		return ctx.Err()
	})
	if err == nil {
		err = errors.Join(s.file.Check(), found.err())
	}
	return fileError("verify "+s.path, err)
}

func (t *txn) verifyRun(id string, row []byte) error {
	defer func() { t.buf = t.buf[:0] }()
	r, err := t.decodeRun(id, row)
	if err != nil {
		return err
	}
	for position, end := r.last, r.Next; end > r.First; {
		e, _, err := t.recordsFrom(r, position, end-1)
		if err != nil {
			return err
		}
		position, end = e.previous, e.seq
	}
	for _, table := range [...]table{indexTable, dueTable} {
		if key := t.filingKey(table, r); key != nil {
			if _, err := t.need(table, key); err != nil {
				return err
			}
		}
	}
	_, err = t.readInbox(r)
	return err
}
