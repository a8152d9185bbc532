package graph_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

const crashingStoreVariable = "REEVE_TEST_CRASHING_STORE"

// Both runs are at work whenever the process dies, unless Serve keeps them apart.
func TestServeSetsAsideOnlyTheRunThatKillsTheProcess(t *testing.T) {
	if path := os.Getenv(crashingStoreVariable); path != "" {
		serveUntilKilled(t, path)
		return
	}
	t.Parallel()
	setAside(t, map[string]string{"poison": "one", "innocent": "one"})
	setAside(t, map[string]string{"poison": "one", "innocent": "two"})
}

// setAside takes the name of each run's graph.
func setAside(t *testing.T, graphs map[string]string) {
	ctx, d := t.Context(), newDisk(t)
	store := d.reopen()
	for id, name := range graphs {
		noError(t, compile(t, lone(name, logs("")), store).Submit(ctx, id, ledger{}))
	}
	d.close()

	deaths := 0
	for ; ; deaths++ {
		child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		child.Env = append(os.Environ(), crashingStoreVariable+"="+d.path, fmt.Sprint("DEATHS=", deaths))
		out, err := child.CombinedOutput()
		if err == nil {
			break
		}
		if len(out) > 0 || deaths > 10 {
			t.Fatalf("after %d deaths: %v\n%s", deaths, err, out)
		}
	}
	same(t, "deaths", deaths, 5)
	store = d.reopen()
	for id, name := range graphs {
		g := compile(t, lone(name, logs("fixed")), store)
		if id != "poison" {
			logIs(t, done(t)(g.Load(ctx, id)), "survived")
			continue
		}
		errorIs(t, errors.New(failed(t)(g.Load(ctx, id)).Error), nil, "set aside", "5 times")
		logIs(t, done(t)(g.Resume(ctx, id)), "fixed")
	}
}

func serveUntilKilled(t *testing.T, path string) {
	store, err := checkpoint.Open(path)
	noError(t, err)
	defer func() { noError(t, store.Close()) }()
	together := os.Getenv("DEATHS") == "0" || os.Getenv("DEATHS") == "1"
	innocent, poisoned := make(chan struct{}), make(chan struct{})
	node := func(ctx context.Context, s *ledger) error {
		if graph.RunID(ctx) == "poison" {
			close(poisoned)
			if together {
				<-innocent
			}
			time.Sleep(50 * time.Millisecond) // time for an innocent run to start, if it may
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
		if close(innocent); together {
			select {}
		}
		select {
		case <-poisoned:
			select {}
		case <-time.After(200 * time.Millisecond): // time for the poison to start, if it may
		}
		s.Log = append(s.Log, "survived")
		return nil
	}
	s := startServing(t, graph.ServeConfig{}, compile(t, lone("one", node), store).Untyped(), compile(t, lone("two", node), store).Untyped())
	defer s.stop()
	for ; ; time.Sleep(10 * time.Millisecond) {
		running, err := store.List(t.Context(), checkpoint.Query{Status: string(graph.Running)})
		if noError(t, err); len(running) == 0 {
			return
		}
	}
}
