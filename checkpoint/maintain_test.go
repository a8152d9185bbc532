package checkpoint_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
)

func TestBackupAndVerifyOfALiveStore(t *testing.T) {
	path := tempPath(t)
	s, copyPath := open(t, path), path+".copy"
	lease := create(t, s, "run", "0")
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for seq := int64(1); err == nil; seq++ {
			_, err = s.Append(writing, lease, batch(seq, padded(seq, 500)))
		}
		return err
	})
	for range 5 {
		before, err := s.Info(t.Context(), "run")
		must(t, errors.Join(err, s.Backup(t.Context(), copyPath), s.Verify(t.Context())))
		backup := open(t, copyPath)
		if got := wantGrown(t, backup, "run", 500); got < before.Next {
			t.Errorf("the backup has %d records of %d", got, before.Next)
		}
		must(t, errors.Join(backup.Verify(t.Context()), backup.Close()))
	}
	stop()
	wantError(t, writer.Wait(), context.Canceled)

	wantError(t, s.Backup(t.Context(), path), nil, "own file")
	wantError(t, s.Backup(writing, copyPath), context.Canceled)
	must(t, open(t, copyPath).Verify(t.Context()))
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 2 {
		t.Errorf("a failed backup left %v, %v", files, err)
	}
}

func TestCompactShrinksTheFile(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	big := create(t, s, "big", padded(0, 4<<20))
	grow(t, s, create(t, s, "run", "0"), 1, 40, 100)
	must(t, errors.Join(s.Delete(t.Context(), big), s.Close()))
	link := path + ".link"
	if os.Symlink(path, link) != nil {
		link = path // Windows may not allow links
	}
	must(t, os.WriteFile(path+".compacting", []byte("left by a killed process"), 0o600))
	must(t, checkpoint.Compact(link))
	if size := len(readFile(t, path)); size > 16*os.Getpagesize() || wantGrown(t, open(t, link), "run", 100) != 40 {
		t.Errorf("the file has %d bytes, or lost records", size)
	}
}

func TestOpenFollowsAFileReplacedWhileItWaits(t *testing.T) {
	path := tempPath(t)
	old := open(t, path)
	must(t, old.Backup(t.Context(), path+".new"))
	synctest.Test(t, func(t *testing.T) {
		// A reader lets Open look, and then holds it at the lock for writing.
		must(t, old.Close())
		reader := open(t, path, checkpoint.ReadOnly())
		var opener errgroup.Group
		opener.Go(func() error {
			s, err := checkpoint.Open(path)
			if err != nil {
				return err
			}
			_, err = s.Create(t.Context(), "run", "g", batch(0, "0"))
			return errors.Join(err, s.Close())
		})
		synctest.Wait()
		_ = os.Rename(path+".new", path) // as Compact does; Windows refuses, which is as safe
		must(t, errors.Join(reader.Close(), opener.Wait()))
	})
	_, err := open(t, path).Info(t.Context(), "run")
	must(t, err)
}

const childPath = "REEVE_TEST_CHECKPOINT_CHILD"

// workUntilKilled appends and compacts in turn, and prints each length of the
// log that was acknowledged.
func workUntilKilled(path string) {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	for ctx := context.Background(); ; check(checkpoint.Compact(path)) {
		s, err := checkpoint.Open(path)
		check(err)
		lease, info, err := s.Acquire(ctx, "run")
		check(err)
		for seq := info.Next; seq < info.Next+5; seq++ {
			_, err := s.Append(ctx, lease, batch(seq, padded(seq, 5000)))
			check(err)
			fmt.Println(seq + 1)
		}
		check(s.Close())
	}
}

func TestAKilledProcessLosesNothing(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	create(t, s, "run", "0")
	must(t, s.Close())
	for range 15 {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), childPath+"="+path), os.Stderr
		out, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		var acknowledged int64
		for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
			if n == 0 {
				time.AfterFunc(rand.N(20*time.Millisecond), func() { _ = child.Process.Kill() })
			}
			_, err := fmt.Sscan(lines.Text(), &acknowledged)
			must(t, err)
		}
		if err := child.Wait(); child.ProcessState.ExitCode() == 2 {
			t.Fatal("the child panicked:", err)
		}
		s := open(t, path)
		if got := wantGrown(t, s, "run", 5000); got != acknowledged && got != acknowledged+1 {
			t.Fatalf("%d records were acknowledged, and the log has %d", acknowledged, got)
		}
		must(t, errors.Join(s.Verify(t.Context()), s.Close()))
	}
}
