// Package dispatch finds the runs that need an owner, and paces the attempts at
// them. What then carries a run on is its caller's: a goroutine or a queued job.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// Config holds the settings that graph.ServeConfig documents.
type Config struct {
	MaxRuns     int
	Poll, Grace time.Duration
	OnError     func(id string, err error)
}

const defaultMaxRuns = 64

// Graph is graph.Untyped, whose package imports this one.
type Graph[R Runs] interface {
	comparable
	Name() string
	Runs() R
	Advance(ctx context.Context, id string) error
}

// Runs is graph.Runs.
type Runs interface {
	Store() checkpoint.Store
	List(ctx context.Context, query checkpoint.Query) iter.Seq2[checkpoint.Info, error]
}

type source struct {
	Runs
	advance func(ctx context.Context, id string) error
	// complaints spaces the reports of a listing that keeps failing.
	complaints backoff
}

// Run is a due run as it was listed. Any write or message makes it another value.
type Run struct {
	Graph  string `json:"graph"`
	ID     string `json:"run"`
	Serial int64  `json:"serial"`
	Next   int64  `json:"next"`
	Posted int64  `json:"posted"`
	// Fresh says that nobody has worked on the run yet.
	Fresh bool `json:"-"`
}

// Dispatcher watches the runs of a set of graphs.
type Dispatcher struct {
	// Config has its defaults filled in.
	Config
	sources  map[string]*source
	attempts attempts
	roused   chan struct{}
	suspects chan struct{}
}

// New checks the settings and the graphs.
func New[G Graph[R], R Runs](cfg Config, graphs []G) (*Dispatcher, error) {
	switch {
	case len(graphs) == 0:
		return nil, errors.New("there is no graph to serve")
	case cfg.MaxRuns < 0 || cfg.Poll < 0 || cfg.Grace < 0:
		return nil, errors.New("MaxRuns, Poll and Grace cannot be negative")
	}
	d := &Dispatcher{Config: cfg, sources: map[string]*source{}, roused: make(chan struct{}, 1), suspects: make(chan struct{}, 1)}
	poll := time.Minute
	for i, g := range graphs {
		var zero G
		switch {
		case g == zero:
			return nil, fmt.Errorf("graph %d of %d is not compiled", i+1, len(graphs))
		case g.Runs().Store() == nil:
			return nil, fmt.Errorf("graph %q has no store; set Config.Store", g.Name())
		case d.sources[g.Name()] != nil:
			return nil, fmt.Errorf("two graphs are named %q", g.Name())
		case !inProcess(g.Runs().Store()):
			poll = time.Second
		}
		d.sources[g.Name()] = &source{Runs: g.Runs(), advance: g.Advance}
	}
	d.MaxRuns, d.Poll = cmp.Or(d.MaxRuns, defaultMaxRuns), cmp.Or(d.Poll, poll)
	if d.OnError == nil {
		d.OnError = func(id string, err error) { slog.Error("reeve: background work failed", "run", id, "error", err) }
	}
	return d, nil
}

// inProcess reports a store that loses no notification and whose leases never lapse.
func inProcess(store checkpoint.Store) bool {
	switch store.(type) {
	case *checkpoint.Bolt, *checkpoint.Memory:
		return true
	}
	return false
}

// Advance carries a run on if it is still due, and reports what goes wrong.
func (d *Dispatcher) Advance(ctx context.Context, run Run) {
	s := d.sources[run.Graph]
	// Looking first spares others an ErrBusy from a lease taken for nothing.
	info, err := s.Store().Info(ctx, run.ID)
	if err == nil && info.Graph == run.Graph && !info.Leased && isDue(info, time.Now()) {
		if err = s.advance(context.WithValue(ctx, suspectsKey{}, d.suspects), run.ID); err != nil && s.wasOvertaken(ctx, run.ID, err) {
			err = nil
		}
	} else if errors.Is(err, checkpoint.ErrNotFound) {
		err = nil
	}
	d.attempts.note(run, err != nil)
	if err != nil && (ctx.Err() == nil || !errors.Is(err, ctx.Err())) {
		d.OnError(run.ID, err)
	}
}

// wasOvertaken reports an error that only says that someone else has taken,
// deleted or cancelled the run. It asks the store, since a node may return any error.
func (s *source) wasOvertaken(ctx context.Context, id string, cause error) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	info, err := s.Store().Info(ctx, id)
	if err != nil {
		return errors.Is(err, checkpoint.ErrNotFound)
	}
	status := record.Status(info.Status)
	return status == record.Cancelled || status != record.Failed && errors.Is(cause, checkpoint.ErrBusy)
}

func isDue(info checkpoint.Info, now time.Time) bool {
	return info.Posted > info.Acked || !info.Wake.IsZero() && !info.Wake.After(now)
}

// Offered notes that a run has been left to others, so that it is offered ever
// more rarely if nothing comes of it.
func (d *Dispatcher) Offered(run Run) { d.attempts.note(run, false) }

type suspectsKey struct{}

// Suspects returns the one slot, shared by all of a dispatcher's graphs, for a run
// that may have crashed the process. Outside a dispatcher it returns otherwise.
func Suspects(ctx context.Context, otherwise chan struct{}) chan struct{} {
	if slot, ok := ctx.Value(suspectsKey{}).(chan struct{}); ok {
		return slot
	}
	return otherwise
}
