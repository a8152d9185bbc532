package graph_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// metered counts what passes through a store, for one goroutine at a time.
type metered struct {
	checkpoint.Store
	writes, written, read int
}

func (m *metered) count(batch checkpoint.Batch) {
	m.writes++
	for _, data := range batch.Records {
		m.written += len(data)
	}
}

func (m *metered) Create(ctx context.Context, id, name string, first checkpoint.Batch) (checkpoint.Lease, error) {
	m.count(first)
	return m.Store.Create(ctx, id, name, first)
}

func (m *metered) Append(ctx context.Context, lease checkpoint.Lease, batch checkpoint.Batch) (int64, error) {
	m.count(batch)
	return m.Store.Append(ctx, lease, batch)
}

func (m *metered) Read(ctx context.Context, id string, from int64, limit int) ([]checkpoint.Record, error) {
	page, err := m.Store.Read(ctx, id, from, limit)
	for _, record := range page {
		m.read += len(record.Data)
	}
	return page, err
}

// looping compiles a graph that makes one change for each of the given steps.
func looping(t testing.TB, store checkpoint.Store, steps int, change func(*ledger)) *graph.Graph[ledger] {
	b := graph.New[ledger]("loop")
	b.AddNode("n", func(_ context.Context, s *ledger) error {
		change(s)
		s.Count++
		return nil
	})
	b.SetEntry("n")
	again := graph.To("n")
	b.AddConditionalEdges("n", graph.RouteFunc(func(_ context.Context, s ledger) ([]graph.Route, error) {
		return again[:min(1, steps-s.Count)], nil
	}, "n", graph.End))
	g, err := b.Compile(graph.Config{Store: store, MaxSteps: steps})
	noError(t, err)
	return g
}

func TestStorageAndLoadingGrowOnlyWithTheJob(t *testing.T) {
	const steps, kib = 1000, 1024
	message := func(s *ledger) string { return fmt.Sprintf("%04d", s.Count) + strings.Repeat("x", kib-4) }
	for name, test := range map[string]struct {
		change                func(*ledger)
		mostWritten, mostRead int
	}{
		"a small state":    {func(*ledger) {}, steps * 400, 20 * kib},
		"appends":          {func(s *ledger) { s.Log = append(s.Log, message(s)) }, steps * (kib + 450), steps * (kib + 450)},
		"a sliding window": {func(s *ledger) { s.Log = append(s.Log[max(0, len(s.Log)-99):], message(s)) }, steps * 2 * kib, 5 * 100 * kib},
	} {
		t.Run(name, func(t *testing.T) {
			store := &metered{Store: checkpoint.NewMemory()}
			g := looping(t, store, steps, test.change)
			live := done(t)(g.Start(t.Context(), "r", ledger{}))
			same(t, "loaded run", done(t)(g.Load(t.Context(), "r")), live)
			same(t, "writes: one a step, and the input", store.writes, steps+1)
			if store.written > test.mostWritten || store.read > test.mostRead {
				t.Errorf("wrote %d bytes and loaded %d; want at most %d and %d", store.written, store.read, test.mostWritten, test.mostRead)
			}
		})
	}
}

func TestParallelTasksShareCommits(t *testing.T) {
	store := &metered{Store: newDisk(t).reopen()}
	done(t)(compile(t, sending(echo, sendMany(2000)), store).Start(t.Context(), "r", ledger{}))
	if store.writes > 1000 {
		t.Errorf("2,000 tasks took %d writes", store.writes)
	}
}

func TestAStepWithNoStoreAllocatesLittle(t *testing.T) {
	const steps = 1000
	g := looping(t, nil, steps, func(*ledger) {})
	perStep := testing.AllocsPerRun(5, func() { done(t)(g.Start(t.Context(), "r", ledger{})) }) / steps
	if perStep > 3.5 { // the view of the state, its map, and a share of the contexts
		t.Errorf("%.2f allocations a step", perStep)
	}
}
