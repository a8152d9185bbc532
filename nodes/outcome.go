package nodes

import (
	"context"
	"fmt"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/notes"
)

func (v *visit) finish(ctx context.Context, answer string) {
	outcome := Completed
	if len(v.state.blockers()) > 0 {
		outcome = Partial
	}
	v.end(ctx, outcome, "", answer)
}

func (v *visit) stopShort(ctx context.Context, outcome Outcome, reason string) {
	v.end(ctx, outcome, reason, v.state.joined())
}

func (v *visit) end(ctx context.Context, outcome Outcome, reason, answer string) {
	s := v.state
	s.Outcome, s.Reason, s.Answer = outcome, reason, answer
	for _, gap := range s.gaps() {
		s.Gaps = append(s.Gaps, gap.ID)
	}
	if !outcome.Answered() {
		answer = strings.TrimSpace(fmt.Sprintf("(Stopped: %s)\n%s", reason, answer))
	}
	s.Messages = append(append(s.Messages, UserMessage(s.Request)), s.Progress.Asked...)
	s.Messages = append(s.Messages, Message{Role: AssistantRole, Text: answer})
	s.Progress.Asked = nil
	graph.AddNote(ctx, notes.OutcomeName, notes.Outcome{Outcome: string(outcome), Reason: reason, Gaps: s.Gaps})
}

func (v *visit) account(ctx context.Context) {
	budget.Tick(ctx)
	standing := func(k budget.Kind) notes.Allowance {
		used, limit := budget.Standing(ctx, k)
		return notes.Allowance{Used: k.Plain(used), Limit: k.Plain(limit)}
	}
	note := notes.Budget{
		Delegations: standing(budget.Delegations), Tokens: standing(budget.Tokens),
		Cost: standing(budget.Cost), Seconds: standing(budget.Time),
	}
	graph.AddNote(ctx, notes.BudgetName, note)
	v.state.Usage = Usage{Delegations: int(note.Delegations.Used), Tokens: int64(note.Tokens.Used), Cost: note.Cost.Used}
}

// joined is the outputs that no finished subtask built on, and a line for each gap.
func (s State) joined() string {
	current, used := s.Current(), map[string]bool{}
	for _, sub := range current {
		for _, id := range sub.After {
			used[id] = used[id] || sub.Status == Done
		}
	}
	var parts []string
	for _, sub := range current {
		if sub.Status == Done && !used[sub.ID] && sub.Report.Output != "" {
			parts = append(parts, sub.Report.Output)
		}
	}
	return s.withGaps(parts...)
}

// withGaps joins the parts of an answer, and adds a line for each gap.
func (s State) withGaps(parts ...string) string {
	for _, gap := range s.gaps() {
		parts = append(parts, gap.gapLine())
	}
	return strings.Join(parts, "\n\n")
}

func (s Subtask) gapLine() string { return fmt.Sprintf("Subtask %q %s: %s", s.ID, s.Status, s.Error) }
