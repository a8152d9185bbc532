package telemetry

import (
	"encoding/json"

	"go.opentelemetry.io/otel/attribute"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/clip"
)

// The attributes for which the conventions have no name.
const (
	runKey       = attribute.Key("reeve.run.id")
	graphKey     = attribute.Key("reeve.graph")
	nodeKey      = attribute.Key("reeve.node")
	stepKey      = attribute.Key("reeve.step")
	pathKey      = attribute.Key("reeve.task.path")
	attemptKey   = attribute.Key("reeve.task.attempt")
	statusKey    = attribute.Key("reeve.status")
	workKey      = attribute.Key("reeve.work")
	outcomeKey   = attribute.Key("reeve.outcome")
	subtaskKey   = attribute.Key("reeve.subtask.id")
	routedByKey  = attribute.Key("reeve.subtask.routed_by")
	triesKey     = attribute.Key("reeve.subtask.attempts")
	tokensKey    = attribute.Key("reeve.subtask.tokens")
	costKey      = attribute.Key("reeve.cost")
	summaryKey   = attribute.Key("reeve.report.summary")
	estimatedKey = attribute.Key("reeve.usage.estimated")
	gateKey      = attribute.Key("reeve.gate.name")
	passedKey    = attribute.Key("reeve.gate.passed")
	feedbackKey  = attribute.Key("reeve.gate.feedback")
)

// maxText keeps one long report from making a collector refuse a whole batch.
const maxText = 16 << 10

func text(key attribute.Key, value string) attribute.KeyValue {
	return key.String(clip.Middle(value, maxText))
}

// message is a conversation of one message, in the conventions' JSON.
func message(key attribute.Key, role string, texts ...string) attribute.KeyValue {
	type part struct {
		Type    string `json:"type"`
		Content string `json:"content"`
	}
	only := struct {
		Role         string `json:"role"`
		Parts        []part `json:"parts"`
		FinishReason string `json:"finish_reason,omitempty"`
	}{Role: role, Parts: []part{}}
	if role == "assistant" {
		only.FinishReason = "stop"
	}
	for _, content := range texts {
		if content != "" {
			only.Parts = append(only.Parts, part{"text", clip.Middle(content, maxText)})
		}
	}
	data, _ := json.Marshal(only) // strings always encode
	return key.String("[" + string(data) + "]")
}

// content returns s only if content is captured.
func (t *Telemetry) content(s string) string {
	if t.capture {
		return s
	}
	return ""
}

// decode reads a note of the given name. Any program may leave notes, so one that
// does not fit is passed over.
func decode[T any](note graph.Note, name string) (value T, ok bool) {
	ok = note.Name == name && json.Unmarshal(note.Data, &value) == nil
	return value, ok
}
