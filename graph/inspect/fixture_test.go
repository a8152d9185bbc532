package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
)

type ticket struct {
	Text   string   `json:"text"`
	Cents  int64    `json:"cents"`
	Notes  []string `json:"notes"`
	Closed bool     `json:"closed"`
}

type refund struct {
	Cents int64  `json:"cents"`
	For   string `json:"for"`
}

var approveRefund = graph.NewQuestion[refund, bool]("approve-refund")

// support asks before a refund, whose first attempt fails.
func support(store checkpoint.Store) graph.Untyped {
	b := graph.New[ticket]("support")
	b.AddNode("supervisor", func(context.Context, *ticket) error { return nil })
	b.AddNode("billing", func(ctx context.Context, t *ticket) error {
		approved, err := approveRefund.Ask(ctx, refund{t.Cents, t.Text})
		if err != nil {
			return err
		}
		if attempt, _ := graph.Attempt(ctx); approved && attempt == 1 {
			return errors.New("the payment gateway timed out")
		}
		t.Notes, t.Closed = append(t.Notes, map[bool]string{true: "refunded", false: "declined"}[approved]), true
		return nil
	}, graph.Retry(graph.RetryPolicy{Attempts: 2, Backoff: 1}))
	b.AddNode("orders", func(_ context.Context, t *ticket) error {
		t.Notes, t.Closed = append(t.Notes, "tracked"), true
		return nil
	})
	graph.AddInput(b, "reply", func(t *ticket, text string) { t.Text, t.Cents, t.Closed = text, 0, false })
	b.SetEntry("supervisor")
	b.AddConditionalEdges("supervisor", conditions.CEL[ticket](
		conditions.When(`state.closed`, graph.End), conditions.When(`state.cents > 0`, "billing"), conditions.Else("orders")))
	b.AddEdge("billing", "supervisor")
	b.AddEdge("orders", "supervisor")
	return must(b.Compile(graph.Config{Store: store})).Untyped()
}

type tally struct {
	N  int `json:"n"`
	To int `json:"to"`
}

// counter calls work in each step until it has counted to To.
func counter(store checkpoint.Store, work func(context.Context) error) graph.Untyped {
	b := graph.New[tally]("counter")
	b.AddNode("count", func(ctx context.Context, t *tally) error {
		t.N++
		return work(ctx)
	})
	b.SetEntry("count")
	b.AddConditionalEdges("count", conditions.CEL[tally](conditions.When(`state.n < state.to`, "count"), conditions.Else(graph.End)))
	return must(b.Compile(graph.Config{Store: store, MaxSteps: 1 << 20})).Untyped()
}

func idle(context.Context) error { return nil }

// gate holds nodes up until the test lets them pass.
type gate struct{ reached, open chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 100), make(chan struct{})} }

func (g gate) wait(ctx context.Context) error {
	g.reached <- struct{}{}
	select {
	case <-g.open:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// site is a handler on a loopback server whose every exchange must fit openapi.yaml.
type site struct {
	*api.Client
	t        *testing.T
	handler  *inspect.Handler
	server   *httptest.Server
	contract *contract
}

func serve(t *testing.T, cfg inspect.Config, graphs ...graph.Untyped) *site {
	t.Helper()
	s := &site{t: t, handler: must(inspect.New(cfg, graphs...))}
	s.contract = newContract(t, s.handler)
	s.server = httptest.NewServer(s.contract)
	s.Client = must(api.NewClient(s.server.URL, cfg.Token))
	t.Cleanup(func() {
		check(t, s.handler.Shutdown(context.Background()))
		s.server.Close()
	})
	return s
}

type reply struct {
	status int
	header http.Header
	body   string
}

// do sends a request with headers given as name, value, name, value.
func (s *site) do(method, path, body string, headers ...string) reply {
	req := must(http.NewRequestWithContext(s.t.Context(), method, s.server.URL+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := s.server.Client().Do(req)
	check(s.t, err)
	defer resp.Body.Close()
	return reply{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

// settle starts a run and waits until it is at rest.
func (s *site) settle(graphName, id, state string) api.Run {
	return s.rest(must(s.Start(s.t.Context(), graphName, id, json.RawMessage(state))).ID)
}

func (s *site) rest(id string) api.Run { return must(s.Wait(s.t.Context(), id)) }

func decoded[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err.Error() + ": " + text)
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in:\n%s", part, text)
	}
}
