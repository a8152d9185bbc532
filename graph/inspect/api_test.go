package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
)

func stateOf(run graph.Run[json.RawMessage]) ticket { return decoded[ticket](string(run.State)) }

func TestRunIsStartedAnsweredReadAndForked(t *testing.T) {
	ctx, store := t.Context(), must(checkpoint.Open(filepath.Join(t.TempDir(), "runs.db")))
	t.Cleanup(func() { check(t, store.Close()) })
	s := serve(t, inspect.Config{}, support(store))

	run := s.settle("support", "", `{"text": "Charged twice", "cents": 9007199254740993}`)
	equal(t, "status", run.Status, graph.Paused)
	check(t, s.Answer(ctx, run.ID, approveRefund.Answer(run.Questions[0].ID, true)))
	run = s.rest(run.ID)
	equal(t, "state", stateOf(run.Run), ticket{"Charged twice", 9007199254740993, []string{"refunded"}, true})

	var edges []string
	for cp, err := range s.History(ctx, run.ID) {
		check(t, err)
		for _, route := range cp.Routes {
			edges = append(edges, route.To)
		}
	}
	equal(t, "edges", edges, []string{"billing", "supervisor", graph.End})
	equal(t, "closed at step 1", stateOf(must(s.LoadAt(ctx, run.ID, 1))).Closed, false)
	runs := graph.NewRuns(store)
	equal(t, "DOT", must(s.DOT(ctx, run.ID)), must(runs.DOT(ctx, run.ID)))
	equal(t, "Mermaid", must(s.Mermaid(ctx, run.ID)), must(runs.Mermaid(ctx, run.ID)))

	equal(t, "fork's next", must(s.Fork(ctx, run.ID, 1, "copy")).Next, []string{"billing"})
	must(s.Resume(ctx, "copy"))
	must(s.Resume(ctx, "copy", approveRefund.Answer(s.rest("copy").Questions[0].ID, false)))
	equal(t, "fork's notes", stateOf(s.rest("copy").Run).Notes, []string{"declined"})
}

func TestEditsAndNextTurns(t *testing.T) {
	ctx, s := t.Context(), serve(t, inspect.Config{}, support(checkpoint.NewMemory()))
	first := s.settle("support", "r", `{"text": "Where is it?"}`)

	edited := must(s.Update(ctx, "r", api.Edit{Patch: json.RawMessage(`{"notes": null, "cents": -9007199254740993}`), Step: &first.Step}))
	if got := stateOf(edited); got.Text != "Where is it?" || got.Cents != -9007199254740993 || len(got.Notes) > 0 {
		t.Errorf("state after the patch = %+v", got)
	}
	if _, err := s.Update(ctx, "r", api.Edit{State: first.State, Step: &first.Step}); !errors.Is(err, api.ErrStale) {
		t.Errorf("edit for an earlier step: %v", err)
	}
	must(s.Continue(ctx, "r", api.Edit{State: json.RawMessage(`{"text": "And now?"}`)}))
	equal(t, "after Continue", stateOf(s.rest("r").Run), ticket{"And now?", 0, []string{"tracked"}, true})

	reply := graph.Message{Input: "reply", Value: json.RawMessage(`"Still nothing"`)}
	must(s.Queue(ctx, "", "r", reply))
	equal(t, "notes after Queue", stateOf(s.rest("r").Run).Notes, []string{"tracked", "tracked"})
	must(s.Queue(ctx, "support", "new", reply))
	equal(t, "a new run's text", stateOf(s.rest("new").Run).Text, "Still nothing")
}

