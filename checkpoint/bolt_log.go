package checkpoint

import (
	"bytes"
	"errors"
	"math/bits"
	"slices"

	"github.com/reeve-go/reeve/internal/boltfile"
)

// All runs share one log, under one rising position, so that a commit dirties
// few pages however many runs are in it. Each batch points back to its run's
// previous one, and also jumps further: to the latest milestone, which is every
// sixteenth batch, or from milestone m to milestone m less its lowest set bit.
// So any record is a few dozen hops from the tip, with no index to write.
const milestoneEvery = 16

// maxReadBytes is where Read stops adding records to a page.
const maxReadBytes = 4 << 20

// link points to the batch at position, whose records stop before end.
type link struct{ position, end int64 }

// entry is a batch in the log.
type entry struct {
	position           int64
	serial, epoch      int64
	seq, end, previous int64
	jump               link
	body               []byte // the encoded records
}

func (t *txn) putEntry(e *entry, records [][]byte) error {
	return t.put(logTable, t.key(e.position), func(b []byte) []byte {
		b = appendInts(b, e.serial, e.epoch, e.seq, e.end, e.previous, e.jump.position, e.jump.end)
		for _, data := range records {
			b = appendBytes(b, data)
		}
		return b
	})
}

func decodeEntry(position int64, value []byte) (entry, error) {
	d := decoder{rest: value}
	e := entry{position: position, serial: d.int(), epoch: d.int(), seq: d.int(), end: d.int(), previous: d.int(), jump: link{d.int(), d.int()}}
	e.body = d.rest
	return e, d.err
}

func (e *entry) records() ([][]byte, error) {
	var records [][]byte
	for d := (decoder{rest: e.body}); len(d.rest) > 0; {
		if records = append(records, d.bytes()); d.err != nil {
			return nil, d.err
		}
	}
	if int64(len(records)) != e.end-e.seq {
		return nil, boltfile.Damagef("the batch at record %d is malformed", e.seq)
	}
	return records, nil
}

// entry returns a checked batch of r.
func (t *txn) entry(r *boltRun, position int64) (entry, error) {
	value, err := t.need(logTable, t.key(position))
	if err != nil {
		return entry{}, err
	}
	e, err := decodeEntry(position, value)
	if err == nil && e.serial != r.Serial {
		err = boltfile.Damagef("the batch at position %d belongs to another run", position)
	}
	return e, err
}

// locate returns the positions, oldest first, of the batches that hold the
// records from start up to end. It leaves checking them to the caller, so that
// it does not pay for the bytes that it passes.
func (t *txn) locate(r *boltRun, start, end int64) ([]int64, error) {
	var positions []int64
	for position := r.last; ; {
		value, err := t.find(logTable, t.key(position))
		if err != nil {
			return nil, err
		}
		e, err := decodeEntry(position, value)
		if e.seq < end {
			positions = append(positions, position)
		}
		next := e.previous
		if e.jump.end >= end {
			next = e.jump.position
		}
		if err != nil || next >= position {
			return nil, boltfile.Damagef("the log is broken at position %d", position)
		}
		if e.seq <= start {
			slices.Reverse(positions)
			return positions, nil
		}
		position = next
	}
}

// readLog returns the records from start up to end, or at least the first.
func (t *txn) readLog(r *boltRun, start, end int64) ([]Record, error) {
	if start == end {
		return nil, nil
	}
	positions, err := t.locate(r, start, end)
	if err != nil {
		return nil, err
	}
	page, size := make([]Record, 0, end-start), 0
	for _, position := range positions {
		_, records, err := t.recordsFrom(r, position, start)
		if err != nil {
			return nil, err
		}
		for _, data := range records {
			page = append(page, Record{Seq: start, Data: bytes.Clone(data)})
			if start, size = start+1, size+len(data); start == end || size >= maxReadBytes {
				return page, nil
			}
		}
	}
	return nil, boltfile.Damagef("record %d is missing", start)
}

// recordsFrom returns the batch at position, and its records from seq on.
func (t *txn) recordsFrom(r *boltRun, position, seq int64) (entry, [][]byte, error) {
	e, err := t.entry(r, position)
	if err != nil {
		return e, nil, err
	}
	if seq < e.seq || seq >= e.end {
		return e, nil, boltfile.Damagef("record %d is missing", seq)
	}
	records, err := e.records()
	if err != nil {
		return e, nil, err
	}
	return e, records[seq-e.seq:], nil
}

func (w *writer) appendLog(r *boltRun, epoch int64, b Batch) error {
	w.position++
	e := entry{
		position: w.position, serial: r.Serial, epoch: epoch,
		seq: b.Seq, end: b.Seq + int64(len(b.Records)), previous: r.last, jump: r.milestone,
	}
	if r.batches%milestoneEvery == 0 {
		for hops := bits.TrailingZeros64(uint64(r.batches / milestoneEvery)); hops > 0 && e.jump.end > r.First; hops-- {
			earlier, err := w.entry(r, e.jump.position)
			if err != nil {
				break // a shorter jump is as correct, and old damage need not stop the run
			}
			e.jump = earlier.jump
		}
		r.milestone = link{e.position, e.end}
	}
	r.last = e.position
	r.batches++
	return w.putEntry(&e, b.Records)
}

func (t *txn) trimLog(r *boltRun, first Record) error {
	positions, err := t.locate(r, first.Seq, first.Seq+1)
	if err != nil {
		return err
	}
	e, records, err := t.recordsFrom(r, positions[0], first.Seq)
	if err != nil {
		return err
	}
	if e.seq > r.First {
		if err := t.deleteLog(r, e.previous, r.First); err != nil {
			return err
		}
	}
	e.seq, e.previous, records[0] = first.Seq, 0, first.Data
	return t.putEntry(&e, records)
}

// deleteLog removes the batch at position and those before it, back to record first.
func (t *txn) deleteLog(r *boltRun, position, first int64) error {
	for {
		e, damage := t.entry(r, position)
		if damage != nil {
			return errors.Join(t.deleteUnchecked(r, position), t.sweepLog(r, position))
		}
		if err := t.delete(logTable, t.key(position)); err != nil {
			return err
		}
		if e.seq <= first {
			return nil
		}
		position = e.previous
	}
}

// deleteUnchecked removes a damaged batch, and follows its chain for as long as
// each batch names r. That reaches other damaged batches, which a sweep passes over.
func (t *txn) deleteUnchecked(r *boltRun, position int64) error {
	for known := true; ; known = false {
		value, err := t.find(logTable, t.key(position))
		e, _ := decodeEntry(position, value) // what is malformed names no run
		if err != nil || !known && e.serial != r.Serial {
			return err
		}
		if err := t.delete(logTable, t.key(position)); err != nil || e.previous >= position {
			return err
		}
		position = e.previous
	}
}

// sweepLog removes a run's batches before a position, when its chain is broken there.
func (t *txn) sweepLog(r *boltRun, before int64) error {
	var positions []int64
	_ = t.scan(logTable, func(key, value []byte) { // what is damaged cannot be told to be this run's
		if e, err := decodeEntry(keyPart(key, 0), value); err == nil && e.serial == r.Serial && e.position < before {
			positions = append(positions, e.position)
		}
	})
	var err error
	for _, position := range positions {
		err = errors.Join(err, t.delete(logTable, t.key(position)))
	}
	return err
}
