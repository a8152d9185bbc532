package graph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/shape"
	"github.com/reeve-go/reeve/internal/state"
)

// Config says where runs are kept and how much they may do.
type Config struct {
	// Store keeps the runs. If it is nil, nothing is recorded and no run can pause.
	Store checkpoint.Store
	// MaxSteps is the most steps that one call, or one queued turn, may commit.
	// The default is 1,000.
	MaxSteps int
	// MaxParallel is the most tasks of one step that run at once. The default is 64.
	MaxParallel int
	// Context, if set, adds a run's dependencies to ctx on every start and resume,
	// also in the background. It must return a context derived from ctx.
	Context func(ctx context.Context, id string) (context.Context, error)
}

// Graph is a compiled graph. It is safe for concurrent use, by any number of runs.
//
// The methods that run it return when the run is done, paused or failed. A pause
// is a status with a nil error. A failure returns the run as it stands and an
// error that wraps the cause.
type Graph[S any] struct {
	name         string
	config       Config
	plan         *state.Plan[S]
	nodes        map[string]*node[S]
	entry        *node[S]
	joins        []join[S]
	inputs       map[string]inputSpec[S]
	pausesBefore bool
	version      int
	migrations   map[int]Migration
	shape        shape.Graph
	shapeJSON    json.RawMessage
	runs         Runs
	// suspect is held while a run that may have crashed the process is tried again.
	suspect chan struct{}
}

// Start makes a run from a copy of s and runs it. An ID in use is [ErrExists].
func (g *Graph[S]) Start(ctx context.Context, id string, s S) (Run[S], error) {
	run, err := g.start(ctx, id, &s, (*level[S]).execute)
	if run.ID == "" && errors.Is(err, ErrExists) {
		err = fmt.Errorf("%w; Resume or Continue it, or pick another ID", ErrExists)
	}
	return run, runError(id, err)
}

// Submit makes a run from a copy of s and runs nothing. [Serve], a cluster's
// worker or [Graph.Resume] takes it up.
func (g *Graph[S]) Submit(ctx context.Context, id string, s S) error {
	_, err := g.start(ctx, id, &s, (*level[S]).handOver)
	return runError(id, err)
}

// action is what a call does with a run that it has made ready.
type action[S any] func(*level[S], context.Context) (Run[S], error)

func (g *Graph[S]) start(ctx context.Context, id string, s *S, then action[S]) (Run[S], error) {
	if g.config.Store != nil {
		if err := checkID(id); err != nil {
			return Run[S]{}, err
		}
	}
	if err := ctx.Err(); err != nil {
		return Run[S]{}, err
	}
	r := newOwner(ctx, g.config.Store, id)
	defer r.close()
	r.begin(g.name, g.shapeJSON)
	root := &level[S]{g: g, nest: r.rootNest()}
	if err := root.begin(s); err != nil {
		return Run[S]{}, err
	}
	return then(root, ctx)
}

// Resume stores the answers and carries on a run that paused, failed, crashed or
// lost its context, with fresh retry and step budgets. Each unfinished task runs
// from its top, unless all it waits for is still unanswered. On a done run Resume
// returns the result. If any answer is bad, none is taken and nothing runs.
func (g *Graph[S]) Resume(ctx context.Context, id string, answers ...Answer) (Run[S], error) {
	return g.own(ctx, id, func(root *level[S]) (Run[S], error) {
		r := root.run
		if err := root.adoptInbox(); err != nil {
			return Run[S]{}, err
		}
		if len(answers) > 0 {
			if err := r.answer(func() ([]record.Answer, error) { return checkAnswers(r.facts, answers) }); err != nil {
				return root.view(), err
			}
		}
		if r.over() {
			return root.settle()
		}
		r.resuming = true
		return root.execute(ctx)
	})
}

// Update edits the state of a run that is not live, as a new checkpoint, and runs
// nothing. The tasks keep their questions and results. An edit to an untagged
// path that a finished task changed is [ErrConflict]. The run is then paused, or
// still done.
func (g *Graph[S]) Update(ctx context.Context, id string, edit func(*S)) (Run[S], error) {
	return g.own(ctx, id, func(root *level[S]) (Run[S], error) { return root.update(infallible(edit)) })
}

// Answer stores answers and runs nothing here. See [Runs.Answer].
func (g *Graph[S]) Answer(ctx context.Context, id string, answers ...Answer) error {
	return g.runs.Answer(ctx, id, answers...)
}

// Pause asks a live run to stop after its current step. See [Runs.Pause].
func (g *Graph[S]) Pause(ctx context.Context, id string) error { return g.runs.Pause(ctx, id) }

// Cancel ends a run for good. See [Runs.Cancel].
func (g *Graph[S]) Cancel(ctx context.Context, id string) error { return g.runs.Cancel(ctx, id) }

// Fork makes a new run from a checkpoint. See [Runs.Fork].
func (g *Graph[S]) Fork(ctx context.Context, id string, step int, newID string) (Run[S], error) {
	facts, err := g.runs.fork(ctx, id, step, newID)
	return g.decode(newID, facts, false, runError(id, err))
}

// Load reads a run, live or not. It leaves out stored fields that S lacks.
func (g *Graph[S]) Load(ctx context.Context, id string) (Run[S], error) {
	facts, info, err := g.runs.load(ctx, id)
	return g.decode(id, facts, info.Leased, runError(id, err))
}

// LoadAt reads a run as of a checkpoint. See [Runs.LoadAt].
func (g *Graph[S]) LoadAt(ctx context.Context, id string, step int) (Run[S], error) {
	facts, info, err := g.runs.loadAt(ctx, id, step)
	return g.decode(id, facts, info.Leased, runError(id, err))
}

// decode gives loaded facts their type, unless loading them failed.
func (g *Graph[S]) decode(id string, facts *record.Run, live bool, err error) (Run[S], error) {
	if err != nil {
		return Run[S]{}, err
	}
	if err := g.migrateInPlace(facts); err != nil {
		return Run[S]{}, runError(id, err)
	}
	raw, err := rawView(id, facts, live)
	if err != nil {
		return Run[S]{}, err
	}
	var s S
	if err := g.plan.DecodeKnown(raw.State, &s); err != nil {
		return Run[S]{}, runError(id, fmt.Errorf("%w: %w", ErrIncompatible, err))
	}
	return withState(raw, s), nil
}

// History yields a run's checkpoints, oldest first. See [Runs.History].
func (g *Graph[S]) History(ctx context.Context, id string) iter.Seq2[Checkpoint, error] {
	return g.runs.History(ctx, id)
}

// Runs returns the operations that need no Go types, on this graph's store.
func (g *Graph[S]) Runs() *Runs { return NewRuns(g.config.Store) }

// DOT draws the graph for Graphviz, as the same bytes every time.
func (g *Graph[S]) DOT() string { return g.shape.DOT(nil) }

// Mermaid draws the graph as a Mermaid flowchart, as the same bytes every time.
func (g *Graph[S]) Mermaid() string { return g.shape.Mermaid(nil) }

// own leases a stored run and lends it to use.
func (g *Graph[S]) own(ctx context.Context, id string, use func(*level[S]) (Run[S], error)) (Run[S], error) {
	r, err := g.runs.acquire(ctx, id)
	if err != nil {
		return Run[S]{}, runError(id, err)
	}
	defer r.close()
	root, err := g.adopt(r.rootNest())
	if err != nil {
		return Run[S]{}, runError(id, err)
	}
	run, err := use(root)
	return run, runError(id, err)
}
