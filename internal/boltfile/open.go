// Package boltfile opens, checks and copies bbolt files. bbolt trusts its file
// completely, and panics or loops on a damaged one; this package turns that
// into errors. It knows nothing of what the buckets hold.
package boltfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const lockWait = 1500 * time.Millisecond

// Mode says what a file is opened for.
type Mode int

// Only Create makes a file that is missing.
const (
	Read Mode = iota
	Write
	Create
)

// Open locks and checks a file, and shows it to accept before a byte of it is
// written. A lock that stays held is bbolt's ErrTimeout.
func Open(path string, mode Mode, accept func(*bolt.Tx) error) (*File, error) {
	deadline := time.Now().Add(lockWait)
	stat, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mode == Create:
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("its directory must exist first: %w", err)
		}
		return create(path, deadline)
	case err != nil:
		return nil, err
	case stat.IsDir():
		return nil, errors.New("it is a directory; give the path of a file")
	case !stat.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case stat.Size() == 0 && mode == Create:
		return create(path, deadline)
	case stat.Size() == 0:
		return nil, DamageError("the file is empty")
	}

	// Opening for writing follows page numbers at once, so look first.
	f, err := lock(path, Read, 0, deadline)
	if err != nil {
		return nil, err
	}
	if f.Flaw, err = f.check(leavesAtOpen); err == nil {
		if err = f.View(accept); err != nil && f.Flaw != nil {
			err = f.Flaw // the likelier cause
		}
	}
	if err == nil && mode == Read {
		return f, nil
	}
	if err == nil && f.Flaw != nil {
		err = fmt.Errorf("%w; restore a backup, or open it read-only and export what can be read", f.Flaw)
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return lock(path, Write, stat.Size(), deadline)
}

func create(path string, deadline time.Time) (*File, error) {
	f, err := lock(path, Create, 0, deadline)
	if err != nil {
		return nil, err
	}
	if err := syncDir(path); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func lock(path string, mode Mode, size int64, deadline time.Time) (*File, error) {
	f := &File{}
	options := &bolt.Options{
		ReadOnly:     mode == Read,
		FreelistType: bolt.FreelistMapType,
		NoStatistics: true,
		OpenFile: func(name string, flag int, perm os.FileMode) (_ *os.File, err error) {
			if mode != Create {
				flag &^= os.O_CREATE
			}
			f.file, err = os.OpenFile(filepath.Clean(name), flag, perm)
			return f.file, err
		},
	}
	// A write that outgrows the mapping waits for every reader, a backup too.
	// Windows would grow the file to match.
	if mode != Read && runtime.GOOS != "windows" && strconv.IntSize == 64 {
		options.InitialMmapSize = int(max(2*size, 256<<20))
	}
	for {
		options.Timeout = max(time.Until(deadline), time.Millisecond)
		err := Guard(func() (err error) {
			f.db, err = bolt.Open(path, 0o600, options)
			return err
		})
		var errno interface{ Timeout() bool } // errors of the operating system
		switch {
		case errors.Is(err, bolterrors.ErrTimeout) || errors.As(err, &errno):
			return nil, err
		case err != nil && mode == Read:
			return nil, Damagef("it is cut short, or not a Reeve store (%v)", err)
		case err != nil:
			return nil, err
		case f.isAt(path):
			return f, nil
		}
		// Compact replaced the file while we waited for its lock.
		if err := f.Close(); err != nil {
			return nil, err
		}
	}
}

func (f *File) isAt(path string) bool {
	opened, err := f.file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named)
}

// Growth is how much a file of this size should grow by when it is full. bbolt
// would double it; an eighth keeps the file in proportion to its contents.
func Growth(size int64) int { return int(min(max(min(size, 256<<10), size/8), 16<<20)) }
