package record

import (
	"encoding/json"
	"time"
)

// Run is everything that is known about a run. Its JSON is a snapshot.
type Run struct {
	Shape json.RawMessage `json:"shape"`
	// Nonce makes question IDs and idempotency keys unique to this run.
	Nonce string `json:"nonce"`
	Root  Frame  `json:"root"`

	Status Status           `json:"status,omitempty"`
	Error  string           `json:"error,omitempty"`
	Held   bool             `json:"held,omitempty"`
	Idle   bool             `json:"idle,omitempty"`
	Link   string           `json:"link,omitempty"`
	Meters map[string]int64 `json:"meters,omitempty"`
	Queue  []Message        `json:"queue,omitempty"`

	Pausing    bool `json:"pausing,omitempty"`
	Cancelling bool `json:"cancelling,omitempty"`
	// Crashes counts the owners in a row that vanished without progress.
	Crashes int `json:"crashes,omitempty"`

	// Nudges counts answers and wake signals. Only a rise in it has meaning.
	Nudges int `json:"-"`
	// Woken says that a wake signal has come since the run last ran.
	Woken bool `json:"-"`
}

// Frame is a run at one depth: the run itself, or one that a task calls.
type Frame struct {
	Graph   string `json:"graph"`
	Version int    `json:"version,omitempty"`
	Step    int    `json:"step"`
	// Origin is the checkpoint that scheduled the tasks. Updates leave it alone.
	Origin int    `json:"origin"`
	State  State  `json:"state"`
	Tasks  []Task `json:"tasks,omitempty"`
	Marks  []Mark `json:"marks,omitempty"`
	// Hold says that a PauseAfter node ran, and Paused that the frame has paused
	// since its tasks were scheduled.
	Hold   bool `json:"hold,omitempty"`
	Paused bool `json:"paused,omitempty"`

	// The rest is for nested runs. Held keeps one paused until the run is resumed.
	Held bool `json:"held,omitempty"`
	// Dormant hides the questions of one that its task has stopped calling.
	Dormant bool `json:"dormant,omitempty"`
	// Generation is its scope's when it began.
	Generation int `json:"generation,omitempty"`
}

// Mark holds the sources that have run for the Nth join into a node.
type Mark struct {
	To   string   `json:"to"`
	Nth  int      `json:"nth,omitempty"`
	Seen []string `json:"seen"`
}

// Assignment is a node with, if it is a sent node, its input.
type Assignment struct {
	Node  string          `json:"node"`
	Input json.RawMessage `json:"input,omitempty"`
	// In is Input as a live run holds it.
	In any `json:"-"`
}

// Task is one node scheduled in one step.
type Task struct {
	Assignment
	Key   string   `json:"key,omitempty"`
	After []string `json:"after,omitempty"`
	// Causes holds the failures whose error edges scheduled the task.
	Causes []Failure `json:"causes,omitempty"`
	// Earlier holds the nodes that gave the task up, first one first.
	Earlier []Assignment `json:"earlier,omitempty"`

	Status Status `json:"status,omitempty"`
	Held   bool   `json:"held,omitempty"`
	Caught bool   `json:"caught,omitempty"`
	// Failures counts all failed attempts, and Streak those since a fresh start.
	Failures int       `json:"failures,omitempty"`
	Streak   int       `json:"streak,omitempty"`
	Error    string    `json:"error,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	// Output is a plain task's changes or a sent task's result.
	Output json.RawMessage `json:"output,omitempty"`
	// Out is a plain task's whole state or a sent task's result, in a live run.
	Out any `json:"-"`

	// Scopes is keyed by [Ref.Router].
	Scopes map[int]*Scope `json:"scopes,omitempty"`
}

// Sent reports whether the task has an input of its own.
func (t *Task) Sent() bool { return t.In != nil || t.Input != nil }

// Reuse makes a finished plain task a fresh one. Most have recorded nothing, and
// then that is much cheaper than clearing it.
func (t *Task) Reuse(node string) {
	if t.Failures > 0 || t.Scopes != nil || t.Causes != nil || t.Output != nil || t.Ended != (time.Time{}) {
		*t = Task{}
	}
	t.Node, t.Status, t.Out = node, Pending, nil
}

// Failure is the last error of a node that took its error edge.
type Failure struct {
	Node  string `json:"node"`
	Error string `json:"error"`
}

// Scope is what a task or a router has recorded, by name or ID.
type Scope struct {
	Effects   map[string]json.RawMessage `json:"effects,omitempty"`
	Intents   map[string]Intent          `json:"intents,omitempty"`
	Questions map[string]*Question       `json:"questions,omitempty"`
	Calls     map[string]*Frame          `json:"calls,omitempty"`
	// Generation counts the times that a router has had to decide afresh.
	Generation int `json:"generation,omitempty"`

	// Answered counts the answers given at or below this scope. Only a rise in
	// it has meaning.
	Answered int `json:"-"`
}

// Intent tracks a call that must not repeat unasked.
type Intent struct {
	Times int `json:"times"`
	// Open says that nobody knows how the last call ended.
	Open bool `json:"open,omitempty"`
}

// Question is something a task waits for: a person, or with Timer set, a time.
type Question struct {
	Name     string          `json:"name"`
	Payload  json.RawMessage `json:"payload,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`
	Asked    time.Time       `json:"asked"`
	Deadline time.Time       `json:"deadline,omitzero"`
	Default  json.RawMessage `json:"default,omitempty"`
	Timer    bool            `json:"timer,omitempty"`
	Answer   json.RawMessage `json:"answer,omitempty"`
	// Void says that the answer no longer counts. The question is asked again under
	// another ID, so that an answer delivered twice is not taken twice.
	Void bool `json:"void,omitempty"`
}

// Overdue reports whether the question has a deadline that has come.
func (q *Question) Overdue(now time.Time) bool {
	return !q.Deadline.IsZero() && !now.Before(q.Deadline)
}
