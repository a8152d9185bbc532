package cli

import (
	"cmp"
	"fmt"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/internal/terminal"
)

// progress returns an observer that prints a line for each thing that a team does.
func (a *app) progress(work *workFlags) func(graph.Event) {
	return func(e graph.Event) {
		if line := progressLine(e); line != "" && !work.quiet {
			a.log.Printf("  %s\n", terminal.Line(line))
		}
	}
}

func isProgress(e graph.Event) bool { return progressLine(e) != "" }

func progressLine(e graph.Event) string {
	if e.Kind == graph.RetryEvent {
		return fmt.Sprintf("%s failed, and %s tries again: %s", e.Node, cmp.Or(e.To, "it"), summary(e.Error))
	}
	if e.Kind != graph.NoteEvent {
		return ""
	}
	switch e.Name {
	case notes.DelegationName:
		if d, ok := decode[notes.Delegation](e.Data); ok {
			return delegationLine(d)
		}
	case notes.ToolName:
		if call, ok := decode[notes.Tool](e.Data); ok && call.Error != "" {
			return fmt.Sprintf("%s called %s, which failed: %s", call.Agent, call.Name, summary(call.Error))
		} else if ok {
			return fmt.Sprintf("%s called %s %s", call.Agent, call.Name, summary(jsonText(call.Arguments)))
		}
	case notes.GateName:
		if gate, ok := decode[notes.Gate](e.Data); ok && !gate.Passed {
			return fmt.Sprintf("gate %s sent %s back: %s", gate.Name, gate.Subtask, summary(gate.Feedback))
		}
	}
	return ""
}

func delegationLine(d notes.Delegation) string {
	name := d.Worker
	if d.ID != d.Worker {
		name += " (" + d.ID + ")"
	}
	switch {
	case d.Status == "running":
		return name + " is working on: " + summary(d.Brief.Goal)
	case d.Report != nil && d.Error == "":
		return name + " is done: " + summary(d.Report.Summary)
	}
	return name + " " + d.Status + ": " + summary(d.Error)
}
