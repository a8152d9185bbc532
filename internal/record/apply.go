package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Apply folds a record into the facts, and keeps the record's slices.
func (r *Run) Apply(rec *Record) error {
	switch {
	case rec.Checkpoint != nil:
		if rec.Checkpoint.Cause == CauseInput {
			r.openFrame(rec.At)
		}
		return r.Commit(r.Frame(rec.At), rec.Checkpoint)
	case rec.Result != nil:
		return r.EndAttempt(r.Frame(rec.At), rec.Result, rec.Time)
	case rec.Status != nil:
		return r.setStatus(rec.At, rec.Status)
	case rec.Effect != nil:
		return r.keepEffect(rec.At, rec.Effect)
	case rec.Ask != nil:
		scope, err := r.openScope(rec.At, rec.Ask.Ref)
		if err != nil {
			return err
		}
		put(&scope.Questions, rec.Ask.ID, new(rec.Ask.Question))
		for depth := range rec.At {
			r.Frame(rec.At[:depth+1]).Dormant = false
		}
	case rec.Waits != nil:
		r.Frame(rec.At).Scope(rec.Waits.Ref).keepOnly(rec.Waits)
	case rec.Answers != nil:
		for i := range rec.Answers {
			r.answer(&rec.Answers[i])
		}
	case rec.Forget != nil:
		r.Frame(rec.At).Scope(*rec.Forget).forget()
	case rec.Message != nil:
		r.Queue = append(r.Queue, *rec.Message)
	case rec.Signal != "":
		r.signal(rec.Signal)
	case rec.Shape != nil:
		r.Shape = rec.Shape
	case rec.Fork != nil:
		r.fork(rec.Fork)
	case rec.Snapshot != nil:
		*r = *rec.Snapshot
	case rec.Note == nil:
		return errors.New("the record is of no known kind")
	}
	return nil
}

var errNoTask = errors.New("the record names a task that the run does not have")

// openFrame makes the nested run at an address, if its caller exists.
func (r *Run) openFrame(at []Hop) {
	if r.Frame(at) != nil {
		return
	}
	last := at[len(at)-1]
	if scope, err := r.openScope(at[:len(at)-1], last.Ref); err == nil {
		put(&scope.Calls, last.Call, &Frame{Step: -1, Generation: scope.Generation})
	}
}

// Commit applies a checkpoint to one of the run's frames.
func (r *Run) Commit(frame *Frame, c *Checkpoint) error {
	if frame == nil {
		return errNoTask
	}
	if c.Step != frame.Step+1 {
		return fmt.Errorf("checkpoint %d follows checkpoint %d", c.Step, frame.Step)
	}
	if c.Dequeue && len(r.Queue) > 0 {
		r.Queue = r.Queue[1:]
	}
	r.Crashes = 0
	frame.State.change(frame.ChangesOf(c))
	frame.Step = c.Step
	if c.Cause == CauseInput {
		frame.Graph, frame.Version = c.Graph, c.Version
	}
	if c.Cause.KeepsTasks() {
		frame.revise(c)
		return nil
	}
	frame.Origin, frame.Tasks, frame.Marks = c.Step, c.Next, c.Marks
	frame.Hold, frame.Paused = c.Hold, false
	return nil
}

// ChangesOf returns what the frame's next checkpoint changes in its state.
func (f *Frame) ChangesOf(c *Checkpoint) []byte {
	if c.Lone && len(f.Tasks) == 1 {
		return f.Tasks[0].Output
	}
	return c.Changes
}

// revise carries the tasks over an update or a migration.
func (f *Frame) revise(c *Checkpoint) {
	for i := range f.Tasks {
		task := &f.Tasks[i]
		if task.Status == Done && !task.Sent() {
			task.Output, task.Out = c.Rebased[i], nil
		}
		for router, scope := range task.Scopes {
			if router > 0 && c.Cause == CauseUpdate {
				scope.forget()
				// Its calls began from the old state, so only what must stay does.
				maps.DeleteFunc(scope.Calls, func(_ string, call *Frame) bool { return !call.unsettled() })
			}
		}
	}
	if c.Cause == CauseMigrate {
		f.Version = c.Version
		f.rename(c.Renamed)
	}
}

func (f *Frame) rename(nodes map[string]string) {
	for name := range f.NodeNames() {
		if renamed, ok := nodes[*name]; ok {
			*name = renamed
		}
	}
}

