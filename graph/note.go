package graph

import (
	"context"
	"encoding/json"
	"time"

	"github.com/reeve-go/reeve/internal/record"
)

// Note is named JSON that a task left with [AddNote].
type Note struct {
	Name string          `json:"name"`
	Path string          `json:"path"`
	Time time.Time       `json:"time"`
	Data json.RawMessage `json:"data"`
}

// AddNote leaves value in the run's history, for people and tools. It is an event
// at once, and is stored with the run's next write. A note never fails a task: if
// the value cannot be stored, the note holds the reason instead. Outside a run,
// AddNote does nothing.
func AddNote[T any](ctx context.Context, name string, value T) {
	s := scopeOf(ctx)
	if s == nil || !s.nest.run.timed {
		return
	}
	r := s.nest.run
	name, data := validText(name), noteData(value)
	if !s.lock() {
		return
	}
	event := s.event(NoteEvent)
	event.Name, event.Data, event.Seq = name, data, r.next
	err := r.add(record.Record{At: s.nest.at, Note: &record.Note{Ref: s.ref, Name: name, Data: data}})
	if r.hooks.traced() {
		s.notes = append(s.notes, Note{Name: name, Path: event.Path, Time: event.Time, Data: data})
	}
	s.unlock()
	if err != nil {
		r.fail(err)
	}
	r.emit(event)
}

// Emit sends value to the run's observers as a [CustomEvent], and stores nothing.
// It suits progress and tokens, and costs next to nothing when nobody observes.
func Emit[T any](ctx context.Context, name string, value T) {
	s := scopeOf(ctx)
	if s == nil || !s.nest.run.hooks.observed() || !s.lock() {
		return
	}
	event := s.event(CustomEvent)
	s.unlock()
	event.Name, event.Data = name, noteData(value)
	s.nest.run.emit(event)
}

func noteData[T any](value T) json.RawMessage {
	data, err := marshal(value)
	if err != nil {
		data, _ = json.Marshal(map[string]string{"error": errorText(err)}) // strings always encode
	}
	return data
}
