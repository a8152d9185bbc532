// Package notes fixes the names and JSON of the notes that agents and teams
// leave in a run, so that tools can read them without importing either.
package notes

import (
	"encoding/json"
	"time"
)

// The name under which each type is noted.
const (
	ModelName      = "model"
	ToolName       = "tool"
	DelegationName = "delegation"
	BudgetName     = "budget"
	GateName       = "gate"
	OutcomeName    = "outcome"
	// TokenName is emitted live and never stored.
	TokenName = "token"
)

// Model is one call of a model, noted inside its effect.
type Model struct {
	Agent        string  `json:"agent,omitempty"`
	Provider     string  `json:"provider,omitempty"`
	Model        string  `json:"model,omitempty"`
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	Cost         float64 `json:"cost,omitempty"`
	StopReason   string  `json:"stop_reason,omitempty"`
	Error        string  `json:"error,omitempty"`
	// Estimated says that the model reported no usage, so the tokens are a guess from the length.
	Estimated bool `json:"estimated,omitempty"`
}

// Tool is one call of a tool, noted inside its effect.
type Tool struct {
	Agent     string          `json:"agent,omitempty"`
	Name      string          `json:"name"`
	CallID    string          `json:"call_id,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Output    string          `json:"output,omitempty"`
	Error     string          `json:"error,omitempty"`
}

// Delegation is a subtask. Its task notes it on starting and again on ending;
// the latest note for an ID and a path stands. Status is "running", then "done",
// "failed", "skipped" or "stopped".
type Delegation struct {
	ID       string    `json:"id"`
	Worker   string    `json:"worker"`
	After    []string  `json:"after,omitempty"`
	Status   string    `json:"status"`
	Attempts int       `json:"attempts,omitempty"`
	Brief    Brief     `json:"brief"`
	Report   *Report   `json:"report,omitempty"`
	Error    string    `json:"error,omitempty"`
	Tokens   int64     `json:"tokens,omitempty"`
	Cost     float64   `json:"cost,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	// Turn counts the user's messages from 1. An ID may be used again in a later turn, or after a failure.
	Turn     int  `json:"turn,omitempty"`
	Optional bool `json:"optional,omitempty"`
	// RoutedBy is what picked the worker: "rule", "router", "plan" or "model".
	RoutedBy string `json:"routed_by,omitempty"`
}

// Gate is a quality gate's verdict on a report, noted inside its effect.
type Gate struct {
	Subtask  string `json:"subtask"`
	Name     string `json:"name"`
	Passed   bool   `json:"passed"`
	Feedback string `json:"feedback,omitempty"`
}

// Outcome is how a team's turn ended, noted by its supervisor.
type Outcome struct {
	Outcome string   `json:"outcome"`
	Reason  string   `json:"reason,omitempty"`
	Gaps    []string `json:"gaps,omitempty"`
}

// Brief is what a worker was asked.
type Brief struct {
	Goal        string `json:"goal"`
	Constraints string `json:"constraints,omitempty"`
	Expect      string `json:"expect,omitempty"`
}

// Report is what a worker gave back.
type Report struct {
	Summary    string   `json:"summary"`
	Output     string   `json:"output,omitempty"`
	Evidence   []string `json:"evidence,omitempty"`
	Confidence float64  `json:"confidence,omitempty"`
	Files      []File   `json:"files,omitempty"`
}

// File lists a file of a report. Its bytes are in the task's output, in a JSON
// object with the same "name" and "media_type" and base64 under "data".
type File struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int    `json:"size"`
}

// Budget is what a team has used in this turn, noted by its supervisor.
type Budget struct {
	Delegations Allowance `json:"delegations"`
	Tokens      Allowance `json:"tokens"`
	Cost        Allowance `json:"cost"`
	Seconds     Allowance `json:"seconds"`
}

// Allowance is one budget. A zero Limit means that there is none.
type Allowance struct {
	Used  float64 `json:"used"`
	Limit float64 `json:"limit,omitempty"`
}

// Token is a piece of a model's reply as it streams in.
type Token struct {
	Agent string `json:"agent,omitempty"`
	Text  string `json:"text"`
}
