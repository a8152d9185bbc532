package checkpoint_test

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
)

// floor is the least that bbolt can do for a step: put one value under a rising
// key. With many writers, one goroutine commits whatever has queued up.
type floor struct {
	db    *bolt.DB
	key   uint64
	queue chan floorWrite
}

type floorWrite struct {
	value []byte
	done  chan error
}

func newFloor(b *testing.B) *floor {
	b.Helper()
	db, err := bolt.Open(filepath.Join(b.TempDir(), "floor.db"), 0o600, &bolt.Options{FreelistType: bolt.FreelistMapType})
	must(b, err)
	f := &floor{db: db, queue: make(chan floorWrite, 64)}
	var committer sync.WaitGroup
	committer.Go(func() {
		for first := range f.queue {
			group := []floorWrite{first}
			for len(f.queue) > 0 {
				group = append(group, <-f.queue)
			}
			err := f.commit(group...)
			for _, w := range group {
				w.done <- err
			}
		}
	})
	b.Cleanup(func() {
		close(f.queue)
		committer.Wait()
		must(b, db.Close())
	})
	return f
}

func (f *floor) commit(group ...floorWrite) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte("log"))
		for i := 0; i < len(group) && err == nil; i++ {
			f.key++
			err = bucket.Put(binary.BigEndian.AppendUint64(nil, f.key), group[i].value)
		}
		return err
	})
}

// timeSteps times the steps of runs that go on at once.
func timeSteps(b *testing.B, runs, steps int, step func(run int) error) time.Duration {
	b.Helper()
	start := time.Now()
	var group errgroup.Group
	for run := range runs {
		group.Go(func() (err error) {
			for i := 0; i < steps && err == nil; i++ {
				err = step(run)
			}
			return err
		})
	}
	must(b, group.Wait())
	return time.Since(start)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkAppend takes turns with the floor, so that both meet the same load.
func BenchmarkAppend(b *testing.B) {
	small := [][]byte{make([]byte, 170), make([]byte, 170)}
	for _, c := range []struct {
		runs, finished, floorBytes int
		records                    [][]byte
	}{
		{1, 0, 200, small},
		{1, 0, 1024, [][]byte{make([]byte, 1024)}},
		{64, 0, 200, small},
		{64, 100_000, 200, small},
	} {
		b.Run(fmt.Sprintf("runs=%d/finished=%d/floorBytes=%d", c.runs, c.finished, c.floorBytes), func(b *testing.B) {
			const steps = 20
			s, f := open(b, tempPath(b)), newFloor(b)
			addFinished(b, s, 0, c.finished)
			leases, next, writes := make([]checkpoint.Lease, c.runs), make([]int64, c.runs), make([]floorWrite, c.runs)
			for i := range leases {
				leases[i], next[i] = create(b, s, fmt.Sprint("live-", i), "first"), 1
				writes[i] = floorWrite{make([]byte, c.floorBytes), make(chan error, 1)}
			}
			var rates, ratios []float64
			for b.Loop() {
				ours := timeSteps(b, c.runs, steps, func(i int) error {
					batch := checkpoint.Batch{Seq: next[i], Records: c.records, Head: checkpoint.Head{Status: "running", Step: int(next[i])}}
					next[i] += int64(len(c.records))
					_, err := s.Append(b.Context(), leases[i], batch)
					return err
				})
				theirs := timeSteps(b, c.runs, steps, func(i int) error {
					if c.runs == 1 {
						return f.commit(writes[i])
					}
					f.queue <- writes[i]
					return <-writes[i].done
				})
				rates = append(rates, float64(c.runs*steps)/ours.Seconds())
				ratios = append(ratios, theirs.Seconds()/ours.Seconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(rates), "steps/s")
			b.ReportMetric(median(ratios), "of-floor")
		})
	}
}

func BenchmarkLargeFile(b *testing.B) {
	const long = 20_000
	path := tempPath(b)
	s := open(b, path)
	_, err := s.Create(b.Context(), "paused", "g", checkpoint.Batch{
		Records: [][]byte{nil}, Head: checkpoint.Head{Status: "paused", Wake: time.Unix(1, 0)}, Release: true,
	})
	must(b, err)
	addFinished(b, s, 0, 100_000)
	grow(b, s, create(b, s, "long", "0"), 1, long, 200)
	for name, query := range map[string]checkpoint.Query{"paused": {Status: "paused"}, "due": {Due: time.Now()}, "newest": {}} {
		b.Run("List/"+name, func(b *testing.B) {
			for b.Loop() {
				_, err := s.List(b.Context(), query)
				must(b, err)
			}
		})
	}
	for _, from := range []int64{1, long / 2, long - 10} {
		b.Run(fmt.Sprint("Read/from=", from), func(b *testing.B) {
			for b.Loop() {
				_, err := s.Read(b.Context(), "long", from, 10)
				must(b, err)
			}
		})
	}
	must(b, s.Close())
	b.Run("Open", func(b *testing.B) {
		for b.Loop() {
			must(b, open(b, path).Close())
		}
	})
}
