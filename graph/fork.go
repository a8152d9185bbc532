package graph

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/reeve-go/reeve/internal/record"
)

// Fork makes a new run with its own copy of the history up to a checkpoint, and
// runs nothing. Its tasks are fresh: their effects are made, and their questions
// asked, anew. It is done if the checkpoint has no tasks, and otherwise paused.
func (rs *Runs) Fork(ctx context.Context, id string, step int, newID string) (Run[json.RawMessage], error) {
	facts, err := rs.fork(ctx, id, step, newID)
	if err != nil {
		return Run[json.RawMessage]{}, runError(id, err)
	}
	return rawView(newID, facts, false)
}

func (rs *Runs) fork(ctx context.Context, id string, step int, newID string) (*record.Run, error) {
	if err := checkID(newID); err != nil {
		return nil, fmt.Errorf("naming its fork: %w", err)
	}
	r := newOwner(context.WithValue(ctx, hooksKey{}, nil), rs.store, newID)
	defer r.close()
	facts, err := rs.scanTo(ctx, id, step, func(before *record.Run, entry record.Entry) {
		if r.facts == nil {
			r.facts = before
			r.snapshot(0)
		}
		if entry.Decoded.Snapshot != nil {
			r.base = r.next
		}
		record.Readdress(newID, r.next, entry.Data)
		r.queue(entry.Data)
	})
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, rec := range forkRecords(facts, id) {
		if err := r.add(rec); err != nil {
			return nil, err
		}
	}
	if err := r.flushAndRelease(); err != nil {
		return nil, fmt.Errorf("storing its fork %q: %w", newID, err)
	}
	return facts, nil
}

// forkRecords turns the facts just after a checkpoint into those of a new run.
func forkRecords(facts *record.Run, from string) []record.Record {
	change := &record.StatusChange{To: record.Paused, Held: true}
	if len(facts.Root.Tasks) == 0 {
		change = &record.StatusChange{To: record.Done}
	}
	return []record.Record{{Fork: &record.Fork{From: from, Nonce: rand.Text()}}, {Status: change}}
}
