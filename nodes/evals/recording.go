package evals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/effectname"
	"github.com/reeve-go/reeve/internal/record"
)

// recording is all that came into a stored run from outside its code.
type recording struct {
	input json.RawMessage
	steps int
	edits []edit
	// effects holds all in order, and byPlace those of each task's path and stored name.
	effects []*effect
	byPlace map[string][]*effect
	answers map[question][]json.RawMessage
	// rescued holds, by path, the error of a task that the run went on without.
	rescued map[string]string

	// For the effects that have not ended, by place: what has been recorded within
	// them, and the tries that have failed in them.
	inside, failedIn map[string][]*effect
	// busy says that the current step has recorded something.
	busy bool
}

// edit is a new turn or an update, made at a checkpoint.
type edit struct {
	step    int
	turn    bool
	midStep bool
	changes json.RawMessage
}

type question struct{ path, name, payload string }

type effect struct {
	step        int
	path, label string
	value       json.RawMessage
	spend       map[string]int64
	// inner holds the effects at any depth within it.
	inner []*effect
	// failedTry marks a worker's or a gate's, whose inner effects are those of its scope.
	failedTry bool
	used      bool
}

func (e *effect) callsModel() bool {
	_, ok := effectname.Model(e.label)
	return ok
}

// labelOf returns the name that Do was given, from the one that is stored.
func labelOf(stored string) string {
	escaped, _, _ := strings.Cut(stored[strings.LastIndexByte(stored, '/')+1:], "#")
	label, _ := url.PathUnescape(escaped)
	return label
}

func readRecording(ctx context.Context, store checkpoint.Store, id string) (*recording, error) {
	info, err := store.Info(ctx, id)
	if err != nil {
		return nil, err
	}
	if record.Status(info.Status) != record.Done {
		return nil, fmt.Errorf("it is %s, and only a run that is done can be replayed; resume it first", info.Status)
	}
	r := &recording{
		byPlace: map[string][]*effect{}, inside: map[string][]*effect{}, failedIn: map[string][]*effect{},
		answers: map[question][]json.RawMessage{}, rescued: map[string]string{},
	}
	reader := &record.Reader{Store: store, ID: id, Next: info.First}
	var unreadable error
	err = reader.Scan(ctx, info.Next, func(entry record.Entry) bool {
		unreadable = r.add(reader.Run, entry.Decoded)
		return unreadable == nil
	})
	if err = errors.Join(err, unreadable); err == nil && r.input == nil {
		err = errors.New("the start of its history has been pruned")
	}
	return r, err
}

// add takes in a record, given the facts before it.
func (r *recording) add(facts *record.Run, rec *record.Record) error {
	switch {
	case rec.Checkpoint != nil && len(rec.At) == 0:
		return r.addCheckpoint(facts, rec.Checkpoint)
	case rec.Effect != nil && rec.Effect.Value != nil:
		r.addEffect(facts.Root.Step, facts.Path(rec.At, rec.Effect.Task), rec.Effect)
	case rec.Result != nil && (rec.Result.Caught || rec.Result.Fallback != nil || rec.Result.Node != ""):
		r.rescued[facts.Path(rec.At, rec.Result.Task)] = rec.Result.Error
	}
	r.busy = r.busy || rec.Effect != nil || rec.Ask != nil || rec.Result != nil && rec.Result.Error == ""
	for _, a := range rec.Answers {
		if q := facts.Question(a.At, a.Ref, a.ID); q != nil && q.Answer == nil && !q.Timer {
			key := question{facts.Path(a.At, a.Task), q.Name, string(q.Payload)}
			r.answers[key] = append(r.answers[key], a.Value)
		}
	}
	return nil
}

func (r *recording) addCheckpoint(facts *record.Run, c *record.Checkpoint) error {
	switch r.steps = c.Step; c.Cause {
	case record.CauseInput:
		before, err := facts.Root.State.MarshalJSON()
		if err == nil {
			r.input, err = record.Patched(before, c.Changes)
		}
		return err
	case record.CauseStep:
		r.busy = false
		clear(r.inside)
		clear(r.failedIn)
	case record.CauseMigrate:
		return fmt.Errorf("it was migrated at step %d, so its earlier steps are those of another graph", c.Step)
	default:
		r.edits = append(r.edits, edit{facts.Root.Step, c.Cause == record.CauseTurn, r.busy, c.Changes})
	}
	return nil
}

// addEffect relies on a nested run's paths beginning with the place of its caller,
// so that one effect lies within another if its place begins with the other's.
func (r *recording) addEffect(step int, path string, stored *record.Effect) {
	place := path + "/" + stored.Name
	e := &effect{step: step, path: path, label: labelOf(stored.Name), value: stored.Value, spend: stored.Spend, inner: r.inside[place]}
	delete(r.inside, place)
	for _, try := range r.failedIn[place] {
		try.inner = nil // The try that ended well went on from them.
	}
	delete(r.failedIn, place)
	var try struct{ Failure json.RawMessage }
	if scope, ok := effectname.Try(e.label); ok && json.Unmarshal(e.value, &try) == nil && try.Failure != nil {
		scope = path + "/" + scope
		e.failedTry, e.inner, r.failedIn[scope] = true, slices.Clone(r.inside[scope]), append(r.failedIn[scope], e)
	}
	for i, char := range place {
		if char == '/' {
			r.inside[place[:i]] = append(r.inside[place[:i]], e)
		}
	}
	r.effects, r.byPlace[place] = append(r.effects, e), append(r.byPlace[place], e)
}
