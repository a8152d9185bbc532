package nodes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

var errBadKey = errors.New("API returned unexpected status code: 401: bad key")

// failsWith starts the team, and checks that its run fails.
func failsWith(t *testing.T, team nodes.Team, cause error) *graph.Graph[nodes.State] {
	t.Helper()
	g := compile(t, team)
	run, err := g.Start(t.Context(), runID, nodes.State{Request: "go"})
	if run.Status != graph.Failed || !errors.Is(err, cause) {
		t.Fatalf("the run is %s with outcome %q and error %v", run.Status, run.State.Outcome, err)
	}
	return g
}

func TestASupervisorsOutageLosesNoTurnAtAnyDepth(t *testing.T) {
	for depth := range 3 {
		team := ledBy(modeltest.New(delegate(task("a", "w", "g")), modeltest.Fail(errBadKey), finish("ok")), agentWorker("w", modeltest.New(modeltest.Text("once"))))
		for range depth {
			inner := team
			team = solo(nodes.Worker{Name: "inner", Team: &inner})
		}
		s := ended(t, resume(t, failsWith(t, team, errBadKey)), nodes.Completed)
		assert.Alike(t, "answer and delegations", []any{s.Answer, s.Usage.Delegations}, []any{"ok", 1 + depth})
	}
}

func TestAFallbackOrAGapCoversANestedOutage(t *testing.T) {
	inner := ledBy(always(modeltest.Fail(errBadKey)), echo("x"))
	assert.Alike(t, "answer", ends(t, solo(nodes.Worker{Name: "w", Team: &inner, Fallback: "y"}, echo("y")), nodes.Completed).Answer, "y(the goal)")
	assert.Alike(t, "gaps", ends(t, solo(nodes.Worker{Name: "w", Team: &inner, Optional: true}), nodes.Completed).Gaps, []string{"a"})
}

func TestFailRunKeepsAnApprovalForTheResume(t *testing.T) {
	errFull, tries := errors.New("the disk is full"), 0
	w := nodes.Worker{Name: "w", FailRun: true, Retry: graph.RetryPolicy{Attempts: 2, Backoff: time.Nanosecond}}
	w.Func = func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		answer, err := nodes.Escalate(ctx, "Refund?")
		if err != nil {
			return nodes.Report{}, err
		}
		if tries++; tries <= 2 {
			return nodes.Report{}, errFull
		}
		return nodes.Report{Output: answer}, nil
	}
	g, run := start(t, planned([]nodes.Delegation{task("a", "w", "1"), task("b", "x", "2", "a")}, w, echo("x")), "go")
	id, _ := asked[nodes.Escalation](t, run, "ask-person")
	if run, err := g.Resume(t.Context(), runID, nodes.AskPerson.Answer(id, "yes")); run.Status != graph.Failed || !errors.Is(err, errFull) || tries != 2 {
		t.Fatalf("after %d tries the run is %s: %v", tries, run.Status, err)
	}
	assert.Alike(t, "answer", ended(t, resume(t, g), nodes.Completed).Answer, "x(2<yes)")
}

func TestFailRunCarriesOnAnAgentsConversation(t *testing.T) {
	var l ledger
	w := agentWorker("w", modeltest.New(modeltest.Call("refund", refund{7, 5}), modeltest.Fail(errBadKey), modeltest.Text("done")), l.tool())
	w.FailRun = true
	ended(t, resume(t, failsWith(t, solo(w), errBadKey)), nodes.Completed)
	assert.Alike(t, "refunds", l.refunds, []refund{{7, 5}})

	w.Agent = &nodes.Agent{Model: always(modeltest.Call("nothing", "{}")), MaxTurns: 2}
	assert.Contains(t, ends(t, solo(w), nodes.Incomplete).Answer, "turn limit")
	w.Optional = true
	assert.Contains(t, fmt.Sprint(solo(w).Validate()), "Workers[0].FailRun")
}

func TestAWorkerThatFlattensAPauseStillGetsItsAnswer(t *testing.T) {
	g, run := start(t, solo(nodes.Worker{Name: "w", Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		answer, err := nodes.Escalate(ctx, "Sure?")
		if err != nil {
			return nodes.Report{}, errors.New("asking: " + err.Error())
		}
		return nodes.Report{Output: answer}, nil
	}}), "go")
	id, _ := asked[nodes.Escalation](t, run, "ask-person")
	assert.Alike(t, "answer", ended(t, resume(t, g, nodes.AskPerson.Answer(id, "yes")), nodes.Completed).Answer, "yes")
}

func TestASubgraphThatIgnoresItsTimeoutIsLeftBehindAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, first := make(chan struct{}), make(chan bool, 1)
		defer close(release)
		first <- true
		b := graph.New[chat]("deaf")
		b.AddNode("work", func(context.Context, *chat) error {
			select {
			case <-first:
				<-release
			default:
			}
			return nil
		})
		b.SetEntry("work")
		b.AddEdge("work", graph.End)
		// The input differs on the retry, since the brief then holds the error.
		sub := nodes.NewSubgraph(assert.Must(b.Compile(graph.Config{})), func(b nodes.Brief) chat { return chat{[]nodes.Message{nodes.UserMessage(b.Text())}} },
			func(chat) nodes.Report { return nodes.Report{Output: "ok"} })
		s := ends(t, solo(nodes.Worker{Name: "w", Graph: sub, Timeout: time.Minute, Retry: graph.RetryPolicy{Attempts: 2}}), nodes.Completed)
		assert.Alike(t, "attempts", s.Subtasks[0].Attempts, 2)
	})
}

func TestALostContextDoesNotWaitForAWorkerThatIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, began := make(chan struct{}), time.Now()
		g := compile(t, solo(nodes.Worker{Name: "deaf", Func: func(context.Context, nodes.Brief) (nodes.Report, error) {
			<-release
			return nodes.Report{Output: "ok"}, nil
		}}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := g.Start(ctx, runID, nodes.State{Request: "go"}); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) > 3*time.Second {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
		close(release)
		assert.Alike(t, "attempts", ended(t, resume(t, g), nodes.Completed).Subtasks[0].Attempts, 1)
	})
}

func TestARetryHearsOfCallsBesideOneThatHung(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		m := modeltest.New(modeltest.Call("refund", refund{7, 5}).AndCall("hang", "{}"), modeltest.Text("done"))
		w := agentWorker("w", m, new(ledger).tool(), noArgs("hang", func(context.Context) (string, error) { <-release; return "", nil }))
		w.Timeout, w.Retry.Attempts = time.Minute, 2
		ends(t, solo(w), nodes.Completed)
		assert.Contains(t, m.Requests()[1].Text(), `gave "refunded"`, `hang {} gave "Error: the call was interrupted`)
	})
}

func TestAnAtMostOnceCallThatTimesOutAsksAPersonNotTheModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := 0
		send := noArgs("send", func(ctx context.Context) (string, error) {
			if sent++; sent < 3 {
				<-ctx.Done()
			}
			return "sent", ctx.Err()
		})
		send.AtMostOnce, send.Timeout = true, time.Second
		g, run := startChat(t, nodes.Agent{Model: modeltest.New(modeltest.Call("send", "{}"), modeltest.Text("done")), Tools: []nodes.Tool{send}})
		for calls := 1; calls <= 2; calls++ {
			id, _ := asked[args](t, run, graph.UnknownOutcome)
			assert.Alike(t, "calls", sent, calls)
			run = resume(t, g, graph.RepeatEffect(id))
		}
		assert.Alike(t, "results", results(t, run.State.Messages), []string{"sent"})
	})
}
