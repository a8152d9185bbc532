package checkpoint_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/storetest"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childPath); path != "" {
		workUntilKilled(path)
	}
	goleak.VerifyTestMain(m)
}

func TestBoltKeepsTheContract(t *testing.T) {
	var path string
	reopen := func(t *testing.T) checkpoint.Store {
		s := open(t, path)
		t.Cleanup(func() {
			must(t, s.Close())
			check, err := checkpoint.Open(path, checkpoint.ReadOnly())
			must(t, err)
			must(t, errors.Join(check.Verify(context.Background()), check.Close()))
		})
		return s
	}
	storetest.Run(t, storetest.Config{
		Open: func(t *testing.T) checkpoint.Store {
			path = tempPath(t)
			return reopen(t)
		},
		Reopen: func(t *testing.T, s checkpoint.Store) checkpoint.Store {
			must(t, s.(*checkpoint.Bolt).Close())
			must(t, checkpoint.Compact(path))
			return reopen(t)
		},
	})
}

// A bubble ends only when its goroutines have, so an idle store has none.
func TestLocalStoresWorkInABubble(t *testing.T) {
	for name, s := range map[string]checkpoint.Store{"memory": checkpoint.NewMemory(), "bolt": open(t, tempPath(t))} {
		for bubble := range 2 {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				var group errgroup.Group
				for i := range 16 {
					id, calls := fmt.Sprint(bubble, "-", i), 0
					lease := create(t, s, id, "0")
					group.Go(func() error {
						defer s.Watch(id, func() { calls++ })()
						_, err := s.Append(t.Context(), lease, batch(1, "1"))
						if err = errors.Join(err, s.Post(t.Context(), id, 0, nil)); calls != 1 || lease.TTL != 0 {
							return fmt.Errorf("%s: %d calls before Post returned, TTL %v", name, calls, lease.TTL)
						}
						return err
					})
				}
				must(t, group.Wait())
				if waited := time.Since(start); waited != 0 {
					t.Errorf("%s waited %v on a timer", name, waited)
				}
			})
		}
	}
}

func TestLeasesCostNoWrite(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	lease := create(t, s, "run", "0")
	before := readFile(t, path)
	must(t, s.Release(t.Context(), lease))
	lease, _, err := s.Acquire(t.Context(), "run")
	must(t, err)
	_, err = s.Renew(t.Context(), lease)
	if must(t, err); !bytes.Equal(before, readFile(t, path)) {
		t.Error("the file changed")
	}
}

func TestUseAfterClose(t *testing.T) {
	ctx, path := t.Context(), tempPath(t)
	s := open(t, path)
	var writers errgroup.Group
	acknowledged := make([]int64, 8)
	for i := range acknowledged {
		lease := create(t, s, fmt.Sprint(i), "0")
		writers.Go(func() error {
			for seq := int64(1); ; seq++ {
				if _, err := s.Append(ctx, lease, batch(seq, padded(seq, 9))); err != nil {
					acknowledged[i] = seq
					return err
				}
			}
		})
	}
	must(t, s.Close())
	wantError(t, writers.Wait(), checkpoint.ErrClosed, path)
	_, infoErr := s.Info(ctx, "0")
	_, listErr := s.List(ctx, checkpoint.Query{})
	for _, err := range []error{infoErr, listErr, s.Post(ctx, "0", 0, nil), s.Verify(ctx), s.Backup(ctx, path+".copy")} {
		wantError(t, err, checkpoint.ErrClosed, path)
	}
	s = open(t, path)
	for i, want := range acknowledged {
		if got := wantGrown(t, s, fmt.Sprint(i), 9); got != want {
			t.Errorf("run %d has %d records, but %d were acknowledged", i, got, want)
		}
	}
}

func TestAFileInUseIsRefusedSoon(t *testing.T) {
	written, read := tempPath(t), tempPath(t)
	open(t, written)
	must(t, open(t, read).Close())
	open(t, read, checkpoint.ReadOnly())
	open(t, read, checkpoint.ReadOnly())
	synctest.Test(t, func(t *testing.T) {
		refused := func(path string, opts ...checkpoint.Option) {
			start := time.Now()
			_, err := checkpoint.Open(path, opts...)
			if wantError(t, err, checkpoint.ErrLocked, path, "--server URL"); time.Since(start) > 2*time.Second {
				t.Errorf("it took %v", time.Since(start))
			}
		}
		refused(written)
		refused(written, checkpoint.ReadOnly())
		refused(read)
		wantError(t, checkpoint.Compact(written), checkpoint.ErrLocked, written)
	})
}

