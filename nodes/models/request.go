package models

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/chat"
)

type object = map[string]any

// request is one call. langchaingo encodes it, and this package sends it and reads
// the reply: its clients drop the status and headers, and take a broken stream for a whole one.
type request struct {
	spec
	messages []llms.MessageContent
	options  llms.CallOptions
}

// noTemperature tells a temperature that was not set from one of zero.
const noTemperature = -1

func newRequest(s spec, messages []llms.MessageContent, options []llms.CallOption) (request, error) {
	req := request{s, messages, llms.CallOptions{Temperature: noTemperature}}
	for _, option := range options {
		option(&req.options)
	}
	req.model = cmp.Or(req.options.Model, s.model)
	if thinking := llms.GetThinkingConfig(&req.options); thinking != nil && thinking.Mode != llms.ThinkingModeAuto && thinking.Mode != llms.ThinkingModeNone {
		req.effort = cmp.Or(string(thinking.Mode), s.effort)
	}
	if req.options.N > 1 {
		return req, errors.New("a call gives one reply; call again for another")
	}
	return req, req.checkEffort()
}

func (req request) encode(ctx context.Context) (_ []byte, err error) {
	defer func() {
		if p := recover(); p != nil { // The encoders panic on a tool or a call without a function.
			err = fmt.Errorf("malformed message or tool: %v", p)
		}
	}()
	var c capture
	encoder, err := req.vendor.encoder(&c)
	if err != nil {
		return nil, err
	}
	options := req.options
	// Given the real name, the encoders move system text and add fields by stale rules.
	options.Model, options.StreamingFunc, options.StreamingReasoningFunc = "any", nil, nil
	if _, err := encoder.GenerateContent(ctx, req.vendor.prepare(req.messages), llms.WithOptions(options)); c.body == nil {
		return nil, err
	}

	body := c.body
	body["model"] = req.model
	if options.Temperature == noTemperature || req.effort != "" || chat.IsReasoning(req.model) {
		delete(body, "temperature")
	}
	if req.options.StreamingFunc != nil {
		body["stream"] = true
	}
	req.vendor.amend(body, req)

	var encoded bytes.Buffer
	writer := json.NewEncoder(&encoded)
	writer.SetEscapeHTML(false)
	err = writer.Encode(body)
	return encoded.Bytes(), err
}

// capture stands in for an HTTP client, to keep the body that an encoder would send.
type capture struct{ body object }

func (c *capture) Do(req *http.Request) (*http.Response, error) {
	decoder := json.NewDecoder(req.Body)
	decoder.UseNumber()
	return nil, cmp.Or(decoder.Decode(&c.body), errors.ErrUnsupported)
}

// splitParts gives each part of a message in one of the roles a message of its
// own, for encoders that send only the first. A message with no parts is dropped.
func splitParts(messages []llms.MessageContent, roles ...llms.ChatMessageType) []llms.MessageContent {
	var split []llms.MessageContent
	for _, m := range messages {
		if len(m.Parts) > 0 && !slices.Contains(roles, m.Role) {
			split = append(split, m)
			continue
		}
		for _, part := range m.Parts {
			split = append(split, llms.MessageContent{Role: m.Role, Parts: []llms.ContentPart{part}})
		}
	}
	return split
}
