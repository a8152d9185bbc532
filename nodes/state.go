package nodes

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/reeve-go/reeve/internal/budget"
)

// State is a team's state, alone or as a field of yours. You set Request, and
// the team keeps the rest.
type State struct {
	// Request is the user's newest message.
	Request string `json:"request"`
	// Answer is the reply to it. If the turn stopped short, it holds the results so
	// far. It ends with a line for each gap, unless it was forwarded or made by Merge.
	Answer string `json:"answer,omitempty"`
	// Outcome says how the turn ended. It is empty while the team works.
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason explains an outcome that is not an answer.
	Reason string `json:"reason,omitempty"`
	// Gaps holds the IDs of this turn's subtasks that were not done, then or later.
	Gaps []string `json:"gaps,omitempty"`
	// Usage is what this turn has spent, nested teams included.
	Usage Usage `json:"usage,omitzero"`
	// Turn counts the user's messages.
	Turn int `json:"turn,omitempty"`
	// Messages is the conversation of the turns that have ended. Only the supervisor sees it.
	Messages []Message `json:"messages,omitempty"`
	// Subtasks is the registry of all turns, each subtask after those it depends on.
	Subtasks []Subtask `json:"subtasks,omitempty"`
	// Values holds each [Value] by name. No model sees them.
	Values map[string]json.RawMessage `json:"values,omitempty"`
	// Progress is the supervisor's own record of the turn. Leave it alone.
	Progress progress `json:"progress,omitzero"`
}

type progress struct {
	Books books `json:"books,omitzero"`
	// Asked is what the supervisor and a person have said to each other since the request.
	Asked []Message `json:"asked,omitempty"`
	// Routed is set while the request needs no model, because rules took it.
	Routed bool `json:"routed,omitempty"`
	// Warned is set once the model has repeated a delegation.
	Warned bool         `json:"warned,omitempty"`
	Stop   *budget.Stop `json:"stop,omitempty"`
}

// books says where a turn's spending is counted.
type books struct {
	// Account is the path of the supervisor's task, which no other team in the run has.
	Account string          `json:"account,omitempty"`
	Since   budget.Baseline `json:"since,omitzero"`
}

// Usage is what was spent. Working time is in the run's budget notes.
type Usage struct {
	Delegations int     `json:"delegations,omitempty"`
	Tokens      int64   `json:"tokens,omitempty"`
	Cost        float64 `json:"cost,omitempty"`
}

// Outcome names how a team's turn ended. With any of them the run is done.
type Outcome string

// The outcomes of a turn.
const (
	// Completed is an answer. Optional subtasks may have left gaps.
	Completed Outcome = "completed"
	// Partial is an answer that the model gave though a required subtask failed.
	Partial Outcome = "partial"
	// Incomplete means that a required subtask failed, with no model to decide what follows.
	Incomplete Outcome = "incomplete"
	// Unrouted means that nothing took the request, and there is no model.
	Unrouted Outcome = "unrouted"
	// Rejected means that a person refused the plan, with no model to make another.
	Rejected Outcome = "rejected"
	// Aborted means that the model gave up.
	Aborted Outcome = "aborted"
	// Stalled means that the model repeated a delegation after a warning, or used up its turns.
	Stalled Outcome = "stalled"
	// Malformed means that the model's replies could not be used, despite corrections.
	Malformed Outcome = "malformed"
	// Forbidden means that the model kept asking for what its [Authority] denies.
	Forbidden Outcome = "forbidden"

	// These four mean that a part of the [Budget] is spent.
	OutOfDelegations Outcome = "out_of_delegations"
	OutOfTokens      Outcome = "out_of_tokens"
	OutOfMoney       Outcome = "out_of_money"
	OutOfTime        Outcome = "out_of_time"
)

// Answered reports whether the turn ended with an answer, and did not stop short.
func (o Outcome) Answered() bool { return o == Completed || o == Partial }

// Delegation is a subtask as it is planned. It is the arguments of the delegate tool.
type Delegation struct {
	// ID names the subtask within its turn. In [Team.Plan] it defaults to the
	// worker's name, with -2, -3 and so on for its further subtasks.
	ID     string `json:"id"`
	Worker string `json:"worker"`
	Goal   string `json:"goal"`
	// Constraints and Expect, the expected output, go into the brief.
	Constraints string `json:"constraints,omitempty"`
	Expect      string `json:"expect,omitempty"`
	// After names the subtasks, of this plan or earlier, whose reports this one needs.
	After []string `json:"after,omitempty"`
	// Optional makes a failure a gap in the answer instead of a failure of the turn.
	Optional bool `json:"optional,omitempty"`
	// MaxTurns lowers an agent's limit. MaxTokens limits the whole subtask, retries and gates included.
	MaxTurns  int   `json:"max_turns,omitempty"`
	MaxTokens int64 `json:"max_tokens,omitempty"`
}

