package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/internal/expr"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/internal/schema"
)

// Gate checks a worker's report, and may send the work back with feedback. Set
// exactly one of Schema, CEL, Func, Reviewer and Worker. A gate that fails is
// tried again under its worker's Retry, and never lets a report through.
type Gate struct {
	// Name labels its verdicts. The default is its kind.
	Name string
	// Schema is a JSON schema that the report's output must fit. A code fence around the JSON is removed.
	Schema json.RawMessage
	// CEL must hold for a [Report] named report, as in `report.confidence >= 0.7`.
	CEL string
	// Func returns what to fix, or "" to pass the report.
	Func func(ctx context.Context, b Brief, r Report) (feedback string, err error)
	// Reviewer reads the brief and the report. Its instructions say what to look for.
	Reviewer *Agent
	// Worker names another worker of the team, which gets the report as the last
	// input of its brief. Its output is [Pass], or else the feedback. It works
	// inside the subtask that it checks, without its own gates or fallback.
	Worker string
	// Feedback goes before the gate's own words, such as to explain a CEL rule.
	Feedback string
}

// Pass is the output with which a worker that acts as a [Gate] passes a report.
const Pass = "PASS"

type gate struct {
	Gate
	check func(context.Context, Brief, Report) (string, error)
}

func buildGate(c checker, config Gate, w *worker) gate {
	c.oneOf("Schema, CEL, Func, Reviewer and Worker", len(config.Schema) > 0, config.CEL != "", config.Func != nil, config.Reviewer != nil, config.Worker != "")
	g, kind := gate{Gate: config, check: config.Func}, "func"
	switch {
	case len(g.Schema) > 0:
		c.check("Schema", schema.Check(g.Schema))
		kind, g.check = "schema", schemaCheck(g.Schema)
	case g.CEL != "":
		program, err := expr.Compile[Report]("report", g.CEL)
		c.check("CEL", err)
		kind, g.check = "cel", func(ctx context.Context, _ Brief, r Report) (string, error) {
			switch holds, err := program.Eval(ctx, &r); {
			case err != nil: // Most often the report lacks what the rule looks into.
				return errorText(err), ctx.Err()
			case !holds:
				return "The report must satisfy: " + config.CEL, nil
			}
			return "", nil
		}
	case g.Reviewer != nil:
		kind = "reviewer"
		name := cmp.Or(g.Name, kind)
		reviewer := &worker{Worker: Worker{Name: name, NoEscalation: true}, agent: buildAgent(c.in("Reviewer"), *g.Reviewer, name, reportTool)}
		g.check = reviewer.review
	case g.Worker != "":
		if c.worker("Worker", g.Worker, w.team.workerNames()); g.Worker == w.Name {
			c.add("Worker", "a worker cannot check its own work")
		}
		kind, g.check = g.Worker, func(ctx context.Context, b Brief, r Report) (string, error) {
			if err := budget.Check(ctx, "budget"); err != nil {
				return "", err
			}
			checker := w.team.byName[config.Worker]
			return contain(ctx, checker.Timeout, func(ctx context.Context) (string, error) { return checker.review(ctx, b, r) })
		}
	}
	g.Name = cmp.Or(g.Name, kind)
	return g
}

func schemaCheck(raw json.RawMessage) func(context.Context, Brief, Report) (string, error) {
	return func(_ context.Context, _ Brief, r Report) (string, error) {
		if err := schema.Validate(raw, json.RawMessage(r.Output)); err != nil {
			return fmt.Sprintf("The output must be only JSON that fits the schema %s: %s", raw, errorText(err)), nil
		}
		return "", nil
	}
}

// review has w judge the report on a brief. Anything but a clear pass is feedback.
func (w *worker) review(ctx context.Context, b Brief, r Report) (string, error) {
	author, _ := ctx.Value(assignmentKey{}).(assignment)
	task := Brief{Goal: b.Goal, Constraints: b.Constraints, Expect: b.Expect}
	verdict, err := w.perform(ctx, Brief{
		ID:      b.ID,
		Goal:    fmt.Sprintf("Check the report %q against its task.\n\n<task>\n%s\n</task>", b.ID, task.Text()),
		Expect:  "If the report does the task well, the one word " + Pass + ". Otherwise, exactly what must be fixed.",
		Context: b.Context,
		Inputs:  append(b.Inputs, Input{ID: b.ID, Worker: author.worker, Report: r}),
	}, 0)
	if err != nil {
		return "", err
	}
	if passes(verdict.Output) {
		return "", nil
	}
	if blank(verdict.Output) {
		return "", fmt.Errorf("nodes: %s gave no verdict; its output must be nodes.Pass or the feedback", w.Name)
	}
	return verdict.Output, nil
}

// passes wants the word alone on the first line, or in capitals before a remark that names no failure.
func passes(verdict string) bool {
	const decoration = " \t\r*_`#\"'"
	line, _, _ := strings.Cut(strings.TrimSpace(verdict), "\n")
	line = strings.Trim(line, decoration+".!")
	if strings.EqualFold(line, Pass) {
		return true
	}
	remark, ok := strings.CutPrefix(line, Pass)
	return ok && strings.IndexAny(strings.TrimLeft(remark, decoration), ":.-–—") == 0 && !strings.Contains(strings.ToLower(remark), "fail")
}

// verdict returns the gate's feedback, or "" for a pass.
func (g gate) verdict(ctx context.Context, author string, b Brief, r Report) (string, error) {
	// A reviewer's tool calls are not the author's.
	ctx = withJournal(ctx, new(journal))
	ctx = context.WithValue(ctx, assignmentKey{}, assignment{author, b})
	feedback, err := g.check(ctx, b.clone(), r.clone())
	if err != nil {
		return "", fmt.Errorf("gate %s: %w", g.Name, err)
	}
	if feedback != "" {
		feedback = clip.Middle(chat.Clean(strings.TrimSpace(g.Feedback+"\n"+feedback)), 16<<10)
		feedback = cmp.Or(feedback, "The gate gave no reason.")
	}
	graph.AddNote(ctx, notes.GateName, notes.Gate{Subtask: b.ID, Name: g.Name, Passed: feedback == "", Feedback: feedback})
	return feedback, nil
}
