package graph

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/reeve-go/reeve/internal/record"
)

// EventKind says what an [Event] is about, and so which of its fields are set.
type EventKind string

// The kinds of event. All but the start of an attempt, notes and custom events are
// delivered only once what they tell of is stored.
const (
	// RunEvent is a change of the run's Status, with the Error if it failed. When
	// its context ends a run stays Running, and the Reason is "interrupted".
	RunEvent EventKind = "run"
	// StepEvent is a checkpoint. Reason is its cause and Data its stored changes.
	StepEvent EventKind = "step"
	// TaskEvent is the start of an Attempt (Running) or the end of a task (Done,
	// Paused or Failed), with its Duration, Error and, as Data, its output.
	TaskEvent EventKind = "task"
	// RouteEvent is an edge followed from Node To another, with its Reason.
	RouteEvent EventKind = "route"
	// RetryEvent is a failed Attempt that another will follow, on the node in To if
	// that is a [Fallback].
	RetryEvent EventKind = "retry"
	// QuestionEvent is a new question, with its Name. Data is the [OpenQuestion].
	QuestionEvent EventKind = "question"
	// AnswerEvent closes the question with this Name. Data is the [Answer].
	AnswerEvent EventKind = "answer"
	// NoteEvent comes from [AddNote], and CustomEvent from [Emit], with Name and Data.
	NoteEvent   EventKind = "note"
	CustomEvent EventKind = "custom"
	// EffectEvent is a [Do] that makes its call, with its Name and, as Data, its
	// [IdempotencyKey]. WriteEvent is a write to the store. Only a [Tracer] gets them.
	EffectEvent EventKind = "effect"
	WriteEvent  EventKind = "write"
)

// Event is something that happened in a run. Observers share its Data and Notes,
// and must not change them.
type Event struct {
	Kind EventKind `json:"kind"`
	// Seq is the number of the record that the event comes from, or 0.
	Seq   int64     `json:"seq,omitempty"`
	Time  time.Time `json:"time"`
	RunID string    `json:"run_id"`
	// Graph and Step are those of the nested run, for an event inside a [Graph.Call].
	// A task's Step is the checkpoint that it starts from.
	Graph string `json:"graph"`
	Step  int    `json:"step"`
	// Path is as in [Task.Path]. A nested checkpoint's is "caller/name".
	Path     string          `json:"path,omitempty"`
	Node     string          `json:"node,omitempty"`
	Key      string          `json:"key,omitempty"`
	Status   Status          `json:"status,omitempty"`
	Attempt  int             `json:"attempt,omitempty"`
	Name     string          `json:"name,omitempty"`
	To       string          `json:"to,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Error    string          `json:"error,omitempty"`
	Duration time.Duration   `json:"duration,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`

	// Notes holds those made directly in a task or an effect, when its [Span] ends.
	Notes []Note `json:"notes,omitempty"`
	// Link is the [Span.Link] of the run's last stretch, when its next begins.
	Link string `json:"link,omitempty"`
}

// taskEvent returns an event about the task at an address, or else its frame.
func taskEvent(facts *record.Run, at []record.Hop, index int) Event {
	var event Event
	frame := facts.Frame(at)
	if frame != nil {
		event.Graph, event.Step = frame.Graph, frame.Step
	}
	if task := frame.Task(index); task != nil {
		event.Path, event.Node, event.Key, event.Attempt = facts.Path(at, index), task.Node, task.Key, task.Streak+1
	} else if len(at) > 0 {
		last := at[len(at)-1]
		event.Path = facts.Path(at[:len(at)-1], last.Task) + "/" + last.Call
	}
	return event
}

// event returns an event about the attempt, if anyone will see it. It needs the lock.
func (a *attempt) event(kind EventKind) Event {
	r := a.nest.run
	if !r.hooks.active() {
		return Event{}
	}
	event := taskEvent(r.facts, a.nest.at, a.ref.Task)
	event.Kind, event.Time, event.RunID, event.Attempt = kind, r.now(), r.id, a.number
	return event
}

