package graph

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reeve-go/reeve/internal/record"
)

// Status is where a run or a task stands.
type Status string

// The statuses.
const (
	// Pending is only for tasks: not started, or to be run again.
	Pending Status = "pending"
	// Running is also the status of a run that crashed or lost its context.
	Running Status = "running"
	// Paused waits for an answer, a timer or a Resume.
	Paused Status = "paused"
	// Done has no task left. A done run can take another turn.
	Done Status = "done"
	// Failed can be resumed.
	Failed Status = "failed"
	// Cancelled has ended for good.
	Cancelled Status = "cancelled"
)

func statusOf(stored record.Status) Status { return cmp.Or(Status(stored), Pending) }

// Run is a run as it stood at one moment. It is the caller's own copy.
type Run[S any] struct {
	ID     string `json:"id"`
	Graph  string `json:"graph"`
	Status Status `json:"status"`
	// Step is the newest checkpoint's number.
	Step int `json:"step"`
	// State holds committed changes only.
	State S `json:"state"`
	// Next holds the node of each unfinished task.
	Next []string `json:"next,omitempty"`
	// Questions holds the open questions of every depth, in task order.
	Questions []OpenQuestion `json:"questions,omitempty"`
	// Tasks holds the current step, each task followed by those that it calls.
	Tasks []Task `json:"tasks,omitempty"`
	// Error says why the run failed.
	Error string `json:"error,omitempty"`
	// Meters holds what [Spend] has counted.
	Meters map[string]int64 `json:"meters,omitempty"`
	// Wake is when the first [Sleep] ends or the first deadline comes.
	Wake time.Time `json:"wake,omitzero"`
	// Queued holds the messages that wait for a turn of their own.
	Queued []Message `json:"queued,omitempty"`
}

// OpenQuestion is a question that waits for an [Answer].
type OpenQuestion struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Node and Path are those of the task that asked.
	Node    string          `json:"node"`
	Path    string          `json:"path"`
	Payload json.RawMessage `json:"payload"`
	// Schema is the JSON Schema of the answer.
	Schema   json.RawMessage `json:"schema"`
	Asked    time.Time       `json:"asked"`
	Deadline time.Time       `json:"deadline,omitzero"`
}

// String gives the question's name, ID and payload.
func (q OpenQuestion) String() string { return fmt.Sprintf("%q (%s): %s", q.Name, q.ID, q.Payload) }

// Task is one node scheduled in one step.
type Task struct {
	// Path is "node", or "node[key]" for a sent task, whose position stands in
	// for a missing key. Inside a [Graph.Call], "caller/name/" comes first.
	Path string `json:"path"`
	Node string `json:"node"`
	Key  string `json:"key,omitempty"`
	// Status is Running for every task that a live run is free to start, even
	// one that still waits for a slot.
	Status   Status    `json:"status"`
	Attempts int       `json:"attempts,omitempty"`
	Error    string    `json:"error,omitempty"`
	Started  time.Time `json:"started,omitzero"`
	Ended    time.Time `json:"ended,omitzero"`
	// Output is a sent task's result, or the changes that a plain task made.
	Output json.RawMessage `json:"output,omitempty"`
}

// view describes a run but for its state. live says that it has an owner.
func view[S any](id string, facts *record.Run, live bool) Run[S] {
	run := Run[S]{
		ID:     id,
		Graph:  facts.Root.Graph,
		Status: statusOf(facts.Status),
		Step:   facts.Root.Step,
		Error:  facts.Error,
		Meters: maps.Clone(facts.Meters),
		Wake:   facts.Deadline(),
	}
	if facts.Cancelling {
		run.Status = Cancelled
	}
	finished := map[*record.Frame]map[string]bool{}
	for place := range facts.Tasks() {
		task := viewTask(facts, place)
		if live && run.Status == Running && task.Status == Pending && unblocked(facts.Frame(place.At), place.Task, finished) {
			task.Status = Running
		}
		run.Tasks = append(run.Tasks, task)
		if len(place.At) == 0 && place.Task.Status != record.Done {
			run.Next = append(run.Next, task.Node)
		}
	}
	for _, waiting := range facts.Waiting() {
		if !waiting.Timer {
			run.Questions = append(run.Questions, viewQuestion(facts, waiting))
		}
	}
	for _, message := range facts.Queue {
		run.Queued = append(run.Queued, Message(message))
	}
	return run
}

// unblocked reports whether the tasks in After are done, keeping each frame's
// finished keys in a cache.
func unblocked(frame *record.Frame, task *record.Task, cache map[*record.Frame]map[string]bool) bool {
	if len(task.After) > 0 && cache[frame] == nil {
		cache[frame] = map[string]bool{}
		for i := range frame.Tasks {
			cache[frame][frame.Tasks[i].Key] = frame.Tasks[i].Status == record.Done
		}
	}
	return !slices.ContainsFunc(task.After, func(key string) bool { return !cache[frame][key] })
}

func viewTask(facts *record.Run, place record.Place) Task {
	stored := place.Task
	task := Task{
		Path:     facts.Path(place.At, place.Index),
		Node:     stored.Node,
		Key:      stored.Key,
		Status:   statusOf(stored.Status),
		Attempts: stored.Failures,
		Error:    stored.Error,
		Started:  stored.Started,
		Ended:    stored.Ended,
		Output:   stored.Output,
	}
	if stored.Status == record.Paused || stored.Status == record.Done && stored.Error == "" {
		task.Attempts++
	}
	if stored.Caught {
		task.Status = Failed
	}
	return task
}

func viewQuestion(facts *record.Run, waiting record.Waiting) OpenQuestion {
	question := OpenQuestion{
		ID:       waiting.ID,
		Name:     waiting.Name,
		Path:     facts.Path(waiting.At, waiting.Task),
		Payload:  waiting.Payload,
		Schema:   slices.Clone(waiting.Schema),
		Asked:    waiting.Asked,
		Deadline: waiting.Deadline,
	}
	if task := facts.Frame(waiting.At).Task(waiting.Task); task != nil {
		question.Node = task.Node
	}
	return question
}

// withState returns the same run with a state of another type.
func withState[T, S any](run Run[S], state T) Run[T] {
	return Run[T]{
		run.ID, run.Graph, run.Status, run.Step, state, run.Next, run.Questions,
		run.Tasks, run.Error, run.Meters, run.Wake, run.Queued,
	}
}
