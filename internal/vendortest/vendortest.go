// Package vendortest runs loopback stand-ins for OpenAI's Chat Completions and
// Anthropic's Messages API. They refuse what the vendors are known to refuse, and
// answer the rest, streaming or not, from any [llms.Model]: a modeltest script, or
// a function through modeltest.Func.
package vendortest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/chat"
)

// Key is the only key that the servers take.
const Key = "sk-vendortest-0123456789abcdef"

type object = map[string]any

// Server is a running stand-in. It stops when its test ends.
type Server struct {
	// URL is the base URL, ending in /v1.
	URL string

	api   api
	model llms.Model

	mu       sync.Mutex
	faults   []Fault
	requests []Request
}

// Request is a request that a [Server] received.
type Request struct {
	Header http.Header
	// Body is the decoded JSON, with numbers as [json.Number].
	Body map[string]any
	// Refusal says why the request was invalid, if it was.
	Refusal string
}

// api is one vendor's side of the protocol.
type api interface {
	// variablePrefix starts the names of the vendor's environment variables.
	variablePrefix() string
	path() string
	key(h http.Header) string
	parse(h http.Header, body []byte) (call, error)
	errorBody(status int, message string) object
	whole(c call, a answer) object
	events(c call, a answer) []any
}

// call is a valid request.
type call struct {
	model         string
	stream, usage bool
	messages      []llms.MessageContent
	options       llms.CallOptions
}

// answer is the model's reply, and a number that makes its IDs unique.
type answer struct {
	chat.Reply
	serial int
}

// OpenAI starts a stand-in for OpenAI that answers from m.
func OpenAI(t testing.TB, m llms.Model) *Server { return start(t, openAI{}, m) }

// Anthropic starts a stand-in for Anthropic that answers from m.
func Anthropic(t testing.TB, m llms.Model) *Server { return start(t, anthropic{}, m) }

func start(t testing.TB, api api, m llms.Model) *Server {
	s := &Server{api: api, model: m}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections() // Close would wait for a stalled reply.
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Env returns the NAME=value pairs that point a child process at s.
func (s *Server) Env() []string {
	prefix := s.api.variablePrefix()
	return []string{prefix + "_BASE_URL=" + s.URL, prefix + "_API_KEY=" + Key}
}

// Setenv sets [Server.Env] for the rest of the test.
func (s *Server) Setenv(t testing.TB) {
	for _, pair := range s.Env() {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// Requests returns every request so far, refused and faulted ones included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	c, status, err := s.validate(r, body)
	serial, fault := s.record(r, body, err)
	switch {
	case err != nil:
		s.fail(w, status, err.Error())
	case fault.Status != 0:
		s.refuse(w, fault)
	default:
		reply, err := ask(r, s.model, c)
		if err == nil {
			s.respond(w, r, c, answer{reply, serial}, fault)
		} else if chat.IsPermanent(err) {
			s.fail(w, http.StatusBadRequest, err.Error())
		} else {
			s.fail(w, http.StatusInternalServerError, err.Error())
		}
	}
}

func (s *Server) validate(r *http.Request, body []byte) (call, int, error) {
	switch key := s.api.key(r.Header); {
	case r.Method != http.MethodPost || r.URL.Path != s.api.path():
		return call{}, http.StatusNotFound, fmt.Errorf("no route for %s %s", r.Method, r.URL.Path)
	case key != Key:
		return call{}, http.StatusUnauthorized, fmt.Errorf("incorrect API key: %s", key) // Echoed, to try clients.
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return call{}, http.StatusBadRequest, errors.New("the content type must be application/json")
	}
	c, err := s.api.parse(r.Header, body)
	return c, http.StatusBadRequest, err
}

// record keeps the request, and returns its number and, if it is valid, the fault that it meets.
func (s *Server) record(r *http.Request, body []byte, refusal error) (serial int, fault Fault) {
	req := Request{Header: r.Header.Clone()}
	_ = decode(body, &req.Body) // A body that is not JSON stays nil, and has been refused.
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal != nil {
		req.Refusal = refusal.Error()
	} else if len(s.faults) > 0 {
		fault, s.faults = s.faults[0], s.faults[1:]
	}
	s.requests = append(s.requests, req)
	return len(s.requests), fault
}

// ask returns the model's reply as it is, without the repairs that [chat.Call] would make.
func ask(r *http.Request, m llms.Model, c call) (chat.Reply, error) {
	response, err := m.GenerateContent(r.Context(), c.messages, llms.WithOptions(c.options))
	if err != nil {
		return chat.Reply{}, err
	}
	var reply chat.Reply
	for _, choice := range response.Choices {
		input, _ := choice.GenerationInfo["PromptTokens"].(int)
		output, _ := choice.GenerationInfo["CompletionTokens"].(int)
		reply.Usage = cmp.Or(reply.Usage, chat.Usage{Input: int64(input), Output: int64(output)})
		reply.Text += choice.Content
		reply.Cut = choice.StopReason == "length"
		for _, call := range choice.ToolCalls {
			reply.Calls = append(reply.Calls, chat.ToolCall{Name: call.FunctionCall.Name, Arguments: call.FunctionCall.Arguments})
		}
	}
	return reply, nil
}

// decode refuses unknown fields, as both vendors do.
func decode[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	return decoder.Decode(into)
}
