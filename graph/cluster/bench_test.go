package cluster_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

// BenchmarkWrites counts what runs cost the database, River's jobs included. Each
// step appends 200 bytes to the state. Use -benchtime 1x.
func BenchmarkWrites(b *testing.B) {
	for _, c := range []struct {
		name                string
		runs, steps, atOnce int
		effect              bool
	}{
		{"long runs one at a time", 4, 500, 1, false},
		{"64 long runs", 64, 500, 64, false},
		{"64 long runs with an effect a step", 64, 500, 64, true},
		{"runs of one step", 2000, 1, 64, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			store := connect(b, pgtest.Start(b).Database(b))
			g := must(appending(c.steps, c.effect).Compile(graph.Config{Store: store}))(b)
			startWorker(b, cluster.Config{MaxRuns: c.atOnce}, g.Untyped())
			gauges := map[string]string{
				"commits": `SELECT pg_current_xact_id()::text::bigint`,
				"WAL-B":   `SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint`,
				"rows":    `SELECT count(*) FROM reeve_log`,
				"disk-B":  `SELECT pg_total_relation_size('reeve_log') + pg_total_relation_size('reeve_runs')`,
			}
			before := map[string]int64{}
			for unit, sql := range gauges {
				before[unit] = number(b, store, sql)
			}
			runs := b.N * c.runs
			for i := range runs {
				assert.NoError(b, g.Submit(b.Context(), fmt.Sprint(i), notes{}))
			}
			for i := range runs {
				settled(b, g, fmt.Sprint(i), graph.Done)
			}
			for unit, sql := range gauges {
				b.ReportMetric(float64(number(b, store, sql)-before[unit])/float64(runs*c.steps), unit+"/step")
			}
		})
	}
}

func appending(steps int, effect bool) *graph.Builder[notes] {
	produce := func(context.Context) (string, error) { return strings.Repeat("x", 200), nil }
	b := graph.New[notes]("appending")
	b.AddNode("append", func(ctx context.Context, s *notes) error {
		line, err := produce(ctx)
		if effect {
			line, err = graph.Do(ctx, "produce", produce)
		}
		s.Lines = append(s.Lines, line)
		return err
	})
	b.SetEntry("append")
	b.AddConditionalEdges("append", graph.RouteFunc(func(_ context.Context, s notes) ([]graph.Route, error) {
		if len(s.Lines) < steps {
			return graph.To("append"), nil
		}
		return graph.To(graph.End), nil
	}, "append", graph.End))
	return b
}
