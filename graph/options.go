package graph

import (
	"math/rand/v2"
	"time"
)

// Option sets how a node runs.
type Option struct{ apply func(*options) }

type options struct {
	retry       RetryPolicy
	timeout     time.Duration
	pauseBefore bool
	pauseAfter  bool
	calls       []Untyped
	fallback    *rescue
	recovery    *rescue
}

func collect(opts []Option) options {
	var all options
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&all)
		}
	}
	return all
}

// RetryPolicy says how often a failing task is tried. Every call that takes up a
// run gets the whole budget afresh.
type RetryPolicy struct {
	// Attempts counts the first one too. Zero means one.
	Attempts int
	// Backoff is the wait before the second attempt. It doubles for each later
	// one, and up to half is added at random. Zero retries at once.
	Backoff time.Duration
	// MaxBackoff caps the wait. The default is a minute, or Backoff if longer.
	MaxBackoff time.Duration
}

// delay is the wait after the given number of failed attempts.
func (p RetryPolicy) delay(failures int) time.Duration {
	limit := p.MaxBackoff
	if limit == 0 {
		limit = max(defaultMaxBackoff, p.Backoff)
	}
	delay := min(p.Backoff, limit)
	for ; failures > 1 && 0 < delay && delay < limit; failures-- {
		delay += min(delay, limit-delay)
	}
	return delay + min(rand.N(delay/2+1), limit-delay)
}

// Retry tries a node again after an error, a panic or a timeout, unless the
// error is [Permanent]. Effects that succeeded are not made again.
func Retry(p RetryPolicy) Option { return Option{func(o *options) { o.retry = p }} }

// Timeout fails an attempt that takes longer than d, and cancels its context. An
// attempt that ignores the context is left behind, and can record nothing more.
func Timeout(d time.Duration) Option { return Option{func(o *options) { o.timeout = d }} }

// PauseBefore pauses the run before each step that holds the node.
func PauseBefore() Option { return Option{func(o *options) { o.pauseBefore = true }} }

// PauseAfter pauses the run after each step that held the node, if tasks remain.
func PauseAfter() Option { return Option{func(o *options) { o.pauseAfter = true }} }

// Calls declares that the node uses [Graph.Call] on sub. Pictures then draw sub
// inside the node, and a resume checks sub's stored runs before anything runs.
// Give it once for each subgraph.
func Calls(sub Untyped) Option {
	return Option{func(o *options) { o.calls = append(o.calls, sub) }}
}
