package graph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/schema"
	"github.com/reeve-go/reeve/internal/suggest"
)

// Input is a way to begin a turn from data, which unlike the edit of
// [Graph.Continue] can wait in the store.
type Input[M any] struct{ name string }

// Message is data for the [Input] that it names.
type Message struct {
	Input string          `json:"input"`
	Value json.RawMessage `json:"value"`
}

type inputSpec[S any] struct {
	name   string
	codec  codec
	schema func() (json.RawMessage, error)
	apply  func(s *S, message any)
}

// AddInput declares a kind of message for [Graph.Queue]. When a message's turn
// comes, apply puts it into the state and the run starts at the entry.
func AddInput[S, M any](b *Builder[S], name string, apply func(*S, M)) Input[M] {
	spec := inputSpec[S]{name: name, codec: codecFor[M](), schema: schema.For[M]}
	if apply != nil {
		spec.apply = func(s *S, message any) { apply(s, *message.(*M)) }
	}
	b.inputs = append(b.inputs, spec)
	return Input[M]{name}
}

// Message makes a message for [Graph.Queue], which refuses one whose value cannot
// be stored.
func (in Input[M]) Message(m M) Message {
	value, _ := marshal(m) // a message with no value is reported when it is queued
	return Message{in.name, value}
}

func (c *compiler[S]) addInputs(specs []inputSpec[S]) {
	c.g.inputs = map[string]inputSpec[S]{}
	for _, spec := range specs {
		if _, taken := c.g.inputs[spec.name]; taken || spec.name == "" || !utf8.ValidString(spec.name) || spec.apply == nil {
			c.report("input %q needs a name of its own, in UTF-8, and a function", spec.name)
		}
		c.wrap(fmt.Sprintf("input %q", spec.name), spec.codec.problem())
		c.g.inputs[spec.name] = spec
	}
}

// Queue stores a message for a turn of its own, and runs nothing here. Messages
// take their turns in order, once the run is done: under its present owner if it is
// live, and otherwise under [Serve] or [Graph.Resume]. If the ID is new, Queue
// submits a run from the zero state.
func (g *Graph[S]) Queue(ctx context.Context, id string, m Message) error {
	return runError(id, g.queue(ctx, id, m))
}

func (g *Graph[S]) queue(ctx context.Context, id string, m Message) error {
	edit, err := g.editFor(m)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadInput, err)
	}
	for {
		facts, info, err := g.runs.load(ctx, id)
		switch {
		case errors.Is(err, ErrNotFound):
			var first *S
			if first, err = g.edited(edit); err == nil {
				_, err = g.start(ctx, id, first, (*level[S]).handOver)
			}
		case err != nil:
		case facts.Cancelling:
			err = ErrCancelled
		default:
			err = post(ctx, g.config.Store, id, info.Posted, record.Record{Message: new(record.Message(m))})
		}
		if !errors.Is(err, ErrExists) && !errors.Is(err, checkpoint.ErrSequence) {
			return err
		}
	}
}

// editFor checks a message and returns what it does to the state.
func (g *Graph[S]) editFor(m Message) (func(*S) error, error) {
	spec, ok := g.inputs[m.Input]
	if !ok {
		return nil, fmt.Errorf("graph %q has no input %q; AddInput declares one%s",
			g.name, m.Input, suggest.Hint(m.Input, slices.Sorted(maps.Keys(g.inputs))))
	}
	if len(m.Value) == 0 {
		return nil, fmt.Errorf("the message for input %q has no value, or had one that cannot be stored", m.Input)
	}
	if err := checkSize("the message", len(m.Value)); err != nil {
		return nil, err
	}
	if _, err := spec.codec.decode(m.Value); err != nil {
		return nil, fmt.Errorf("the message for input %q: %w", m.Input, err)
	}
	return func(s *S) error {
		message, err := spec.codec.decode(m.Value)
		if err == nil {
			spec.apply(s, message)
		}
		return err
	}, nil
}

func (l *level[S]) beginQueuedTurn() error {
	l.run.mu.Lock()
	message := Message(l.run.facts.Queue[0])
	l.run.mu.Unlock()
	edit, err := l.g.editFor(message)
	if err != nil {
		return err
	}
	return l.beginTurn(edit, true)
}
