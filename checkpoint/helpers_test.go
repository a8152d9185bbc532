package checkpoint_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that err wraps want, unless that is nil, and says the words.
func wantError(t *testing.T, err, want error, words ...string) {
	t.Helper()
	if err == nil || want != nil && !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v %q", err, want, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error does not say %q: %v", word, err)
		}
	}
}

func tempPath(t testing.TB) string {
	t.Helper()
	return filepath.Join(t.TempDir(), "runs.db")
}

func open(t testing.TB, path string, opts ...checkpoint.Option) *checkpoint.Bolt {
	t.Helper()
	s, err := checkpoint.Open(path, opts...)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func batch(seq int64, record string) checkpoint.Batch {
	return checkpoint.Batch{Seq: seq, Records: [][]byte{[]byte(record)}, Head: checkpoint.Head{Status: "running", Step: int(seq)}}
}

func create(t testing.TB, s checkpoint.Store, id, record string) checkpoint.Lease {
	t.Helper()
	lease, err := s.Create(t.Context(), id, "g", batch(0, record))
	must(t, err)
	return lease
}

func padded(seq int64, size int) string { return fmt.Sprintf("%0*d", size, seq) }

// grow appends records, one a batch, that each hold their own number.
func grow(t testing.TB, s checkpoint.Store, lease checkpoint.Lease, from, to int64, size int) {
	t.Helper()
	for seq := from; seq < to; seq++ {
		_, err := s.Append(t.Context(), lease, batch(seq, padded(seq, size)))
		must(t, err)
	}
}

// wantGrown checks a log that grow wrote, and returns its length.
func wantGrown(t *testing.T, s checkpoint.Store, id string, size int) (next int64) {
	t.Helper()
	for next = 1; ; {
		page, err := s.Read(t.Context(), id, next, 100)
		if must(t, err); len(page) == 0 {
			return next
		}
		for _, r := range page {
			if r.Seq != next || string(r.Data) != padded(next, size) {
				t.Fatalf("record %d of %s is number %d, %q", next, id, r.Seq, bytes.TrimLeft(r.Data, "0"))
			}
			next++
		}
	}
}

func addFinished(t testing.TB, s checkpoint.Store, from, to int) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(64)
	for i := from; i < to; i++ {
		group.Go(func() error {
			b := batch(0, padded(0, 300))
			b.Head.Status, b.Release = "done", true
			_, err := s.Create(t.Context(), fmt.Sprint("finished-", i), "g", b)
			return err
		})
	}
	must(t, group.Wait())
}
