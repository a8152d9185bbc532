package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/notes"
)

// job is the input of a worker's task.
type job struct {
	Subtask Subtask `json:"subtask"`
	// Slot numbers the jobs of a step. Their meters go by it, so that a run has few.
	Slot int `json:"slot,omitempty"`
	// Prefix is the team's. It goes before each task's key, as two teams may use one ID in a step.
	Prefix string `json:"prefix,omitempty"`
	// Of the subtask's dependencies, Await has the keys of those in this step and Earlier holds the rest.
	Await   []string                   `json:"await,omitempty"`
	Earlier []Input                    `json:"earlier,omitempty"`
	Values  map[string]json.RawMessage `json:"values,omitempty"`
	Books   books                      `json:"books,omitzero"`
	// LastError and Calls come from whoever failed at this subtask before.
	LastError string     `json:"last_error,omitempty"`
	Calls     []CallMade `json:"calls,omitempty"`
}

// result is the output of a worker's task. A failure is a result too, so that it harms no other task.
type result struct {
	Subtask Subtask      `json:"subtask"`
	Stop    *budget.Stop `json:"stop,omitempty"`
}

// jobs returns a job for each pending subtask.
func (s State) jobs(prefix string) []job {
	var jobs []job
	pending := map[string]bool{}
	first := len(s.Subtasks) - len(s.Current())
	for i := first; i < len(s.Subtasks); i++ {
		sub := s.Subtasks[i]
		if sub.Status != Pending {
			continue
		}
		j := job{Subtask: sub, Slot: len(jobs), Prefix: prefix, Values: s.Values, Books: s.Progress.Books}
		for _, id := range sub.After {
			if pending[id] {
				j.Await = append(j.Await, prefix+id)
			} else if at := lastWithID(s.Subtasks[:i], id); at >= 0 {
				j.Earlier = append(j.Earlier, s.Subtasks[at].input())
			}
		}
		if before, ok := failedBefore(s.Subtasks[first:i-len(jobs)], sub.Delegation); ok {
			j.LastError, j.Calls = before.Error, before.Calls
		}
		jobs, pending[sub.ID] = append(jobs, j), true
	}
	return jobs
}

func (s Subtask) input() Input { return Input{ID: s.ID, Worker: s.Worker, Report: s.Report} }

func (s *State) settle(r result) {
	if i := lastWithID(s.Subtasks, r.Subtask.ID); i >= 0 {
		s.Subtasks[i] = r.Subtask
	}
	if s.Progress.Stop == nil {
		s.Progress.Stop = r.Stop
	}
}

// handover is the error with which a worker passes its job to its fallback.
type handover struct{ next job }

func (h *handover) Error() string { return h.next.LastError }

func handedOver(j job, err error) job {
	if h, ok := errors.AsType[*handover](err); ok {
		j = h.next
	} else {
		j.LastError = errorText(err)
	}
	j.Subtask.FirstWorker = j.Subtask.firstWorker()
	return j
}

// start is what a subtask records first.
type start struct {
	Time  time.Time       `json:"time"`
	Since budget.Baseline `json:"since"`
}

