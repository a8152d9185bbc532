package inspect_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
)

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	s := serve(t, inspect.Config{Hosts: []string{"runs.example"}}, support(checkpoint.NewMemory()))
	for _, c := range []struct {
		headers []string
		allowed bool
	}{
		{[]string{"Origin", s.server.URL, "Sec-Fetch-Site", "same-origin"}, true},
		{[]string{"Host", "localhost:1"}, true},
		{[]string{"Host", "[::1]"}, true},
		{[]string{"Host", "RUNS.example", "Origin", "https://runs.example"}, true},
		{[]string{"Origin", "https://runs.example", "Sec-Fetch-Site", "same-origin"}, true},
		{[]string{"Host", "other.example"}, false},
		{[]string{"Host", "localhost.other.example"}, false},
		{[]string{"Host", "192.0.2.1"}, false},
		{[]string{"Host", "other.example", "Origin", "http://other.example"}, false},
		{[]string{"Origin", "https://other.example"}, false},
		{[]string{"Origin", "http://127.0.0.1:1"}, false},
		{[]string{"Origin", "https://runs.example:8443", "Sec-Fetch-Site", "same-site"}, false},
		{[]string{"Origin", "null"}, false},
		{[]string{"Sec-Fetch-Site", "cross-site"}, false},
	} {
		want := []int{http.StatusForbidden, http.StatusForbidden}
		if c.allowed {
			want = []int{http.StatusOK, http.StatusCreated}
		}
		read, write := s.do(http.MethodGet, "/api/runs", "", c.headers...), s.do(http.MethodPost, "/api/runs", `{"graph": "support"}`, c.headers...)
		equal(t, fmt.Sprint(c.headers), []int{read.status, write.status}, want)
	}
	equal(t, "the page under a foreign host", s.do(http.MethodGet, "/", "", "Host", "other.example").status, http.StatusForbidden)
	linked := s.do(http.MethodGet, "/", "", "Sec-Fetch-Site", "cross-site")
	equal(t, "the page through a link", linked.status, http.StatusOK)
	contains(t, linked.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")
}

func TestTokenGuardsEveryEndpointAndReadOnlyEveryChange(t *testing.T) {
	g := support(checkpoint.NewMemory())
	must(g.Start(t.Context(), "r", nil))
	s := serve(t, inspect.Config{Token: "sesame", ReadOnly: true}, g)
	fill := strings.NewReplacer("{id}", "r", "{graph}", "support", "{step}", "0")
	for name, operation := range s.handler.Operations() {
		method, path, _ := strings.Cut(fill.Replace(operation), " ")
		for _, header := range []string{"", "Bearer ", "Bearer sesam", "Basic sesame"} {
			equal(t, name+" with "+header, s.do(method, path, "", "Authorization", header).status, http.StatusUnauthorized)
		}
		if method != http.MethodGet {
			equal(t, name, decoded[api.Error](s.do(method, path, "", "Authorization", "Bearer sesame").body).Code, "read_only")
		}
	}
	equal(t, "status with the token", must(s.Load(t.Context(), "r")).Status, graph.Done)
}

func TestAnotherMachineNeedsATokenOrAHook(t *testing.T) {
	allow := func(*http.Request, inspect.Action) (string, error) { return "", nil }
	for want, configs := range map[int][]inspect.Config{http.StatusForbidden: {{}}, http.StatusOK: {{Token: "sesame"}, {Authorize: allow}}} {
		for _, cfg := range configs {
			// No socket is involved: the request only claims this peer.
			r, w := httptest.NewRequest(http.MethodGet, "http://localhost/api/runs", nil), httptest.NewRecorder()
			r.RemoteAddr = "192.0.2.1:1234"
			r.Header.Set("Authorization", "Bearer sesame")
			must(inspect.New(cfg, support(checkpoint.NewMemory()))).ServeHTTP(w, r)
			equal(t, "status", w.Code, want)
		}
	}
}

func TestAuthorizeDecidesAndNamesWhoAnswered(t *testing.T) {
	ctx, asked := t.Context(), make(chan inspect.Action, 1000)
	s := serve(t, inspect.Config{Authorize: func(_ *http.Request, a inspect.Action) (string, error) {
		if asked <- a; strings.HasPrefix(a.RunID, "secret") {
			return "", errors.New("not yours")
		}
		return "staff-12", nil
	}}, support(checkpoint.NewMemory()))

	question := s.settle("support", "r", `{"cents": 5}`).Questions[0].ID
	equal(t, "first action", <-asked, inspect.Action{Name: "start", Write: true, Graph: "support", RunID: "r"})
	equal(t, "second action", <-asked, inspect.Action{Name: "getRun", Graph: "support", RunID: "r"})
	_, errLoad := s.Load(ctx, "secret-1")
	_, errStart := s.Start(ctx, "support", "secret-2", nil)
	_, errFork := s.Fork(ctx, "r", 0, "secret-3")
	_, errQueue := s.Queue(ctx, "support", "secret-4", graph.Message{Input: "reply", Value: []byte(`""`)})
	for i, err := range []error{errLoad, errStart, errFork, errQueue} {
		if !errors.Is(err, api.ErrForbidden) || !strings.Contains(err.Error(), "not yours") {
			t.Errorf("request %d: %v", i, err)
		}
	}

	check(t, s.Answer(ctx, "r", graph.Answer{ID: question, Value: []byte("true"), By: "someone else"}))
	s.rest("r")
	var by []string
	for cp, err := range s.History(ctx, "r") {
		check(t, err)
		for _, answer := range cp.Answers {
			by = append(by, answer.By)
		}
	}
	equal(t, "by", by, []string{"staff-12"})
}

func TestPanicInAuthorizeRefusesTheRequest(t *testing.T) {
	s := serve(t, inspect.Config{Authorize: func(*http.Request, inspect.Action) (string, error) { panic("oops") }}, support(checkpoint.NewMemory()))
	_, err := s.Start(t.Context(), "support", "r", nil)
	contains(t, fmt.Sprint(err), "Authorize panicked")
}
