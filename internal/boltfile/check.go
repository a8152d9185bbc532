package boltfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"math"
	"os"

	bolt "go.etcd.io/bbolt"
)

// leavesAtOpen is how many leaves of each bucket Open checks, from the last, so
// that its time hardly depends on the file's size. It checks every branch.
const leavesAtOpen = 1024

// bbolt's file format, version 2, in the machine's byte order.
const (
	headerSize  = 16 // page number (8), kind (2), count (2), further pages (4)
	elementSize = 16
	bucketSize  = 16 // root page (8), sequence (8); then the page itself if root is 0
	metaSize    = 56 // followed by its checksum

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
)

func u16(b []byte) uint64 { return uint64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) uint64 { return uint64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }

var errMetaMoved = DamageError("neither meta page describes the open transaction")

// Check follows every page of the file, without trusting any.
func (f *File) Check() error {
	for range 100 {
		// Under writes, the meta page can be replaced before we have read it.
		if flaw, err := f.check(math.MaxInt); !errors.Is(err, errMetaMoved) {
			return errors.Join(flaw, err)
		}
	}
	return errMetaMoved
}

// check returns an error for damage that could make bbolt loop or return stale
// pages, and a flaw for damage within a leaf.
func (f *File) check(leaves int) (flaw, err error) {
	w := walker{file: f.file, leaves: leaves}
	err = f.View(w.walk)
	return w.flaw, err
}

type walker struct {
	file     *os.File
	pageSize uint64
	leaves   int
	claimed  []bool // by page number
	flaw     error
}

// tree is the progress through one bucket.
type tree struct {
	leafDepth int // all leaves lie at one depth; 0 until the first is found
	leaves    int // how many more to check
}

func (w *walker) walk(tx *bolt.Tx) error {
	w.pageSize = uint64(tx.DB().Info().PageSize)
	stat, err := w.file.Stat()
	if err != nil {
		return err
	}
	if stat.Size() < tx.Size() {
		return Damagef("it is cut short: %d bytes of %d", stat.Size(), tx.Size())
	}
	w.claimed = make([]bool, uint64(tx.Size())/w.pageSize)
	meta := make([]byte, metaSize+8)
	for page := range uint64(2) {
		if _, err := w.file.ReadAt(meta, int64(page*w.pageSize+headerSize)); err != nil {
			return err
		}
		sum := fnv.New64a()
		sum.Write(meta[:metaSize])
		if sum.Sum64() != u64(meta[metaSize:]) || u64(meta[48:]) != uint64(tx.ID()) {
			continue
		}
		if err := w.freelist(u64(meta[32:])); err != nil {
			return err
		}
		return w.page(u64(meta[16:]), nil, 1, &tree{leaves: math.MaxInt})
	}
	return errMetaMoved
}

func (w *walker) claim(id uint64) error {
	if id < 2 || id >= uint64(len(w.claimed)) {
		return Damagef("page %d lies outside the file", id)
	}
	if w.claimed[id] {
		return Damagef("page %d is used twice", id)
	}
	w.claimed[id] = true
	return nil
}

// read returns a page that has been claimed, or nil if it is not that page.
func (w *walker) read(id uint64) ([]byte, error) {
	page := make([]byte, w.pageSize)
	if _, err := w.file.ReadAt(page, int64(id*w.pageSize)); err != nil || u64(page) != id {
		return nil, err
	}
	further := u32(page[12:])
	for i := range further {
		if err := w.claim(id + 1 + i); err != nil {
			return nil, err
		}
	}
	page = append(page, make([]byte, further*w.pageSize)...)
	_, err := w.file.ReadAt(page[w.pageSize:], int64((id+1)*w.pageSize))
	return page, err
}

func (w *walker) freelist(id uint64) error {
	if id == math.MaxUint64 { // not stored
		return nil
	}
	if err := w.claim(id); err != nil {
		return err
	}
	page, err := w.read(id)
	if err != nil {
		return err
	}
	if page == nil || u16(page[8:]) != freelistPage {
		return Damagef("page %d is not the list of free pages", id)
	}
	count, ids := u16(page[10:]), page[headerSize:]
	if count == math.MaxUint16 {
		count, ids = u64(ids), ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return Damagef("the list of free pages overruns page %d", id)
	}
	for i := range count {
		if err := w.claim(u64(ids[i*8:])); err != nil {
			return err
		}
	}
	return nil
}

// page checks a subtree, which its parent, if any, files under key.
func (w *walker) page(id uint64, key []byte, depth int, t *tree) error {
	if err := w.claim(id); err != nil || depth == t.leafDepth && t.leaves <= 0 {
		return err
	}
	page, err := w.read(id)
	if err != nil {
		return err
	}
	isBranch := page != nil && u16(page[8:]) == branchPage
	elements, ok := split(page)
	switch {
	case isBranch && (!ok || len(elements) == 0 || depth == t.leafDepth):
		return Damagef("branch page %d is malformed", id)
	case !ok:
		w.flaw = Damagef("page %d is malformed", id)
		return nil
	case key != nil && (len(elements) == 0 || !bytes.Equal(key, elements[0].key)):
		w.flaw = Damagef("page %d is filed under the wrong key", id)
	}
	if !isBranch {
		t.leafDepth, t.leaves = depth, t.leaves-1
		return w.buckets(id, elements)
	}
	for i := len(elements) - 1; i >= 0; i-- {
		if err := w.page(elements[i].child, elements[i].key, depth+1, t); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) buckets(id uint64, elements []element) error {
	for _, e := range elements {
		switch {
		case !e.isBucket:
		case len(e.value) == bucketSize:
			if err := w.page(u64(e.value), nil, 1, &tree{leaves: w.leaves}); err != nil {
				return err
			}
		default:
			inline := e.value[min(bucketSize, len(e.value)):]
			if _, ok := split(inline); !ok || u64(e.value) != 0 || u16(inline[8:]) != leafPage {
				return Damagef("a bucket in page %d is malformed", id)
			}
		}
	}
	return nil
}

type element struct {
	key, value []byte
	child      uint64
	isBucket   bool
}

// split decodes a branch or leaf. bbolt packs the keys and values right behind
// the elements, in order, so a wrong count, offset or size shows as a gap.
func split(page []byte) (elements []element, ok bool) {
	if len(page) < headerSize {
		return nil, false
	}
	kind, count, size := u16(page[8:]), u16(page[10:]), uint64(len(page))
	next := headerSize + count*elementSize
	if kind != branchPage && kind != leafPage || next > size {
		return nil, false
	}
	if count == 0 {
		return nil, len(bytes.Trim(page[headerSize:], "\x00")) == 0
	}
	elements = make([]element, count)
	for i := range count {
		at := headerSize + i*elementSize
		raw, e := page[at:], &elements[i]
		var offset, keySize, valueSize uint64
		if kind == branchPage {
			offset, keySize, e.child = u32(raw), u32(raw[4:]), u64(raw[8:])
		} else {
			e.isBucket, offset, keySize, valueSize = u32(raw)&bucketFlag != 0, u32(raw[4:]), u32(raw[8:]), u32(raw[12:])
		}
		if at+offset != next || keySize == 0 || next+keySize+valueSize > size {
			return nil, false
		}
		e.key, e.value = page[next:next+keySize], page[next+keySize:next+keySize+valueSize]
		next += keySize + valueSize
	}
	return elements, true
}
