package models

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/reeve-go/reeve/internal/chat"
)

// Error is a failed call. No part of it holds the key.
type Error struct {
	// Model is the model's full name.
	Model string
	// Status is the HTTP status of a refusal, and zero for any other failure.
	Status int
	// Code is the vendor's word for the failure, such as "context_length_exceeded", if it gave one.
	Code    string
	Message string
	// RetryAfter is how long the vendor asked its caller to wait, if it did.
	RetryAfter time.Duration

	permanent bool
	cause     error
}

// Error names the model, the status, the code and the message.
func (e *Error) Error() string {
	parts := []string{"models", e.Model}
	if e.Status != 0 {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("status %d %s", e.Status, http.StatusText(e.Status))))
	}
	for _, part := range []string{e.Code, e.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// Unwrap returns the error of the context, the network or the streaming function, if one was the cause.
func (e *Error) Unwrap() error { return e.cause }

// Permanent reports whether the same request would fail again.
func (e *Error) Permanent() bool { return e.permanent }

func transient(cause error) *Error { return &Error{Message: cause.Error(), cause: cause} }

func permanent(cause error) *Error {
	return &Error{Message: cause.Error(), cause: cause, permanent: true}
}

func interrupted(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	return &Error{Message: cause.Error(), cause: errors.Join(ctx.Err(), cause)}
}

// outOfCredit comes with a 429, but no wait cures it.
const outOfCredit = "insufficient_quota"

// vendorError reads an error body or event. Text in any other form becomes the message.
func vendorError(data []byte) *Error {
	var body struct{ Error json.RawMessage }
	var detail struct {
		Message, Type string
		Code          any // a number on some compatible servers
	}
	if json.Unmarshal(data, &body) == nil && json.Unmarshal(body.Error, &detail) != nil {
		_ = json.Unmarshal(body.Error, &detail.Message) // Some give a bare string.
	}
	code, _ := detail.Code.(string)
	return &Error{
		Code:      cmp.Or(code, detail.Type),
		Message:   cmp.Or(detail.Message, string(data)),
		permanent: detail.Type == "invalid_request_error" || code == outOfCredit,
	}
}

// publish makes e fit to be shown and stored, and adds a remedy if one is known.
func (m *Model) publish(e *Error) *Error {
	if m.key.hide(e.Message) != e.Message {
		e.cause = nil
	}
	e.Model, e.Code, e.Message = m.String(), m.key.printable(e.Code), m.key.printable(e.Message)
	var remedy string
	switch {
	case e.Status == http.StatusUnauthorized && m.vendor.keyVariable != "":
		remedy = "check " + m.vendor.keyVariable
	case e.Status == http.StatusNotFound:
		route := path.Join("/", m.endpoint.Path)
		remedy = fmt.Sprintf("check the model's name, and that %s serves %s", m.endpoint.Host, route)
		if m.vendor.name == chat.OpenAI && route != path.Join("/v1", m.vendor.path()) {
			remedy += "; most base URLs end in /v1"
		}
	case e.Status/100 == 3:
		remedy = "redirects are not followed; set the base URL to the final address"
	case e.RetryAfter > 0:
		remedy = fmt.Sprintf("try again in %v", e.RetryAfter.Round(time.Millisecond))
	default:
		return e
	}
	e.Message = strings.TrimSpace(e.Message + " (" + remedy + ")")
	return e
}
