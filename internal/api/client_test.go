package api_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// The tests of package inspect use the client against the real handler. These
// cover what only another kind of server shows.

func client(t *testing.T, suffix string, handler http.HandlerFunc) *api.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := api.NewClient(strings.TrimPrefix(server.URL, "http://")+suffix, "")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAddressMayHoldAPrefixAndAToken(t *testing.T) {
	c := client(t, "/reeve/#token=sesame", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Authorization"))
	})
	if got, err := c.DOT(t.Context(), "a/b"); got != "/reeve/api/runs/a%2Fb/dot Bearer sesame" {
		t.Errorf("request = %q, %v", got, err)
	}
	for _, address := range []string{"", "ftp://localhost", "http://", "local host#token=sesame"} {
		if _, err := api.NewClient(address, ""); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("NewClient(%q) = %v", address, err)
		}
	}
}

func TestAnotherKindOfServerIsNamedAsTheCause(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"not found": http.NotFound,
		"a page":    func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"redirect":  func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		if err := client(t, "", handler).Cancel(t.Context(), "r"); err == nil || !strings.Contains(err.Error(), "Reeve server") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestErrorsKeepTheirSentinel(t *testing.T) {
	wire, status := api.Describe(fmt.Errorf("run 7: %w", graph.ErrBusy))
	if status != http.StatusConflict || !errors.Is(wire, graph.ErrBusy) || errors.Is(wire, graph.ErrExists) {
		t.Errorf("Describe = %+v, %d", wire, status)
	}
	if wire, status = api.Describe(errors.New("disk full")); status != http.StatusInternalServerError || wire.Unwrap() != nil {
		t.Errorf("Describe = %+v, %d", wire, status)
	}
}

func TestStreamCutInsideAnEventPicksUpBeforeIt(t *testing.T) {
	c := client(t, "", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"4.0": "id: 4.1\ndata: {\"kind\":\"route\"}\n\nid: 4.2\ndata: {\"kind\":\"st",
			"4.1": "id: 4.2\ndata: {\"kind\":\"step\"}\n\nevent: end\ndata: {}\n\n",
		}[r.URL.Query().Get("from")])
	})
	var kinds []graph.EventKind
	for e, err := range c.Events(t.Context(), "r", 4) {
		if err != nil {
			t.Fatal(err)
		}
		kinds = append(kinds, e.Kind)
	}
	if want := []graph.EventKind{graph.RouteEvent, graph.StepEvent}; !slices.Equal(kinds, want) {
		t.Errorf("events = %v, want %v", kinds, want)
	}
}
