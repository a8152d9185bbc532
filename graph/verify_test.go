package graph_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/record"
)

// damageIn returns what Verify finds, by run.
func damageIn(t *testing.T, runs *graph.Runs) map[string]error {
	found := map[string]error{}
	for id, err := range runs.Verify(t.Context()) {
		if err != nil {
			found[id] = err
		}
	}
	return found
}

// appendBehind writes to a log behind the engine's back.
func appendBehind(t *testing.T, store checkpoint.Store, id string, fill func(*checkpoint.Batch)) {
	lease, info, err := store.Acquire(t.Context(), id)
	noError(t, err)
	batch := checkpoint.Batch{Seq: info.Next, Head: info.Head, Release: true}
	fill(&batch)
	noError(t, errOf(store.Append(t.Context(), lease, batch)))
}

func appendRubbish(t *testing.T, store checkpoint.Store, id string) {
	appendBehind(t, store, id, func(b *checkpoint.Batch) { b.Records = [][]byte{[]byte("rubbish")} })
}

// rewritingStore changes the records of one run as they are read, and mends their checksums.
type rewritingStore struct {
	checkpoint.Store
	old, new string
}

func (s rewritingStore) Read(ctx context.Context, id string, from int64, limit int) ([]checkpoint.Record, error) {
	page, err := s.Store.Read(ctx, id, from, limit)
	for i := range page {
		page[i].Data = bytes.Replace(page[i].Data, []byte(s.old), []byte(s.new), 1)
		record.Readdress(id, page[i].Seq, page[i].Data)
	}
	return page, err
}

func TestOneDamagedRunHidesNoOtherAndCanBeDeleted(t *testing.T) {
	ctx, store := t.Context(), newDisk(t).reopen()
	runs := stocked(t, store).Runs()
	same(t, "damage at first", damageIn(t, runs), nil)

	appendRubbish(t, store, "done")
	noError(t, store.Post(ctx, "paused", checkpoint.Any, []byte("rubbish")))
	appendBehind(t, store, "sleeping", func(b *checkpoint.Batch) {
		data, err := new(record.Sealer).Seal("sleeping", b.Seq, &record.Record{Signal: record.SignalWake})
		noError(t, err)
		b.Records, b.Head.Status = [][]byte{data}, "failed"
	})
	want := map[string]string{"done": "not a Reeve record", "paused": "inbox", "sleeping": "its log says"}
	found := damageIn(t, runs)
	same(t, "damaged runs", len(found), len(want))
	for id, words := range want {
		errorIs(t, found[id], graph.ErrDamaged, id, words)
	}

	var export bytes.Buffer
	written, err := runs.Export(ctx, &export)
	errorIs(t, err, graph.ErrDamaged, `"done"`, `"paused"`, `"sleeping"`)
	added, err := graph.NewRuns(checkpoint.NewMemory()).Import(ctx, &export)
	noError(t, err)
	same(t, "sound runs moved", []int{written, added}, []int{7, 7})

	pruned, err := runs.Prune(ctx, graph.PruneConfig{OlderThan: 1})
	errorIs(t, err, graph.ErrDamaged, `"done"`)
	same(t, "pruned", len(pruned), 1)

	for id := range want {
		noError(t, runs.Delete(ctx, id))
	}
	same(t, "damage at last", damageIn(t, runs), nil)
}

func TestARunWithAFlippedByteOnDiskIsFoundAndCanBeDeleted(t *testing.T) {
	ctx, d := t.Context(), newDisk(t)
	done(t)(stocked(t, d.reopen()).Start(ctx, "hit", ledger{Text: "a needle"}))
	d.close()
	file, err := os.ReadFile(d.path)
	noError(t, err)
	noError(t, os.WriteFile(d.path, bytes.ReplaceAll(file, []byte("a needle"), []byte("a noodle")), 0o600))

	runs := graph.NewRuns(d.reopen())
	errorIs(t, damageIn(t, runs)["hit"], graph.ErrDamaged)
	noError(t, runs.Delete(ctx, "hit"))
	same(t, "damage at last", damageIn(t, runs), nil)
}

func TestVerifyRebuildsStatesThatALoadWouldSkip(t *testing.T) {
	ctx, store := t.Context(), checkpoint.NewMemory()
	mark := func(_ context.Context, s *ledger) error { s.Marks["needle"] = 1; return nil }
	overwrite := func(_ context.Context, s *ledger) error { s.Text = strings.Repeat("x", 64<<10); return nil }
	blank := func(_ context.Context, s *ledger) error { *s = ledger{}; return nil }
	sub := compile(t, only(mark), nil)
	for id, b := range map[string]*builder{
		"before a snapshot": chain(mark, overwrite, blank, overwrite, blank, overwrite, blank, overwrite, blank),
		"in a subgraph":     only(func(ctx context.Context, _ *ledger) error { return errOf(sub.Call(ctx, "sub", ledger{})) }),
	} {
		done(t)(compile(t, b, store).Start(ctx, id, ledger{}))
		// The change now goes into a string, where no key can be set.
		runs := graph.NewRuns(rewritingStore{store, `"marks":{}`, `"marks":""`})
		expect[json.RawMessage](t, graph.Done)(runs.Load(ctx, id))
		errorIs(t, damageIn(t, runs)[id], graph.ErrDamaged, "do not apply")
	}
}
