package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/reeve-go/reeve/internal/boltfile"
	"github.com/reeve-go/reeve/internal/watch"
)

var (
	// ErrLocked is the error of [Open] and [Compact] for a file that is in use.
	ErrLocked = errors.New("the file is in use by another process")
	// ErrClosed is the error of a store that has been closed.
	ErrClosed = errors.New("the store is closed")

	errReadOnly = errors.New("the store was opened read-only")
)

// Bolt is a [Store] in one bbolt file, which one process holds at a time.
// Concurrent writes share a commit. Its leases never lapse and end when it is
// closed, and it calls its watchers before Post returns. It has no goroutine of
// its own.
type Bolt struct {
	path string
	options
	file     *boltfile.File
	watchers watch.Set
	queue    queue
	writer   writer // belongs to the queue's leader

	// firstEpoch is above the epochs of every earlier opening.
	firstEpoch int64

	mu     sync.Mutex // the leader changes leases under it, and reads them without
	leases map[string]*holder
}

// Option changes how [Open] opens a file.
type Option func(*options)

type options struct {
	readOnly bool
	maxSize  int
}

// ReadOnly opens a file without ever creating or changing it. Readers can share
// a file with each other, but not with a writer.
func ReadOnly() Option { return func(o *options) { o.readOnly = true } }

// MaxSize refuses, as a full disk would with [syscall.ENOSPC], a write that
// would grow the file beyond this many bytes. Trim and Delete may exceed it, so
// that room can always be made.
func MaxSize(bytes int) Option { return func(o *options) { o.maxSize = bytes } }

// isURL wants two letters, so as not to take a Windows drive for a scheme.
var isURL = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+://`)

// Open opens the store at path. If the file is missing it creates it, for its
// owner's eyes only; the directory must exist. It gives up with [ErrLocked]
// within two seconds when the file is in use, and leaves untouched a file that
// is not a store, is [ErrDamaged] or is [ErrNewerFormat].
func Open(path string, opts ...Option) (*Bolt, error) {
	if isURL.MatchString(path) { // not quoted, since it may hold a password
		return nil, errors.New("checkpoint: Open takes the path of a file, not a URL; for PostgreSQL, use Open of package checkpoint/postgres")
	}
	s := &Bolt{path: path, leases: map[string]*holder{}}
	s.writer.store = s
	for _, opt := range opts {
		opt(&s.options)
	}
	if err := s.open(); err != nil {
		return nil, fileError("open "+path, err)
	}
	return s, nil
}

func (s *Bolt) open() (err error) {
	switch {
	case s.path == "":
		return errors.New("the path is empty")
	case s.path == ":memory:":
		return errors.New("that would be a file on disk; for a store in memory, use NewMemory")
	case s.maxSize < 0:
		return fmt.Errorf("the size limit %d is negative", s.maxSize)
	case s.readOnly:
		s.file, err = boltfile.Open(s.path, boltfile.Read, checkFormat)
		return err
	}
	s.file, err = boltfile.Open(s.path, boltfile.Create, func(tx *bolt.Tx) error {
		if isBlank(tx) {
			return nil
		}
		return checkFormat(tx)
	})
	if err != nil {
		return err
	}
	if err := s.submit(&write{makesRoom: true, do: (*writer).start}); err != nil {
		return errors.Join(err, s.Close())
	}
	s.firstEpoch = s.writer.epoch + 1
	return nil
}

// Close waits for the commit in progress, ends every lease and frees the file.
// Later calls to the store return [ErrClosed]; a second Close does nothing.
func (s *Bolt) Close() error {
	return fileError("close "+s.path, s.file.Close())
}

// Watch implements [Store].
func (s *Bolt) Watch(id string, notify func()) (stop func()) { return s.watchers.Add(id, notify) }

func (s *Bolt) view(ctx context.Context, fn func(*txn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.file.View(func(tx *bolt.Tx) error { return fn(&txn{tx: tx}) })
}

func (s *Bolt) runError(id string, err error) error {
	if err == nil {
		return nil
	}
	return fileError(fmt.Sprintf("run %q in %s", id, s.path), err)
}

// fileError puts an error of bbolt or of the file in this package's words.
func fileError(subject string, err error) error {
	switch {
	case err == nil:
		return nil
	case boltfile.IsDamage(err):
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	case errors.Is(err, bolterrors.ErrTimeout):
		err = fmt.Errorf("%w (or is open in this one); stop it first, or let reeve commands go through it with --server URL", ErrLocked)
	case errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		err = ErrClosed
	case errors.Is(err, bolterrors.ErrDatabaseReadOnly):
		err = errReadOnly
	case errors.Is(err, bolterrors.ErrMaxSizeReached):
		err = fmt.Errorf("the file is full at its size limit (%w); raise the limit or delete runs", syscall.ENOSPC)
	}
	return fmt.Errorf("checkpoint: %s: %w", subject, err)
}
