package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// heartbeat keeps proxies from closing a quiet stream, and finds dead readers.
const heartbeat = 15 * time.Second

func (h *Handler) getEvents(req *request) error {
	from, err := api.ParseCursor(cmp.Or(req.r.Header.Get("Last-Event-ID"), req.param("from"), "0"))
	if err != nil {
		return err
	}
	follow, err := req.flag("follow", true)
	if err != nil {
		return err
	}
	var live <-chan graph.Event
	read := h.runs.Events
	if follow {
		var stop func()
		live, stop = h.hub.watch(req.RunID)
		defer stop()
		read = h.runs.Follow
	}
	ctx, cancel := context.WithCancel(req.lifetime)
	recorded := make(chan frame, 256)
	go func() {
		defer close(recorded)
		for f := range frames(read(ctx, req.RunID, from.Seq), from) {
			if ctx.Err() != nil {
				return
			}
			recorded <- f
		}
	}()
	defer func() {
		cancel()
		for range recorded { //nolint:revive // lets the reader finish before the store can close
		}
	}()
	req.stream(recorded, live)
	return nil
}

// frame is one message of an SSE stream. One without data is a comment.
type frame struct {
	id, event string
	data      any
}

// frames numbers the events after from, and says how they ended.
func frames(events iter.Seq2[graph.Event, error], from api.Cursor) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		at := api.Cursor{Seq: -1}
		for e, err := range events {
			if err != nil {
				failure, _ := api.Describe(err)
				yield(frame{event: api.FailureEvent, data: failure})
				return
			}
			if e.Seq != at.Seq {
				at = api.Cursor{Seq: e.Seq}
			}
			at.Count++
			if (at.Seq > from.Seq || at.Count > from.Count) && !yield(frame{id: at.String(), data: e}) {
				return
			}
		}
		yield(frame{event: api.EndEvent, data: struct{}{}})
	}
}

// stream writes until recorded is closed or the reader is gone.
func (req *request) stream(recorded <-chan frame, live <-chan graph.Event) {
	req.w.Header().Set("Content-Type", "text/event-stream")
	req.w.Header().Set("X-Accel-Buffering", "no")
	if req.r.Method == http.MethodHead {
		return
	}
	control := http.NewResponseController(req.w)
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for next, open := (frame{}), true; open; {
		if req.writeFrame(next) != nil {
			return
		}
		if len(recorded)+len(live) == 0 && control.Flush() != nil {
			return
		}
		select {
		case next, open = <-recorded:
		case e := <-live:
			next = frame{event: api.LiveEvent, data: e}
		case <-beat.C:
			next = frame{}
		}
	}
}

func (req *request) writeFrame(f frame) error {
	if f.data == nil {
		_, err := fmt.Fprint(steadyWriter{req.w}, ":\n\n")
		return err
	}
	data, err := json.Marshal(f.data)
	if err != nil {
		return err
	}
	name, value := "id", f.id
	if f.event != "" {
		name, value = "event", f.event
	}
	_, err = fmt.Fprintf(steadyWriter{req.w}, "%s: %s\ndata: %s\n\n", name, value, data)
	return err
}
