package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/schema"
	"github.com/reeve-go/reeve/nodes"
)

// form is the kind of answer that a question takes. It comes from the schema, so
// it holds for the questions of any program.
type form int

const (
	anyJSON form = iota
	boolean
	approval
	prose
)

func (f form) isYesOrNo() bool { return f == boolean || f == approval }

func formOf(q graph.OpenQuestion) form {
	s, _ := decode[struct {
		Type       json.RawMessage
		Properties map[string]json.RawMessage
	}](q.Schema)
	switch {
	case string(s.Type) == `"boolean"`:
		return boolean
	case string(s.Type) == `"string"`:
		return prose
	case s.Properties["approve"] != nil && schema.Validate(q.Schema, encode(nodes.Approval{})) == nil:
		return approval
	}
	return anyJSON
}

// verdict is a yes or a no in the form that q takes, with the reason if it has room for one.
func verdict(q graph.OpenQuestion, yes bool, reason string) json.RawMessage {
	if formOf(q) == boolean {
		return encode(yes)
	}
	if value := encode(nodes.Approval{Approve: yes, Reason: reason}); schema.Validate(q.Schema, value) == nil {
		return value
	}
	return encode(nodes.Approval{Approve: yes})
}

// parseAnswer reads JSON, or for a question in words any text. Its error continues "the answer".
func parseAnswer(q graph.OpenQuestion, text string) (json.RawMessage, error) {
	text = strings.TrimSpace(text)
	value := json.RawMessage(text)
	switch {
	case text == "":
		return nil, errors.New("is empty")
	case formOf(q) == prose && (!json.Valid(value) || text[0] != '"'):
		value = encode(text)
	case formOf(q) == approval && (text == "true" || text == "false"):
		value = verdict(q, text == "true", "")
	case !json.Valid(value):
		return nil, errors.New("is not JSON; in a shell, put single quotes around it")
	}
	if err := schema.Validate(q.Schema, value); err != nil {
		return nil, fmt.Errorf("does not fit: %w; its schema is %s", err, q.Schema)
	}
	return value, nil
}

// encode takes only types whose encoding cannot fail.
func encode[T bool | string | nodes.Approval](value T) json.RawMessage {
	raw, _ := json.Marshal(value)
	return raw
}