// EndAttempt applies a result to a task in one of the run's frames.
func (r *Run) EndAttempt(frame *Frame, result *Result, now time.Time) error {
	task := frame.Task(result.Task)
	if task == nil {
		return errNoTask
	}
	r.spend(result.Spend)
	task.Status, task.Held, task.Ended = result.Status, result.Held, now
	if task.Started.IsZero() {
		task.Started = result.Started
	}
	if result.Error != "" {
		task.Error = result.Error
		task.Failures++
		task.Streak++
	}
	switch {
	case result.Status == Done:
		task.Output, task.Error, task.Caught, task.Scopes = result.Output, result.Error, result.Caught, nil
		if result.Node != "" {
			task.Node = result.Node
		}
		r.Crashes = 0
	case result.Status == Failed:
		task.Streak = 0
	case result.Fallback != nil:
		task.Earlier = append(task.Earlier, task.Assignment)
		task.Assignment, task.Streak, task.Scopes = *result.Fallback, 0, nil
	}
	return nil
}

func (r *Run) setStatus(at []Hop, change *StatusChange) error {
	frame := r.Frame(at)
	if frame == nil {
		return errNoTask
	}
	if len(at) == 0 {
		if err := checkTransition(r.Status, change.To); err != nil {
			return err
		}
		r.moveTo(change)
	}
	if change.To == Paused {
		frame.Paused, frame.Held = true, change.Held && len(at) > 0
	}
	return nil
}

func (r *Run) moveTo(change *StatusChange) {
	switch {
	case change.To != Running || change.Idle:
		r.Crashes = 0
	case r.Status == Running && !r.Idle:
		r.Crashes++
	}
	// Only a pause that was there to be seen can have been resumed.
	releases := change.Resumed && (r.Status == Paused || r.Status == Failed)
	r.Status, r.Error, r.Held, r.Idle = change.To, change.Error, change.Held, change.Idle
	if change.Link != "" {
		r.Link = change.Link
	}
	if change.Idle {
		return
	}
	r.Pausing, r.Woken = false, false
	if change.To != Running {
		return
	}
	for place := range r.Tasks() {
		task := place.Task
		if task.Status == Failed || task.Held && releases {
			task.Status, task.Held = Pending, false
		}
		if releases && task.Scopes != nil {
			for _, child := range task.Calls(place.Index) {
				child.Held = false
			}
		}
	}
}

func (r *Run) keepEffect(at []Hop, effect *Effect) error {
	scope, err := r.openScope(at, effect.Ref)
	if err != nil {
		return err
	}
	r.spend(effect.Spend)
	if effect.Value != nil {
		put(&scope.Effects, effect.Name, effect.Value)
	}
	if effect.Intent != nil {
		put(&scope.Intents, effect.Name, *effect.Intent)
	}
	return nil
}

// answer closes a question and frees every task on the way down to it. It
// ignores one whose task moved on while the answer lay in the inbox.
func (r *Run) answer(a *Answer) {
	question := r.Question(a.At, a.Ref, a.ID)
	if question == nil || question.Answer != nil {
		return
	}
	question.Answer = a.Value
	r.Nudges++
	frame := &r.Root
	for _, hop := range append(slices.Clip(a.At), Hop{Ref: a.Ref}) {
		task := frame.Task(hop.Task)
		if task.Status == Paused {
			task.Status, task.Held = Pending, false
		}
		scope := task.Scopes[hop.Router]
		scope.Answered++
		frame = scope.Calls[hop.Call]
	}
}

func (r *Run) signal(signal Signal) {
	switch signal {
	case SignalPause:
		r.Pausing = r.Status == Running
	case SignalCancel:
		r.Cancelling = true
	case SignalWake:
		r.Nudges++
		r.Woken = true
	}
}

func (r *Run) fork(fork *Fork) {
	*r = Run{Shape: r.Shape, Nonce: fork.Nonce, Root: r.Root, Meters: r.Meters}
	for i, task := range r.Root.Tasks {
		if len(task.Earlier) > 0 {
			task.Assignment = task.Earlier[0]
		}
		r.Root.Tasks[i] = Task{Assignment: task.Assignment, Key: task.Key, After: task.After, Causes: task.Causes}
	}
}

func (r *Run) spend(amounts map[string]int64) {
	if amounts == nil {
		return
	}
	for meter, n := range amounts {
		put(&r.Meters, meter, r.Meters[meter]+n)
	}
}

func (r *Run) openScope(at []Hop, ref Ref) (*Scope, error) {
	task := r.Frame(at).Task(ref.Task)
	if task == nil {
		return nil, errNoTask
	}
	if task.Scopes[ref.Router] == nil {
		put(&task.Scopes, ref.Router, &Scope{})
	}
	return task.Scopes[ref.Router], nil
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
