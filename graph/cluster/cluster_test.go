package cluster_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

// held is a node that says when it has begun, and then waits to be let go.
type held struct{ begun, letGo chan struct{} }

func newHeld() held { return held{make(chan struct{}, 100), make(chan struct{})} }

func (h held) node(ctx context.Context, _ *notes) error {
	h.begun <- struct{}{}
	select {
	case <-h.letGo:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// elsewhere stands for a node in a process that must run none.
func elsewhere(context.Context, *notes) error { return errors.New("a node ran outside a worker") }

func TestAnyProcessSubmitsAnswersQueuesAndWatches(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), pgtest.Database(t)
	nap := func(ctx context.Context, _ *notes) error { return graph.Sleep(ctx, "nap", 50*time.Millisecond) }
	startWorker(t, cluster.Config{}, chain(t, connect(t, url), "g", asks, nap).Untyped())
	store := connect(t, url)
	client := chain(t, store, "g", elsewhere, elsewhere)

	assert.NoError(t, client.Submit(ctx, "r", notes{}))
	assert.NoError(t, client.Queue(ctx, "r", graph.Message{Input: "say", Value: json.RawMessage(`"queued"`)}))
	turns := 0
	for event, err := range client.Runs().Follow(ctx, "r", 0) {
		assert.NoError(t, err)
		if event.Kind == graph.RunEvent && event.Status == graph.Done {
			break
		}
		if event.Kind == graph.QuestionEvent && event.Name == prompt.Name() {
			turns++
			assert.NoError(t, client.Answer(ctx, "r", prompt.Answer(must(client.Load(ctx, "r"))(t).Questions[0].ID, fmt.Sprint(turns))))
		}
	}
	assert.Alike(t, "lines", settled(t, client, "r", graph.Done).State.Lines, []string{"1", "queued", "2"})
}

func TestAStretchOfManyStepsIsOneJob(t *testing.T) {
	t.Parallel()
	store := connect(t, pgtest.Database(t))
	g := chain(t, store, "g", writes("a"), writes("b"), writes("c"))
	startWorker(t, cluster.Config{}, g.Untyped())
	assert.NoError(t, g.Submit(t.Context(), "r", notes{}))
	settled(t, g, "r", graph.Done)
	assert.Alike(t, "jobs", number(t, store, `SELECT count(*) FROM reeve_river.river_job`), 1)
}

func TestAnyProcessPausesWakesAndCancels(t *testing.T) {
	t.Parallel()
	ctx, url, first, second := t.Context(), pgtest.Database(t), newHeld(), newHeld()
	startWorker(t, cluster.Config{}, chain(t, connect(t, url), "g", first.node, second.node).Untyped())
	client := chain(t, connect(t, url), "g", elsewhere, elsewhere)

	assert.NoError(t, client.Submit(ctx, "r", notes{}))
	<-first.begun
	assert.NoError(t, client.Pause(ctx, "r"))
	close(first.letGo)
	assert.Alike(t, "step", settled(t, client, "r", graph.Paused).Step, 1)
	assert.NoError(t, client.Runs().Wake(ctx, "r"))
	<-second.begun
	assert.NoError(t, client.Cancel(ctx, "r"))
	settled(t, client, "r", graph.Cancelled)
}

func TestAStoppingWorkerHandsItsRunsOver(t *testing.T) {
	t.Parallel()
	url, stuck, lease := pgtest.Database(t), newHeld(), postgres.Lease(time.Hour)
	old := chain(t, connect(t, url, lease), "g", writes("old"), stuck.node)
	stop := startWorker(t, cluster.Config{Grace: 10 * time.Millisecond}, old.Untyped())
	assert.NoError(t, old.Submit(t.Context(), "r", notes{}))
	<-stuck.begun
	startWorker(t, cluster.Config{}, chain(t, connect(t, url, lease), "g", elsewhere, writes("new")).Untyped())
	stop()
	assert.Alike(t, "lines", settled(t, old, "r", graph.Done).State.Lines, []string{"old", "new"})
}

func TestWorkersWithDifferentGraphsStartAtOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	store, names := connect(t, url), []string{"one", "Two!", "três", strings.Repeat("long ", 30)}
	assert.NoError(t, chain(t, store, "nobody's", elsewhere).Submit(t.Context(), "waits", notes{}))
	var starting sync.WaitGroup
	for _, name := range names {
		own := connect(t, url)
		graphs := []graph.Untyped{chain(t, own, name, writes(name)).Untyped(), chain(t, own, "shared", writes("shared")).Untyped()}
		starting.Go(func() { startWorker(t, cluster.Config{}, graphs...) })
	}
	starting.Wait()
	for _, name := range append(names, "shared") {
		client := chain(t, store, name, elsewhere)
		assert.NoError(t, client.Submit(t.Context(), name, notes{}))
		assert.Alike(t, "lines", settled(t, client, name, graph.Done).State.Lines, []string{name})
	}
	assert.Alike(t, "jobs for a graph that no worker has", number(t, store, `SELECT count(*) FROM reeve_river.river_job WHERE args->>'run' = 'waits'`), 0)
}

