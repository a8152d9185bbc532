// Package graphtest tests graphs and their nodes. [FailEveryWrite] shows that a
// graph survives a crash at any point, and [RunNode] runs one node with scripted
// answers.
package graphtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/state"
)

// Trial is one run of a graph, from its start to its end.
type Trial[S any] struct {
	// Compile makes the graph, as a process does when it starts.
	Compile func(checkpoint.Store) (*graph.Graph[S], error)
	Input   S
	// Answer answers a question. It may be asked the same one again after a fault.
	Answer func(graph.OpenQuestion) graph.Answer
	// Ignore, if set, clears what may differ between two runs, such as times.
	Ignore func(*S)
	// Check, if set, looks at the ended run and at the world outside it, such as
	// whether a refund was paid once.
	Check func(graph.Run[S]) error
}

// FailEveryWrite runs a trial undisturbed, and then again for each of its writes to
// a bbolt file: once dying just before the write lands and once just after. Each
// time it reopens the file, compiles the graph anew and carries the run on to its
// end. The test fails unless the run ends with the same status, state and path as
// the undisturbed one, and makes no effect again that it had recorded.
//
// newTrial is called for every run, so that each has fresh fakes. The call that was
// in flight at the fault does repeat, with the same [graph.IdempotencyKey]. Sleeps
// are waited out, so put a graph that has them in a [testing/synctest] bubble.
// FailEveryWrite returns the number of writes.
func FailEveryWrite[S any](t testing.TB, newTrial func() Trial[S]) int {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trial.db")
	undisturbed := &fault{}
	want, err := newTrial().play(t.Context(), path, undisturbed)
	if err != nil {
		t.Fatalf("undisturbed: %v", err)
	}
	// Parallel tasks share commits, so their number varies: go on until one is not reached.
	for write, reached := 1, true; reached; write++ {
		for _, f := range []*fault{{write: write}, {write: write, lands: true}} {
			got, err := newTrial().play(t.Context(), path, f)
			if err != nil {
				t.Fatalf("%v: %v", f, err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%v: the run ended differently (-undisturbed +disturbed):\n%s", f, diff)
			}
			reached = f.struck
		}
	}
	return undisturbed.writes
}

// ending is what two runs of a trial must share.
type ending struct {
	Status graph.Status
	State  any // decoded JSON, which any state type can be compared as
	Path   [][]string
}

const (
	runID = "trial"
	// maxCalls stops a run that pauses for ever.
	maxCalls = 10_000
)

func (trial Trial[S]) play(ctx context.Context, path string, f *fault) (ending, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return ending{}, err
	}
	effects := &effectLog{recorded: map[string]bool{}}
	ctx = graph.Trace(ctx, effects.trace)
	for range maxCalls {
		end, err := trial.process(ctx, path, f)
		if end.Status != "" || err != nil && !errors.Is(err, errFault) {
			return end, errors.Join(err, effects.repeated)
		}
	}
	return ending{}, fmt.Errorf("the run has not ended after %d resumes", maxCalls)
}

// process is one program's life. It gives an ending only if the run had ended.
func (trial Trial[S]) process(ctx context.Context, path string, f *fault) (end ending, err error) {
	store, err := checkpoint.Open(path)
	if err != nil {
		return ending{}, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	g, err := trial.Compile(&faultyStore{Store: store, fault: f})
	if err != nil {
		return ending{}, err
	}
	run, err := g.Load(ctx, runID)
	switch {
	case errors.Is(err, graph.ErrNotFound):
		run, err = g.Start(ctx, runID, trial.Input)
	case err != nil:
	case run.Status == graph.Running || run.Status == graph.Paused:
		run, err = trial.resume(ctx, g, run)
	default:
		return trial.ending(ctx, g, run)
	}
	if run.Status == graph.Failed {
		return ending{}, nil // the next process finds it so
	}
	return ending{}, err
}

func (trial Trial[S]) resume(ctx context.Context, g *graph.Graph[S], run graph.Run[S]) (graph.Run[S], error) {
	var answers []graph.Answer
	for _, question := range run.Questions {
		if trial.Answer == nil {
			return run, fmt.Errorf("the run asks %q, and the trial has no Answer func", question.Name)
		}
		answers = append(answers, trial.Answer(question))
	}
	if run.Status == graph.Paused && len(answers) == 0 {
		time.Sleep(time.Until(run.Wake))
	}
	return g.Resume(ctx, runID, answers...)
}

func (trial Trial[S]) ending(ctx context.Context, g *graph.Graph[S], run graph.Run[S]) (ending, error) {
	end := ending{Status: run.Status}
	for c, err := range g.History(ctx, runID) {
		if err != nil {
			return end, err
		}
		end.Path = append(end.Path, c.Next)
	}
	if trial.Check != nil {
		if err := trial.Check(run); err != nil {
			return end, fmt.Errorf("check: %w", err)
		}
	}
	if trial.Ignore != nil {
		trial.Ignore(&run.State)
	}
	var err error
	end.State, err = asJSON(&run.State)
	return end, err
}

func asJSON[S any](s *S) (any, error) {
	plan, err := state.For[S]()
	if err != nil {
		return nil, err
	}
	var accepted S
	if err := plan.Accept(&accepted, s); err != nil {
		return nil, err
	}
	data, err := plan.Encode(nil, &accepted)
	if err != nil {
		return nil, err
	}
	return state.DecodeExact(data)
}

// effectLog notices an effect that is made again after it was recorded.
type effectLog struct {
	mu       sync.Mutex
	recorded map[string]bool
	repeated error
}

func (l *effectLog) trace(_ context.Context, begin graph.Event) graph.Span {
	if begin.Kind != graph.EffectEvent {
		return graph.Span{}
	}
	key := string(begin.Data)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recorded[key] {
		l.repeated = fmt.Errorf("effect %q of task %q was made again after it was recorded", begin.Name, begin.Path)
	}
	return graph.Span{End: func(end graph.Event) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.recorded[key] = end.Status == graph.Done
	}}
}
