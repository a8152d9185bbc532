package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/reeve-go/reeve/internal/boltfile"
)

// table is a bucket whose every value ends in a checksum of the table's number,
// the key and the value. docs/stores.md describes the contents.
type table uint32

const (
	metaTable table = iota
	runsTable
	liveTable
	logTable
	inboxTable
	indexTable
	dueTable
	tableCount
)

func (t table) String() string {
	return [tableCount]string{"reeve", "runs", "live", "log", "inbox", "index", "due"}[t]
}

const checksumSize = 4

func (t table) checksum(key, value []byte) uint32 {
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Update(uint32(t), castagnoli, key), castagnoli, value)
}

// unseal checks a stored value and returns it without its checksum.
func (t table) unseal(key, sealed []byte) ([]byte, error) {
	n := len(sealed) - checksumSize
	if n < 0 || t.checksum(key, sealed[:n]) != binary.BigEndian.Uint32(sealed[n:]) {
		return nil, boltfile.Damagef("entry %.80q of bucket %q fails its checksum", key, t)
	}
	return sealed[:n], nil
}

// txn is a transaction on the tables. What it returns is valid until it ends.
type txn struct {
	tx      *bolt.Tx
	buckets [tableCount]*bolt.Bucket
	// buf holds the keys and values made so far, which bbolt keeps until it commits.
	buf     []byte
	changes int
}

func (t *txn) bucket(table table) *bolt.Bucket {
	if t.buckets[table] == nil {
		b := t.tx.Bucket([]byte(table.String())) // checkFormat saw it
		if table == logTable {
			b.FillPercent = 1 // keys only rise, so a full page is never split
		}
		t.buckets[table] = b
	}
	return t.buckets[table]
}

// key joins numbers so that keys sort as they do.
func (t *txn) key(parts ...int64) []byte {
	start := len(t.buf)
	for _, p := range parts {
		t.buf = binary.BigEndian.AppendUint64(t.buf, uint64(p)^1<<63)
	}
	return t.buf[start:len(t.buf):len(t.buf)]
}

func keyPart(key []byte, i int) int64 { return int64(binary.BigEndian.Uint64(key[8*i:]) ^ 1<<63) }

// put stores what encode appends to its argument.
func (t *txn) put(table table, key []byte, encode func([]byte) []byte) error {
	start := len(t.buf)
	t.buf = encode(t.buf)
	t.buf = binary.BigEndian.AppendUint32(t.buf, table.checksum(key, t.buf[start:]))
	t.changes++
	return t.bucket(table).Put(key, t.buf[start:])
}

// replace is put for a key that exists, which a damaged neighbour could
// otherwise lead bbolt to store a second time.
func (t *txn) replace(table table, key []byte, encode func([]byte) []byte) error {
	if _, err := t.find(table, key); err != nil {
		return err
	}
	return t.put(table, key, encode)
}

func (t *txn) delete(table table, key []byte) error {
	t.changes++
	if _, err := t.find(table, key); err != nil {
		return err
	}
	return t.bucket(table).Delete(key)
}

// need returns the value of a key that must exist.
func (t *txn) need(table table, key []byte) ([]byte, error) {
	sealed, err := t.find(table, key)
	if err != nil {
		return nil, err
	}
	if sealed == nil {
		return nil, boltfile.Damagef("entry %q of bucket %q is missing", key, table)
	}
	return table.unseal(key, sealed)
}

// find returns a value unchecked, or nil. One damaged key can send a search the
// wrong way, so it believes a miss only between sound neighbours.
func (t *txn) find(table table, key []byte) ([]byte, error) {
	if sealed := t.bucket(table).Get(key); sealed != nil || t.surelyLacks(table, key) {
		return sealed, nil
	}
	c := t.bucket(table).Cursor()
	for k, sealed := c.First(); k != nil; k, sealed = c.Next() {
		if bytes.Equal(k, key) {
			return sealed, t.reorder(table)
		}
	}
	return nil, nil
}

// reorder rebuilds a table whose keys are out of order, before it is changed.
func (t *txn) reorder(table table) error {
	if !t.tx.Writable() {
		return nil
	}
	if table == logTable { // too large for one transaction
		return boltfile.DamageError("the log is out of order; compact the file to mend that")
	}
	t.changes++
	entries, name := map[string][]byte{}, []byte(table.String())
	err := t.bucket(table).ForEach(func(k, v []byte) error {
		entries[string(k)] = bytes.Clone(v)
		return nil
	})
	if err = errors.Join(err, t.tx.DeleteBucket(name)); err != nil {
		return err
	}
	t.buckets[table], err = t.tx.CreateBucket(name)
	for _, k := range slices.Sorted(maps.Keys(entries)) {
		if err == nil {
			err = t.buckets[table].Put([]byte(k), entries[k])
		}
	}
	return err
}

func (t *txn) surelyLacks(table table, key []byte) bool {
	c, next := t.seek(table, key)
	return c.err == nil && !bytes.Equal(next, key)
}

// cursor walks a table backwards, and stops for good at a damaged entry.
type cursor struct {
	table      table
	raw        *bolt.Cursor
	key, value []byte // key is nil at the end
	err        error
}

// seek returns a cursor on the last entry before key, and the key that follows
// that entry. It checks both entries.
func (t *txn) seek(table table, key []byte) (c cursor, next []byte) {
	c = cursor{table: table, raw: t.bucket(table).Cursor()}
	next, sealed := c.raw.Seek(key)
	if next != nil {
		if _, c.err = table.unseal(next, sealed); c.err != nil {
			return c, nil
		}
	}
	c.back()
	if next != nil && bytes.Compare(next, key) < 0 || c.key != nil && bytes.Compare(c.key, key) >= 0 {
		return cursor{err: boltfile.Damagef("bucket %q is out of order", table)}, nil
	}
	return c, next
}

func (c *cursor) back() {
	if c.key, c.value = c.raw.Prev(); c.key != nil {
		if c.value, c.err = c.table.unseal(c.key, c.value); c.err != nil {
			c.key = nil
		}
	}
}

// scan shows fn every sound entry, and returns the damage it passed.
func (t *txn) scan(table table, fn func(key, value []byte)) error {
	var found problems
	found.add(boltfile.Guard(func() error {
		return t.bucket(table).ForEach(func(key, sealed []byte) error {
			if value, err := table.unseal(key, sealed); err != nil {
				found.add(err)
			} else {
				fn(key, value)
			}
			return nil
		})
	}))
	return found.err()
}

// problems gathers errors, and keeps the message short.
type problems struct {
	first []error
	more  int
}

func (p *problems) add(err error) {
	switch {
	case err == nil:
	case len(p.first) < 20:
		p.first = append(p.first, err)
	default:
		p.more++
	}
}

func (p *problems) err() error {
	if p.more > 0 {
		return errors.Join(errors.Join(p.first...), boltfile.Damagef("and %d more", p.more))
	}
	return errors.Join(p.first...)
}
