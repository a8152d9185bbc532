package evals_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/evals"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func casesOf(lines ...string) []evals.Case {
	return assert.Must(evals.Read(strings.NewReader(strings.Join(lines, "\n"))))
}

func score(correct, total int) evals.Score {
	return evals.Score{Correct: correct, Total: total, Accuracy: float64(correct) / float64(total)}
}

// desk is a team of two agents, and counts what it really calls.
type desk struct {
	nodes.Team
	supervisor, worker *modeltest.Model
	refunds, lookups   atomic.Int32
}

type order struct {
	Order int `json:"order"`
}

// toolFor is the tool that each topic needs, and workerFor the worker.
var (
	toolFor   = map[string]string{"money": "refund", "parcel": "track"}
	workerFor = map[string]string{"money": "billing", "parcel": "orders"}
)

// eachTopic calls a tool for each topic that the text names.
func eachTopic(text string, call func(modeltest.Reply, string) modeltest.Reply) (reply modeltest.Reply) {
	for _, topic := range []string{"money", "parcel"} {
		if strings.Contains(text, topic) {
			reply = call(reply, topic)
		}
	}
	return reply
}

// work uses the tools that it has for the request's topics, and repeats their results.
func work(_ context.Context, req modeltest.Request) modeltest.Reply {
	reply := eachTopic(req.Messages[0].Text, func(r modeltest.Reply, topic string) modeltest.Reply {
		if len(req.Messages) > 1 || !req.HasTool(toolFor[topic]) {
			return r
		}
		return r.AndCall(toolFor[topic], order{7})
	})
	if reply.Calls == nil {
		reply.Text = "Result:"
		for _, m := range req.Messages[1:] {
			reply.Text += " " + m.Text
		}
	}
	return reply.WithUsage(100, 10)
}

// supervise delegates by topic, and then answers with the sentences that it recognises.
func supervise(_ context.Context, req modeltest.Request) modeltest.Reply {
	text := strings.TrimPrefix(req.Text(), req.System)
	reply := eachTopic(text, func(r modeltest.Reply, topic string) modeltest.Reply {
		return r.AndCall("delegate", nodes.Delegation{ID: "task-" + topic, Worker: workerFor[topic], Goal: "See to the " + topic})
	})
	if reply.Calls == nil || strings.Contains(text, "task-") {
		reply = modeltest.Text("Here you are.")
		for _, fact := range []string{"Refunded 20 euros", "It comes on Friday"} {
			if strings.Contains(text, fact) {
				reply.Text += " " + fact + "."
			}
		}
	}
	return reply.WithUsage(10, 1)
}

func newDesk() *desk {
	d := &desk{supervisor: modeltest.Func(supervise), worker: modeltest.Func(work)}
	refund := nodes.NewTool("refund", "Refund an order.", func(context.Context, order) (string, error) {
		d.refunds.Add(1)
		return "Refunded 20 euros", nil
	})
	track := nodes.NewTool("track", "Track an order.", func(context.Context, order) (string, error) {
		d.lookups.Add(1)
		return "It comes on Friday", nil
	})
	d.Team = nodes.Team{
		Supervisor: nodes.Supervisor{Model: d.supervisor},
		Workers: []nodes.Worker{
			{Name: "billing", Description: "Payments", Agent: &nodes.Agent{Model: d.worker, Instructions: "Be exact.", Tools: []nodes.Tool{refund.WithApproval()}}},
			{Name: "orders", Description: "Shipping", Agent: &nodes.Agent{Model: d.worker, Instructions: "Be quick.", Tools: []nodes.Tool{track}}},
		},
	}
	return d
}

func (d *desk) toolCalls() int { return int(d.refunds.Load() + d.lookups.Load()) }