func TestMaxRunsCoversAllGraphsAndAnAnswerPassesABacklog(t *testing.T) {
	t.Parallel()
	ctx, store, gate := t.Context(), connect(t, pgtest.Database(t)), newHeld()
	var started atomic.Int64
	bulk := chain(t, store, "bulk", func(ctx context.Context, s *notes) error {
		started.Add(1)
		return gate.node(ctx, s)
	})
	urgent := chain(t, store, "urgent", asks, func(ctx context.Context, s *notes) error {
		return writes(fmt.Sprint(started.Load()))(ctx, s)
	})
	startWorker(t, cluster.Config{MaxRuns: 1}, bulk.Untyped(), urgent.Untyped())
	for i := range 10 {
		assert.NoError(t, bulk.Submit(ctx, fmt.Sprint(i), notes{}))
	}
	<-gate.begun
	waiting := func(n int64) {
		await(t, "the jobs", func() bool {
			return number(t, store, `SELECT count(*) FROM reeve_river.river_job WHERE state = 'available'`) == n
		})
	}
	waiting(9)
	run := must(urgent.Start(ctx, "r", notes{}))(t)
	assert.NoError(t, urgent.Answer(ctx, "r", prompt.Answer(run.Questions[0].ID, "yes")))
	waiting(10)
	close(gate.letGo)
	assert.Alike(t, "new runs that went first", settled(t, urgent, "r", graph.Done).State.Lines[1], "1")
}

func TestAJobThatADeadWorkerFetchedDoesNotBlockItsRun(t *testing.T) {
	t.Parallel()
	ctx, store, gate := t.Context(), connect(t, pgtest.Database(t)), newHeld()
	g := chain(t, store, "g", gate.node)
	startWorker(t, cluster.Config{MaxRuns: 1, Poll: 100 * time.Millisecond}, g.Untyped())
	assert.NoError(t, g.Submit(ctx, "first", notes{}))
	<-gate.begun
	assert.NoError(t, g.Submit(ctx, "r", notes{}))
	await(t, "a job to fetch", func() bool {
		return must(store.Pool().Exec(ctx, `UPDATE reeve_river.river_job SET state = 'running', attempted_at = now()
			WHERE state = 'available' AND args->>'run' = 'r'`))(t).RowsAffected() == 1
	})
	close(gate.letGo)
	settled(t, g, "r", graph.Done)
}

func TestARunThatOneWorkerCannotResumeWaitsForOneThatCan(t *testing.T) {
	t.Parallel()
	ctx, store := t.Context(), connect(t, pgtest.Database(t))
	current := chain(t, store, "g", writes("a"), asks)
	run := must(current.Start(ctx, "r", notes{}))(t)
	assert.NoError(t, current.Answer(ctx, "r", prompt.Answer(run.Questions[0].ID, "b")))

	reports := make(chan error, 1000)
	began := time.Now()
	stop := startWorker(t, cluster.Config{OnError: func(_ string, err error) { reports <- err }}, chain(t, store, "g", elsewhere).Untyped())
	for range 3 {
		if err := <-reports; !errors.Is(err, graph.ErrIncompatible) {
			t.Fatal(err)
		}
	}
	if took := time.Since(began); took < 300*time.Millisecond {
		t.Errorf("three attempts in %v: the worker did not back off", took)
	}
	stop()
	startWorker(t, cluster.Config{}, current.Untyped())
	assert.Alike(t, "lines", settled(t, current, "r", graph.Done).State.Lines, []string{"a", "b"})
}

func TestServeRefusesWhatCannotBeACluster(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	one, other := chain(t, connect(t, url), "one", elsewhere).Untyped(), chain(t, connect(t, url), "other", elsewhere).Untyped()
	for words, err := range map[string]error{
		"no graph":        cluster.Serve(t.Context(), cluster.Config{}),
		"graph.Serve":     cluster.Serve(t.Context(), cluster.Config{}, chain(t, checkpoint.NewMemory(), "g", elsewhere).Untyped()),
		"share one store": cluster.Serve(t.Context(), cluster.Config{}, one, other),
		"Schema":          cluster.Serve(t.Context(), cluster.Config{Schema: "not a name"}, one),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
}