// describe appends the events that a record stands for, given the facts before it.
// Live observers and readers of the log both get theirs from here.
func describe(events []Event, id string, seq int64, facts *record.Run, rec *record.Record) []Event {
	first := len(events)
	switch {
	case rec.Checkpoint != nil:
		events = describeCheckpoint(events, facts, rec)
	case rec.Result != nil:
		events = describeResult(events, facts, rec)
	case rec.Status != nil && len(rec.At) == 0:
		event := taskEvent(facts, nil, -1)
		event.Kind, event.Status, event.Error = RunEvent, statusOf(rec.Status.To), rec.Status.Error
		if rec.Status.Idle && facts.Status == record.Running {
			event.Reason = "interrupted"
		}
		events = append(events, event)
	case rec.Ask != nil && !rec.Ask.Timer && rec.Ask.Answer == nil:
		event := taskEvent(facts, rec.At, rec.Ask.Task)
		event.Kind, event.Name = QuestionEvent, rec.Ask.Name
		event.Data = mustJSON(viewQuestion(facts, record.Waiting{At: rec.At, Ref: rec.Ask.Ref, ID: rec.Ask.ID, Question: &rec.Ask.Question}))
		events = append(events, event)
	case rec.Note != nil:
		event := taskEvent(facts, rec.At, rec.Note.Task)
		event.Kind, event.Name, event.Data = NoteEvent, rec.Note.Name, rec.Note.Data
		events = append(events, event)
	}
	for _, answer := range rec.Answers {
		if question := facts.Question(answer.At, answer.Ref, answer.ID); question != nil && !question.Timer {
			event := taskEvent(facts, answer.At, answer.Task)
			event.Kind, event.Time, event.Name = AnswerEvent, answer.Time, question.Name
			event.Data = mustJSON(Answer{answer.ID, answer.Value, answer.By})
			events = append(events, event)
		}
	}
	for i := first; i < len(events); i++ {
		events[i].RunID, events[i].Seq = id, seq
		if events[i].Time.IsZero() {
			events[i].Time = rec.Time
		}
	}
	return events
}

func describeCheckpoint(events []Event, facts *record.Run, rec *record.Record) []Event {
	c := rec.Checkpoint
	step := taskEvent(facts, rec.At, -1)
	for _, decision := range c.Routes {
		route := step
		route.Kind, route.Node, route.To, route.Reason = RouteEvent, decision.From, decision.To, decision.Reason
		if route.Path = decision.From; step.Path != "" {
			route.Path = step.Path + "/" + decision.From
		}
		events = append(events, route)
	}
	step.Kind, step.Step, step.Reason, step.Data = StepEvent, c.Step, string(c.Cause), c.Changes
	if frame := facts.Frame(rec.At); frame != nil {
		step.Data = frame.ChangesOf(c)
	}
	if step.Data = slices.Clone(step.Data); c.Graph != "" {
		step.Graph = c.Graph
	}
	return append(events, step)
}

func describeResult(events []Event, facts *record.Run, rec *record.Record) []Event {
	result := rec.Result
	event := taskEvent(facts, rec.At, result.Task)
	event.Kind, event.Status, event.Error = TaskEvent, resultStatus(result), result.Error
	event.Duration, event.Data = rec.Time.Sub(result.Started), slices.Clone(result.Output)
	if result.Status == record.Pending {
		if result.Error == "" {
			return events // interrupted, or answered before it could pause
		}
		event.Kind, event.Status = RetryEvent, ""
		if result.Fallback != nil {
			event.To = result.Fallback.Node
		}
	}
	return append(events, event)
}

func resultStatus(result *record.Result) Status {
	if result.Caught {
		return Failed
	}
	return statusOf(result.Status)
}

// mustJSON encodes a struct whose raw fields are known to hold JSON.
func mustJSON[T OpenQuestion | Answer](value T) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
