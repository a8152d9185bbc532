package checkpoint_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

const sampleRuns = 70 // enough that most buckets have a branch page

func sampleID(i int) string { return fmt.Sprintf("run-%02d", i) }

// sample returns a closed store with live, paused and done runs, and messages.
func sample(t *testing.T) (path string, file []byte) {
	t.Helper()
	path = tempPath(t)
	s := open(t, path)
	for i := range sampleRuns {
		lease := create(t, s, sampleID(i), fmt.Sprintf("record of %02d", i))
		last := batch(1, padded(1, 60))
		last.Head.Status, last.Release = []string{"running", "paused", "done"}[i%3], i%3 > 0
		if i%5 == 0 {
			last.Head.Wake = time.Unix(int64(i+1), 0)
		}
		_, err := s.Append(t.Context(), lease, last)
		if must(t, err); i%7 == 0 {
			must(t, s.Post(t.Context(), lease.ID, 0, []byte("message")))
		}
		if i == 3 {
			grow(t, s, lease, 2, 40, 60)
		}
	}
	must(t, s.Close())
	must(t, open(t, path).Close()) // so that both meta pages describe the same runs
	return path, readFile(t, path)
}

type answer struct {
	value any
	err   error
}

// survey asks a store everything.
func survey(t *testing.T, s *checkpoint.Bolt) map[string]answer {
	t.Helper()
	ctx, answers := t.Context(), map[string]answer{}
	ask := func(value any, err error) answer { return answer{value, err} }
	for i := range sampleRuns {
		id := sampleID(i)
		answers["Info "+id] = ask(s.Info(ctx, id))
		answers["Read "+id] = ask(s.Read(ctx, id, 0, 100))
		answers["Inbox "+id] = ask(s.Inbox(ctx, id))
	}
	answers["Read a part"] = ask(s.Read(ctx, sampleID(3), 5, 4))
	for _, q := range []checkpoint.Query{{}, {Status: "paused"}, {Graph: "g", Before: 40, Limit: 9}, {Due: time.Unix(50, 0)}} {
		answers[fmt.Sprint("List ", q)] = ask(s.List(ctx, q))
	}
	return answers
}

// wantTruthOrDamage checks a damaged copy, and reports whether it showed.
func wantTruthOrDamage(t *testing.T, path string, file []byte, truth map[string]answer) (showed bool) {
	t.Helper()
	must(t, os.WriteFile(path, file, 0o600))
	s, err := checkpoint.Open(path, checkpoint.ReadOnly())
	if err != nil {
		wantError(t, err, checkpoint.ErrDamaged, path)
		return true
	}
	defer func() { must(t, s.Close()) }()
	for question, got := range survey(t, s) {
		if got.err != nil {
			showed = true
			wantError(t, got.err, checkpoint.ErrDamaged, path)
		} else if !reflect.DeepEqual(got, truth[question]) {
			t.Fatalf("%s: wrong data without an error: %v", question, got.value)
		}
	}
	if showed {
		wantError(t, s.Verify(t.Context()), checkpoint.ErrDamaged, path)
	}
	return showed
}

func truthOf(t *testing.T, path string) map[string]answer {
	t.Helper()
	s := open(t, path, checkpoint.ReadOnly())
	defer func() { must(t, s.Close()) }()
	return survey(t, s)
}

func TestAFlippedBitIsNeverWrongData(t *testing.T) {
	const flips = 400
	path, file := sample(t)
	truth, random, showed := truthOf(t, path), rand.New(rand.NewPCG(1, 2)), 0
	file = file[:(len(bytes.TrimRight(file, "\x00"))/os.Getpagesize()+1)*os.Getpagesize()]
	for i := range flips {
		at := random.IntN(len(file))
		if i%2 == 0 { // the heads of pages hold what bbolt follows blindly
			at = at/os.Getpagesize()*os.Getpagesize() + random.IntN(64)
		}
		bit := byte(1) << random.IntN(8)
		file[at] ^= bit
		if wantTruthOrDamage(t, path, file, truth) {
			showed++
		}
		if i%10 < 2 {
			wantSafeWrites(t, path)
		}
		file[at] ^= bit
	}
	if showed < flips/4 || showed == flips {
		t.Errorf("%d of %d flips showed; some must, and some fall on unused bytes", showed, flips)
	}
}

// wantSafeWrites checks that what a damaged store accepts, it returns.
func wantSafeWrites(t *testing.T, path string) {
	t.Helper()
	ctx, id := t.Context(), sampleID(3)
	s, err := checkpoint.Open(path)
	if err != nil {
		wantError(t, err, checkpoint.ErrDamaged, path)
		return
	}
	defer func() { must(t, s.Close()) }()
	var records []checkpoint.Record
	lease, _, err := s.Acquire(ctx, id)
	if err == nil {
		_, err = s.Append(ctx, lease, batch(40, "new"))
	}
	if err == nil {
		records, err = s.Read(ctx, id, 40, 9)
	}
	if err != nil {
		wantError(t, err, checkpoint.ErrDamaged, path)
	} else if len(records) != 1 || string(records[0].Data) != "new" {
		t.Fatalf("read back %v", records)
	}
}

