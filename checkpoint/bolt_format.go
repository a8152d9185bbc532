package checkpoint

import (
	"encoding/binary"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/reeve-go/reeve/internal/boltfile"
)

const (
	boltFormat  = 1
	formatKey   = "format"
	countersKey = "counters"

	// epochReserve is how many leases may be granted between two commits. Each
	// commit stores a ceiling that far ahead, and the next Open starts from it.
	epochReserve = 1 << 32
)

// isBlank reports a file that bbolt has made and nothing has written to.
func isBlank(tx *bolt.Tx) bool {
	name, _ := tx.Cursor().First()
	return name == nil
}

func checkFormat(tx *bolt.Tx) error {
	has := func(t table) bool { return tx.Bucket([]byte(t.String())) != nil }
	if !has(metaTable) {
		if has(runsTable) && has(liveTable) && has(dueTable) {
			return boltfile.Damagef("bucket %q is missing", metaTable)
		}
		return errors.New("it is a bbolt file, but not a Reeve store")
	}
	value, err := (&txn{tx: tx}).need(metaTable, []byte(formatKey))
	if err != nil {
		return err
	}
	d := decoder{rest: value}
	if format := d.int(); format > boltFormat {
		return fmt.Errorf("%w (format %d, not %d); upgrade Reeve", ErrNewerFormat, format, boltFormat)
	}
	for t := range tableCount {
		if !has(t) {
			return boltfile.Damagef("bucket %q is missing", t)
		}
	}
	return d.err
}

// counters are the last numbers given out. bbolt's own sequences have no checksum.
type counters struct{ serial, position, epoch int64 }

func (c *counters) encode(b []byte) []byte {
	return appendInts(b, c.serial, c.position, c.epoch+epochReserve)
}

// start is the first write of every opening.
func (w *writer) start() error {
	w.changes++ // even if nothing else is written, to reserve epochs
	if isBlank(w.tx) {
		for t := range tableCount {
			if _, err := w.tx.CreateBucket([]byte(t.String())); err != nil {
				return err
			}
		}
		return w.put(metaTable, []byte(formatKey), func(b []byte) []byte { return appendInts(b, boltFormat) })
	}
	if err := checkFormat(w.tx); err != nil {
		return err
	}
	value, err := w.need(metaTable, []byte(countersKey))
	if err != nil {
		return err
	}
	d := decoder{rest: value}
	w.counters = counters{d.int(), d.int(), d.int()}
	return d.err
}

func appendInts(b []byte, ints ...int64) []byte {
	for _, n := range ints {
		b = binary.AppendVarint(b, n)
	}
	return b
}

func appendBytes[T string | []byte](b []byte, data T) []byte {
	return append(binary.AppendVarint(b, int64(len(data))), data...)
}

// raw encodes a value that is nothing but data.
func raw[T string | []byte](data T) func([]byte) []byte {
	return func(b []byte) []byte { return append(b, data...) }
}

// decoder reads what appendInts and appendBytes wrote. After an error it yields zeros.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() { d.rest, d.err = nil, boltfile.DamageError("an entry is malformed") }

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte {
	n := d.int()
	if n < 0 || n > int64(len(d.rest)) {
		d.fail()
		return nil
	}
	data := d.rest[:n]
	d.rest = d.rest[n:]
	return data
}
