package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestShutdownLeavesEveryRunResumable(t *testing.T) {
	path, g := filepath.Join(t.TempDir(), "runs.db"), newGate()
	store := must(checkpoint.Open(path))
	h := must(inspect.New(inspect.Config{}, counter(store, g.wait)))
	ctx, stop := context.WithCancel(t.Context())
	urls, served := make(chan string), make(chan error)
	go func() { served <- h.ListenAndServe(ctx, "127.0.0.1:0", func(url string) { urls <- url }) }()
	client := must(api.NewClient(<-urls, ""))
	must(client.Start(ctx, "counter", "r", json.RawMessage(`{"to": 3}`)))
	g.open <- struct{}{}
	for e, err := range client.Follow(t.Context(), "r", 0) {
		if check(t, err); e.Kind == graph.StepEvent && e.Step == 1 {
			stop() // with a node at work and this stream open
			check(t, <-served)
			break
		}
	}
	stop()
	late := httptest.NewRecorder()
	h.ServeHTTP(late, local(http.MethodGet, "/api/runs"))
	equal(t, "status after the shutdown", late.Code, http.StatusServiceUnavailable)
	check(t, store.Close())

	store = must(checkpoint.Open(path))
	defer store.Close()
	run := must(counter(store, idle).Resume(t.Context(), "r"))
	equal(t, "resumed", fmt.Sprint(run.Status, run.Step), "done3")
}

func TestShutdownGivesUpOnANodeThatIgnoresItsContext(t *testing.T) {
	g := newGate()
	s := serve(t, inspect.Config{}, counter(checkpoint.NewMemory(), func(ctx context.Context) error { return g.wait(context.WithoutCancel(ctx)) }))
	must(s.Start(t.Context(), "counter", "r", nil))
	<-g.reached
	ended, end := context.WithCancel(t.Context())
	end()
	if err := s.handler.Shutdown(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("Shutdown = %v", err)
	}
	close(g.open)
}

func TestOnlyLoopbackIsServedWithoutAToken(t *testing.T) {
	h := must(inspect.New(inspect.Config{Store: checkpoint.NewMemory()}))
	// The port cannot be bound, so nothing listens even if the rule is broken.
	for _, host := range []string{"", "0.0.0.0", "[::]", "192.0.2.1", "runs.example"} {
		contains(t, fmt.Sprint(h.ListenAndServe(t.Context(), host+":99999", nil)), "requires a token")
	}
	contains(t, fmt.Sprint(h.ListenAndServe(t.Context(), "127.0.0.1:99999", nil)), "invalid port")
	contains(t, fmt.Sprint(h.ListenAndServe(t.Context(), "8080", nil)), "HOST:PORT")
}

func local(method, path string) *http.Request {
	r := httptest.NewRequest(method, path, nil)
	r.Host, r.RemoteAddr = "localhost", "127.0.0.1:1234"
	return r
}

func TestMountsUnderAnyPrefix(t *testing.T) {
	g := support(checkpoint.NewMemory())
	must(g.Start(t.Context(), "a/b", nil))
	h, mux := must(inspect.New(inspect.Config{}, g)), http.NewServeMux()
	mux.Handle("/plain/", h)
	mux.Handle("/api/{tenant}/runs/", h)
	mux.Handle("GET /rest/{rest...}", h)
	mux.Handle("/stripped/", http.StripPrefix("/stripped", h))
	mux.Handle("/slash/", http.StripPrefix("/slash/", h))
	for _, prefix := range []string{"/plain", "/api/7/runs", "/rest", "/stripped", "/slash"} {
		for path, want := range map[string]string{"/": "<title>Reeve", "/main.js": "import", "/api/runs/a%2Fb": `"id":"a/b"`} {
			w := httptest.NewRecorder()
			mux.ServeHTTP(w, local(http.MethodGet, prefix+path))
			contains(t, w.Body.String(), want)
		}
	}
	w := httptest.NewRecorder()
	http.StripPrefix("/bare", h).ServeHTTP(w, local(http.MethodGet, "/bare"))
	equal(t, "redirect", w.Header().Get("Location"), "./bare/")
}

func TestNewReportsEveryProblem(t *testing.T) {
	store := checkpoint.NewMemory()
	_, err := inspect.New(inspect.Config{MaxBody: -1, Token: "sesame\n"}, support(store), support(store), counter(checkpoint.NewMemory(), idle), research(nil, idle), graph.Untyped{})
	for _, want := range []string{`two graphs are named "support"`, `"counter" has another store`, `"research" has no store`, "a graph is nil", "MaxBody", "line break"} {
		contains(t, fmt.Sprint(err), want)
	}
	contains(t, fmt.Sprint(inspect.Serve(t.Context())), "nothing to show")
}
