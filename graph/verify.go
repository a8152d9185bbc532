package graph

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// Verify checks the runs with the given IDs, or else every run, while runs go on.
// It reads each record and message, checks its checksum and its place in the log,
// and rebuilds the state of every checkpoint at every depth.
//
// It yields each run's ID with nil or what is wrong, and goes on after an error. An
// error of the listing itself comes with an empty ID.
func (rs *Runs) Verify(ctx context.Context, ids ...string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for id, err := range rs.chosen(ctx, ids) {
			if err == nil {
				if _, err = rs.audit(ctx, id, false); len(ids) == 0 && errors.Is(err, ErrNotFound) {
					continue
				}
				err = runError(id, err)
			}
			if !yield(id, err) || err != nil && ctx.Err() != nil {
				return
			}
		}
	}
}

// chosen yields the given IDs, or if there are none those of all runs, oldest first.
func (rs *Runs) chosen(ctx context.Context, ids []string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		all := ids
		if len(ids) == 0 {
			all = nil
			for info, err := range rs.List(ctx, checkpoint.Query{}) {
				if err == nil {
					all = append(all, info.ID)
				} else if !yield("", err) {
					return
				}
			}
			slices.Reverse(all)
		}
		for _, id := range all {
			if !yield(id, nil) {
				return
			}
		}
	}
}

// audit checks a stored run as of one moment, and starts over if the run is pruned meanwhile.
func (rs *Runs) audit(ctx context.Context, id string, keep bool) (*record.Audit, error) {
	for {
		before, err := rs.info(ctx, id)
		if err != nil {
			return nil, err
		}
		audit, err := record.AuditStored(ctx, rs.store, id, keep)
		if !errors.Is(err, ErrDamaged) {
			return audit, err
		}
		after, infoErr := rs.info(ctx, id)
		switch {
		case errors.Is(infoErr, ErrNotFound):
			return nil, infoErr
		case infoErr != nil || after.Serial == before.Serial && after.First == before.First:
			return nil, fmt.Errorf("%w; restore it from a backup, or delete it", err)
		}
	}
}
