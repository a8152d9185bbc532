package nodes

import (
	"context"
	"encoding/json"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
)

// The questions that agents and teams ask. [Approve] and [Reject] answer any of the first three.
var (
	// ApproveTool, named "approve-tool", is asked before a call that needs approval.
	ApproveTool = graph.NewQuestion[ToolRequest, ToolApproval]("approve-tool")
	// ReviewPlan, named "review-plan", is asked before subtasks run. A model hears the reason for a refusal.
	ReviewPlan = graph.NewQuestion[PlanRequest, Approval]("review-plan")
	// RaiseBudget, named "raise-budget", is asked by each task that finds a budget
	// spent. Approving several such questions raises the budget once.
	RaiseBudget = graph.NewQuestion[BudgetRequest, Approval]("raise-budget")
	// AskPerson, named "ask-person", is a question in words from a supervisor or a worker.
	AskPerson = graph.NewQuestion[Escalation, string]("ask-person")
)

// Approval is a yes, or a no with its reason.
type Approval struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"`
}

// ToolApproval is an [Approval] that may edit the call. The model hears of an edit, and the reason for a refusal.
type ToolApproval struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"`
	// Arguments, if set, replace the model's. If they do not fit the tool, the question is asked again.
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// ToolRequest is a tool call that waits for approval.
type ToolRequest struct {
	Agent     string          `json:"agent"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// Problem says what was wrong with the last edit.
	Problem string `json:"problem,omitempty"`
}

// PlanRequest is a plan that waits for review.
type PlanRequest struct {
	Request  string       `json:"request"`
	Subtasks []Delegation `json:"subtasks"`
}

// BudgetRequest proposes a higher limit for the rest of the turn.
type BudgetRequest struct {
	Team string `json:"team"`
	// Budget is "delegations", "tokens", "cost" or "seconds".
	Budget   string  `json:"budget"`
	Limit    float64 `json:"limit"`
	Proposed float64 `json:"proposed"`
}

// Escalation is a question for a person.
type Escalation struct {
	// From is the worker's name, or "supervisor".
	From     string `json:"from,omitempty"`
	Question string `json:"question"`
}

// Approve says yes to the tool call, plan or budget that the open question is about.
func Approve(questionID string) graph.Answer {
	return ReviewPlan.Answer(questionID, Approval{Approve: true})
}

// Reject says no to the tool call, plan or budget that the open question is about.
func Reject(questionID, reason string) graph.Answer {
	return ReviewPlan.Answer(questionID, Approval{Reason: reason})
}

// Escalate asks a person [AskPerson] from a worker, a tool or a gate. Return its
// error: the run pauses, and with the answer the caller runs again from its top.
func Escalate(ctx context.Context, question string) (string, error) {
	a, _ := ctx.Value(assignmentKey{}).(assignment)
	return AskPerson.Ask(ctx, Escalation{From: a.worker, Question: chat.Clean(question)})
}

// kindOfBudget has, for each budget, its name in questions and the outcome of spending it.
func kindOfBudget(k budget.Kind) (string, Outcome) {
	switch k {
	case budget.Delegations:
		return "delegations", OutOfDelegations
	case budget.Cost:
		return "cost", OutOfMoney
	case budget.Time:
		return "seconds", OutOfTime
	}
	return "tokens", OutOfTokens
}

func (t *team) askToRaise(ctx context.Context, stop budget.Stop, proposed int64) (bool, error) {
	name, _ := kindOfBudget(stop.Kind)
	answer, err := RaiseBudget.Ask(ctx, BudgetRequest{
		Team: t.Name, Budget: name, Limit: stop.Kind.Plain(stop.Limit), Proposed: stop.Kind.Plain(proposed),
	})
	return answer.Approve, err
}
