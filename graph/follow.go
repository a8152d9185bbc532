package graph

import (
	"context"
	"iter"
	"time"

	"github.com/reeve-go/reeve/internal/record"
)

const followInterval = 100 * time.Millisecond

// Events yields the recorded events of a run, at every depth, from the record with
// the number from. The events of one record share its [Event.Seq]. The start of an
// attempt and custom events are not recorded.
func (rs *Runs) Events(ctx context.Context, id string, from int64) iter.Seq2[Event, error] {
	return rs.events(ctx, id, from, false)
}

// Follow is [Runs.Events], and then yields new events soon after any process stores
// them. It ends, with no error, when ctx does.
func (rs *Runs) Follow(ctx context.Context, id string, from int64) iter.Seq2[Event, error] {
	return rs.events(ctx, id, from, true)
}

func (rs *Runs) events(ctx context.Context, id string, from int64, follow bool) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		reader := &record.Reader{Store: rs.store, ID: id}
		more := true
		visit := func(entry record.Entry) bool {
			if entry.Seq >= from {
				for _, event := range describe(nil, id, entry.Seq, reader.Run, entry.Decoded) {
					more = more && yield(event, nil)
				}
			}
			return more
		}
		for serial := int64(0); ; {
			info, err := rs.info(ctx, id)
			if serial == 0 {
				if serial, reader.Next = info.Serial, info.First; from > info.Base {
					reader.Next = info.Base
				}
			}
			if err == nil && info.Serial != serial {
				err = ErrNotFound // deleted, and its ID used again
			}
			if err == nil {
				err = reader.Scan(ctx, info.Next, visit)
			}
			if err != nil && more && (!follow || ctx.Err() == nil) {
				yield(Event{}, runError(id, err))
			}
			if err != nil || !more || !follow || !wait(ctx, followInterval) {
				return
			}
		}
	}
}
