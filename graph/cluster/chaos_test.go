//go:build unix

package cluster_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

const runsPerMishap = 250

type chaos struct {
	*testing.T
	dir   string
	store *postgres.Store
	graph *graph.Graph[account]
	runs  []string
}

func TestAThousandRunsSurviveKillsAStallAndADatabaseRestart(t *testing.T) {
	if os.Getenv(databaseVariable) != "" {
		beWorker(t)
		return
	}
	if testing.Short() {
		t.Skip("it waits for three leases to lapse")
	}
	t.Parallel()
	server := pgtest.Start(t)
	url := server.Database(t)
	c := &chaos{T: t, dir: t.TempDir(), store: connect(t, url)}
	c.graph = chaosGraph(t, c.store, io.Discard)
	assert.NoError(t, os.WriteFile(filepath.Join(c.dir, "diary"), nil, 0o600))
	start := func() *os.Process { return startProcess(t, url, c.dir) }
	leader := start()
	await(t, "a leader", func() bool { return number(t, c.store, `SELECT count(*) FROM reeve_river.river_leader`) == 1 })
	follower, stalled := start(), start()

	c.strike("River's leader killed", leader, syscall.SIGKILL)
	start()
	c.strike("another worker killed", follower, syscall.SIGKILL)
	start()

	epochs := c.strike("a worker stalled", stalled, syscall.SIGSTOP)
	const written = `SELECT count(*) FROM reeve_log WHERE epoch = ANY($1)`
	before, woken := number(t, c.store, written, epochs), len(readDiary(t, c.dir))
	assert.NoError(t, stalled.Signal(syscall.SIGCONT))

	open := c.load(stalled) // which shows that it is back at work
	server.Stop(t)
	open()
	server.Restart(t)
	for _, id := range c.runs {
		settled(t, c.graph, id, graph.Done)
	}

	assert.Alike(t, "records under the stalled worker's leases", number(t, c.store, written, epochs), before)
	c.checkHistories()
	c.checkEffects(func(line int, h happening) bool {
		// It may have stalled between looking for a recorded result and making the call.
		run, _ := strconv.Atoi(h.run)
		return h.pid == stalled.Pid && line >= woken && run < 3*runsPerMishap
	})
}

// load submits runs, and returns while the worker has some at work. More wait at the
// gate than two workers have room for, so each worker must get one.
func (c *chaos) load(worker *os.Process) (openGate func()) {
	gate, first := filepath.Join(c.dir, fmt.Sprint("gate", len(c.runs))), len(c.runs)
	var gated []string
	for i := range runsPerMishap {
		id, state := strconv.Itoa(first+i), account{Sleeps: i%9 == 1}
		if i%3 == 0 {
			gated, state.Gate = append(gated, id), gate
		}
		assert.NoError(c, c.graph.Submit(c.Context(), id, state))
		c.runs = append(c.runs, id)
	}
	await(c, "the worker to reach the gate", func() bool {
		return slices.ContainsFunc(readDiary(c.T, c.dir), func(h happening) bool {
			return h.pid == worker.Pid && h.what == "recorded" && h.payment == 1 && slices.Contains(gated, h.run)
		})
	})
	return func() { assert.NoError(c, os.WriteFile(gate, nil, 0o600)) }
}

// strike signals a busy worker, times the takeover, and returns the epochs that it held.
func (c *chaos) strike(what string, worker *os.Process, signal syscall.Signal) []int64 {
	open := c.load(worker)
	assert.NoError(c, worker.Signal(signal))
	struck := time.Now()
	open()
	// No lease lapses this soon, and one that is not renewed meanwhile is the victim's.
	time.Sleep(chaosLease / 2)
	epochs := must(pgx.CollectRows(must(c.store.Pool().Query(c.Context(),
		`SELECT epoch FROM reeve_runs WHERE lease_until < $1`, struck.Add(chaosLease+100*time.Millisecond)))(c), pgx.RowTo[int64]))(c)
	await(c, "the takeover", func() bool {
		return number(c, c.store, `SELECT count(*) FROM reeve_runs WHERE epoch = ANY($1) AND lease_until IS NOT NULL`, epochs) == 0
	})
	took := time.Since(struck)
	c.Logf("%s: all its %d runs had a new owner after %.1f s", what, len(epochs), took.Seconds())
	if len(epochs) == 0 || took > 2*chaosLease {
		c.Errorf("want some runs taken over, within %v", 2*chaosLease)
	}
	return epochs
}

func (c *chaos) checkHistories() {
	verified := 0
	for _, err := range c.graph.Runs().Verify(c.Context()) { // which refuses a step out of order
		assert.NoError(c, err)
		verified++
	}
	assert.Alike(c, "runs", verified, 4*runsPerMishap)
	assert.Alike(c, "runs of another length", number(c, c.store, `SELECT count(*) FROM reeve_runs WHERE step <> $1`, chaosPayments), 0)
	assert.Alike(c, "records written after a takeover", number(c, c.store, `
		SELECT count(*) FROM (SELECT epoch < lag(epoch) OVER (PARTITION BY run ORDER BY seq) AS late FROM reeve_log) l WHERE late`), 0)
}

func (c *chaos) checkEffects(excused func(line int, h happening) bool) {
	type payment struct {
		run string
		nth int
	}
	recorded, calls := map[payment]happening{}, 0
	for line, h := range readDiary(c.T, c.dir) {
		switch first, known := recorded[payment{h.run, h.payment}]; {
		case h.what == "called":
			if calls++; known && !excused(line, h) {
				c.Errorf("%+v after %+v", h, first)
			}
		case !known:
			recorded[payment{h.run, h.payment}] = h
		case h.receipt != first.receipt:
			c.Errorf("%+v after %+v", h, first)
		}
	}
	c.Logf("%d payments took %d calls", len(recorded), calls)
	for _, id := range c.runs {
		var want []string
		for nth := range chaosPayments {
			want = append(want, recorded[payment{id, nth}].receipt)
		}
		assert.Alike(c, "receipts of run "+id, strings.Join(must(c.graph.Load(c.Context(), id))(c).State.Receipts, " "), strings.Join(want, " "))
	}
}
