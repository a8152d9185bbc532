package evals_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/evals"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func evaluate(t *testing.T, team nodes.Team, cfg evals.Config, lines ...string) *evals.Report {
	t.Helper()
	return assert.Must(evals.Run(t.Context(), team, casesOf(lines...), cfg))
}

func TestRoutingAndMergingAreScoredWithWorkersStubbed(t *testing.T) {
	d := newDesk()
	d.ReviewPlan = true
	d.Workers[0].Gates = []nodes.Gate{{Reviewer: &nodes.Agent{Model: d.worker}}}
	d.Route.Rules = []nodes.Rule{{Worker: "billing", Keywords: []string{"invoice"}}}
	r := evaluate(t, d.Team, evals.Config{},
		`{"request": "my invoice", "worker": "billing"}`,
		`{"request": "the invoice in the box", "worker": "orders"}`,
		`{"request": "a joke", "worker": ""}`,
		`{"request": "money and parcel", "workers": ["orders", "billing"], "reports": {"billing": "Refunded 20 euros", "orders": "It comes on Friday"}, "contains": ["REFUNDED  20", "friday"]}`,
		`{"request": "money", "worker": "billing", "reports": {"billing": "Sent a voucher"}, "contains": "voucher"}`,
		`{"request": "parcel", "reports": {"orders": "It comes on Friday"}, "excludes": "Friday"}`)
	assert.Equal(t, "workers' calls", len(d.worker.Requests())+d.toolCalls(), 0)
	assert.Equal(t, "all, routing, merging", []evals.Score{r.Score, r.Routing, r.Merging}, []evals.Score{score(3, 6), score(4, 5), score(1, 3)})
	assert.Equal(t, "confusion", r.Confusion, map[string]map[string]int{
		"billing": {"billing": 2}, "orders": {"billing": 1}, "(none)": {"(none)": 1}, "billing+orders": {"billing+orders": 1},
	})
	assert.Equal(t, "routers", r.Routers, map[string]evals.Score{"rule": score(1, 2), "model": score(3, 3)})
	assert.Equal(t, "usage", r.Usage, evals.Usage{Calls: 7, InputTokens: 70, OutputTokens: 7})
	assert.Equal(t, "calls of the supervisor", len(d.supervisor.Requests()), 7)
	assert.Equal(t, "problems", r.Results[4].Problems, []string{`the answer lacks "voucher"`})

	var decoded evals.Report
	assert.Equal(t, "decoding", json.Unmarshal(assert.Must(json.Marshal(r)), &decoded), nil)
	assert.Equal(t, "report from JSON", &decoded, r)
}

func TestTheRoutersOfAChainAreToldApart(t *testing.T) {
	d := newDesk()
	text := func(r nodes.Request) string { return r.Text }
	picker := modeltest.New(modeltest.Text("orders").WithUsage(5, 1), modeltest.Text("none"))
	choices := []conditions.Choice{{To: "billing", Examples: []string{"refund my payment"}}, {To: "orders", Examples: []string{"track my box"}}}
	d.Supervisor, d.Route.Router = nodes.Supervisor{}, conditions.First(
		conditions.CEL[nodes.Request](conditions.When(`"vip" in state.values`, "billing")),
		conditions.Examples(text, choices...), conditions.LLM(picker, text, choices...))
	r := evaluate(t, d.Team, evals.Config{Parallel: 1},
		`{"request": "hello", "worker": "billing", "values": {"vip": true}}`, `{"request": "refund my payment", "worker": "billing"}`,
		`{"request": "zzz", "worker": "orders"}`, `{"request": "qqq", "worker": ""}`)
	right := score(1, 1)
	assert.Equal(t, "routers", r.Routers, map[string]evals.Score{"router (rule)": right, "router (examples)": right, "router (model)": right, "nothing": right})
	assert.Equal(t, "tokens", r.Usage.InputTokens, 5)
}

func TestEachWorkerIsScoredAloneOnItsBriefs(t *testing.T) {
	d := newDesk()
	d.Workers[0].Fallback = "orders"
	d.Workers = append(d.Workers, nodes.Worker{Name: "writer", Fallback: "orders", Func: func(ctx context.Context, b nodes.Brief) (nodes.Report, error) {
		name, err := nodes.NewValue[string]("name").Get(ctx)
		return nodes.Report{Output: name + " " + b.Text()}, err
	}})
	r := evaluate(t, d.Team, evals.Config{},
		`{"worker": "orders", "brief": "find the parcel", "tools": "track", "contains": "Friday"}`,
		`{"worker": "orders", "brief": "find the parcel", "results": {"track": "lost"}, "contains": "lost"}`,
		`{"worker": "orders", "brief": "say hello", "tools": "track"}`,
		`{"worker": "writer", "brief": {"goal": "sum up", "expect": "a line", "inputs": {"orders": "late"}}, "values": {"name": "c7"}, "contains": ["c7", "late", "a line"]}`,
		`{"worker": "writer", "brief": "with no value, and no help from its fallback"}`)
	assert.Equal(t, "workers", r.Workers, map[string]evals.Score{"orders": score(2, 3), "writer": score(1, 2)})
	assert.Equal(t, "problems", r.Results[2].Problems, []string{"did not ask for the tool track"})
	failsWith(t, errors.New(r.Results[4].Error), `value "name" is not set`)
	assert.Equal(t, "calls of the tool and the supervisor", []int{d.toolCalls(), len(d.supervisor.Requests())}, []int{1, 0})
}