func TestReadOnly(t *testing.T) {
	path := tempPath(t)
	_, err := checkpoint.Open(path, checkpoint.ReadOnly())
	wantError(t, err, fs.ErrNotExist, path)
	wantError(t, checkpoint.Compact(path), fs.ErrNotExist, path)
	_, err = os.Stat(path)
	wantError(t, err, fs.ErrNotExist)

	s := open(t, path)
	grow(t, s, create(t, s, "run", "0"), 1, 5, 9)
	must(t, s.Close())
	before := readFile(t, path)
	s = open(t, path, checkpoint.ReadOnly())
	_, _, err = s.Acquire(t.Context(), "run")
	wantError(t, err, nil, path, "read-only")
	if wantGrown(t, s, "run", 9) != 5 || !bytes.Equal(before, readFile(t, path)) {
		t.Error("the log is short, or the file changed")
	}
	if stat, err := os.Stat(path); runtime.GOOS != "windows" && (err != nil || stat.Mode().Perm() != 0o600) {
		t.Errorf("the file is not private: %v, %v", stat, err)
	}
}

// editRaw changes a closed file with plain bbolt.
func editRaw(t *testing.T, path string, edit func(*bolt.Tx) error) {
	t.Helper()
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoFreelistSync: true})
	must(t, err)
	must(t, errors.Join(db.Update(edit), db.Close()))
}

func TestOpenLeavesWhatItRefusesUntouched(t *testing.T) {
	dir := t.TempDir()
	foreign, newer, text := filepath.Join(dir, "foreign"), filepath.Join(dir, "newer"), filepath.Join(dir, "text")
	editRaw(t, foreign, func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket([]byte("runs"))
		return err
	})
	editRaw(t, newer, func(tx *bolt.Tx) error {
		b, err := tx.CreateBucket([]byte("reeve"))
		if err != nil {
			return err
		}
		const two = "\x04" // as a varint
		sum := crc32.Checksum([]byte("format"+two), crc32.MakeTable(crc32.Castagnoli))
		return b.Put([]byte("format"), binary.BigEndian.AppendUint32([]byte(two), sum))
	})
	must(t, os.WriteFile(text, bytes.Repeat([]byte("text\n"), 9000), 0o600))
	for _, c := range []struct {
		path  string
		want  error
		words string
	}{
		{foreign, nil, "not a Reeve store"},
		{text, checkpoint.ErrDamaged, "not a Reeve store"},
		{newer, checkpoint.ErrNewerFormat, "upgrade"},
		{dir, nil, "is a directory"},
		{filepath.Join(dir, "missing", "runs.db"), fs.ErrNotExist, ""},
	} {
		before, _ := os.ReadFile(c.path) // nothing, where there is no file
		_, err := checkpoint.Open(c.path)
		wantError(t, err, c.want, c.path, c.words)
		_, err = checkpoint.Open(c.path, checkpoint.ReadOnly())
		wantError(t, err, c.want, c.path, c.words)
		wantError(t, checkpoint.Compact(c.path), c.want, c.path, c.words)
		if after, _ := os.ReadFile(c.path); !bytes.Equal(before, after) {
			t.Errorf("%s was changed", c.path)
		}
	}
}

func TestOpenPointsAtTheStoreThatWasMeant(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, want := range map[string]string{":memory:": "NewMemory", "postgres://shop:hunter2@localhost/shop": "checkpoint/postgres"} {
		_, err := checkpoint.Open(path)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s and no password", path, err, want)
		}
	}
}

func TestAFullStoreLosesNothing(t *testing.T) {
	const limit, size = 256 << 10, 1000
	ctx, path := t.Context(), tempPath(t)
	s := open(t, path, checkpoint.MaxSize(limit))
	ballast := create(t, s, "ballast", padded(0, limit/4))

	var group errgroup.Group
	for i := range 8 { // a write that cannot fit fails none in its commit
		lease := create(t, s, fmt.Sprint("small-", i), "0")
		group.Go(func() error {
			if _, err := s.Create(ctx, "huge", "g", batch(0, padded(0, limit))); !errors.Is(err, syscall.ENOSPC) {
				return errors.Join(errors.New("a huge run was not refused as full"), err)
			}
			_, err := s.Append(ctx, lease, batch(1, "1"))
			return err
		})
	}
	must(t, group.Wait())
	create(t, s, "huge", "0") // the refused ones left no lease behind

	lease, seq := create(t, s, "run", "0"), int64(0)
	var err error
	for err == nil {
		seq++
		_, err = s.Append(ctx, lease, batch(seq, padded(seq, size)))
	}
	wantError(t, err, syscall.ENOSPC, path, "full")
	tooBig := batch(seq, padded(seq, limit))
	tooBig.Release = true // the lease must survive its failure
	_, err = s.Append(ctx, lease, tooBig)
	wantError(t, err, syscall.ENOSPC)
	if got := wantGrown(t, s, "run", size); got != seq || len(readFile(t, path)) > limit {
		t.Errorf("%d records of %d in %d bytes", got, seq, len(readFile(t, path)))
	}
	must(t, s.Delete(ctx, ballast))
	grow(t, s, lease, seq, seq+10, size)
	wantGrown(t, s, "run", size)
	must(t, s.Verify(ctx))
}
