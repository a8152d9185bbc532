package graph_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// served is a call of Serve in the background.
type served struct {
	// stop returns once Serve has.
	stop func()

	mu      sync.Mutex
	reports map[string][]error
}

func startServing(t *testing.T, cfg graph.ServeConfig, graphs ...graph.Untyped) *served {
	s := &served{reports: map[string][]error{}}
	cfg.OnError = func(id string, err error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reports[id] = append(s.reports[id], err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- graph.Serve(ctx, cfg, graphs...) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.stop)
	return s
}

func (s *served) reported(id string) []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reports[id]
}

// passTime lets a bubble's clock run, and its goroutines settle.
func passTime(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// busyFor is a node that takes its time.
func busyFor(d time.Duration) graph.Node[ledger] {
	return func(ctx context.Context, s *ledger) error {
		select {
		case <-time.After(d):
			s.Count++
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// unreliableStore announces nothing, and fails to list while it is down.
type unreliableStore struct {
	checkpoint.Store
	down     atomic.Bool
	listings atomic.Int64
}

func (s *unreliableStore) Watch(string, func()) func() { return func() {} }

func (s *unreliableStore) List(ctx context.Context, q checkpoint.Query) ([]checkpoint.Info, error) {
	if s.listings.Add(1); s.down.Load() {
		return nil, errBoom
	}
	return s.Store.List(ctx, q)
}

func TestServeTakesUpSubmittedAnsweredAndWokenRunsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, fixed := t.Context(), false
		g := inMemory(t, chain(prompts("name"), func(context.Context, *ledger) error {
			if !fixed {
				return errBoom
			}
			return nil
		}))
		noError(t, g.Submit(ctx, "r", ledger{}))
		s := startServing(t, graph.ServeConfig{}, g.Untyped())
		synctest.Wait()
		run := paused(t)(g.Load(ctx, "r"))

		noError(t, g.Answer(ctx, "r", prompt.Answer(asking(t, run, "name"), "x")))
		synctest.Wait()
		failed(t)(g.Load(ctx, "r"))

		fixed = true
		noError(t, g.Runs().Wake(ctx, "r"))
		synctest.Wait()
		logIs(t, done(t)(g.Load(ctx, "r")), "name=x")

		noError(t, g.SubmitTurn(ctx, "r", func(s *ledger) { s.Text = "again" }))
		synctest.Wait()
		same(t, "text", paused(t)(g.Load(ctx, "r")).State.Text, "again")
		same(t, "reports", len(s.reported("r")), 1)
		errorIs(t, s.reported("r")[0], errBoom)
	})
}

func TestServeLeavesFailedAndHeldRunsAndOtherGraphsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store, calls := t.Context(), checkpoint.NewMemory(), 0
		g := compile(t, only(func(context.Context, *ledger) error { calls++; return errBoom }), store)
		failed(t)(g.Start(ctx, "failed", ledger{}))
		noError(t, g.Submit(ctx, "held", ledger{}))
		noError(t, g.Pause(ctx, "held"))
		noError(t, compile(t, lone("other", logs("x")), store).Submit(ctx, "other", ledger{}))
		s := startServing(t, graph.ServeConfig{}, g.Untyped())
		passTime(time.Hour)
		same(t, "calls", calls, 1)
		s.stop()
		same(t, "reports", len(s.reports), 0)
	})
}

// lone builds a graph of one node under another name than "test".
func lone(name string, node graph.Node[ledger]) *builder {
	b := graph.New[ledger](name)
	b.AddNode("n", node)
	b.SetEntry("n")
	b.AddEdge("n", graph.End)
	return b
}

func TestServeBoundsConcurrencyAndTakesOldRunsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := inMemory(t, only(busyFor(time.Second)))
		for i := range 10 {
			noError(t, g.Submit(t.Context(), fmt.Sprint(i), ledger{}))
		}
		startServing(t, graph.ServeConfig{MaxRuns: 3}, g.Untyped())
		for second := 1; second <= 4; second++ {
			passTime(time.Second)
			for i := range 10 {
				run, err := g.Load(t.Context(), fmt.Sprint(i))
				noError(t, err)
				same(t, fmt.Sprintf("run %d done after %d s", i, second), run.Status == graph.Done, i < 3*second)
			}
		}
	})
}