func TestNothingIsApprovedUnlessTheCaseSaysSo(t *testing.T) {
	d := newDesk()
	r := evaluate(t, d.Team, evals.Config{}, `{"worker": "billing", "brief": "give the money back", "tools": "refund", "approve": "track"}`)
	assert.Equal(t, "refunds", d.toolCalls(), 0)
	assert.Equal(t, "passed, and refused", []any{r.Results[0].Passed, r.Results[0].Refused}, []any{true, []string{"refund"}})
	failsWith(t, errors.New(r.String()), `Refused, for lack of "approve" in the case: refund.`)

	r = evaluate(t, d.Team, evals.Config{}, `{"worker": "billing", "brief": "give the money back", "approve": "refund", "contains": "20 euros"}`)
	assert.Equal(t, "refunds", d.toolCalls(), 1)
	assert.Equal(t, "passed, and approved", []any{r.Results[0].Passed, r.Results[0].Approved}, []any{true, []string{"refund"}})
}

func TestACaseThatBreaksDownIsCountedAsWrong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk()
		d.Supervisor.Model = modeltest.Func(func(ctx context.Context, req modeltest.Request) modeltest.Reply {
			switch text := req.Text(); {
			case strings.Contains(text, "#down"):
				return modeltest.Fail(errors.New("overloaded \x1b[2J\n\u202e"))
			case strings.Contains(text, "#panic"):
				panic("broken")
			case strings.Contains(text, "#slow"):
				<-ctx.Done()
			case strings.Contains(text, "#babble"):
				return modeltest.Call("dance", "{}")
			}
			return modeltest.Call("ask_user", `{"question": "What?"}`)
		})
		r := evaluate(t, d.Team, evals.Config{Timeout: time.Minute},
			`{"request": "#down \u001b]0;x\u0007", "worker": "", "id": "\u009b"}`, `{"request": "#panic", "worker": "", "excludes": "x"}`,
			`{"request": "#slow", "worker": ""}`, `{"request": "#babble", "worker": ""}`,
			`{"request": "unclear", "worker": ""}`, `{"request": "unclear", "worker": "orders"}`)
		for i, want := range []string{"overloaded", "broken", "timed out after 1m", "malformed"} {
			failsWith(t, errors.New(r.Results[i].Error), want)
		}
		assert.Equal(t, "routing and merging", []evals.Score{r.Routing, r.Merging}, []evals.Score{score(1, 6), score(0, 1)})
		assert.Equal(t, "confusion", r.Confusion, map[string]map[string]int{"(none)": {"(error)": 4, "(none)": 1}, "orders": {"(none)": 1}})
		if text := r.String(); strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("the text could steer a terminal: %q", text)
		}
		r = evaluate(t, d.Team, evals.Config{}, `{"request": "#down", "worker": ""}`)
		failsWith(t, r.Err(), "no case ran to its end")
	})
}

func TestEachScoreMustReachTheThreshold(t *testing.T) {
	lines := append(slices.Repeat([]string{`{"request": "money", "worker": "billing"}`}, 7), slices.Repeat([]string{`{"request": "money", "worker": "orders"}`}, 3)...)
	if r := evaluate(t, newDesk().Team, evals.Config{Threshold: 0.7}, lines...); !r.Passed || r.Err() != nil {
		t.Errorf("exactly the threshold: %v", r.Err())
	}
	r := evaluate(t, newDesk().Team, evals.Config{Threshold: 0.71}, lines...)
	assert.Equal(t, "passed, and below", []bool{r.Passed, errors.Is(r.Err(), evals.ErrBelowThreshold)}, []bool{false, true})
	r = evaluate(t, newDesk().Team, evals.Config{Threshold: 0.5}, append(lines, `{"worker": "orders", "brief": "hello", "contains": "Friday"}`)...)
	failsWith(t, r.Err(), "worker orders has 0 of 1")
}

func TestParallelBoundsTheCasesAndCancellingKeepsTheReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk()
		var started, progress atomic.Int32
		release := make(chan struct{})
		d.Plan = func(ctx context.Context, _ nodes.Request) ([]nodes.Delegation, error) {
			started.Add(1)
			select {
			case <-release:
				return nil, graph.ErrNoRoute
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			assert.Equal(t, "cases at once", started.Load(), 3)
			release <- struct{}{}
			synctest.Wait()
			cancel()
		}()
		r, err := evals.Run(ctx, d.Team, casesOf(slices.Repeat([]string{`{"request": "money", "worker": "billing"}`}, 10)...),
			evals.Config{Parallel: 3, Progress: func(done, _ int) { progress.Store(int32(done)) }})
		assert.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
		assert.Equal(t, "score", r.Score, score(1, 10))
		assert.Equal(t, "started, and progress", []int32{started.Load(), progress.Load()}, []int32{4, 1})
	})
}

func TestMistakesAreFoundBeforeAnythingRuns(t *testing.T) {
	d := newDesk()
	good := `{"request": "money", "worker": "billing"}`
	_, err := evals.Run(t.Context(), d.Team, casesOf(good, `{"request": "a", "worker": "biling"}`, `{"brief": "a", "worker": "orders", "results": {"trak": ""}}`), evals.Config{})
	failsWith(t, err, `line 2: the team has no worker "biling"; did you mean "billing"?`, `line 3: the team has no tool "trak"`)
	_, err = evals.Run(t.Context(), d.Team, []evals.Case{{Request: "a"}}, evals.Config{})
	failsWith(t, err, "case 1: it expects nothing")
	_, err = evals.Run(t.Context(), d.Team, casesOf(good), evals.Config{Threshold: 90})
	failsWith(t, err, "from 0 to 1")
	_, err = evals.Run(t.Context(), nodes.Team{}, casesOf(good), evals.Config{})
	failsWith(t, err, "at least one worker")
	assert.Equal(t, "requests", len(d.supervisor.Requests()), 0)
}
