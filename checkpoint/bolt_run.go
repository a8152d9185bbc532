package checkpoint

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/reeve-go/reeve/internal/boltfile"
)

// boltRun is a run as the file holds it. What every batch changes is its tip,
// which lies in the small live table while the run is at work, so that a step
// touches no page that finished runs share. The rest is its row.
type boltRun struct {
	Info
	live      bool
	last      int64 // the position in the log of the newest batch
	batches   int64
	milestone link
}

func (r *boltRun) encodeTip(b []byte) []byte {
	return appendInts(b, r.Next, int64(r.Step), r.Base, r.Updated.UnixMicro(),
		r.last, r.batches, r.milestone.position, r.milestone.end)
}

func (r *boltRun) encodeRow(b []byte) []byte {
	b = appendBytes(appendBytes(b, r.Graph), r.Status)
	b = appendInts(b, r.Serial, r.Created.UnixMicro(), r.Wake.UnixMicro(), r.First, r.Posted, r.Acked)
	if r.live {
		return b
	}
	return r.encodeTip(b)
}

func (r *boltRun) sameRow(was *boltRun) bool {
	return r.live && was.live && r.Status == was.Status && r.Wake.Equal(was.Wake) &&
		r.First == was.First && r.Posted == was.Posted && r.Acked == was.Acked
}

func (d *decoder) time() time.Time { return time.UnixMicro(d.int()).UTC() }

func (t *txn) decodeRun(id string, row []byte) (*boltRun, error) {
	r, d := &boltRun{Info: Info{ID: id}}, decoder{rest: row}
	r.Graph, r.Status = string(d.bytes()), string(d.bytes())
	r.Serial, r.Created, r.Wake, r.First, r.Posted, r.Acked = d.int(), d.time(), d.time(), d.int(), d.int(), d.int()
	if r.live = len(d.rest) == 0; r.live && d.err == nil {
		d.rest, d.err = t.need(liveTable, t.key(r.Serial))
		if d.err != nil {
			return nil, d.err
		}
	}
	r.Next, r.Step, r.Base, r.Updated = d.int(), int(d.int()), d.int(), d.time()
	r.last, r.batches, r.milestone = d.int(), d.int(), link{d.int(), d.int()}
	return r, d.err
}

func (t *txn) loadRun(id string) (*boltRun, error) {
	key := []byte(id)
	sealed, err := t.find(runsTable, key)
	if err != nil {
		return nil, err
	}
	if sealed == nil {
		return nil, t.whyMissing(id)
	}
	row, err := runsTable.unseal(key, sealed)
	if err != nil {
		return nil, err
	}
	return t.decodeRun(id, row)
}

// whyMissing tells a run that never was from one whose key is damaged.
func (t *txn) whyMissing(id string) error {
	why := ErrNotFound
	if !t.surelyLacks(runsTable, []byte(id)) {
		_ = t.scan(indexTable, func(_, indexed []byte) { // other damage is not this run's
			if string(indexed) == id {
				why = boltfile.DamageError("the run is in the index, but its own entry is lost")
			}
		})
	}
	return why
}

// saveRun stores what differs between r and was, which is zero for a new run.
func (t *txn) saveRun(r, was *boltRun) error {
	var err error
	switch {
	case r.live && was.live:
		err = t.replace(liveTable, t.key(r.Serial), r.encodeTip)
	case r.live:
		err = t.put(liveTable, t.key(r.Serial), r.encodeTip)
	case was.live:
		err = t.delete(liveTable, t.key(r.Serial))
	}
	switch {
	case err != nil || r.sameRow(was):
		return err
	case was.Serial == 0:
		err = t.put(runsTable, []byte(r.ID), r.encodeRow)
	default:
		err = t.replace(runsTable, []byte(r.ID), r.encodeRow)
	}
	return errors.Join(err, t.refile(r, was))
}

func (t *txn) deleteRun(r *boltRun) error {
	return errors.Join(
		t.deleteLog(r, r.last, r.First),
		t.deleteMessages(r.Serial, r.Acked, r.Posted),
		t.delete(liveTable, t.key(r.Serial)),
		t.delete(runsTable, []byte(r.ID)),
		t.refile(&boltRun{}, r))
}

// deleteMessages removes the messages after one number, up to another.
func (t *txn) deleteMessages(serial, after, upTo int64) error {
	for seq := after + 1; seq <= upTo; seq++ {
		if err := t.delete(inboxTable, t.key(serial, seq)); err != nil {
			return err
		}
	}
	return nil
}

// refile moves a run within the tables that List reads.
func (t *txn) refile(r, was *boltRun) error {
	var err error
	for _, table := range [...]table{indexTable, dueTable} {
		key, old := t.filingKey(table, r), t.filingKey(table, was)
		if string(key) == string(old) {
			continue
		}
		if old != nil {
			err = errors.Join(err, t.delete(table, old))
		}
		if key != nil {
			err = errors.Join(err, t.put(table, key, raw(r.ID)))
		}
	}
	return err
}

// filingKey returns nil for a run that the table leaves out.
func (t *txn) filingKey(table table, r *boltRun) []byte {
	switch {
	case r.Serial == 0:
		return nil
	case table == indexTable:
		return t.key(nameHash(r.Graph), nameHash(r.Status), r.Serial)
	case r.Posted > r.Acked:
		return t.key(math.MinInt64, r.Serial)
	case !r.Wake.IsZero():
		return t.key(r.Wake.UnixMicro(), r.Serial)
	}
	return nil
}

// nameHash gives names of any length a fixed place in a key.
func nameHash(name string) int64 {
	sum := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
