// Package record is the stored format of a run: a log of JSON records, and the
// facts that folding them gives. A live run and a replay go through the same
// [Run.Apply], so they cannot disagree.
package record

import (
	"encoding/json"
	"time"
)

// Record is one entry of a run's log or inbox. Apart from Time and At, exactly
// one field is set.
type Record struct {
	Time time.Time `json:"time"`
	// At is the nested run that the record is about; empty for the run itself.
	At []Hop `json:"at,omitempty"`

	Snapshot   *Run            `json:"snapshot,omitempty"`
	Checkpoint *Checkpoint     `json:"checkpoint,omitempty"`
	Status     *StatusChange   `json:"status,omitempty"`
	Result     *Result         `json:"result,omitempty"`
	Effect     *Effect         `json:"effect,omitempty"`
	Ask        *Ask            `json:"ask,omitempty"`
	Answers    []Answer        `json:"answers,omitempty"`
	Note       *Note           `json:"note,omitempty"`
	Waits      *Waits          `json:"waits,omitempty"`
	Forget     *Ref            `json:"forget,omitempty"`
	Message    *Message        `json:"message,omitempty"`
	Signal     Signal          `json:"signal,omitempty"`
	Shape      json.RawMessage `json:"shape,omitempty"`
	Fork       *Fork           `json:"fork,omitempty"`
}

// Ref is a task of the current step, or one of the routers that follow it.
// It goes by position, so that renaming a node changes no address.
type Ref struct {
	Task int `json:"task"`
	// Router counts the node's conditional edges from 1; 0 is the task itself.
	Router int `json:"router,omitempty"`
}

// Hop leads from a run into one that it calls.
type Hop struct {
	Ref
	Call string `json:"call"`
}

// Cause is why a checkpoint was added.
type Cause string

// The causes. An update and a migration keep the tasks; the others replace them.
const (
	CauseInput   Cause = "input"
	CauseStep    Cause = "step"
	CauseTurn    Cause = "turn"
	CauseUpdate  Cause = "update"
	CauseMigrate Cause = "migrate"
)

// KeepsTasks reports whether the current step goes on past such a checkpoint.
func (c Cause) KeepsTasks() bool { return c == CauseUpdate || c == CauseMigrate }

// Checkpoint commits a state.
type Checkpoint struct {
	Step  int   `json:"step"`
	Cause Cause `json:"cause"`
	// Graph is set on an input, and Version on an input or a migration.
	Graph   string `json:"graph,omitempty"`
	Version int    `json:"version,omitempty"`

	Changes json.RawMessage `json:"changes,omitempty"`
	// Lone says that the changes are the output of the step's only task.
	Lone bool `json:"lone,omitempty"`

	Next   []Task     `json:"next,omitempty"`
	Marks  []Mark     `json:"marks,omitempty"`
	Routes []Decision `json:"routes,omitempty"`
	// Hold says that a PauseAfter node ran.
	Hold bool `json:"hold,omitempty"`
	// Dequeue says that the turn took the oldest queued message.
	Dequeue bool `json:"dequeue,omitempty"`

	// Rebased holds the changes of finished tasks, now relative to this state.
	Rebased map[int]json.RawMessage `json:"rebased,omitempty"`
	Renamed map[string]string       `json:"renamed,omitempty"`
}

// Decision is an edge that was followed, More times beyond the first.
type Decision struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason,omitempty"`
	More   int    `json:"more,omitempty"`
}

// StatusChange moves a run to a status. A nested run only records its pauses.
type StatusChange struct {
	To    Status `json:"to"`
	Error string `json:"error,omitempty"`
	// Held marks a pause that a timer does not end.
	Held bool `json:"held,omitempty"`
	// Resumed says that somebody asked for the run to go on, which alone lets a
	// nested run past a pause that has no question.
	Resumed bool `json:"resumed,omitempty"`
	// Idle marks a running run that has no owner on purpose, not by a crash.
	Idle bool `json:"idle,omitempty"`
	// Link lets a tracer connect the next stretch of the run to this one.
	Link string `json:"link,omitempty"`
}

// Result ends one attempt of a task. Its status is Pending if another follows.
type Result struct {
	Task    int             `json:"task"`
	Status  Status          `json:"status,omitempty"`
	Started time.Time       `json:"started"`
	Error   string          `json:"error,omitempty"`
	Output  json.RawMessage `json:"output,omitempty"`
	// Held says that a nested run paused with no question to answer.
	Held bool `json:"held,omitempty"`
	// Caught says that the task failed and takes its error edge.
	Caught bool `json:"caught,omitempty"`
	// Fallback hands the task to another node.
	Fallback *Assignment `json:"fallback,omitempty"`
	// Node is the node whose Recover gave the output, if the task had left it.
	Node  string           `json:"node,omitempty"`
	Spend map[string]int64 `json:"spend,omitempty"`
}

// Effect is the outcome of a Do. One that failed has no value.
type Effect struct {
	Ref
	Name   string           `json:"name"`
	Value  json.RawMessage  `json:"value,omitempty"`
	Intent *Intent          `json:"intent,omitempty"`
	Spend  map[string]int64 `json:"spend,omitempty"`
}

// Ask opens a question, or opens it again after an answer that did not decode.
type Ask struct {
	Ref
	ID string `json:"id"`
	Question
}

// Answer closes a question. It carries its own address, because one record
// takes all the answers of a call or none.
type Answer struct {
	At []Hop `json:"at,omitempty"`
	Ref
	ID    string          `json:"id"`
	Value json.RawMessage `json:"value"`
	By    string          `json:"by,omitempty"`
	Time  time.Time       `json:"time"`
}

// Waits lists all that a task or router got to before it paused, when it had asked
// or called something else in an earlier attempt.
type Waits struct {
	Ref
	Questions []string `json:"questions,omitempty"`
	Calls     []string `json:"calls,omitempty"`
}

// Note is named JSON that a task leaves for people and tools.
type Note struct {
	Ref
	Name string          `json:"name"`
	Data json.RawMessage `json:"data"`
}

// Message is the input of a turn that has not begun.
type Message struct {
	Input string          `json:"input"`
	Value json.RawMessage `json:"value"`
}

// Signal is a request that reaches a run through its inbox.
type Signal string

// The signals.
const (
	SignalPause  Signal = "pause"
	SignalCancel Signal = "cancel"
	SignalWake   Signal = "wake"
)

// Fork ends the history that a run copied from another.
type Fork struct {
	From  string `json:"from"`
	Nonce string `json:"nonce"`
}
