package inspect_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
)

// spec is openapi.yaml, made strict so that a field it does not describe fails a test.
var spec = sync.OnceValue(func() *openapi3.T {
	doc := must(openapi3.NewLoader().LoadFromFile("openapi.yaml"))
	for _, item := range doc.Paths.Map() {
		for _, operation := range item.Operations() {
			for _, response := range operation.Responses.Map() {
				for _, media := range response.Value.Content {
					forbidUndescribed(media.Schema)
				}
			}
		}
	}
	forbidUndescribed(doc.Components.Schemas["Event"])
	return doc
})

func forbidUndescribed(ref *openapi3.SchemaRef) {
	if ref == nil || ref.Value.AdditionalProperties.Has != nil {
		return
	}
	if len(ref.Value.Properties) > 0 {
		ref.Value.AdditionalProperties.Has = new(false)
	}
	for _, property := range ref.Value.Properties {
		forbidUndescribed(property)
	}
	forbidUndescribed(ref.Value.Items)
}

// contract holds a handler's responses, and the requests that it accepts, to the spec.
type contract struct {
	*http.ServeMux
	// succeeded holds the ID of each operation that has.
	succeeded sync.Map
}

func newContract(t *testing.T, handler http.Handler) *contract {
	c := &contract{ServeMux: http.NewServeMux()}
	c.Handle("/", handler)
	for path, item := range spec().Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: spec(), Path: path, PathItem: item, Method: method, Operation: operation}
			c.HandleFunc(method+" "+path, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				seen := &tee{ResponseWriter: w, status: http.StatusOK}
				handler.ServeHTTP(seen, r)
				r.Body = io.NopCloser(bytes.NewReader(body))
				if err := c.validate(route, r, seen); err != nil {
					t.Errorf("%s %s does not fit openapi.yaml: %v", r.Method, r.URL, err)
				}
			})
		}
	}
	return c
}

func (c *contract) validate(route *routers.Route, r *http.Request, seen *tee) error {
	ctx := context.Background()
	request := &openapi3filter.RequestValidationInput{
		Request: r, Route: route,
		PathParams: map[string]string{"id": r.PathValue("id"), "graph": r.PathValue("graph"), "step": r.PathValue("step")},
		Options:    &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
	if seen.status < http.StatusBadRequest {
		c.succeeded.Store(route.Operation.OperationID, true)
		if err := openapi3filter.ValidateRequest(ctx, request); err != nil {
			return err
		}
	}
	if seen.Header().Get("Content-Type") == "text/event-stream" {
		return validateEvents(seen.body.String())
	}
	return openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		// The validator cannot read JSON Lines.
		Options:                &openapi3filter.Options{ExcludeResponseBody: seen.Header().Get("Content-Type") == "application/jsonl"},
		RequestValidationInput: request, Status: seen.status, Header: seen.Header(), Body: io.NopCloser(&seen.body),
	})
}

func validateEvents(stream string) error {
	for frame := range strings.SplitSeq(stream, "\n\n") {
		head, data, ok := strings.Cut(frame, "\ndata: ")
		if !ok || head == "event: "+api.EndEvent {
			continue
		}
		schema := "Event"
		if head == "event: "+api.FailureEvent {
			schema = "Error"
		}
		var value any
		if err := json.Unmarshal([]byte(data), &value); err != nil {
			return err
		}
		if err := spec().Components.Schemas[schema].Value.VisitJSON(value); err != nil {
			return err
		}
	}
	return nil
}

type tee struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (w *tee) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *tee) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *tee) Write(data []byte) (int, error) {
	w.body.Write(data)
	return w.ResponseWriter.Write(data)
}

func TestOpenAPIFileIsValidAndListsEveryEndpoint(t *testing.T) {
	check(t, spec().Validate(t.Context()))
	described := map[string]string{}
	for path, item := range spec().Paths.Map() {
		for method, operation := range item.Operations() {
			described[operation.OperationID] = method + " " + path
		}
	}
	equal(t, "operations", must(inspect.New(inspect.Config{Store: checkpoint.NewMemory()})).Operations(), described)
}

func TestEveryOperationSucceedsAsDescribed(t *testing.T) {
	store := checkpoint.NewMemory()
	s := serve(t, inspect.Config{}, support(store), research(store, idle))
	question := s.settle("support", "a", `{"cents": 5}`).Questions[0].ID
	s.settle("research", "team", `{"request": "Who ran the estate?"}`)
	for _, line := range []string{
		"GET /openapi.yaml", "GET /graphs", "GET /graphs/support/dot", "GET /graphs/support/mermaid", "GET /inbox", "GET /runs",
		"GET /runs/a/steps/0", "GET /runs/a/shape", "GET /runs/a/dot", "GET /runs/a/mermaid",
		"GET /runs/team/file?task=researcher[rolls]&name=sources.csv", "GET /runs/team/history", "GET /runs/team/events?follow=false",
		`PUT /runs/a/state {"patch":{"notes":["seen"]}}`, `POST /runs/a/fork {"id":"b"}`, "POST /runs/b/pause", "POST /runs/b/cancel",
		`POST /runs/a/answers?wait=true {"answers":[{"id":"` + question + `","value":true}]}`,
		"POST /runs/a/resume?wait=true", "POST /runs/a/continue?wait=true", `POST /runs/a/messages {"input":"reply","value":"Thanks"}`,
		"GET /runs/a/history", "GET /runs/a/events?follow=false",
		"GET /export?id=b", `POST /prune {"keep":1}`, "DELETE /runs/b",
	} {
		parts := append(strings.SplitN(line, " ", 3), "")
		if got := s.do(parts[0], "/api"+parts[1], parts[2]); got.status >= http.StatusBadRequest {
			t.Errorf("%s: %d %s", line, got.status, got.body)
		}
	}
	s.server.Close() // waits for the checks of the last request
	for name := range s.handler.Operations() {
		if _, ok := s.contract.succeeded.Load(name); !ok {
			t.Errorf("no request of this test succeeded at %s", name)
		}
	}
}
