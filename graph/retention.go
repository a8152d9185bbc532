package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// PruneConfig says which runs [Runs.Prune] takes, and what it does to them. A run
// must meet every condition. At least one of Statuses, OlderThan and Keep must be set.
type PruneConfig struct {
	// Graph, if set, takes only the runs of that graph.
	Graph string
	// Statuses may hold Done, Cancelled and Failed. The default is the first two,
	// because a failed run can still be resumed.
	Statuses []Status
	// OlderThan takes only the runs whose last record is at least this old.
	OlderThan time.Duration
	// Keep, if set, cuts each run's history to that many of its newest checkpoints.
	// Otherwise the run is deleted.
	Keep int
	// DryRun reports what would be done, and changes nothing.
	DryRun bool
}

// Pruned is a run that [Runs.Prune] deleted or cut.
type Pruned struct {
	ID     string `json:"id"`
	Graph  string `json:"graph"`
	Status Status `json:"status"`
	// Deleted says that the whole run is gone, and not only its older history.
	Deleted bool `json:"deleted"`
	// Records counts those removed from its log.
	Records int64 `json:"records"`
}

func (cfg *PruneConfig) check() error {
	switch {
	case cfg.OlderThan < 0 || cfg.Keep < 0:
		return errors.New("the age and the number of checkpoints to keep cannot be negative")
	case cfg.OlderThan == 0 && cfg.Keep == 0 && len(cfg.Statuses) == 0:
		return errors.New("give an age, a status or a number of checkpoints to keep")
	case len(cfg.Statuses) == 0:
		cfg.Statuses = []Status{Done, Cancelled}
	}
	for _, status := range cfg.Statuses {
		if status != Done && status != Cancelled && status != Failed {
			return fmt.Errorf("only done, cancelled and failed runs can be pruned, not %q ones", status)
		}
	}
	return nil
}

// Prune deletes finished runs or cuts their histories, while other runs go on. It
// never touches a run that is running, paused or owned, or that holds a message
// that has not had its turn. A fork has its own copy of its history, and so loses
// nothing with its source.
//
// It returns what it did, also beside an error. A damaged run is left and named in
// the error, and does not stop the others from being pruned.
func (rs *Runs) Prune(ctx context.Context, cfg PruneConfig) ([]Pruned, error) {
	if err := cfg.check(); err != nil {
		return nil, fmt.Errorf("graph: prune: %w", err)
	}
	var all []Pruned
	var problems []error
	for info, err := range rs.List(ctx, checkpoint.Query{Graph: cfg.Graph}) {
		if err == nil {
			var pruned Pruned
			if pruned, err = rs.prune(ctx, cfg, info); pruned.Records > 0 {
				all = append(all, pruned)
			}
			err = runError(info.ID, err)
		}
		if err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, ErrBusy) {
			continue
		}
		if problems = append(problems, err); !isUnreadable(err) {
			break
		}
	}
	return all, errors.Join(problems...)
}

// isUnreadable reports an error that concerns one run, and not the whole store.
func isUnreadable(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat)
}

// prune decides without the lease, and then acts only if the run has not changed.
func (rs *Runs) prune(ctx context.Context, cfg PruneConfig, info checkpoint.Info) (Pruned, error) {
	if ok, err := rs.isPrunable(ctx, cfg, info); !ok {
		return Pruned{}, err
	}
	pruned := Pruned{ID: info.ID, Graph: info.Graph, Status: Status(info.Status), Deleted: true, Records: info.Next - info.First}
	act := func(lease checkpoint.Lease) error { return rs.deleteUnlessPosted(ctx, lease, info.Posted) }
	if cfg.Keep > 0 {
		first, err := rs.snapshotAt(ctx, info.ID, info.Step-cfg.Keep)
		if err != nil {
			return Pruned{}, err
		}
		pruned.Deleted, pruned.Records = false, first.Seq-info.First
		act = func(lease checkpoint.Lease) error { return rs.store.Trim(ctx, lease, first) }
	}
	if cfg.DryRun {
		return pruned, nil
	}
	err := rs.withLease(ctx, info.ID, func(lease checkpoint.Lease, now checkpoint.Info) error {
		if now.Serial != info.Serial || now.First != info.First || now.Next != info.Next || now.Posted != info.Posted {
			return ErrBusy
		}
		return act(lease)
	})
	if err != nil {
		return Pruned{}, err
	}
	return pruned, nil
}

func (rs *Runs) isPrunable(ctx context.Context, cfg PruneConfig, info checkpoint.Info) (bool, error) {
	if !slices.Contains(cfg.Statuses, Status(info.Status)) || info.Leased || info.Posted > info.Acked || info.Step < cfg.Keep {
		return false, nil
	}
	if cfg.OlderThan > 0 {
		// The store's own times are those of the import, for a run that was moved.
		last, err := rs.store.Read(ctx, info.ID, info.Next-1, 1)
		if err != nil || len(last) == 0 {
			return false, err
		}
		rec, err := record.Open(info.ID, last[0].Seq, last[0].Data)
		if err != nil || time.Since(rec.Time) < cfg.OlderThan {
			return false, err
		}
	}
	reader, err := record.Load(ctx, rs.store, info)
	return err == nil && len(reader.Run.Queue) == 0, err
}

// snapshotAt returns a snapshot to stand in for a checkpoint's record and all before it.
func (rs *Runs) snapshotAt(ctx context.Context, id string, step int) (checkpoint.Record, error) {
	var last record.Entry
	facts, err := rs.scanTo(ctx, id, step, func(_ *record.Run, entry record.Entry) { last = entry })
	if err == nil {
		_, err = stateJSON(&facts.Root)
	}
	if err != nil {
		return checkpoint.Record{}, err
	}
	data, err := new(record.Sealer).Seal(id, last.Seq, &record.Record{Time: last.Decoded.Time, Snapshot: facts})
	return checkpoint.Record{Seq: last.Seq, Data: data}, err
}

// deleteUnlessPosted closes the inbox with a cancel before it deletes. A lease does
// not stop messages, and this way one that races with the delete is either refused
// or saves the run.
func (rs *Runs) deleteUnlessPosted(ctx context.Context, lease checkpoint.Lease, posted int64) error {
	switch err := post(ctx, rs.store, lease.ID, posted, record.Record{Signal: record.SignalCancel}); {
	case errors.Is(err, checkpoint.ErrSequence):
		return ErrBusy
	case err != nil && !errors.Is(err, syscall.ENOSPC): // a full store must be able to make room
		return err
	}
	return rs.store.Delete(context.WithoutCancel(ctx), lease)
}

// Delete removes a run for good, with its history and its messages, whatever its
// status and even if it is damaged. A live run is [ErrBusy]: cancel it first.
func (rs *Runs) Delete(ctx context.Context, id string) error {
	return runError(id, rs.withLease(ctx, id, func(lease checkpoint.Lease, _ checkpoint.Info) error {
		return rs.store.Delete(ctx, lease)
	}))
}

// withLease lends a run's lease for one short write, without reading the log.
func (rs *Runs) withLease(ctx context.Context, id string, use func(checkpoint.Lease, checkpoint.Info) error) error {
	if err := rs.checkID(id); err != nil {
		return err
	}
	lease, info, err := rs.store.Acquire(ctx, id)
	if err != nil {
		return err
	}
	// A lease that cannot be released lapses.
	defer func() { _ = rs.store.Release(ctx, lease) }()
	return use(lease, info)
}