func TestAnyRunIDWorks(t *testing.T) {
	s := serve(t, inspect.Config{}, support(checkpoint.NewMemory()))
	for _, id := range []string{"a/b", "a//b/", "../x", ".", "..", "/", "-", "a b?c#d%2F", "客户 7", "a\nb"} {
		equal(t, "ID", s.settle("support", id, `{}`).ID, id)
		equal(t, "ID at a step", must(s.LoadAt(t.Context(), id, 0)).ID, id)
	}
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	store := checkpoint.NewMemory()
	s := serve(t, inspect.Config{}, support(store), counter(store, idle))
	for i := range 5 {
		s.settle("support", fmt.Sprint("t", i), fmt.Sprintf(`{"cents": %d}`, i%2))
	}
	s.settle("counter", "c", `{"to": 4}`)
	must(s.Fork(t.Context(), "c", 1, "fork"))

	pages := func(path string) (all []string) {
		for before := int64(0); ; {
			page := decoded[api.Page[api.Summary]](s.do(http.MethodGet, fmt.Sprintf("%s&before=%d", path, before), "").body)
			var ids []string
			for _, run := range page.Runs {
				ids = append(ids, run.ID)
			}
			if all, before = append(all, strings.Join(ids, " ")), page.Before; before == 0 {
				return all
			}
		}
	}
	equal(t, "all", pages("/api/runs?limit=3"), []string{"fork c t4", "t3 t2 t1", "t0"})
	equal(t, "filtered", pages("/api/runs?graph=support&status=done&limit=3"), []string{"t4 t2 t0"})
	equal(t, "inbox", pages("/api/inbox?limit=2"), []string{"fork t3", "t1"})
	equal(t, "through the client", len(must(s.List(t.Context(), checkpoint.Query{Status: "paused", Limit: 5000}))), 3)

	history := decoded[api.History[graph.Checkpoint]](s.do(http.MethodGet, "/api/runs/c/history?from=1&limit=2", "").body)
	equal(t, "history", []int{history.Checkpoints[0].Step, len(history.Checkpoints), history.From}, []int{1, 2, 3})
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := serve(t, inspect.Config{MaxBody: 200}, support(checkpoint.NewMemory()))
	question := s.settle("support", "open", `{"cents": 5}`).Questions[0].ID
	s.settle("support", "done", `{}`)
	for _, c := range []struct {
		request, body string
		status        int
		code, says    string
	}{
		{"GET /runs/none", "", 404, "not_found", "not found"},
		{"GET /runs/done/steps/9", "", 404, "not_found", "checkpoints 0 to 3"},
		{"GET /runs/done/steps/x", "", 400, "bad_request", `step is "x"`},
		{"GET /runs/%00", "", 400, "bad_input", "NUL"},
		{"GET /runs?status=asleep", "", 400, "bad_request", "paused"},
		{"GET /runs?limit=0", "", 400, "bad_request", "from 1 to 1000"},
		{"GET /runs/done/events?from=-1", "", 400, "bad_request", "record"},
		{"GET /runs/done?wait=soon", "", 400, "bad_request", "true or false"},
		{"GET /nothing", "", 404, "no_endpoint", "/api/nothing"},
		{"PATCH /runs/done", "", 405, "bad_method", "GET"},
		{"POST /runs", `{"graph": "helpdesk"}`, 404, "no_graph", `"support"`},
		{"POST /runs", `{"graph": "support", "id": "done"}`, 409, "exists", "done"},
		{"POST /runs", `{"graph": "support", "stat": {}}`, 400, "bad_request", `"stat"`},
		{"POST /runs", `{"graph": "support", "state": {"cent": 1}}`, 400, "bad_input", "cent"},
		{"POST /runs", `{"graph": "support"} {}`, 400, "bad_request", "JSON"},
		{"POST /runs", "{\"graph\": \"support\", \"id\": \"\xff\"}", 400, "bad_request", "UTF-8"},
		{"POST /runs", `{"graph": "` + strings.Repeat("x", 200) + `"}`, 413, "too_large", "200 bytes"},
		{"POST /runs/open/answers", `{}`, 400, "bad_request", "empty"},
		{"POST /runs/open/answers", `{"answers": [{"id": "` + question + `", "value": "yes"}]}`, 400, "bad_answer", "boolean"},
		{"POST /runs/open/continue", `{}`, 409, "not_done", "paused"},
		{"POST /runs/open/messages", `{"input": "replay", "value": ""}`, 400, "bad_input", "reply"},
		{"POST /runs/open/messages", `{"graph": "other", "input": "reply", "value": ""}`, 400, "bad_request", "other"},
		{"POST /runs/none/continue", `{}`, 404, "not_found", "not found"},
		{"POST /runs/done/cancel", "", 409, "done", "done"},
		{"PUT /runs/open/state", `{"state": {}, "patch": {}}`, 400, "bad_request", "not both"},
		{"PUT /runs/open/state", `{}`, 400, "bad_request", "state or patch"},
		{"PUT /runs/open/state", `{"state": null}`, 400, "bad_request", "null"},
		{"PUT /runs/open/state", `{"patch": {"cents": "five"}}`, 400, "bad_input", "cents"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		got := s.do(method, "/api"+path, c.body)
		if e := decoded[api.Error](got.body); got.status != c.status || e.Code != c.code || !strings.Contains(e.Message, c.says) {
			t.Errorf("%s %s = %d %s; want %d %s about %s", c.request, c.body, got.status, got.body, c.status, c.code, c.says)
		}
	}
	equal(t, "runs", len(must(s.List(t.Context(), checkpoint.Query{}))), 2)
	equal(t, "the open run's step", s.rest("open").Step, 1)
}

func TestRunOutlivesItsRequestAndCanBePausedAndCancelled(t *testing.T) {
	ctx, g := t.Context(), newGate()
	s := serve(t, inspect.Config{}, counter(checkpoint.NewMemory(), g.wait))
	request, hangUp := context.WithCancel(ctx)
	equal(t, "active", must(s.Start(request, "counter", "r", json.RawMessage(`{"to": 9}`))).Active, true)
	hangUp()
	<-g.reached
	check(t, s.Pause(ctx, "r"))
	g.open <- struct{}{}
	paused := s.rest("r")
	equal(t, "paused", fmt.Sprint(paused.Status, paused.Step), "paused1")

	must(s.Resume(ctx, "r"))
	<-g.reached
	if _, err := s.Update(ctx, "r", api.Edit{Patch: json.RawMessage(`{}`)}); !errors.Is(err, graph.ErrBusy) {
		t.Errorf("edit of a live run: %v", err)
	}
	check(t, s.Cancel(ctx, "r"))
	equal(t, "status", s.rest("r").Status, graph.Cancelled)
}

func TestWorkIsStoredForAnotherOwner(t *testing.T) {
	for name, open := range map[string]func(*testing.T, graph.Untyped) *site{
		"a server that lacks the graph": func(t *testing.T, g graph.Untyped) *site { return serve(t, inspect.Config{Store: g.Runs().Store()}) },
		"a background server":           func(t *testing.T, g graph.Untyped) *site { return serve(t, inspect.Config{Background: true}, g) },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, g := t.Context(), support(checkpoint.NewMemory())
			s := open(t, g)
			run := must(g.Start(ctx, "r", json.RawMessage(`{"cents": 5}`)))
			check(t, s.Answer(ctx, "r", approveRefund.Answer(run.Questions[0].ID, true)))
			stored := must(s.Get(ctx, "r"))
			equal(t, "due, step, questions", fmt.Sprint(stored.Due, stored.Step, len(stored.Questions)), "true 1 0")
			check(t, g.Advance(ctx, "r"))
			equal(t, "notes", stateOf(s.rest("r").Run).Notes, []string{"refunded"})
		})
	}
}

