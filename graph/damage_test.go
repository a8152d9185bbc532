package graph_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// tampered changes the records that a store reads back.
type tampered struct {
	checkpoint.Store
	change func([]checkpoint.Record) ([]checkpoint.Record, error)
}

func (s tampered) Read(ctx context.Context, id string, from int64, limit int) ([]checkpoint.Record, error) {
	page, err := s.Store.Read(ctx, id, from, limit)
	if err != nil {
		return nil, err
	}
	return s.change(page)
}

func TestMissingUnreadableAndDamagedRunsDifferAndNoneStartsAfresh(t *testing.T) {
	runs := 0
	b := chain(counted(&runs, logs("a")), prompts("ok?"))
	store := checkpoint.NewMemory()
	paused(t)(compile(t, b, store).Start(t.Context(), "r", ledger{Text: "original"}))
	replace := func(old, with string) func([]checkpoint.Record) ([]checkpoint.Record, error) {
		return func(page []checkpoint.Record) ([]checkpoint.Record, error) {
			for i := range page {
				page[i].Data = bytes.Replace(page[i].Data, []byte(old), []byte(with), 1)
			}
			return page, nil
		}
	}
	kinds := []error{graph.ErrNotFound, errBoom, graph.ErrDamaged, graph.ErrNewerFormat}
	for _, test := range []struct {
		want   error
		change func([]checkpoint.Record) ([]checkpoint.Record, error)
	}{
		{errBoom, func([]checkpoint.Record) ([]checkpoint.Record, error) { return nil, errBoom }},
		{graph.ErrDamaged, replace("original", "changed!")},
		{graph.ErrDamaged, func(page []checkpoint.Record) ([]checkpoint.Record, error) { return page[:len(page)-1], nil }},
		{graph.ErrDamaged, func(page []checkpoint.Record) ([]checkpoint.Record, error) { return append(page[:2], page[3:]...), nil }},
		{graph.ErrNewerFormat, replace(`{"v":1,`, `{"v":2,`)},
	} {
		g := compile(t, b, tampered{store, test.change})
		for _, err := range []error{errOf(g.Resume(t.Context(), "r")), errOf(g.Continue(t.Context(), "r", nil)), errOf(g.Load(t.Context(), "r"))} {
			for _, kind := range kinds {
				if errors.Is(err, kind) != errors.Is(kind, test.want) {
					t.Errorf("got %v, want only %v", err, test.want)
				}
			}
		}
	}
	g := compile(t, b, store)
	errorIs(t, errOf(g.Resume(t.Context(), "missing")), graph.ErrNotFound)
	same(t, "text", paused(t)(g.Resume(t.Context(), "r")).State.Text, "original")
	same(t, "runs of the first node", runs, 1)
}

func TestADamagedFileNeverGivesWrongData(t *testing.T) {
	t.Parallel()
	b := chain(logs("a"), logs("b"), prompts("ok?"))
	d := newDisk(t)
	g := compile(t, b, d.reopen())
	want := map[string]result{}
	for i := range 8 {
		want[letter(i)] = paused(t)(g.Start(t.Context(), letter(i), ledger{Text: strings.Repeat(letter(i), 3000)}))
	}
	d.close()
	whole, err := os.ReadFile(d.path)
	noError(t, err)

	random := rand.New(rand.NewPCG(3, 4))
	metaPages := 2 * os.Getpagesize() // a flip in the newer one is the case that bbolt cannot report
	used := len(bytes.TrimRight(whole, "\x00"))
	partly := 0
	for range 200 {
		damaged := bytes.Clone(whole)
		damaged[metaPages+random.IntN(used-metaPages)] ^= 1 << random.IntN(8)
		noError(t, os.WriteFile(d.path, damaged, 0o600))
		store, err := checkpoint.Open(d.path)
		if err != nil {
			errorIs(t, err, nil, "runs.db")
			continue
		}
		g, whole := compile(t, b, store), 0
		for id := range want {
			if got, err := g.Load(t.Context(), id); err != nil {
				errorIs(t, err, graph.ErrDamaged, "runs.db")
			} else {
				same(t, "run", got, want[id])
				whole++
			}
		}
		if whole == len(want)-1 {
			partly++
		}
		noError(t, store.Close())
	}
	if partly == 0 {
		t.Error("no flip damaged one run and left the others readable")
	}
}