func TestATruncatedFileIsRefused(t *testing.T) {
	path, file := sample(t)
	for size := 1; size < len(bytes.TrimRight(file, "\x00")); size += 2047 {
		must(t, os.WriteFile(path, file[:size], 0o600))
		_, err := checkpoint.Open(path)
		wantError(t, err, checkpoint.ErrDamaged, path, "cut short")
	}
	must(t, os.WriteFile(path, nil, 0o600))
	_, err := checkpoint.Open(path, checkpoint.ReadOnly())
	wantError(t, err, checkpoint.ErrDamaged, path, "empty")
}

func TestAFileCutWhileOpenIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file be cut")
	}
	for _, pages := range []int{3, 0} {
		path, _ := sample(t)
		s, err := checkpoint.Open(path)
		must(t, err)
		must(t, os.Truncate(path, int64(pages*os.Getpagesize())))
		for range 2 { // the first fault must leave no lock held
			_, err = s.Read(t.Context(), sampleID(3), 0, 9)
			wantError(t, err, checkpoint.ErrDamaged, path)
			wantError(t, s.Post(t.Context(), sampleID(3), 0, nil), checkpoint.ErrDamaged, path)
			wantError(t, s.Backup(t.Context(), path+".copy"), nil, path)
		}
		if err := s.Close(); err != nil {
			wantError(t, err, checkpoint.ErrDamaged, path)
		}
	}
}

func TestOneDamagedRunHidesNoOther(t *testing.T) {
	path, file := sample(t)
	ctx := t.Context()
	for _, c := range []struct{ name, old, damaged string }{
		{"a record", "record of 20", "rekord of 20"},
		{"its key, upwards", "run-20\x02g", "zun-20\x02g"},
		{"its key, downwards", "run-20\x02g", "bun-20\x02g"},
		{"its row", "run-20\x02g", "run-20\x02h"},
		{"its key and row", "run-20\x02g", "zun-20\x02h"},
	} {
		t.Run(c.name, func(t *testing.T) {
			must(t, os.WriteFile(path, bytes.ReplaceAll(file, []byte(c.old), []byte(c.damaged)), 0o600))
			s := open(t, path)
			_, err := s.Read(ctx, "run-20", 0, 9)
			wantError(t, err, checkpoint.ErrDamaged, path, "run-20")
			wantError(t, s.Verify(ctx), checkpoint.ErrDamaged, "un-20")
			if _, err = s.Create(ctx, "run-20", "g", batch(0, "fresh")); err == nil {
				t.Error("a fresh run replaced the damaged one")
			}
			_, err = s.Info(ctx, "run-20a")
			wantError(t, err, checkpoint.ErrNotFound)

			for i := range sampleRuns {
				if i != 20 {
					must(t, s.Post(ctx, sampleID(i), checkpoint.Any, nil))
				}
			}
			runs, err := s.List(ctx, checkpoint.Query{})
			if len(runs) != sampleRuns {
				wantError(t, err, checkpoint.ErrDamaged, "run-20")
			}
			if len(runs) < sampleRuns-1 {
				t.Errorf("List found %d runs", len(runs))
			}
		})
	}
}

func TestListDoesWithoutADamagedIndex(t *testing.T) {
	path, file := sample(t)
	indexEntry := "\x80\x00\x00\x00\x00\x00\x00\x45run-68" // the end of its key, and its value
	must(t, os.WriteFile(path, bytes.ReplaceAll(file, []byte(indexEntry), []byte("\x00"+indexEntry[1:])), 0o600))
	runs, err := open(t, path).List(t.Context(), checkpoint.Query{Status: "done", Limit: 2})
	if wantError(t, err, checkpoint.ErrDamaged, "index"); len(runs) != 2 || runs[0].ID != "run-68" || runs[1].ID != "run-65" {
		t.Errorf("got %v", runs)
	}
}

func TestARunWithADamagedLogCanBeDeleted(t *testing.T) {
	path, file := sample(t)
	for _, seq := range []int64{9, 19, 20} {
		file = bytes.ReplaceAll(file, []byte(padded(seq, 60)), []byte(padded(99, 60)))
	}
	must(t, os.WriteFile(path, file, 0o600))
	ctx, s := t.Context(), open(t, path)
	wantError(t, s.Verify(ctx), checkpoint.ErrDamaged, sampleID(3))
	lease, _, err := s.Acquire(ctx, sampleID(3))
	must(t, errors.Join(err, s.Delete(ctx, lease), s.Verify(ctx), s.Close(), checkpoint.Compact(path)))
	if bytes.Contains(readFile(t, path), []byte("record of 03")) {
		t.Error("a record before the damaged one is still in the file")
	}
}
