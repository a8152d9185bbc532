package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/reeve-go/reeve/graph"
)

// Refusals that are the server's own. The rest are those of package graph.
var (
	ErrBadRequest   = errors.New("bad request")
	ErrUnauthorized = errors.New("a valid token is required")
	ErrForbidden    = errors.New("forbidden")
	ErrReadOnly     = errors.New("the server is read-only")
	ErrNoEndpoint   = errors.New("no such endpoint")
	ErrMethod       = errors.New("method not allowed")
	ErrNoGraph      = errors.New("the server does not have the graph")
	ErrNoFile       = errors.New("no such file")
	ErrStale        = errors.New("the run has moved on")
	ErrTooLarge     = errors.New("the request is too large")
	ErrClosed       = errors.New("the server is shutting down")
)

// kinds gives each cause its code and status. The first that matches counts.
var kinds = []struct {
	cause  error
	code   string
	status int
}{
	{ErrBadRequest, "bad_request", http.StatusBadRequest},
	{ErrUnauthorized, "unauthorized", http.StatusUnauthorized},
	{ErrForbidden, "forbidden", http.StatusForbidden},
	{ErrReadOnly, "read_only", http.StatusForbidden},
	{ErrNoEndpoint, "no_endpoint", http.StatusNotFound},
	{ErrMethod, "bad_method", http.StatusMethodNotAllowed},
	{ErrNoGraph, "no_graph", http.StatusNotFound},
	{ErrNoFile, "no_file", http.StatusNotFound},
	{ErrStale, "stale", http.StatusConflict},
	{ErrTooLarge, "too_large", http.StatusRequestEntityTooLarge},
	{ErrClosed, "closed", http.StatusServiceUnavailable},
	{graph.ErrNotFound, "not_found", http.StatusNotFound},
	{graph.ErrExists, "exists", http.StatusConflict},
	{graph.ErrBusy, "busy", http.StatusConflict},
	{graph.ErrNotDone, "not_done", http.StatusConflict},
	{graph.ErrDone, "done", http.StatusConflict},
	{graph.ErrCancelled, "cancelled", http.StatusConflict},
	{graph.ErrConflict, "conflict", http.StatusConflict},
	{graph.ErrIncompatible, "incompatible", http.StatusConflict},
	{graph.ErrBadInput, "bad_input", http.StatusBadRequest},
	{graph.ErrBadAnswer, "bad_answer", http.StatusBadRequest},
	{graph.ErrLimit, "limit", http.StatusRequestEntityTooLarge},
	{graph.ErrDamaged, "damaged", http.StatusInternalServerError},
	{graph.ErrNewerFormat, "newer_format", http.StatusInternalServerError},
	{context.DeadlineExceeded, "timeout", http.StatusServiceUnavailable},
}

// Error is the body of every response that is not a success. It wraps the
// sentinel that its code stands for, so [errors.Is] works across the wire.
type Error struct {
	Message string `json:"error"`
	Code    string `json:"code"`
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the sentinel for the error's code, if there is one.
func (e *Error) Unwrap() error {
	for _, k := range kinds {
		if k.code == e.Code {
			return k.cause
		}
	}
	return nil
}

// Describe returns the body and the HTTP status for err.
func Describe(err error) (*Error, int) {
	for _, k := range kinds {
		if errors.Is(err, k.cause) {
			return &Error{Message: err.Error(), Code: k.code}, k.status
		}
	}
	return &Error{Message: err.Error(), Code: "internal"}, http.StatusInternalServerError
}

// Refuse returns an error that wraps cause and goes on to explain it.
func Refuse(cause error, format string, args ...any) error {
	return fmt.Errorf("inspect: %w: %s", cause, fmt.Sprintf(format, args...))
}
