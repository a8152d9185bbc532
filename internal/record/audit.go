package record

import (
	"context"
	"fmt"

	"github.com/reeve-go/reeve/checkpoint"
)

// Audit checks a whole run: give it the log in order, call EndLog, and then give
// it the inbox.
type Audit struct {
	ID string
	// First is the number of the log's first record.
	First int64
	// Keep has the records and messages kept in Log and Inbox.
	Keep       bool
	Log, Inbox [][]byte

	// Graph and Head are what the log says that a store should say of it.
	Graph string
	Head  checkpoint.Head

	run   Run
	count int64
}

// Record checks the log's next record.
func (a *Audit) Record(data []byte) error {
	seq := a.First + a.count
	rec, err := Open(a.ID, seq, data)
	if err != nil {
		return err
	}
	if a.count == 0 && rec.Snapshot == nil {
		return damaged(seq, "the log does not begin with a snapshot")
	}
	// Changes are applied lazily, so each state is rebuilt just before it is dropped.
	switch {
	case rec.Snapshot != nil:
		a.Head.Base, err = seq, a.run.Root.rebuild()
	case rec.Result != nil && (rec.Result.Status == Done || rec.Result.Fallback != nil):
		err = a.run.Frame(rec.At).Task(rec.Result.Task).rebuildCalls()
	}
	if err == nil {
		err = a.run.Apply(rec)
	}
	if err != nil {
		return damaged(seq, err.Error())
	}
	if a.count++; a.Keep {
		a.Log = append(a.Log, data)
	}
	return nil
}

// EndLog checks what the log has come to.
func (a *Audit) EndLog() error {
	last := a.First + a.count - 1
	if a.run.Status == Pending {
		return damaged(last+1, "it is missing")
	}
	if err := a.run.Root.rebuild(); err != nil {
		return damaged(last, err.Error())
	}
	a.Graph = a.run.Root.Graph
	a.Head = checkpoint.Head{Status: string(a.run.Status), Step: a.run.Root.Step, Base: a.Head.Base, Wake: a.run.Wake()}
	return nil
}

// Message checks the inbox's next message.
func (a *Audit) Message(data []byte) error {
	rec, err := Open(a.ID, InInbox, data)
	if err != nil {
		return err
	}
	if err := a.run.Apply(rec); err != nil {
		return damaged(InInbox, err.Error())
	}
	if a.Keep {
		a.Inbox = append(a.Inbox, data)
	}
	return nil
}

func (f *Frame) rebuild() error {
	if _, err := f.State.MarshalJSON(); err != nil {
		return fmt.Errorf("the changes up to checkpoint %d of graph %q do not apply: %w", f.Step, f.Graph, err)
	}
	for i := range f.Tasks {
		if err := f.Tasks[i].rebuildCalls(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Task) rebuildCalls() error {
	if t == nil {
		return nil
	}
	for _, frame := range t.Calls(0) {
		if err := frame.rebuild(); err != nil {
			return err
		}
	}
	return nil
}

// AuditStored checks a run in a store, and what the store says about it.
func AuditStored(ctx context.Context, store checkpoint.Store, id string, keep bool) (*Audit, error) {
	// The inbox is read first, so that a message that moves to the log is seen in one of them.
	inbox, err := store.Inbox(ctx, id)
	if err != nil {
		return nil, err
	}
	info, err := store.Info(ctx, id)
	if err != nil {
		return nil, err
	}
	a := &Audit{ID: id, First: info.First, Keep: keep}
	if err := a.readLog(ctx, store, info.Next); err != nil {
		return nil, err
	}
	if got, want := info.Head, a.Head; info.Graph != a.Graph || got.Status != want.Status || got.Step != want.Step ||
		got.Base != want.Base || got.Wake.UnixMicro() != want.Wake.UnixMicro() {
		return nil, fmt.Errorf("%w: the store lists it as %+v of graph %q, but its log says %+v of graph %q",
			checkpoint.ErrDamaged, got, info.Graph, want, a.Graph)
	}
	for _, message := range inbox {
		if message.Seq <= info.Acked {
			continue
		}
		if err := a.Message(message.Data); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *Audit) readLog(ctx context.Context, store checkpoint.Store, until int64) error {
	for next := a.First; next < until; next = a.First + a.count {
		page, err := store.Read(ctx, a.ID, next, int(min(pageSize, until-next)))
		if err != nil {
			return err
		}
		if len(page) == 0 || page[0].Seq != next {
			return damaged(next, "it is missing")
		}
		for _, stored := range page {
			if err := a.Record(stored.Data); err != nil {
				return err
			}
		}
	}
	return a.EndLog()
}
