package graph_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// obedient builds a graph of three steps whose last does as the state's text says.
func obedient() (*builder, graph.Input[string]) {
	return listening(chain(logs("a"), logs("<b> & \u2028"), func(ctx context.Context, s *ledger) error {
		switch s.Text {
		case "ask":
			return prompts("q")(ctx, s)
		case "sleep":
			return graph.Sleep(ctx, "nap", time.Hour)
		case "fail":
			return errBoom
		}
		return nil
	}))
}

// stocked returns a graph whose store holds a run in every condition.
func stocked(t *testing.T, store checkpoint.Store) *graph.Graph[ledger] {
	b, say := obedient()
	ctx, g := t.Context(), compile(t, b, store)
	for _, id := range []string{"done", "done with mail"} {
		done(t)(g.Start(ctx, id, ledger{}))
	}
	for _, id := range []string{"failed", "failed with mail"} {
		failed(t)(g.Start(ctx, id, ledger{Text: "fail"}))
	}
	for _, id := range []string{"paused", "cancelled"} {
		paused(t)(g.Start(ctx, id, ledger{Text: "ask"}))
	}
	paused(t)(g.Start(ctx, "sleeping", ledger{Text: "sleep"}))
	answered := paused(t)(g.Start(ctx, "answered", ledger{Text: "ask"}))
	noError(t, errors.Join(
		g.Answer(ctx, "answered", prompt.Answer(asking(t, answered, "q"), "a")),
		g.Cancel(ctx, "cancelled"),
		g.Submit(ctx, "submitted", ledger{}),
		errOf(g.Fork(ctx, "done", 1, "fork")),
		g.Queue(ctx, "done with mail", say.Message("in the inbox")),
		g.Queue(ctx, "failed with mail", say.Message("in the log")),
		g.Untyped().Advance(ctx, "failed with mail")))
	return g
}

func prunedIDs(t *testing.T, runs *graph.Runs, cfg graph.PruneConfig) (ids []string) {
	t.Helper()
	pruned, err := runs.Prune(t.Context(), cfg)
	noError(t, err)
	for _, run := range pruned {
		ids = append(ids, run.ID)
	}
	slices.Sort(ids)
	return ids
}

var finishedStatuses = []graph.Status{graph.Done, graph.Failed, graph.Cancelled}

func TestPruneTakesOnlyWhatItIsAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		cfg  graph.PruneConfig
		want []string
	}{
		"by age":          {graph.PruneConfig{OlderThan: time.Minute}, []string{"cancelled", "done"}},
		"too young":       {graph.PruneConfig{OlderThan: time.Minute + 1}, nil},
		"by status":       {graph.PruneConfig{Statuses: []graph.Status{graph.Failed}}, []string{"failed"}},
		"all that it may": {graph.PruneConfig{Statuses: finishedStatuses, Graph: "test"}, []string{"cancelled", "done", "failed"}},
		"another graph":   {graph.PruneConfig{Statuses: finishedStatuses, Graph: "other"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := stocked(t, checkpoint.NewMemory())
				runs, before := g.Runs(), exportOf(t, g.Runs())
				spared := []string{"fork", "paused", "sleeping", "answered", "submitted", "done with mail", "failed with mail"}
				sparedBefore := exportOf(t, runs, spared...)
				time.Sleep(time.Minute)

				dry := c.cfg
				dry.DryRun = true
				same(t, "dry run", prunedIDs(t, runs, dry), c.want)
				same(t, "store after a dry run", exportOf(t, runs), before)
				same(t, "pruned", prunedIDs(t, runs, c.cfg), c.want)
				for _, id := range c.want {
					errorIs(t, errOf(g.Load(t.Context(), id)), graph.ErrNotFound)
				}
				same(t, "spared runs", exportOf(t, runs, spared...), sparedBefore)
				same(t, "the fork's steps", done(t)(g.Resume(t.Context(), "fork")).Step, 3)
			})
		})
	}
}

func TestPruneRefusesToGuess(t *testing.T) {
	runs := stocked(t, checkpoint.NewMemory()).Runs()
	for words, cfg := range map[string]graph.PruneConfig{
		"give an age": {Graph: "test"},
		"negative":    {Keep: -1},
		`"paused"`:    {Statuses: []graph.Status{graph.Done, graph.Paused}},
	} {
		errorIs(t, errOf(runs.Prune(t.Context(), cfg)), nil, words)
	}
}

