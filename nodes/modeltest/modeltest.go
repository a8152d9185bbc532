// Package modeltest has a scripted [llms.Model] for tests. [New] gives replies
// in order; [Func] works each one out from the request, which suits a model that
// parallel tasks share. Either way the model keeps the requests it was sent.
package modeltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/chat"
)

// ErrOutOfReplies is wrapped by the error of a call past the end of a script.
// Agents and routers do not retry it.
var ErrOutOfReplies = errors.New("modeltest: the script is out of replies")

// Model is a scripted model. It is safe for concurrent use.
type Model struct {
	answer func(ctx context.Context, n int, req Request) Reply

	mu       sync.Mutex
	requests []Request
}

// New returns a model that gives each reply once, in order.
func New(replies ...Reply) *Model {
	replies = slices.Clone(replies)
	return &Model{answer: func(_ context.Context, n int, req Request) Reply {
		if n > len(replies) {
			return Fail(chat.Permanent(fmt.Errorf("%w: it has %d, and request %d ends with %.200q",
				ErrOutOfReplies, len(replies), n, req.Last().Text)))
		}
		return replies[n-1]
	}}
}

// Func returns a model that answers with fn, which concurrent calls run concurrently.
func Func(fn func(ctx context.Context, req Request) Reply) *Model {
	return &Model{answer: func(ctx context.Context, _ int, req Request) Reply { return fn(ctx, req) }}
}

// Requests returns the requests so far, in order of arrival, failed ones included.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Provider is "modeltest", as it appears in a run's notes.
func (m *Model) Provider() string { return chat.Scripted }

// Name is "scripted", as it appears in a run's notes.
func (m *Model) Name() string { return "scripted" }

// Call implements [llms.Model].
func (m *Model) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, prompt, options...)
}

// GenerateContent implements [llms.Model]. A call whose ctx has already ended uses up no reply.
func (m *Model) GenerateContent(ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if m.answer == nil {
		return nil, chat.Permanent(fmt.Errorf("%w: make the model with New or Func", ErrOutOfReplies))
	}
	var opts llms.CallOptions
	for _, option := range options {
		option(&opts)
	}
	req, err := newRequest(messages, opts)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	m.requests = append(m.requests, req)
	n := len(m.requests)
	m.mu.Unlock()

	reply := m.answer(ctx, n, req)
	if opts.StreamingFunc != nil {
		if err := reply.stream(ctx, opts.StreamingFunc); err != nil {
			return nil, err
		}
	}
	if reply.Err != nil {
		return nil, reply.Err
	}
	return reply.response(n), ctx.Err()
}
