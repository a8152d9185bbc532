package graph

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reeve-go/reeve/internal/record"
)

// maxReportedErrors bounds the error of a step in which many tasks failed.
const maxReportedErrors = 10

// runTasks takes every task of the step as far as it can go.
func (l *level[S]) runTasks(ctx context.Context) *outcome {
	r := l.run
	var errs []error
	if len(l.frame.Tasks) > 1 {
		errs = runPool(ctx, &l.nest, l.g.config.MaxParallel, l.runTask)
	} else if l.loneTaskRuns() {
		finished, err := l.runTask(ctx, 0)
		if finished {
			return nil
		}
		if err != nil {
			errs = []error{err}
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	var out *outcome
	var retrying *record.Task
	for i := range l.frame.Tasks {
		if task := &l.frame.Tasks[i]; task.Status != record.Done {
			if out == nil {
				out = &outcome{status: record.Paused}
			}
			out.held = out.held || task.Held
			if task.Error != "" && task.Status != record.Paused {
				retrying = task
			}
		}
	}
	switch {
	case r.broken != nil:
		return failure(r.broken)
	case out != nil && ctx.Err() != nil:
		if out = interruption(ctx); retrying != nil {
			out.err = fmt.Errorf("%w (the last error of node %q was: %s)", out.err, retrying.Node, retrying.Error)
		}
	case len(errs) > maxReportedErrors:
		more := fmt.Errorf("and %d more tasks failed", len(errs)-maxReportedErrors)
		return failure(errors.Join(append(errs[:maxReportedErrors], more)...))
	case len(errs) > 0:
		return failure(errors.Join(errs...))
	}
	return out
}

func (l *level[S]) loneTaskRuns() bool {
	task := &l.frame.Tasks[0]
	if task.Scopes == nil && task.Status == record.Pending { // no answer can touch it
		return true
	}
	l.run.mu.Lock()
	defer l.run.mu.Unlock()
	return runnable(task)
}

func runnable(task *record.Task) bool {
	return task.Status == record.Pending || task.Status == record.Failed
}

// runTask makes attempts until the task finishes, waits, fails or is interrupted,
// and returns its error if it failed.
func (l *level[S]) runTask(ctx context.Context, index int) (finished bool, err error) {
	task := &l.frame.Tasks[index]
	var last error
	if task.Streak > 0 {
		last = errors.New(task.Error)
	}
	for failures := 0; ; {
		n := l.nodeOf(task)
		t := l.site.issue(record.Ref{Task: index})
		if last != nil {
			t.open().number, t.open().last = task.Streak+1, last
		}
		result := record.Result{Task: index}
		var span *span
		if l.run.timed {
			result.Started, span = l.run.now(), t.announce()
		}
		a, out, err := l.attempt(t, n, task, &result)

		var retry bool
		switch {
		case a.waiting && !isPanic(err):
			result.Status, result.Held, result.Output = record.Paused, a.held, nil
		case err == nil:
			result.Status = record.Done
		case ctx.Err() != nil && isPanic(err):
			result.Status, result.Error = record.Failed, errorText(err)
		case ctx.Err() != nil: // interrupted, so the attempt does not count
		default:
			failures++
			last, result.Error = err, errorText(err)
			if retry = failures < n.retry.Attempts && !IsPermanent(err); !retry {
				out, err = l.rescue(n, task, &result, err)
			}
		}
		if stored := l.storeResult(a, &result, out); stored != nil {
			span.end(stored, a.notes)
			return false, stored
		}
		if span != nil {
			span.endTask(&result, a.notes)
		}

		switch {
		case result.Status == record.Failed:
			return false, &NodeError{Node: task.Node, Key: task.Key, Err: err}
		case result.Status != record.Pending || ctx.Err() != nil:
			return result.Status == record.Done, nil
		case result.Fallback != nil:
			failures, last = 0, nil
		case retry && !wait(ctx, n.retry.delay(failures)):
			return false, nil
		}
	}
}

func isPanic(err error) bool {
	_, ok := errors.AsType[*panicError](err)
	return ok
}

// wait reports whether d passed before ctx ended.
func wait(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// storeResult records how an attempt ended. A lone task's last result is left for
// the write that follows, which holds its checkpoint or the run's status.
func (l *level[S]) storeResult(a *attempt, result *record.Result, out any) error {
	r := l.run
	if !l.alone() || result.Status != record.Done {
		r.mu.Lock()
		defer r.mu.Unlock()
	}
	if result.Status == record.Paused {
		if err := a.withdrawStale(); err != nil {
			return err
		}
		if a.answeredMeanwhile() {
			result.Status, result.Held = record.Pending, false
		}
	}
	result.Spend = a.spend
	if err := l.addResult(result); err != nil {
		return err
	}
	if result.Status == record.Done {
		l.frame.Tasks[result.Task].Out = out
	}
	if len(l.frame.Tasks) == 1 && result.Status != record.Pending {
		return nil
	}
	return r.flush()
}

// attempt runs a node once. It returns the new state or the sent task's output,
// and puts their stored form in result.
func (l *level[S]) attempt(t *ticket, n *node[S], task *record.Task, result *record.Result) (a *attempt, out any, err error) {
	if n.timeout > 0 || l.hurried {
		out, err = l.invokeInTime(t.open(), n, task.In)
	} else {
		out, err = l.g.invoke(t.context(), n, l.state, l.stockedView(), task.In)
	}
	a = t.close()
	switch {
	case err != nil:
		return a, nil, err
	case n.sent == nil:
		out, result.Output, err = l.advance(l.blankState(), l.state, out.(*S))
	case l.run.store != nil:
		result.Output, err = n.sent.output.encode(out)
	}
	return a, out, Permanent(err)
}

const viewsInStock = 8

// stockedView copies a state that holds no references into memory that is allocated
// several steps at a time, and never used twice. For any other it returns nil: the
// stock would keep old copies alive.
func (l *level[S]) stockedView() *S {
	if len(l.frame.Tasks) > 1 || l.steps < viewsInStock || !l.g.plan.Flat(l.state) {
		return nil
	}
	if len(l.views) == 0 {
		l.views = make([]S, viewsInStock)
	}
	view := &l.views[0]
	*view, l.views = *l.state, l.views[1:]
	return view
}

// invoke calls the user's function, and returns its view of the state or its output.
// It makes the view if that is nil.
func (g *Graph[S]) invoke(ctx context.Context, n *node[S], committed, view *S, input any) (out any, err error) {
	defer catch(&err)
	if n.sent != nil {
		return n.sent.work(ctx, input)
	}
	if view == nil {
		view = new(S)
		g.plan.Clone(view, committed)
	}
	return view, n.plain(ctx, view)
}

// invokeInTime is invoke on a goroutine that can be left behind.
func (l *level[S]) invokeInTime(a *attempt, n *node[S], input any) (any, error) {
	var late error
	if n.timeout > 0 {
		late = fmt.Errorf("timed out after %v: %w", n.timeout, context.DeadlineExceeded)
		ctx, cancel := context.WithTimeoutCause(a.Context, n.timeout, late)
		defer cancel()
		a.Context = ctx
	}
	a.hurried = true
	type returned struct {
		out any
		err error
	}
	done := make(chan returned, 1)
	go func(committed S) { // by value, as the level reuses the memory of old states
		got := returned{err: errGoexit}
		defer func() { done <- got }()
		got.out, got.err = l.g.invoke(&a.scope, n, &committed, nil, input)
	}(*l.state)

	var got returned
	select {
	case got = <-done:
	case <-a.Done():
		grace := time.NewTimer(abandonAfter)
		defer grace.Stop()
		select {
		case got = <-done:
		case <-grace.C:
			got.err = a.Err()
		}
	}
	if late != nil && errors.Is(context.Cause(a.Context), late) && !isPanic(got.err) {
		return nil, late
	}
	return got.out, got.err
}