func TestBackgroundServerRunsNoNode(t *testing.T) {
	ctx, calls := t.Context(), 0
	g := counter(checkpoint.NewMemory(), func(context.Context) error { calls++; return nil })
	s := serve(t, inspect.Config{Background: true}, g)
	equal(t, "due after Start", must(s.Start(ctx, "counter", "r", nil)).Due, true)
	equal(t, "calls after Start", calls, 0)
	check(t, g.Advance(ctx, "r"))
	equal(t, "due after Continue", must(s.Continue(ctx, "r", api.Edit{})).Due, true)
	equal(t, "calls after Continue", calls, 1)
}

func TestRunThatCannotBeginIsReported(t *testing.T) {
	b := graph.New[tally]("broken")
	b.AddNode("a", func(context.Context, *tally) error { return nil })
	b.SetEntry("a")
	b.AddEdge("a", graph.End)
	noDatabase := func(context.Context, string) (context.Context, error) { return nil, errors.New("no database") }
	s := serve(t, inspect.Config{}, must(b.Compile(graph.Config{Store: checkpoint.NewMemory(), Context: noDatabase})).Untyped())
	_, err := s.Start(t.Context(), "broken", "r", nil)
	contains(t, fmt.Sprint(err), "no database")
}

func TestWaitFollowsABackgroundOwner(t *testing.T) {
	g := support(checkpoint.NewMemory())
	s := serve(t, inspect.Config{Background: true}, g)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- graph.Serve(s.handler.Observe(ctx), graph.ServeConfig{}, g) }()
	run := s.settle("support", "r", `{"cents": 5}`)
	must(s.Resume(ctx, "r", approveRefund.Answer(run.Questions[0].ID, true)))
	equal(t, "notes", stateOf(s.rest("r").Run).Notes, []string{"refunded"})
	stop()
	check(t, <-served)
}
