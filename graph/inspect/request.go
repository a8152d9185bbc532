package inspect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/reeve-go/reeve/internal/api"
)

// request is one call of the API that has passed the guards.
type request struct {
	Action
	w http.ResponseWriter
	r *http.Request
	// ctx is bounded in time, and lets work finish during a shutdown.
	ctx context.Context
	// lifetime is for waiting: it ends with the connection or the handler.
	lifetime context.Context
	body     []byte
	user     string
	// wait holds the reply back until the run is at rest.
	wait bool
}

func (req *request) readBody(limit int64) (err error) {
	control := http.NewResponseController(req.w)
	_ = control.SetReadDeadline(time.Now().Add(requestTimeout)) // else the server's own limit holds
	req.body, err = io.ReadAll(http.MaxBytesReader(req.w, req.r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return api.Refuse(api.ErrTooLarge, "a body may have %d bytes", limit)
	}
	if err != nil {
		return api.Refuse(api.ErrBadRequest, "read the body: %v", err)
	}
	if !utf8.Valid(req.body) {
		return api.Refuse(api.ErrBadRequest, "the body is not UTF-8")
	}
	if len(bytes.TrimSpace(req.body)) == 0 {
		req.body = []byte("{}")
	}
	return nil
}

// extendWrite gives the response time to be made, and as long again to be sent.
// A ResponseWriter without deadlines leaves that to its server.
func extendWrite(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(2 * requestTimeout))
}

// steadyWriter bounds each write instead of the whole response.
type steadyWriter struct{ w http.ResponseWriter }

func (s steadyWriter) Write(data []byte) (int, error) {
	extendWrite(s.w)
	return s.w.Write(data)
}

// peekNewRun takes the graph and the ID of a run to be created from the body.
func (req *request) peekNewRun() error {
	var named api.Start
	if err := json.Unmarshal(req.body, &named); err != nil {
		return badBody(err)
	}
	req.Graph, req.RunID = named.Graph, cmp.Or(req.RunID, named.ID)
	return nil
}

// decode refuses unknown fields, so that a misspelt one is not lost in silence.
func decode[T any](req *request) (T, error) {
	var body T
	decoder := json.NewDecoder(bytes.NewReader(req.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, badBody(err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return body, badBody(errors.New("something follows its end"))
	}
	return body, nil
}

func badBody(err error) error {
	return api.Refuse(api.ErrBadRequest, "the body is not the JSON object that /api/openapi.yaml describes: %v", err)
}

// number reads a whole number in a range, or fallback if there is none.
func number[N int | int64](name, text string, fallback, lowest, highest N) (N, error) {
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < int64(lowest) || n > int64(highest) {
		return 0, api.Refuse(api.ErrBadRequest, "%s is %q, not a whole number from %d to %d", name, text, lowest, highest)
	}
	return N(n), nil
}

func (req *request) param(name string) string { return req.r.URL.Query().Get(name) }

func (req *request) flag(name string, fallback bool) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(req.param(name), strconv.FormatBool(fallback)))
	if err != nil {
		return false, api.Refuse(api.ErrBadRequest, "%s is %q, not true or false", name, req.param(name))
	}
	return on, nil
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) error {
	data, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("inspect: encode the response: %w", err)
	}
	return write(w, status, "application/json", append(data, '\n'))
}

// write never fails: once the status is sent, nobody is left to tell.
func write(w http.ResponseWriter, status int, contentType string, data []byte) error {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data)
	return nil
}

func writeError(w http.ResponseWriter, err error) {
	body, status := api.Describe(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = writeJSON(w, status, body) // two strings always encode
}
