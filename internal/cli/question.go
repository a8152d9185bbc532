package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/nodes"
)

// advice writes the commands that take a run further.
type advice struct {
	place *place
	id    string
	// verb is "resume", or "answer" for a run that another program has to carry on.
	verb  string
	flags []string
}

func (a *app) adviceFor(run storedRun) advice {
	if originOf(run).Team == "" {
		return advice{place: &a.place, id: run.ID, verb: "answer"}
	}
	return advice{place: &a.place, id: run.ID, verb: "resume"}
}

func (v advice) command(flags ...string) string {
	return v.place.command(v.verb, v.id, slices.Concat(flags, v.flags)...)
}

// suggest tells the user what to type next.
func (a *app) suggest(lead, command string) {
	a.log.Printf("%s\n  %s\n%s", lead, command, a.place.missingSecret())
}

// tellWhoGoesOn is for a run that waits for no person, and that nothing here is about to run.
func (a *app) tellWhoGoesOn(run storedRun) {
	if v := a.adviceFor(run); v.verb == "resume" {
		a.suggest("Unless a server or a worker takes it up, this carries it on:", v.command())
	} else {
		a.log.Printf("It goes on when the program that has the graph %q resumes it.\n", run.Graph)
	}
}

// printQuestions shows each open question with the commands that answer it.
func (a *app) printQuestions(w io.Writer, run storedRun, v advice) {
	for _, q := range run.Questions {
		fmt.Fprintf(w, "\n%s\nTo answer:\n", describeQuestion(q))
		switch form := formOf(q); {
		case form.isYesOrNo():
			// With the ID in it, a command that is pasted late or twice cannot approve another question.
			fmt.Fprintf(w, "  %s\n", v.command("--approve", "--question", q.ID))
			fmt.Fprintf(w, "  %s\n", v.command("--reject", "your reason", "--question", q.ID))
		case form == prose:
			fmt.Fprintf(w, "  %s\n", v.command("--answer", q.ID+"=your answer"))
		case q.Name == graph.UnknownOutcome:
			fmt.Fprintf(w, "  %s\n", v.command("--answer", q.ID+"="+repeatCall))
			fmt.Fprintf(w, "  %s\n", v.command("--answer", q.ID+"="+skipCall))
		default:
			fmt.Fprintf(w, "  %s\n", v.command("--answer", q.ID+"=your JSON"))
		}
	}
	if len(run.Questions) > 0 {
		fmt.Fprint(w, a.place.missingSecret())
	}
}

// describeQuestion never shortens anything: people approve what they are shown.
func describeQuestion(q graph.OpenQuestion) string {
	heading, details := wording(q)
	text := terminal.Line(fmt.Sprintf("Question %s (%s): %s", q.ID, q.Name, heading)) + "\n" + indent(details)
	if formOf(q) == anyJSON {
		text += "\nThe answer is JSON that fits:\n" + indent(string(q.Schema))
	}
	if !q.Deadline.IsZero() {
		text += "\nAnswer by " + clock(q.Deadline) + "."
	}
	return text
}

// The answers to [graph.UnknownOutcome].
const repeatCall, skipCall = `{"repeat":true}`, `{"repeat":false}`

func wording(q graph.OpenQuestion) (heading, details string) {
	switch q.Name {
	case graph.UnknownOutcome:
		if doubt, ok := decode[struct{ Effect string }](q.Payload); ok {
			return q.Path + " was cut off in its call of " + doubt.Effect,
				"The call must not happen twice, and it may have taken effect. Find out whether it did.\n" +
					"If not, " + repeatCall + " makes it again. If so, " + skipCall + " goes on without it,\n" +
					`and takes what the call gave under "result", if you add that.`
		}
	case nodes.ApproveTool.Name():
		if call, ok := decodeExactly[nodes.ToolRequest](q.Payload); ok {
			return call.Agent + " wants to call " + call.Tool, strings.TrimSpace(prettyJSON(call.Arguments) + "\n" + call.Problem)
		}
	case nodes.ReviewPlan.Name():
		if plan, ok := decodeExactly[nodes.PlanRequest](q.Payload); ok {
			return "the supervisor plans " + count(len(plan.Subtasks), "subtask"), planText(plan.Subtasks)
		}
	case nodes.RaiseBudget.Name():
		if b, ok := decodeExactly[nodes.BudgetRequest](q.Payload); ok {
			return b.Team + " has spent a budget", fmt.Sprintf("Raise the limit on %s from %.10g to %.10g?", b.Budget, b.Limit, b.Proposed)
		}
	case nodes.AskPerson.Name():
		if e, ok := decodeExactly[nodes.Escalation](q.Payload); ok {
			return cmp.Or(e.From, q.Node) + " asks", e.Question
		}
	}
	return q.Path + " asks", prettyJSON(q.Payload)
}

func planText(subtasks []nodes.Delegation) string {
	var lines []string
	for _, d := range subtasks {
		lines = append(lines, fmt.Sprintf("%s, for %s: %s", d.ID, d.Worker, d.Goal))
		for _, part := range [][2]string{{"constraints", d.Constraints}, {"expect", d.Expect}, {"after", strings.Join(d.After, ", ")}} {
			if part[1] != "" {
				lines = append(lines, indent(part[0]+": "+part[1]))
			}
		}
	}
	return strings.Join(lines, "\n")
}
