// Package api holds the JSON of the inspector's HTTP API and a [Client] for it.
// The API itself is described by graph/inspect/openapi.yaml.
package api

import (
	"encoding/json"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// Server is what a server has and allows.
type Server struct {
	Graphs     []Graph `json:"graphs"`
	ReadOnly   bool    `json:"read_only"`
	Background bool    `json:"background"`
}

// Graph is a graph that the server can run.
type Graph struct {
	Name   string                     `json:"name"`
	Shape  json.RawMessage            `json:"shape"`
	Schema json.RawMessage            `json:"schema"`
	Inputs map[string]json.RawMessage `json:"inputs,omitempty"`
}

// Summary is a run in a list.
type Summary struct {
	ID      string       `json:"id"`
	Graph   string       `json:"graph"`
	Status  graph.Status `json:"status"`
	Step    int          `json:"step"`
	Serial  int64        `json:"serial"`
	Leased  bool         `json:"leased"`
	Wake    time.Time    `json:"wake,omitzero"`
	Created time.Time    `json:"created"`
	Updated time.Time    `json:"updated"`
}

// Summarize picks what a list shows of a stored run.
func Summarize(in checkpoint.Info) Summary {
	return Summary{
		ID: in.ID, Graph: in.Graph, Status: graph.Status(in.Status), Step: in.Step, Serial: in.Serial,
		Leased: in.Leased, Wake: in.Wake, Created: in.Created, Updated: in.Updated,
	}
}

func (s Summary) info() checkpoint.Info {
	return checkpoint.Info{
		ID: s.ID, Graph: s.Graph, Head: checkpoint.Head{Status: string(s.Status), Step: s.Step, Wake: s.Wake},
		Serial: s.Serial, Leased: s.Leased, Created: s.Created, Updated: s.Updated,
	}
}

// Page is part of a list of runs, newest first.
type Page[T any] struct {
	Runs []T `json:"runs"`
	// Before continues the list. It is zero on the last page.
	Before int64 `json:"before,omitempty"`
	// Warning says why some runs could not be read.
	Warning string `json:"warning,omitempty"`
}

// Waiting is a run that needs a person: to answer, or else to resume it.
type Waiting struct {
	Summary
	Next      []string             `json:"next,omitempty"`
	Questions []graph.OpenQuestion `json:"questions,omitempty"`
}

// Run is a run as it stands.
type Run struct {
	graph.Run[json.RawMessage]
	// Active reports that the run has an owner or is about to get one.
	Active bool `json:"active"`
	// Due reports work, such as an answer, that no owner has taken yet.
	Due bool `json:"due"`
	// Records is where the run's future events start.
	Records int64     `json:"records"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// History is part of a run's history, oldest first. C is a [graph.Checkpoint]
// or its JSON.
type History[C any] struct {
	Checkpoints []C `json:"checkpoints"`
	// From continues the history. It is zero on the last page.
	From int `json:"from,omitempty"`
}

// Start asks for a new run. The server picks an ID if there is none.
type Start struct {
	Graph string          `json:"graph"`
	ID    string          `json:"id,omitempty"`
	State json.RawMessage `json:"state,omitempty"`
}

// Edit replaces a state, or changes it by a JSON merge patch.
type Edit struct {
	State json.RawMessage `json:"state,omitempty"`
	Patch json.RawMessage `json:"patch,omitempty"`
	// Step, if set, refuses the edit unless the run is still at that step.
	Step *int `json:"step,omitempty"`
}

// Message is queued for a run's next turn. Graph is needed only for a new ID.
type Message struct {
	Graph string          `json:"graph,omitempty"`
	Input string          `json:"input"`
	Value json.RawMessage `json:"value"`
}

// Answers closes questions, all of them or none.
type Answers struct {
	Answers []Answer `json:"answers,omitempty"`
}

// Answer is a [graph.Answer] on the wire.
type Answer struct {
	ID    string          `json:"id"`
	Value json.RawMessage `json:"value"`
	By    string          `json:"by,omitempty"`
}

// Fork asks for a copy of a run. The server picks an ID if there is none, and
// the newest step if Step is nil.
type Fork struct {
	ID   string `json:"id,omitempty"`
	Step *int   `json:"step,omitempty"`
}
