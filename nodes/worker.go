package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/chat"
)

// Worker is a member of a [Team]. Set exactly one of Agent, Func, Graph and Team.
type Worker struct {
	// Name is its node's name: up to 64 letters, digits, _ or -.
	Name string
	// Description tells the supervisor what it is for.
	Description string

	// Agent also gets a tool named report, and one named escalate. Each retry and
	// revision is a new conversation, whose brief lists the tool calls made so far.
	Agent *Agent
	// Func may use [graph.Do] and [Escalate]. A retry reuses the effects it has
	// recorded, as in any node. A revision starts afresh.
	Func func(ctx context.Context, b Brief) (Report, error)
	// Graph is made by [NewSubgraph]. A retry goes on from the node that failed.
	Graph *Subgraph
	// Team gets the brief as its request. It spends from the budgets above, and any of its own.
	Team *Team

	// Timeout limits each attempt and each gate, and starts again after a pause.
	// The default is 15 minutes for an Agent or a Func, else none. Negative means none.
	Timeout time.Duration
	// Retry covers errors, panics and timeouts, except those marked [graph.Permanent].
	// The default is one attempt. Its backoff defaults to a second, doubling up to a minute.
	Retry graph.RetryPolicy
	// Fallback names the worker that takes over a subtask that this one has failed.
	Fallback string
	// Optional makes all its subtasks optional.
	Optional bool
	// FailRun makes an error, panic or timeout that outlasts Retry fail the run
	// instead of a required subtask. Resume then takes up the last attempt, with its
	// effects and approvals. A limit or a gate's refusal still fails only the subtask.
	FailRun bool

	// Gates check each report in order. The first to object sends the work back.
	Gates []Gate
	// Revisions is how often work is sent back before the subtask fails. The default is 2, and negative means never.
	Revisions int

	// Standby hides it from the supervisor's model, for one that is only a fallback or a gate.
	Standby bool
	// NoEscalation takes the escalate tool from an Agent.
	NoEscalation bool
}

// Subgraph is a graph as a worker.
type Subgraph struct {
	call  func(context.Context, Brief) (Report, error)
	drawn graph.Untyped
}

// NewSubgraph makes a worker of g. It starts on the state that in makes of the
// brief, and out makes the report of its final state.
func NewSubgraph[S any](g *graph.Graph[S], in func(Brief) S, out func(S) Report) *Subgraph {
	if g == nil || in == nil || out == nil {
		return &Subgraph{}
	}
	return &Subgraph{drawn: g.Untyped(), call: func(ctx context.Context, b Brief) (Report, error) {
		s, err := g.Call(ctx, "graph", in(b))
		if err != nil {
			return Report{}, err
		}
		return out(s), nil
	}}
}

// worker is a Worker that has been checked, with its defaults filled in. A nested team is its Graph.
type worker struct {
	Worker
	team  *team
	agent *agent
	gates []gate
}

// perform makes one attempt at a brief.
func (w *worker) perform(ctx context.Context, b Brief, maxTurns int) (Report, error) {
	ctx = context.WithValue(ctx, assignmentKey{}, assignment{w.Name, b})
	ctx, files := collectFiles(ctx)
	var report Report
	var err error
	switch {
	case w.agent != nil:
		report, err = w.agent.report(ctx, b, maxTurns, !w.NoEscalation)
	case w.Func != nil:
		report, err = w.Func(ctx, b.clone())
	default:
		report, err = w.Graph.call(ctx, b.clone())
	}
	if err != nil {
		return Report{}, err
	}
	report.Files = addFiles(files.take(), report.Files...)
	return report.tidy()
}

var errTeamEnded = errors.New("the team ended")

// asWorker compiles a nested team.
func (t *team) asWorker() (*Subgraph, error) {
	g, err := t.compile(graph.Config{})
	if err != nil {
		return nil, err
	}
	return &Subgraph{drawn: g.Untyped(), call: func(ctx context.Context, b Brief) (Report, error) {
		s, err := g.Call(ctx, "team", nestedState(b))
		switch {
		case err != nil:
			return Report{}, err
		case s.Outcome.Answered():
			report := Report{Output: s.Answer, Files: s.Files()}
			for _, gap := range s.gaps() {
				if line := gap.gapLine(); !strings.Contains(s.Answer, line) {
					report.Evidence = append(report.Evidence, line)
				}
			}
			return report, nil
		}
		cause := errors.New(s.Reason)
		if s.Progress.Stop != nil {
			cause = s.Progress.Stop
		}
		// The team has made its own retries, and another call would only replay this ending.
		return Report{}, graph.Permanent(fmt.Errorf("%w as %s: %w\n%s", errTeamEnded, s.Outcome, cause, s.Answer))
	}}, nil
}

// nestedState enters the brief's inputs as finished subtasks, so that the nested
// team hands them down like any others. Its standing context is already its own.
func nestedState(b Brief) State {
	var s State
	for _, in := range b.Inputs {
		s.Subtasks = append(s.Subtasks, Subtask{
			Delegation: Delegation{ID: "input-" + in.ID, Worker: in.Worker, Goal: "An input to the request."},
			Status:     Done, Report: in.Report,
		})
	}
	b.Inputs, b.Context = nil, ""
	s.Request = b.Text()
	return s
}

const reportTool, escalateTool = "report", "escalate"

var reportSpec = chat.Tool{
	Name: reportTool, Description: "Hand in your finished work. Call it alone, as your last action.",
	Schema: json.RawMessage(`{"type":"object","required":["summary","output"],"properties":{` +
		`"summary":{"type":"string","description":"The result in a sentence or two."},` +
		`"output":{"type":"string","description":"The whole result."},` +
		`"evidence":{"type":"array","items":{"type":"string"},"description":"Sources or facts that support it."},` +
		`"confidence":{"type":"number","minimum":0,"maximum":1}}}`),
}

// report has the agent work on a brief, in a conversation of its own.
func (a *agent) report(ctx context.Context, b Brief, maxTurns int, mayEscalate bool) (Report, error) {
	var report Report
	c := a.converse([]Message{{Role: UserRole, Text: b.text(a.MaxHistory / 2)}})
	if maxTurns > 0 {
		c.maxTurns = min(c.maxTurns, maxTurns)
	}
	c.acceptText = func(text string) error {
		if readReport(unfence(text), &report) != nil || report.Summary == "" { // Other JSON is the output itself.
			report = Report{Output: text}
		}
		return nil
	}
	if !a.TextOnly {
		c.final = &reportSpec
		c.acceptCall = func(arguments string) error { return readReport(arguments, &report) }
		if mayEscalate {
			c.tools = append(c.tools, a.escalate)
		}
	}
	err := c.run(ctx)
	return report, err
}

// readReport takes only what a model may set: files come from tools.
func readReport(text string, report *Report) error {
	var r struct {
		Summary    string   `json:"summary"`
		Output     string   `json:"output"`
		Evidence   []string `json:"evidence"`
		Confidence float64  `json:"confidence"`
	}
	if err := decodeStrict(text, &r); err != nil {
		return err
	}
	if blank(r.Output) {
		return errors.New("the report needs an output")
	}
	*report = Report{Summary: r.Summary, Output: r.Output, Evidence: r.Evidence, Confidence: r.Confidence}
	return nil
}
