package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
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
