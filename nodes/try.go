package nodes

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/effectname"
)

// success is the result of a try, and the tool calls that led to it.
type success[T any] struct {
	Value T          `json:"value"`
	Calls []CallMade `json:"calls,omitempty"`
}

// trial is how one try ended.
type trial struct {
	Failure *failure   `json:"failure,omitempty"`
	Calls   []CallMade `json:"calls,omitempty"`
	Files   []File     `json:"files,omitempty"`
}

// outage is an error that is for the run, however deep its team: that of a
// supervisor's model, or of a worker with FailRun.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// failsRun reports whether the error of the nth try is left unrecorded, for a resume to try again.
func (e *effort) failsRun(err error, n int) bool {
	if !e.lastResort || e.retries(failureOf(err), n) || isStop(err) {
		return false
	}
	if _, ok := errors.AsType[outage](err); ok {
		return true
	}
	// These come from what is recorded, so a resume would only meet them again.
	replays := func(target error) bool { return errors.Is(err, target) }
	return e.FailRun && !slices.ContainsFunc([]error{ErrTurnLimit, ErrTokenLimit, errCutOff, errTeamEnded}, replays)
}

// try makes the nth try at fn. It is two effects. The one named scope holds the
// result, so that tries with one scope share what they recorded inside it. The
// other holds how the try ended, so that a replay passes over those that failed.
func try[T any](ctx context.Context, e *effort, scope string, n int, fn func(context.Context) (T, error)) (T, trial, error) {
	name := effectname.ForTry(scope, n)
	var won success[T]
	var did journal
	fetched := false
	fetch := func() (err error) {
		fetched = true
		won, err = graph.Do(ctx, scope, func(ctx context.Context) (success[T], error) {
			value, err := contain(withJournal(ctx, &did), e.Timeout, fn)
			if err != nil {
				return success[T]{}, err
			}
			calls, _ := did.read()
			return success[T]{value, calls}, nil
		})
		return err
	}
	t, err := graph.Do(ctx, name, func(ctx context.Context) (trial, error) {
		defer budget.Tick(ctx)
		err := e.backOff(ctx, n)
		if err == nil {
			err = fetch()
		}
		switch {
		case err == nil:
			return trial{}, nil
		case mustPassUp(ctx, err):
			return trial{}, err
		case e.failsRun(err, n):
			return trial{}, outage{err}
		}
		calls, files := did.read()
		return trial{failureOf(err), calls, files}, nil
	})
	if err == nil && t.Failure == nil && !fetched {
		err = fetch()
	}
	t.Calls = append(t.Calls, won.Calls...)
	return won.Value, t, err
}

// backOff waits before the nth try. It is no graph.Sleep, which would pause the run.
func (w *worker) backOff(ctx context.Context, n int) error {
	if n == 1 {
		return nil
	}
	wait := min(w.Retry.Backoff, w.Retry.MaxBackoff)
	for range n - 2 {
		wait += min(wait, w.Retry.MaxBackoff-wait)
	}
	_, err := graph.Do(ctx, "backoff", func(ctx context.Context) (bool, error) {
		select {
		case <-time.After(wait - rand.N(wait/4+1)):
			return true, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	})
	return err
}