func TestServeHandsOverItsRunsWhenItStops(t *testing.T) {
	for grace, want := range map[time.Duration]graph.Status{0: graph.Running, time.Minute: graph.Running, time.Hour: graph.Done} {
		synctest.Test(t, func(t *testing.T) {
			g := inMemory(t, chain(logs("a"), busyFor(30*time.Minute)))
			noError(t, g.Submit(t.Context(), "r", ledger{}))
			for range 8 { // more often than a run may crash
				s := startServing(t, graph.ServeConfig{Grace: grace}, g.Untyped())
				synctest.Wait()
				s.stop()
				same(t, "reports", len(s.reports), 0)
				expect[ledger](t, want)(g.Load(t.Context(), "r"))
			}
			same(t, "state", done(t)(g.Resume(t.Context(), "r")).State, ledger{Log: []string{"a"}, Count: 1})
		})
	}
}

func TestServeBacksOffFromRunsThatCannotAdvance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, store := t.Context(), checkpoint.NewMemory()
		old, g := compile(t, only(logs("old")), store), compile(t, chain(logs("a")), store)
		for i := range 5 {
			noError(t, old.Submit(ctx, fmt.Sprint("stranded", i), ledger{}))
		}
		noError(t, g.Submit(ctx, "damaged", ledger{}))
		appendRubbish(t, store, "damaged")
		noError(t, g.Submit(ctx, "sound", ledger{}))

		s := startServing(t, graph.ServeConfig{MaxRuns: 1}, g.Untyped())
		synctest.Wait()
		done(t)(g.Load(ctx, "sound"))
		passTime(10 * time.Minute)
		for id, kind := range map[string]error{"stranded0": graph.ErrIncompatible, "damaged": graph.ErrDamaged} {
			reports := s.reported(id)
			if len(reports) < 20 || len(reports) > 30 {
				t.Fatalf("%s was tried %d times in ten minutes, want about every 30 s", id, len(reports))
			}
			errorIs(t, reports[0], kind, id)
		}
		s.stop()
		logIs(t, done(t)(old.Resume(ctx, "stranded0")), "old")
	})
}

func TestServePollsBehindLostNewsAndRidesOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &unreliableStore{Store: checkpoint.NewMemory()}
		g := compile(t, only(logs("x")), store)
		store.down.Store(true)
		s := startServing(t, graph.ServeConfig{}, g.Untyped())
		noError(t, g.Submit(t.Context(), "r", ledger{}))
		passTime(10 * time.Minute)
		if listings, reports := store.listings.Load(), len(s.reported("")); listings > 601 || reports > 30 {
			t.Errorf("%d listings and %d reports in ten minutes", listings, reports)
		}
		errorIs(t, s.reported("")[0], errBoom)
		store.down.Store(false)
		passTime(time.Second)
		done(t)(g.Load(t.Context(), "r"))
	})
}

func TestServeRetriesARunWhoseDependenciesAreDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		up := time.Now().Add(time.Minute)
		g, err := only(logs("x")).Compile(graph.Config{
			Store: checkpoint.NewMemory(),
			Context: func(ctx context.Context, _ string) (context.Context, error) {
				if time.Now().Before(up) {
					return nil, errBoom
				}
				return ctx, nil
			},
		})
		noError(t, err)
		noError(t, g.Submit(t.Context(), "r", ledger{}))
		s := startServing(t, graph.ServeConfig{}, g.Untyped())
		passTime(90 * time.Second)
		done(t)(g.Load(t.Context(), "r"))
		errorIs(t, s.reported("r")[0], errBoom)
	})
}

func TestServeDoesNotReportACancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := inMemory(t, only(busyFor(time.Hour)))
		s := startServing(t, graph.ServeConfig{}, g.Untyped())
		noError(t, g.Submit(t.Context(), "r", ledger{}))
		synctest.Wait()
		noError(t, g.Cancel(t.Context(), "r"))
		synctest.Wait()
		expect[ledger](t, graph.Cancelled)(g.Load(t.Context(), "r"))
		noError(t, errors.Join(s.reported("r")...))
	})
}

func TestServeRefusesWhatItCannotServe(t *testing.T) {
	ctx, g := t.Context(), inMemory(t, only(logs("x"))).Untyped()
	errorIs(t, graph.Serve(ctx, graph.ServeConfig{}), nil, "no graph")
	errorIs(t, graph.Serve(ctx, graph.ServeConfig{}, g, graph.Untyped{}), nil, "graph 2 of 2")
	errorIs(t, graph.Serve(ctx, graph.ServeConfig{}, g, g), nil, `two graphs are named "test"`)
	errorIs(t, graph.Serve(ctx, graph.ServeConfig{MaxRuns: -1}, g), nil, "negative")
	errorIs(t, graph.Serve(ctx, graph.ServeConfig{}, compile(t, only(logs("x")), nil).Untyped()), nil, "Config.Store")

	d := newDisk(t)
	g = compile(t, only(logs("x")), d.reopen()).Untyped()
	d.close()
	errorIs(t, graph.Serve(ctx, graph.ServeConfig{}, g), checkpoint.ErrClosed)
}