// Subtask is an entry in the registry. Its Worker is the one that had it last.
type Subtask struct {
	Delegation
	// Turn is the [State.Turn] it belongs to. The inputs of a nested team have 0.
	Turn   int           `json:"turn"`
	Status SubtaskStatus `json:"status"`
	// RoutedBy is what picked the worker: "rule", "router", "plan" or "model".
	RoutedBy string `json:"routed_by,omitempty"`
	// RouteReason is the rule that matched, or the router's reason.
	RouteReason string `json:"route_reason,omitempty"`
	// FirstWorker is set if the subtask went on from that worker to a fallback.
	FirstWorker string `json:"first_worker,omitempty"`
	// Attempts counts every try, revisions and fallbacks included.
	Attempts int `json:"attempts,omitempty"`
	// Report is empty unless the subtask is done.
	Report Report  `json:"report,omitzero"`
	Error  string  `json:"error,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
	Cost   float64 `json:"cost,omitempty"`
	// Calls holds the tool calls that took place, if the subtask was not done in the end.
	Calls []CallMade `json:"calls,omitempty"`
}

// SubtaskStatus says where a subtask stands. Events and the run's tasks show which pending ones are at work.
type SubtaskStatus string

// The statuses of a subtask.
const (
	Pending SubtaskStatus = "pending"
	Done    SubtaskStatus = "done"
	// Failed means that its retries, revisions and fallbacks are used up.
	Failed SubtaskStatus = "failed"
	// Skipped means that a subtask it depends on was not done.
	Skipped SubtaskStatus = "skipped"
	// Stopped means that the team's budget was spent first.
	Stopped SubtaskStatus = "stopped"
)

// Current returns the subtasks of the newest turn. It shares memory with Subtasks.
func (s State) Current() []Subtask {
	from := len(s.Subtasks)
	for from > 0 && s.Subtasks[from-1].Turn == s.Turn {
		from--
	}
	return slices.Clip(s.Subtasks[from:])
}

// Subtask returns the newest subtask with the ID.
func (s State) Subtask(id string) (Subtask, bool) {
	if i := lastWithID(s.Subtasks, id); i >= 0 {
		return s.Subtasks[i], true
	}
	return Subtask{}, false
}

// Files returns the files of the newest turn's reports. Of several with one name it keeps the last.
func (s State) Files() []File {
	var files []File
	for _, sub := range s.Current() {
		files = addFiles(files, sub.Report.Files...)
	}
	return files
}

func lastWithID(subtasks []Subtask, id string) int {
	for i := len(subtasks) - 1; i >= 0; i-- {
		if subtasks[i].ID == id {
			return i
		}
	}
	return -1
}

// gaps returns the turn's subtasks that are not done, less those that a later one took over.
func (s State) gaps() []Subtask {
	var gaps []Subtask
	current := s.Current()
	for i, sub := range current {
		if sub.Status != Done && !slices.ContainsFunc(current[i+1:], func(later Subtask) bool {
			// Rules hand one goal to several workers, which does not make one stand in for another.
			return later.ID == sub.ID || later.RoutedBy == byModel && later.Status == Done && sameText(later.Goal, sub.Goal)
		}) {
			gaps = append(gaps, sub)
		}
	}
	return gaps
}

// blockers returns the IDs of the gaps that an answer cannot do without.
func (s State) blockers() []string {
	var ids []string
	excused := map[string]bool{}
	for _, sub := range s.Current() {
		excused[sub.ID] = sub.Optional && sub.Status != Done
		if sub.Status == Skipped && slices.ContainsFunc(sub.After, func(id string) bool { return excused[id] }) {
			excused[sub.ID] = true
		}
	}
	for _, gap := range s.gaps() {
		if !excused[gap.ID] {
			ids = append(ids, gap.ID)
		}
	}
	return ids
}

func (s Subtask) firstWorker() string { return cmp.Or(s.FirstWorker, s.Worker) }

func (s Subtask) routeReason() string {
	if s.RouteReason == "" {
		return s.RoutedBy
	}
	return s.RoutedBy + ": " + s.RouteReason
}
