package nodes

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/clip"
)

// timeoutGrace is how long code that has timed out gets to return before it is left behind.
const timeoutGrace = time.Second

type timeoutError time.Duration

func (e timeoutError) Error() string { return fmt.Sprintf("timed out after %v", time.Duration(e)) }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

func withTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, d, timeoutError(d))
}

// contain runs a user's function. A panic is an error, and so is passing a positive timeout.
func contain[T any](ctx context.Context, timeout time.Duration, fn func(context.Context) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	limited, cancel := withTimeout(ctx, timeout)
	defer cancel()
	done := make(chan outcome, 1)
	go func() {
		o := outcome{err: errors.New("the function ended its goroutine")}
		defer func() {
			if p := recover(); p != nil {
				o.err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
			done <- o
		}()
		o.value, o.err = fn(limited)
	}()
	var abandon <-chan time.Time
	if timeout > 0 {
		abandon = time.After(min(timeout, 1<<62) + timeoutGrace)
	}
	select {
	case o := <-done:
		if limited.Err() == nil || ctx.Err() != nil || errors.Is(o.err, graph.ErrPaused) {
			return o.value, o.err
		}
	case <-abandon:
	}
	var zero T
	return zero, timeoutError(timeout)
}

// mustPassUp reports whether err is the run's business, and no failure of the code that returned it.
func mustPassUp(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, graph.ErrPaused)
}

func isStop(err error) bool {
	_, ok := errors.AsType[*budget.Stop](err)
	return ok
}

// errorDetail is an error for a note, with any stack.
func errorDetail(err error) string { return clip.Middle(chat.Clean(err.Error()), 8<<10) }

// errorText is an error for a prompt or the state. A stack would differ from run to run.
func errorText(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\ngoroutine ")
	return clip.Middle(chat.Clean(strings.TrimSpace(text)), 4<<10)
}

// collector gathers values from any goroutine. A nil one drops them.
type collector[T any] struct {
	mu     sync.Mutex
	values []T
}

func (c *collector[T]) add(values ...T) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values = append(c.values, values...)
}

func (c *collector[T]) take() []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := c.values
	c.values = nil
	return values
}
