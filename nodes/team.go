package nodes

import (
	"context"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/graph"
)

// Team describes workers and how they are led. A request goes to the first of
// these that takes it: Route, Plan, the supervisor's model.
type Team struct {
	// Name names the graph. The default is "team".
	Name       string
	Supervisor Supervisor
	Workers    []Worker
	// Context is standing text that is part of every brief, in nested teams too.
	Context string

	// Route picks the workers for a request, each of which gets the whole request
	// as its goal. The supervisor's model is then called only if one of them fails.
	Route Routing
	// Assign picks the worker for a planned subtask from its goal. It overrules
	// the plan's own choice, except with a worker that has failed in this turn.
	Assign Routing
	// Plan splits a request into subtasks, once for each request. No subtasks, or
	// [graph.ErrNoRoute], leave it to the model.
	Plan func(ctx context.Context, r Request) ([]Delegation, error)
	// Merge makes the answer from this turn's subtasks, as soon as they have ended
	// and no required one has failed. [graph.ErrNoRoute] leaves it to the model,
	// which may delegate more. Without Merge the model answers, unless there is
	// none or Route took the request: then the final outputs are joined.
	Merge func(ctx context.Context, r Request, subtasks []Subtask) (string, error)
	// ReviewPlan asks a person [ReviewPlan] before any subtasks run.
	ReviewPlan bool

	Authority Authority
	Budget    Budget
	// MaxDepth limits the levels of teams, counting this one. The default is 3.
	// Only the outermost team's counts.
	MaxDepth int

	// Version and Migrations are what [Team.Compile] gives to
	// [graph.Builder.SetVersion]. [AddTeam] and a nested team do not use them.
	Version    int
	Migrations []graph.Migration
}

// Supervisor is the model that leads a [Team]. It never holds a worker's tools.
// An error from the model fails the run, which can be resumed. In a nested team
// it does so as with [Worker.FailRun].
type Supervisor struct {
	Model        llms.Model
	Instructions string
	Price        *Price
	// Fallback takes any call that Model fails.
	Fallback      llms.Model
	FallbackPrice *Price
	// TextOnly is for a model without tool calling: it writes its decisions as JSON.
	TextOnly bool
	// PromptSize bounds the text of each request in bytes, however many subtasks
	// there are. The default is 64 KiB.
	PromptSize int
	// Corrections is how many replies in a row are sent back as malformed or
	// forbidden before the turn ends. The default is 3, and negative means none.
	Corrections int
	// MaxTurns limits the model calls between one delegation and the next. The default is 20.
	MaxTurns int
	// MaxReplyTokens limits each reply. Zero leaves it to the model's client.
	MaxReplyTokens int
	// Timeout limits each call. The default is 15 minutes, and negative means none.
	Timeout time.Duration
}

// Authority takes powers from the supervisor's model. Code enforces it. It does
// not affect [Worker.Retry] or [Worker.Fallback].
type Authority struct {
	// NoRetry refuses more work for a worker that has failed in this turn.
	NoRetry bool
	// NoReassign refuses a failed subtask's ID or goal for any other worker. While
	// a required one stands failed, it refuses others all work that does not wait for a retry.
	NoReassign bool
	// NoAbort takes away the abort tool.
	NoAbort bool
	// NoQuestions takes away the ask_user tool.
	NoQuestions bool
}

// Budget limits what a team, with all that is nested in it, spends on one
// request. No call starts once a budget is spent; calls under way finish. A zero
// field takes the default, and a negative one means no limit. A nested team has
// no defaults: the budgets above it hold in any case.
type Budget struct {
	// Delegations counts subtasks. The default is 50.
	Delegations int
	// Tokens counts input and output. The default is 2,000,000.
	Tokens int64
	// Cost is in the currency of the [Price] values, which every model must have
	// if it is set. The default is 25, of the calls that have a price.
	Cost float64
	// Time is working time: parallel work counts once, and a paused run not at all.
	// The default is an hour.
	Time time.Duration
	// AskToRaise asks a person [RaiseBudget] instead of ending the turn.
	AskToRaise bool
}

// Price is what a million tokens cost. The zero Price is a free model.
type Price struct{ Input, Output float64 }

// Routing picks workers without the supervisor's model.
type Routing struct {
	// Rules are all tried. For a request every match counts, for a subtask the first.
	Rules []Rule
	// Router is asked when no rule matches. Its targets are workers, and it may abstain.
	Router graph.Router[Request]
}

// Rule picks Worker when any of its conditions holds, or always if it has none.
// A rule without conditions counts only when no other rule and no router picks a worker.
type Rule struct {
	Worker string
	// Keywords are whole words or phrases, in any case.
	Keywords []string
	// Pattern is a Go regular expression.
	Pattern string
	// When is CEL over a [Request] named request.
	When string
	// Label names the rule in pictures and route reasons. The default is its conditions.
	Label string
}

// Request is what rules, Plan and Merge decide on.
type Request struct {
	// Text is the user's message, or for [Team.Assign] the subtask's goal.
	Text string `json:"text"`
	// Values holds each [Value] by name, as decoded JSON.
	Values map[string]any `json:"values,omitempty"`
}

// Validate reports every problem in the team as one *[ConfigError]. It calls no model.
func (t Team) Validate() error {
	_, err := buildTeam(t)
	return err
}
