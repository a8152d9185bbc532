// Package scenario plays the behaviour recorded from LangGraph, in
// testdata/scenarios, against a store. FORMAT.md there describes the files.
package scenario

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// Scenario is a graph and the operations on one run of it.
type Scenario struct {
	Name  string
	Graph graphSpec
	Ops   []operation
}

type operation struct {
	Op         string
	Input      State
	Answers    map[string]string
	Checkpoint int
	Expect     expectation
}

// expectation leaves a field nil if it is not checked.
type expectation struct {
	Status      *graph.Status
	State       *State
	Error       string
	Next        *[]string
	Questions   *[]asked
	Checkpoints *int
	Runs        map[string]int
}

// Read returns the scenarios of every file in a folder.
func Read(t *testing.T, dir string) []Scenario {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios in %s: %v", dir, err)
	}
	var all []Scenario
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		decoder.DisallowUnknownFields()
		for decoder.More() {
			var s Scenario
			if err := decoder.Decode(&s); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			all = append(all, s)
		}
	}
	return all
}

// Play runs a scenario under its name as the run's ID. Each operation gets a newly
// compiled graph and its own store from open, which it closes afterwards.
func (s Scenario) Play(t *testing.T, open func() (store checkpoint.Store, closeStore func())) {
	t.Helper()
	counts := &counters{runs: map[string]int{}}
	id := s.Name
	for i, op := range s.Ops {
		store, closeStore := open()
		g, err := s.Graph.compile(store, counts)
		if err != nil {
			closeStore()
			t.Fatal(err)
		}
		run, err := op.apply(t, g, id, s.Name+"/fork"+strconv.Itoa(i))
		id = run.ID
		loaded, loadErr := g.Load(t.Context(), id)
		closeStore()
		if diff := cmp.Diff(op.Expect, op.Expect.observe(t, run, err, counts), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("operation %d (%s) returned %v; -want +got:\n%s", i, op.Op, err, diff)
		}
		if diff := cmp.Diff(run, loaded, cmpopts.EquateEmpty()); diff != "" || loadErr != nil {
			t.Fatalf("after operation %d (%s), Load gives %v; -returned +loaded:\n%s", i, op.Op, loadErr, diff)
		}
	}
}

func (op operation) apply(t *testing.T, g *graph.Graph[State], id, forkID string) (graph.Run[State], error) {
	ctx := t.Context()
	switch op.Op {
	case "start":
		return g.Start(ctx, id, op.Input)
	case "continue":
		return g.Continue(ctx, id, op.Input.writeTo)
	case "update":
		return g.Update(ctx, id, op.Input.writeTo)
	case "fork":
		return g.Fork(ctx, id, op.Checkpoint, forkID)
	}
	run, err := g.Load(ctx, id)
	if err != nil {
		return run, err
	}
	var answers []graph.Answer
	for _, open := range run.Questions {
		if answer, ok := op.Answers[payloadOf(t, open).Task]; ok {
			answers = append(answers, question.Answer(open.ID, answer))
		}
	}
	if op.Op != "resume" || len(answers) != len(op.Answers) {
		t.Errorf("operation %q has answers %v for the questions %v", op.Op, op.Answers, run.Questions)
	}
	return g.Resume(ctx, id, answers...)
}

func payloadOf(t *testing.T, open graph.OpenQuestion) (payload asked) {
	if err := json.Unmarshal(open.Payload, &payload); err != nil {
		t.Error(err)
	}
	return payload
}

// observe returns what happened, in the fields that are expected.
func (e expectation) observe(t *testing.T, run graph.Run[State], err error, counts *counters) expectation {
	var questions []asked
	for _, open := range run.Questions {
		questions = append(questions, payloadOf(t, open))
	}
	slices.SortFunc(questions, func(a, b asked) int { return strings.Compare(a.Task, b.Task) })
	got := expectation{
		Status:      ifChecked(e.Status, run.Status),
		State:       ifChecked(e.State, run.State),
		Next:        ifChecked(e.Next, slices.Sorted(slices.Values(run.Next))),
		Questions:   ifChecked(e.Questions, questions),
		Checkpoints: ifChecked(e.Checkpoints, run.Step+1),
		Runs:        map[string]int{},
	}
	for label := range e.Runs {
		got.Runs[label] = counts.runs[label]
	}
	switch {
	case errors.Is(err, errScripted):
		got.Error = "node"
	case errors.Is(err, graph.ErrStepLimit):
		got.Error = "step_limit"
	case errors.Is(err, graph.ErrConflict):
		got.Error = "conflict"
	case err != nil:
		got.Error = err.Error()
	}
	return got
}

func ifChecked[T any](want *T, got T) *T {
	if want == nil {
		return nil
	}
	return &got
}
