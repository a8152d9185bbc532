package checkpoint_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
)

func TestDiskGrowsWithTheJob(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	fill := func(from, to int) int { // many runs at once, to share the syncs
		var group errgroup.Group
		for run := from; run < to; run++ {
			lease := create(t, s, fmt.Sprint(run), "0")
			group.Go(func() (err error) {
				for seq := int64(1); seq <= 50 && err == nil; seq++ {
					_, err = s.Append(t.Context(), lease, batch(seq, padded(seq, 1200)))
				}
				return err
			})
		}
		must(t, group.Wait())
		return len(readFile(t, path))
	}
	if thousand, tenThousand := fill(0, 20), fill(20, 200); thousand > 2<<20 || tenThousand > 12*thousand {
		t.Errorf("1,000 records take %d bytes, and 10,000 take %d", thousand, tenThousand)
	}
}

// Every look-up in bbolt allocates, so allocations count how much a call reads.
func TestCostsDoNotGrowWithTheFile(t *testing.T) {
	const long = 1500
	ctx, s := t.Context(), open(t, tempPath(t))
	paused := batch(0, "0")
	paused.Head, paused.Release = checkpoint.Head{Status: "paused", Wake: time.Unix(1, 0)}, true
	_, err := s.Create(ctx, "paused", "g", paused)
	must(t, err)
	grow(t, s, create(t, s, "long", "0"), 1, long, 9)

	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	addFinished(t, s, 0, 2000)
	before := heap()
	addFinished(t, s, 2000, 22_000)
	if kept := heap() - before; kept > 20_000*40 {
		t.Errorf("20,000 finished runs keep %d bytes of memory", kept)
	}

	cheap := func(what string, call func() (int, error)) {
		if allocs := testing.AllocsPerRun(1, func() {
			if n, err := call(); n != 1 || err != nil {
				t.Errorf("%s: %d results, %v", what, n, err)
			}
		}); allocs > 400 {
			t.Errorf("%s: %v allocations", what, allocs)
		}
	}
	for _, query := range []checkpoint.Query{{Status: "paused"}, {Due: time.Now()}, {Graph: "g", Before: 2}} {
		cheap(fmt.Sprintf("List(%+v)", query), func() (int, error) {
			runs, err := s.List(ctx, query)
			return len(runs), err
		})
	}
	for from := int64(0); from < long; from += 7 {
		cheap(fmt.Sprint("Read from ", from), func() (int, error) {
			records, err := s.Read(ctx, "long", from, 1)
			return len(records), err
		})
	}
}
