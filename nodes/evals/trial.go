package evals

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
)

// trial is one run of one case. Stubs find it in their context.
type trial struct {
	Case
	timeout time.Duration
	// renamed gives the team's name for a tool that the single agent knows by another.
	renamed map[string]string

	mu        sync.Mutex
	result    Result
	consulted bool // The supervisor's model was called.
}

type trialKey struct{}

func trialOf(ctx context.Context) *trial { return ctx.Value(trialKey{}).(*trial) }

func (t *trial) observe(e graph.Event) {
	var model notes.Model
	var tool notes.Tool
	switch {
	case e.Kind != graph.NoteEvent:
	case e.Name == notes.ModelName && json.Unmarshal(e.Data, &model) == nil:
		t.mu.Lock()
		defer t.mu.Unlock()
		t.consulted = t.consulted || model.Agent == nodes.SupervisorNode
		t.result.Usage.add(Usage{Calls: 1, InputTokens: model.InputTokens, OutputTokens: model.OutputTokens, Cost: model.Cost, Estimated: model.Estimated})
	case e.Name == notes.ToolName && json.Unmarshal(e.Data, &tool) == nil:
		t.used(tool.Name)
	}
}

func (t *trial) toolName(name string) string {
	if original, ok := t.renamed[name]; ok {
		return original
	}
	return name
}

func (t *trial) used(tool string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.result.Tools = sortedSet(append(t.result.Tools, t.toolName(tool)))
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// play runs g until it is done, fails, or asks what no case can answer.
func play[S any](ctx context.Context, t *trial, g *graph.Graph[S], first S) S {
	ctx, cancel := context.WithTimeoutCause(ctx, t.timeout, fmt.Errorf("the case timed out after %v", t.timeout))
	defer cancel()
	ctx = graph.Observe(context.WithValue(ctx, trialKey{}, t), t.observe)
	id := "eval-" + rand.Text()
	defer forget(g.Runs(), id)

	run, err := g.Start(ctx, id, first)
	for err == nil && run.Status == graph.Paused {
		answers := t.answer(run.Questions)
		if len(run.Questions) == 0 {
			err = errors.New("the run paused with no question, as for a timer")
		}
		if len(answers) == 0 {
			break
		}
		run, err = g.Resume(ctx, id, answers...)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		t.result.Error = strings.TrimPrefix(err.Error(), fmt.Sprintf("graph: run %q: ", id))
	}
	return run.State
}

// forget only frees memory, so its errors do not matter.
func forget(runs *graph.Runs, id string) {
	if lease, _, err := runs.Store().Acquire(context.Background(), id); err == nil {
		_ = runs.Store().Delete(context.Background(), lease)
	}
}

// answer approves what the case names and refuses the rest. It leaves other questions open.
func (t *trial) answer(questions []graph.OpenQuestion) (answers []graph.Answer) {
	for _, q := range questions {
		subject := q.Name
		switch q.Name {
		case nodes.ApproveTool.Name():
			var request nodes.ToolRequest
			_ = json.Unmarshal(q.Payload, &request) // With no tool's name it is refused.
			subject = t.toolName(request.Tool)
		case nodes.ReviewPlan.Name(), nodes.RaiseBudget.Name():
		default:
			t.result.Question = q.Name + " " + string(q.Payload)
			continue
		}
		if slices.Contains(t.Approve, subject) {
			answers, t.result.Approved = append(answers, nodes.Approve(q.ID)), append(t.result.Approved, subject)
		} else {
			answers, t.result.Refused = append(answers, nodes.Reject(q.ID, "It was not approved.")), append(t.result.Refused, subject)
		}
	}
	return answers
}

// request gives the case's request to a team.
func (t *trial) request(ctx context.Context, g *graph.Graph[nodes.State]) nodes.State {
	s := play(ctx, t, g, nodes.State{Request: t.Request, Values: t.Values})
	t.result.Answer = s.Answer
	switch s.Outcome {
	case "", nodes.Completed, nodes.Partial, nodes.Unrouted, nodes.Aborted:
	default: // A supervisor that broke down has not found the request out of scope.
		t.result.Error = fmt.Sprintf("the turn ended as %s: %s", s.Outcome, s.Reason)
	}
	return s
}

// route scores who got the request and what was made of their reports.
func (t *trial) route(ctx context.Context, g *graph.Graph[nodes.State]) Result {
	r := &t.result
	var deciders []string
	for _, sub := range t.request(ctx, g).Current() {
		r.Workers, deciders = append(r.Workers, sub.Worker), append(deciders, decider(sub))
	}
	r.Workers, r.DecidedBy = sortedSet(r.Workers), strings.Join(sortedSet(deciders), "+")
	switch {
	case len(deciders) > 0:
	case t.consulted:
		r.DecidedBy = "model"
	default:
		r.DecidedBy = "nothing"
	}
	if t.Workers != nil && !r.routedWell() {
		r.Problems = append(r.Problems, fmt.Sprintf("went to %s, not %s", label(r.Workers), label(r.Expected)))
	}
	r.Problems = append(r.Problems, t.textProblems(r.Answer)...)
	return r.judged()
}

// decider tells the routers of a chain apart by how their reasons begin.
func decider(sub nodes.Subtask) string {
	if kind, _, _ := strings.Cut(sub.RouteReason, ":"); sub.RoutedBy == "router" && slices.Contains([]string{"rule", "examples", "model"}, kind) {
		return "router (" + kind + ")"
	}
	return sub.RoutedBy
}

// brief scores one worker on the case's brief.
func (t *trial) brief(ctx context.Context, g *graph.Graph[nodes.State]) Result {
	first := nodes.State{Request: t.Brief.Goal, Values: t.Values}
	for _, in := range t.Brief.Inputs { // Subtasks from before the first turn are the inputs of its plan.
		first.Subtasks = append(first.Subtasks, nodes.Subtask{
			Delegation: nodes.Delegation{ID: in.ID, Worker: in.Worker}, Status: nodes.Done, Report: in.Report,
		})
	}
	sub, _ := play(ctx, t, g, first).Subtask(briefID)
	r := &t.result
	r.Answer = sub.Report.Output
	switch {
	case r.Error != "":
	case r.Question != "":
		r.Problems = append(r.Problems, "gave no report")
	case sub.Status != nodes.Done:
		r.Error = sub.Error
	}
	r.Problems = slices.Concat(r.Problems, t.textProblems(r.Answer), t.toolProblems())
	return r.judged()
}

func fold(text string) string {
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFC.String(text))), " ")
}

func (c Case) textProblems(answer string) (problems []string) {
	answer = fold(answer)
	if answer == "" && len(c.Excludes) > 0 {
		problems = append(problems, "gave no answer")
	}
	for _, text := range c.Contains {
		if !strings.Contains(answer, fold(text)) {
			problems = append(problems, "the answer lacks "+quote(text))
		}
	}
	for _, text := range c.Excludes {
		if strings.Contains(answer, fold(text)) {
			problems = append(problems, "the answer has "+quote(text))
		}
	}
	return problems
}

func (t *trial) toolProblems() (problems []string) {
	for _, tool := range t.Tools {
		if !slices.Contains(t.result.Tools, tool) {
			problems = append(problems, "did not ask for the tool "+tool)
		}
	}
	return problems
}
