package graph

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// Runs reads and steers the runs in a store, whichever program wrote them. It
// needs no Go types and runs no nodes. It is safe for concurrent use.
type Runs struct {
	store checkpoint.Store
	// graph, if set, refuses the runs of other graphs.
	graph string
}

// NewRuns returns the runs in a store.
func NewRuns(store checkpoint.Store) *Runs { return &Runs{store: store} }

// Store returns the store that holds the runs.
func (rs *Runs) Store() checkpoint.Store { return rs.store }

// List yields every run that matches, newest first, and reads pages of the query's
// Limit as it goes. After the error for a damaged run it goes on with the others.
func (rs *Runs) List(ctx context.Context, query checkpoint.Query) iter.Seq2[checkpoint.Info, error] {
	return func(yield func(checkpoint.Info, error) bool) {
		if rs.store == nil {
			yield(checkpoint.Info{}, fmt.Errorf("graph: %w", errNoStore))
			return
		}
		query := query
		query.Limit = cmp.Or(query.Limit, listPageSize)
		for {
			page, err := rs.store.List(ctx, query)
			for _, info := range page {
				if !yield(info, nil) {
					return
				}
				query.Before = info.Serial
			}
			if err != nil && (!yield(checkpoint.Info{}, err) || !errors.Is(err, ErrDamaged)) || len(page) < query.Limit {
				return
			}
		}
	}
}

const listPageSize = 256

// Load reads a run, live or not, with the answers and messages that it has accepted.
// It costs the size of the state and the current step, not the history's length.
func (rs *Runs) Load(ctx context.Context, id string) (Run[json.RawMessage], error) {
	facts, info, err := rs.load(ctx, id)
	if err != nil {
		return Run[json.RawMessage]{}, runError(id, err)
	}
	return rawView(id, facts, info.Leased)
}

// Pause asks a live run to stop after its current step, at every depth, and does
// not wait for it. A run that crashed is paused at once, and any other is left as
// it is. [Graph.Resume] carries it on.
func (rs *Runs) Pause(ctx context.Context, id string) error {
	info, err := rs.info(ctx, id)
	if err == nil && Status(info.Status) == Running {
		err = rs.signal(ctx, id, record.SignalPause)
	}
	return runError(id, err)
}

// Cancel ends a run for good. The contexts of a live run's tasks are cancelled, and
// its owner returns [ErrCancelled]; Cancel does not wait for that. Cancelling twice
// is no error, but a run that is done, with no message queued, is [ErrDone].
func (rs *Runs) Cancel(ctx context.Context, id string) error {
	facts, _, err := rs.load(ctx, id)
	switch {
	case err != nil || facts.Status == record.Cancelled:
	case facts.Status == record.Done && len(facts.Queue) == 0 && !facts.Cancelling:
		err = ErrDone
	default:
		err = rs.signal(ctx, id, record.SignalCancel)
	}
	return runError(id, err)
}

// Wake asks [Serve] or a cluster's worker to resume a paused or failed run, and
// runs nothing here.
func (rs *Runs) Wake(ctx context.Context, id string) error {
	info, err := rs.info(ctx, id)
	switch {
	case err != nil:
	case Status(info.Status) == Cancelled:
		err = ErrCancelled
	case Status(info.Status) == Paused || Status(info.Status) == Failed:
		err = post(ctx, rs.store, id, checkpoint.Any, record.Record{Signal: record.SignalWake})
	}
	return runError(id, err)
}

// signal posts a pause or a cancel, and carries it out if the run has no owner.
func (rs *Runs) signal(ctx context.Context, id string, signal record.Signal) error {
	if err := post(ctx, rs.store, id, checkpoint.Any, record.Record{Signal: signal}); err != nil {
		return err
	}
	// The caller may be an observer, which cannot be given events while it runs.
	r, err := rs.acquire(context.WithValue(ctx, hooksKey{}, nil), id)
	if errors.Is(err, ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	defer r.close()
	return r.settle()
}

func (rs *Runs) checkID(id string) error {
	if rs.store == nil {
		return errNoStore
	}
	return checkID(id)
}

func checkID(id string) error {
	if err := checkpoint.CheckID(id); err != nil {
		return fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	return nil
}

func (rs *Runs) info(ctx context.Context, id string) (checkpoint.Info, error) {
	if err := rs.checkID(id); err != nil {
		return checkpoint.Info{}, err
	}
	info, err := rs.store.Info(ctx, id)
	if err == nil && rs.graph != "" && info.Graph != rs.graph {
		err = fmt.Errorf("%w: it belongs to graph %q, not %q", ErrIncompatible, info.Graph, rs.graph)
	}
	return info, err
}

func (rs *Runs) load(ctx context.Context, id string) (*record.Run, checkpoint.Info, error) {
	info, err := rs.info(ctx, id)
	if err != nil {
		return nil, info, err
	}
	facts, err := record.LoadWithInbox(ctx, rs.store, info)
	return facts, info, err
}

// acquire becomes a stored run's owner. The caller closes it.
func (rs *Runs) acquire(ctx context.Context, id string) (*owner, error) {
	if err := cmp.Or(rs.checkID(id), ctx.Err()); err != nil {
		return nil, err
	}
	lease, info, err := rs.store.Acquire(ctx, id)
	if err != nil {
		return nil, err
	}
	r := newOwner(ctx, rs.store, id)
	if err := r.take(ctx, lease, info); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func rawView(id string, facts *record.Run, live bool) (Run[json.RawMessage], error) {
	data, err := stateJSON(&facts.Root)
	if err != nil {
		return Run[json.RawMessage]{}, runError(id, err)
	}
	run := view[json.RawMessage](id, facts, live)
	run.State = data
	return run, nil
}

func stateJSON(frame *record.Frame) ([]byte, error) {
	data, err := frame.State.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("%w: the changes up to checkpoint %d do not apply: %w", ErrDamaged, frame.Step, err)
	}
	return data, nil
}
