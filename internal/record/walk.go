package record

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Frame returns the nested run at an address, or nil.
func (r *Run) Frame(at []Hop) *Frame {
	frame := &r.Root
	for _, hop := range at {
		scope := frame.Scope(hop.Ref)
		if scope == nil {
			return nil
		}
		frame = scope.Calls[hop.Call]
	}
	return frame
}

// Task returns a task of the current step, or nil. The frame may be nil.
func (f *Frame) Task(index int) *Task {
	if f == nil || index < 0 || index >= len(f.Tasks) {
		return nil
	}
	return &f.Tasks[index]
}

// Scope returns what a task or router has recorded, or nil. The frame may be nil.
func (f *Frame) Scope(ref Ref) *Scope {
	if task := f.Task(ref.Task); task != nil {
		return task.Scopes[ref.Router]
	}
	return nil
}

// Question returns a question that has been asked, or nil.
func (r *Run) Question(at []Hop, ref Ref, id string) *Question {
	if scope := r.Frame(at).Scope(ref); scope != nil {
		return scope.Questions[id]
	}
	return nil
}

// Path names a task for people: "node", "node[key]" or, nested, "node/call/node".
func (r *Run) Path(at []Hop, task int) string {
	var path strings.Builder
	for depth, hop := range at {
		path.WriteString(r.Frame(at[:depth]).label(hop.Task))
		path.WriteString("/" + hop.Call + "/")
	}
	path.WriteString(r.Frame(at).label(task))
	return path.String()
}

func (f *Frame) label(index int) string {
	task := f.Task(index)
	switch {
	case task == nil:
		return ""
	case task.Sent():
		return task.Node + "[" + cmp.Or(task.Key, "#"+strconv.Itoa(index)) + "]"
	}
	return task.Node
}

// NodeNames yields every place where the frame names a node.
func (f *Frame) NodeNames() iter.Seq[*string] {
	var names []*string
	for i := range f.Tasks {
		task := &f.Tasks[i]
		names = append(names, &task.Node)
		for j := range task.Earlier {
			names = append(names, &task.Earlier[j].Node)
		}
	}
	for i := range f.Marks {
		mark := &f.Marks[i]
		names = append(names, &mark.To)
		for j := range mark.Seen {
			names = append(names, &mark.Seen[j])
		}
	}
	return slices.Values(names)
}

// Place is a task with its address.
type Place struct {
	At    []Hop
	Index int
	Task  *Task
}

// Tasks yields the current tasks at every depth, each before those it calls.
func (r *Run) Tasks() iter.Seq[Place] {
	return func(yield func(Place) bool) { r.Root.walk(nil, yield) }
}

func (f *Frame) walk(at []Hop, yield func(Place) bool) bool {
	for i := range f.Tasks {
		task := &f.Tasks[i]
		if !yield(Place{at, i, task}) {
			return false
		}
		if task.Scopes == nil {
			continue
		}
		for hop, child := range task.Calls(i) {
			if !child.walk(append(slices.Clip(at), hop), yield) {
				return false
			}
		}
	}
	return true
}

// Calls yields the nested runs of the task with this index, in a fixed order.
func (t *Task) Calls(index int) iter.Seq2[Hop, *Frame] {
	return func(yield func(Hop, *Frame) bool) {
		for _, router := range slices.Sorted(maps.Keys(t.Scopes)) {
			calls := t.Scopes[router].Calls
			for _, name := range slices.Sorted(maps.Keys(calls)) {
				if !yield(Hop{Ref{index, router}, name}, calls[name]) {
					return
				}
			}
		}
	}
}

// Waiting is an unanswered question or a timer, with its address.
type Waiting struct {
	At []Hop
	Ref
	ID string
	*Question
}

// Waiting lists what the run waits for, in task order and then as asked.
func (r *Run) Waiting() []Waiting {
	if r.Status == Cancelled || r.Cancelling {
		return nil
	}
	var all []Waiting
	for place := range r.Tasks() {
		if place.Task.Scopes == nil || r.dormant(place.At) {
			continue
		}
		first := len(all)
		for router, scope := range place.Task.Scopes {
			for id, question := range scope.Questions {
				if question.Answer == nil {
					all = append(all, Waiting{place.At, Ref{place.Index, router}, id, question})
				}
			}
		}
		slices.SortFunc(all[first:], func(a, b Waiting) int {
			return cmp.Or(a.Asked.Compare(b.Asked), cmp.Compare(a.ID, b.ID))
		})
	}
	return all
}

func (r *Run) dormant(at []Hop) bool {
	frame := &r.Root
	for _, hop := range at {
		if frame = frame.Scope(hop.Ref).Calls[hop.Call]; frame.Dormant {
			return true
		}
	}
	return false
}

// Deadline returns the time of the first timer or deadline, or zero.
func (r *Run) Deadline() time.Time {
	var first time.Time
	for _, w := range r.Waiting() {
		if !w.Deadline.IsZero() && (first.IsZero() || w.Deadline.Before(first)) {
			first = w.Deadline
		}
	}
	return first
}

// Wake returns when the run next needs an owner, or zero. Work that is due at
// once gets one fixed time in the past, so that no step changes a store's index.
func (r *Run) Wake() time.Time {
	switch {
	case r.Status == Running, r.Status == Done && len(r.Queue) > 0:
		return time.Unix(1, 0).UTC()
	case r.Status == Paused && !r.Held:
		return r.Deadline()
	}
	return time.Time{}
}

// sound reports whether decoded facts are free of the nulls that Apply never writes.
func (f *Frame) sound() bool {
	for i := range f.Tasks {
		for _, scope := range f.Tasks[i].Scopes {
			if scope == nil || slices.Contains(slices.Collect(maps.Values(scope.Questions)), nil) {
				return false
			}
			for _, child := range scope.Calls {
				if child == nil || !child.sound() {
					return false
				}
			}
		}
	}
	return true
}
