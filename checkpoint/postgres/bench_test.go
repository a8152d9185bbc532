package postgres_test

import (
	"crypto/rand"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

func BenchmarkAppend(b *testing.B) {
	record := make([]byte, 170)
	_, _ = rand.Read(record)
	for _, runs := range []int{1, 64} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			s := open(b, pgtest.Database(b))
			leases := make([]checkpoint.Lease, runs)
			for i := range leases {
				leases[i] = create(b, s, fmt.Sprint("run-", i))
			}
			steps := b.N/runs + 1
			b.ResetTimer()
			var group errgroup.Group
			for _, lease := range leases {
				group.Go(func() (err error) {
					for step := 0; step < steps && err == nil; step++ {
						_, err = s.Append(b.Context(), lease, checkpoint.Batch{
							Seq: int64(1 + 2*step), Records: [][]byte{record, record}, Head: checkpoint.Head{Status: "running", Step: step},
						})
					}
					return err
				})
			}
			assert.NoError(b, group.Wait())
			b.ReportMetric(float64(steps*runs)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