// work is a worker's node.
func (w *worker) work(ctx context.Context, j job) (result, error) {
	sub := j.Subtask
	sub.Worker = w.Name // It differs after a handover, or a migration that renamed the worker.
	brief, missing, err := w.brief(ctx, j)
	if err != nil {
		return result{}, err
	}
	if missing != nil {
		sub.Status, sub.Error = Skipped, fmt.Sprintf("it needs %q, which is %s", missing.ID, missing.Status)
		graph.AddNote(ctx, notes.DelegationName, sub.note())
		return result{Subtask: sub}, nil
	}

	ctx = w.team.enter(withValues(ctx, j.Values), j.Books)
	ctx = budget.Open(ctx, fmt.Sprintf("%s#%d", strings.TrimSuffix(graph.TaskPath(ctx), "["+j.Prefix+sub.ID+"]"), j.Slot))
	began, err := graph.Do(ctx, "start", func(ctx context.Context) (start, error) {
		note := sub.note()
		note.Status, note.Started = "running", time.Now()
		graph.AddNote(ctx, notes.DelegationName, note)
		return start{note.Started, budget.Mark(ctx)}, nil
	})
	if err != nil {
		return result{}, err
	}
	teamLevels := budget.Depth(ctx)
	limit := budget.Limit{Since: began.Since}
	if sub.MaxTokens > 0 {
		limit.Max = budget.Amounts{budget.Tokens: max(sub.MaxTokens-sub.Tokens, 1)}
	}
	ctx = budget.Enter(ctx, limit, &w.team.meters)

	e := effort{worker: w, brief: brief, maxTurns: sub.MaxTurns, lastResort: !sub.Optional && w.Fallback == ""}
	report, failed, err := e.deliver(ctx)
	if err != nil {
		return result{}, err
	}
	tokens, _ := budget.Standing(ctx, budget.Tokens)
	cost, _ := budget.Standing(ctx, budget.Cost)
	sub.Attempts, sub.Tokens, sub.Cost = sub.Attempts+e.attempts, sub.Tokens+tokens, budget.Cost.Plain(nanos(sub.Cost)+cost)
	var stop *budget.Stop
	switch {
	case failed == nil:
		sub.Status, sub.Report, sub.Error = Done, report, ""
	case failed.Stop != nil && failed.Stop.Level < teamLevels:
		sub.Status, sub.Error, stop = Stopped, failed.Text, failed.Stop
	default:
		sub.Status, sub.Error = Failed, failed.Text
	}
	note := sub.note()
	note.Started, note.Ended = began.Time, time.Now()
	if failed != nil {
		note.Error = cmp.Or(failed.Detail, failed.Text)
	}
	graph.AddNote(ctx, notes.DelegationName, note)

	if sub.Status == Failed && w.Fallback != "" && (sub.MaxTokens == 0 || sub.Tokens < sub.MaxTokens) {
		j.Subtask, j.LastError, j.Calls = sub, sub.Error, e.brief.Calls
		return result{}, graph.Permanent(&handover{j})
	}
	if failed != nil {
		sub.Calls = e.brief.Calls
	}
	return result{sub, stop}, nil
}

// brief gathers the job's inputs, or returns the dependency that has none to give.
func (w *worker) brief(ctx context.Context, j job) (Brief, *Subtask, error) {
	sub := j.Subtask
	b := Brief{
		ID: sub.ID, Goal: sub.Goal, Constraints: sub.Constraints, Expect: sub.Expect,
		Context: w.team.Context, LastError: j.LastError, Calls: j.Calls,
	}
	for _, id := range sub.After {
		if at := slices.IndexFunc(j.Earlier, func(in Input) bool { return in.ID == id }); at >= 0 {
			b.Inputs = append(b.Inputs, j.Earlier[at])
			continue
		}
		r, err := graph.ResultOf[result](ctx, j.Prefix+id)
		if err != nil || r.Subtask.Status != Done {
			return b, &r.Subtask, err
		}
		b.Inputs = append(b.Inputs, r.Subtask.input())
	}
	return b, nil, nil
}

func (s Subtask) note() notes.Delegation {
	note := notes.Delegation{
		ID: s.ID, Worker: s.Worker, After: s.After, Status: string(s.Status), Attempts: s.Attempts,
		Brief: notes.Brief{Goal: s.Goal, Constraints: s.Constraints, Expect: s.Expect},
		Error: s.Error, Tokens: s.Tokens, Cost: s.Cost, Turn: s.Turn, Optional: s.Optional, RoutedBy: s.RoutedBy,
	}
	if r := s.Report; s.Status == Done {
		note.Report = &notes.Report{Summary: r.Summary, Output: r.Output, Evidence: r.Evidence, Confidence: r.Confidence}
		for _, f := range r.Files {
			note.Report.Files = append(note.Report.Files, notes.File{Name: f.Name, MediaType: f.MediaType, Size: len(f.Data)})
		}
	}
	return note
}
