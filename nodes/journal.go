package nodes

import (
	"context"
	"slices"
	"sync"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/clip"
)

// journal gathers what the tools of one try did. A call is entered before it
// starts, so that a retry hears of it even if it never returns.
type journal struct {
	mu    sync.Mutex
	calls []CallMade
	files [][]File // For each call.
}

type journalKey struct{}

func withJournal(ctx context.Context, j *journal) context.Context {
	return context.WithValue(ctx, journalKey{}, j)
}

// enterCall adds a call to the journal of ctx, if there is one, and returns where to put its result.
func enterCall(ctx context.Context, call chat.ToolCall) func(toolResult) {
	j, ok := ctx.Value(journalKey{}).(*journal)
	if !ok {
		return func(toolResult) {}
	}
	const size = 300
	j.mu.Lock()
	defer j.mu.Unlock()
	at := len(j.calls)
	j.calls = append(j.calls, CallMade{Tool: clip.End(call.Name, 64), Arguments: clip.End(call.Arguments, size), Result: interruptedResult})
	j.files = append(j.files, nil)
	return func(r toolResult) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.calls[at].Result, j.files[at] = clip.End(r.Text, size), r.Files
	}
}

func (j *journal) read() ([]CallMade, []File) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.calls), slices.Concat(j.files...)
}
