package inspect

import (
	"context"
	"sync"

	"github.com/reeve-go/reeve/graph"
)

// hub hands live events to the streams that watch their run. Recorded events do
// not pass through it: streams read those from the store, whoever wrote them.
type hub struct {
	mu       sync.RWMutex
	watchers map[string]map[chan graph.Event]bool
}

// backlog is how far a stream may fall behind before it misses live events. A
// run never waits for a browser.
const backlog = 1024

func newHub() *hub { return &hub{watchers: map[string]map[chan graph.Event]bool{}} }

type observedKey struct{ *hub }

// observe feeds the runs under ctx to the hub, once however often it is called.
func (h *hub) observe(ctx context.Context) context.Context {
	if ctx.Value(observedKey{h}) != nil {
		return ctx
	}
	return graph.Observe(context.WithValue(ctx, observedKey{h}, true), h.publish)
}

func (h *hub) publish(e graph.Event) {
	if !liveOnly(e) {
		return
	}
	h.mu.RLock()
	defer h.mu.RUnlock()
	for watcher := range h.watchers[e.RunID] {
		select {
		case watcher <- e:
		default:
		}
	}
}

func liveOnly(e graph.Event) bool {
	return e.Kind == graph.CustomEvent || (e.Kind == graph.TaskEvent && e.Status == graph.Running)
}

func (h *hub) watch(id string) (_ <-chan graph.Event, stop func()) {
	events := make(chan graph.Event, backlog)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watchers[id] == nil {
		h.watchers[id] = map[chan graph.Event]bool{}
	}
	h.watchers[id][events] = true
	return events, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.watchers[id], events); len(h.watchers[id]) == 0 {
			delete(h.watchers, id)
		}
	}
}
