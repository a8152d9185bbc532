package graph

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/reeve-go/reeve/internal/shape"
)

// Untyped is a compiled graph whose states are JSON, for tools that hold graphs of
// several state types. Each method does what [Graph]'s of that name does.
type Untyped struct{ graph erased }

type (
	rawRun  = Run[json.RawMessage]
	rawEdit = func(json.RawMessage) (json.RawMessage, error)
)

// erased is a Graph of any state type.
type erased interface {
	Answer(ctx context.Context, id string, answers ...Answer) error
	Pause(ctx context.Context, id string) error
	Cancel(ctx context.Context, id string) error
	Queue(ctx context.Context, id string, m Message) error
	History(ctx context.Context, id string) iter.Seq2[Checkpoint, error]
	Stranded(ctx context.Context) iter.Seq2[Stranded, error]
	Runs() *Runs
	advance(ctx context.Context, id string) error
	adoptNested(place nest) error

	outline() shape.Graph
	describeJSON() (shape, state json.RawMessage, inputs map[string]json.RawMessage)
	startJSON(ctx context.Context, id string, state json.RawMessage) (rawRun, error)
	submitJSON(ctx context.Context, id string, state json.RawMessage) error
	resumeJSON(ctx context.Context, id string, answers []Answer) (rawRun, error)
	continueJSON(ctx context.Context, id string, edit rawEdit) (rawRun, error)
	submitTurnJSON(ctx context.Context, id string, edit rawEdit) error
	updateJSON(ctx context.Context, id string, edit rawEdit) (rawRun, error)
	forkJSON(ctx context.Context, id string, step int, newID string) (rawRun, error)
	loadJSON(ctx context.Context, id string) (rawRun, error)
	loadAtJSON(ctx context.Context, id string, step int) (rawRun, error)
}

// Untyped returns the same graph with its states as JSON.
func (g *Graph[S]) Untyped() Untyped {
	if g == nil {
		return Untyped{}
	}
	return Untyped{jsonGraph[S]{g}}
}

// Name returns the graph's name.
func (u Untyped) Name() string { return u.graph.outline().Name }

// Shape returns the graph's nodes and edges, as the JSON that is stored with a run.
func (u Untyped) Shape() json.RawMessage {
	shape, _, _ := u.graph.describeJSON()
	return shape
}

// Schema returns the JSON Schema of the state.
func (u Untyped) Schema() json.RawMessage {
	_, state, _ := u.graph.describeJSON()
	return state
}

// Inputs returns the JSON Schema of each [Input], by name.
func (u Untyped) Inputs() map[string]json.RawMessage {
	_, _, inputs := u.graph.describeJSON()
	return inputs
}

// DOT is [Graph.DOT].
func (u Untyped) DOT() string { return u.graph.outline().DOT(nil) }

// Mermaid is [Graph.Mermaid].
func (u Untyped) Mermaid() string { return u.graph.outline().Mermaid(nil) }

// Runs is [Graph.Runs].
func (u Untyped) Runs() *Runs { return u.graph.Runs() }

// Start is [Graph.Start]. It refuses a field that the state does not have, and
// takes an empty state for the zero one.
func (u Untyped) Start(ctx context.Context, id string, state json.RawMessage) (Run[json.RawMessage], error) {
	return u.graph.startJSON(ctx, id, state)
}

// Submit is [Graph.Submit].
func (u Untyped) Submit(ctx context.Context, id string, state json.RawMessage) error {
	return u.graph.submitJSON(ctx, id, state)
}

// Resume is [Graph.Resume].
func (u Untyped) Resume(ctx context.Context, id string, answers ...Answer) (Run[json.RawMessage], error) {
	return u.graph.resumeJSON(ctx, id, answers)
}

// Continue is [Graph.Continue], with an edit that returns the whole new state.
func (u Untyped) Continue(ctx context.Context, id string, edit func(json.RawMessage) (json.RawMessage, error)) (Run[json.RawMessage], error) {
	return u.graph.continueJSON(ctx, id, edit)
}

// SubmitTurn is [Graph.SubmitTurn], with an edit that returns the whole new state.
func (u Untyped) SubmitTurn(ctx context.Context, id string, edit func(json.RawMessage) (json.RawMessage, error)) error {
	return u.graph.submitTurnJSON(ctx, id, edit)
}

// Update is [Graph.Update], with an edit that returns the whole new state.
func (u Untyped) Update(ctx context.Context, id string, edit func(json.RawMessage) (json.RawMessage, error)) (Run[json.RawMessage], error) {
	return u.graph.updateJSON(ctx, id, edit)
}

// Fork is [Graph.Fork].
func (u Untyped) Fork(ctx context.Context, id string, step int, newID string) (Run[json.RawMessage], error) {
	return u.graph.forkJSON(ctx, id, step, newID)
}

// Load is [Graph.Load].
func (u Untyped) Load(ctx context.Context, id string) (Run[json.RawMessage], error) {
	return u.graph.loadJSON(ctx, id)
}

// LoadAt is [Graph.LoadAt].
func (u Untyped) LoadAt(ctx context.Context, id string, step int) (Run[json.RawMessage], error) {
	return u.graph.loadAtJSON(ctx, id, step)
}

// History is [Graph.History].
func (u Untyped) History(ctx context.Context, id string) iter.Seq2[Checkpoint, error] {
	return u.graph.History(ctx, id)
}

// Answer is [Graph.Answer].
func (u Untyped) Answer(ctx context.Context, id string, answers ...Answer) error {
	return u.graph.Answer(ctx, id, answers...)
}

// Pause is [Graph.Pause].
func (u Untyped) Pause(ctx context.Context, id string) error { return u.graph.Pause(ctx, id) }

// Cancel is [Graph.Cancel].
func (u Untyped) Cancel(ctx context.Context, id string) error { return u.graph.Cancel(ctx, id) }

// Queue is [Graph.Queue].
func (u Untyped) Queue(ctx context.Context, id string, m Message) error {
	return u.graph.Queue(ctx, id, m)
}

// Stranded is [Graph.Stranded].
func (u Untyped) Stranded(ctx context.Context) iter.Seq2[Stranded, error] {
	return u.graph.Stranded(ctx)
}

// Advance does whatever is due for a run, and nothing if nothing is: it resumes one
// that was submitted, cut off, answered or woken, or whose timer or queued message
// is due. It fails a run whose owners keep dying rather than try it again. It is
// what a background owner calls for the runs that [checkpoint.Query.Due] lists.
func (u Untyped) Advance(ctx context.Context, id string) error { return u.graph.advance(ctx, id) }