func TestPruneKeepsTheNewestCheckpointsWhole(t *testing.T) {
	// The text is long enough for the log to hold snapshots of its own.
	b := only(func(ctx context.Context, s *ledger) error {
		s.Count++
		s.Text = strings.Repeat(fmt.Sprint(s.Count), 3000)
		graph.AddNote(ctx, "count", s.Count)
		return nil
	})
	ctx, restart := t.Context(), restarts(t, b)
	g := restart()
	for range 15 {
		done(t)(g.Continue(ctx, "r", nil))
	}
	all, want := history(t, g, "r"), done(t)(g.Load(ctx, "r"))
	same(t, "pruned with room to spare", prunedIDs(t, g.Runs(), graph.PruneConfig{Keep: len(all)}), nil)
	for _, keep := range []int{len(all) - 1, 20, 5, 1} {
		oldest := len(all) - keep
		at, err := g.LoadAt(ctx, "r", oldest)
		noError(t, err)
		same(t, "pruned", prunedIDs(t, g.Runs(), graph.PruneConfig{Keep: keep}), []string{"r"})
		same(t, "pruned again", prunedIDs(t, g.Runs(), graph.PruneConfig{Keep: keep}), nil)

		g = restart()
		same(t, "the history is whole", reflect.DeepEqual(history(t, g, "r"), all[oldest:]), true) // cmp is slow on so many bytes
		same(t, "run", done(t)(g.Load(ctx, "r")), want)
		errorIs(t, errOf(g.LoadAt(ctx, "r", oldest-1)), graph.ErrNotFound)
		fork, err := g.Fork(ctx, "r", oldest, "fork")
		noError(t, err)
		same(t, "fork", fork.State, at.State)
		same(t, "damage", damageIn(t, g.Runs()), nil)
		noError(t, g.Runs().Delete(ctx, "fork"))
	}
	same(t, "count", done(t)(g.Continue(ctx, "r", nil)).State.Count, 16)
}

// racedStore lets something happen just after a lease is taken, or just before a delete.
type racedStore struct {
	checkpoint.Store
	acquired, deleting func()
}

func (s racedStore) Acquire(ctx context.Context, id string) (checkpoint.Lease, checkpoint.Info, error) {
	defer s.acquired()
	return s.Store.Acquire(ctx, id)
}

func (s racedStore) Delete(ctx context.Context, lease checkpoint.Lease) error {
	s.deleting()
	return s.Store.Delete(ctx, lease)
}

func TestAMessageThatRacesWithPruneIsRefusedOrSavesTheRun(t *testing.T) {
	b, say := obedient()
	ctx, store := t.Context(), checkpoint.NewMemory()
	g, cfg := compile(t, b, store), graph.PruneConfig{Statuses: finishedStatuses}
	done(t)(g.Start(ctx, "r", ledger{}))
	var queued error
	queue := func() { queued = g.Queue(ctx, "r", say.Message("x")) }

	same(t, "pruned", prunedIDs(t, graph.NewRuns(racedStore{store, queue, func() {}}), cfg), nil)
	noError(t, queued)
	same(t, "steps", done(t)(g.Resume(ctx, "r")).Step, 7)

	same(t, "pruned", prunedIDs(t, graph.NewRuns(racedStore{store, func() {}, queue}), cfg), []string{"r"})
	errorIs(t, queued, graph.ErrCancelled)
}

func TestPruneMakesRoomInAFullStore(t *testing.T) {
	ctx, g := t.Context(), compile(t, only(logs("x")), newDisk(t).reopen(checkpoint.MaxSize(256<<10)))
	big := ledger{Text: strings.Repeat("x", 8<<10)}
	var err error
	for i := 0; err == nil; i++ {
		_, err = g.Start(ctx, fmt.Sprint(i), big)
	}
	errorIs(t, err, syscall.ENOSPC)
	prunedIDs(t, g.Runs(), graph.PruneConfig{Statuses: finishedStatuses})
	done(t)(g.Start(ctx, "fits", big))
}

func TestDeleteRefusesALiveRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, g := t.Context(), inMemory(t, only(busyFor(time.Hour)))
		wait := inBackground(func() (result, error) { return g.Start(ctx, "r", ledger{}) })
		synctest.Wait()
		errorIs(t, g.Runs().Delete(ctx, "r"), graph.ErrBusy)
		done(t)(wait())
		noError(t, g.Runs().Delete(ctx, "r"))
		errorIs(t, g.Runs().Delete(ctx, "r"), graph.ErrNotFound)
	})
}
