package nodes

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/effectname"
)

// effort is one worker's attempts and revisions at one subtask.
//
// It does not use graph.Retry, since what a failed attempt did must outlive a
// restart: its tool calls go into the next brief, and its failure into the registry.
type effort struct {
	*worker
	brief    Brief
	maxTurns int
	attempts int
	// lastResort is set if the subtask is required, and no fallback follows.
	lastResort bool
	// files is what an agent's tools have attached. It is told of those calls, and may not make them again.
	files []File
}

// failure is an error as it is recorded.
type failure struct {
	Text string `json:"text"`
	// Detail is set if it says more than Text, as with a stack.
	Detail    string       `json:"detail,omitempty"`
	Permanent bool         `json:"permanent,omitempty"`
	Stop      *budget.Stop `json:"stop,omitempty"`
}

func failureOf(err error) *failure {
	f := &failure{Text: errorText(err)}
	if detail := errorDetail(err); detail != f.Text {
		f.Detail = detail
	}
	f.Stop, _ = errors.AsType[*budget.Stop](err)
	f.Permanent = f.Stop != nil || graph.IsPermanent(err)
	return f
}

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

// maxCallsMade bounds the tool calls that a brief lists. The newest stay.
const maxCallsMade = 100

// deliver returns a report that passed every gate, or why there is none. An error is for the run.
func (e *effort) deliver(ctx context.Context) (Report, *failure, error) {
	for revision := 0; ; revision++ {
		report, failed, err := e.draft(ctx, revision)
		if failed != nil || err != nil {
			return Report{}, failed, err
		}
		objector, feedback, failed, err := e.judge(ctx, revision, &report)
		if feedback == "" {
			return report, failed, err
		}
		if revision >= e.Revisions {
			return Report{}, failureOf(fmt.Errorf("gate %s refused the work after %d revisions: %s", objector, revision, feedback)), nil
		}
		e.brief.Feedback, e.brief.Previous, e.brief.LastError = feedback, report.Output, ""
	}
}

func (e *effort) draft(ctx context.Context, revision int) (Report, *failure, error) {
	name := fmt.Sprint("work ", revision)
	for n := 1; ; n++ {
		scope, brief := name, e.brief
		if e.agent != nil { // A new conversation must not be given the old one's tool results.
			scope = fmt.Sprint(name, ".", n)
		}
		report, t, err := try(ctx, e, scope, n, func(ctx context.Context) (Report, error) {
			if e.agent == nil { // An agent's model calls check for themselves.
				if err := budget.Check(ctx, fmt.Sprint("budget for try ", n)); err != nil {
					return Report{}, err
				}
			}
			return e.perform(ctx, brief, e.maxTurns)
		})
		if e.agent != nil {
			e.files = addFiles(slices.Clone(e.files), slices.Concat(t.Files, report.Files)...)
			report.Files = e.files
		}
		e.attempts++
		e.brief.Calls = slices.Concat(e.brief.Calls, t.Calls)
		e.brief.Calls = e.brief.Calls[max(len(e.brief.Calls)-maxCallsMade, 0):]
		if err != nil || !e.retries(t.Failure, n) {
			return report, t.Failure, err
		}
		e.brief.LastError = t.Failure.Text
	}
}

// judge returns the first gate that objects to the report, and its feedback.
func (e *effort) judge(ctx context.Context, revision int, report *Report) (objector, feedback string, _ *failure, _ error) {
	for i, g := range e.gates {
		if len(g.Schema) > 0 {
			report.Output = unfence(report.Output)
		}
		brief, report := e.brief, *report
		for n := 1; ; n++ {
			feedback, t, err := try(ctx, e, fmt.Sprintf("gate %d.%d", revision, i), n, func(ctx context.Context) (string, error) {
				return g.verdict(ctx, e.Name, brief, report)
			})
			if err == nil && e.retries(t.Failure, n) {
				continue
			}
			if err != nil || t.Failure != nil || feedback != "" {
				return g.Name, feedback, t.Failure, err
			}
			break
		}
	}
	return "", "", nil, nil
}

func (w *worker) retries(f *failure, tries int) bool {
	return f != nil && !f.Permanent && tries < w.Retry.Attempts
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
