package nodes_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/tmc/langchaingo/schema"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/notes"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// callOnce has an agent make one call, and returns what the model was told.
func callOnce(t *testing.T, tool nodes.Tool, name string, arguments any) string {
	t.Helper()
	m := modeltest.New(modeltest.Call(name, arguments), modeltest.Text("done"))
	_, run := startChat(t, nodes.Agent{Model: m, Tools: []nodes.Tool{tool}})
	assert.Alike(t, "status", run.Status, graph.Done)
	return m.Requests()[1].Last().Text
}

func TestToolSchemaIsInferred(t *testing.T) {
	assert.Contains(t, string(new(ledger).tool().Schema), `"order"`, "the order's number", `"integer"`, `"required"`)
}

func TestBadArgumentsGoBackToTheModel(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"order":1}`:                        "cents",
		`{"order":1,"cents":"ten"}`:          "cents",
		`{"order":1,"cents":1,"Cents":9999}`: "Cents",
		`{"order":1,`:                        "not one JSON object",
		`[1]`:                                "not one JSON object",
	} {
		var l ledger
		assert.Contains(t, callOnce(t, l.tool(), "refund", arguments), "bad arguments", want)
		assert.Alike(t, "refunds", l.refunds, nil)
	}
	assert.Contains(t, callOnce(t, new(ledger).tool(), "refnud", "{}"), `no tool "refnud"`, "refund")
}

func TestToolFailuresGoBackToTheModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failing := noArgs("f", func(context.Context) (string, error) { return "", errors.New("gateway \xff down") })
		assert.Alike(t, "error", callOnce(t, failing, "f", "{}"), "Error: gateway \uFFFD down")
		panicking := noArgs("f", func(context.Context) (string, error) { panic("boom") })
		assert.Alike(t, "panic", callOnce(t, panicking, "f", "{}"), "Error: panic: boom")
		slow := noArgs("f", func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
		slow.Timeout = time.Minute
		assert.Alike(t, "timeout", callOnce(t, slow, "f", "{}"), "Error: timed out after 1m0s")
	})
}

func TestOversizedOutputIsCutVisibly(t *testing.T) {
	tool := constant("big", "first "+strings.Repeat("é", 5000)+" last")
	tool.MaxOutput = 200
	got := callOnce(t, tool, "big", "{}")
	assert.Contains(t, got, "first", "last", "[cut: ", "of 10011 bytes")
	if len(got) > 200 || !utf8.ValidString(got) {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}

func TestToolWithARunTimeSchema(t *testing.T) {
	tool := nodes.Tool{
		Name: "get", Schema: json.RawMessage(`{"type":"object","required":["id"],"properties":{"id":{"type":"integer","minimum":1}}}`),
		Func: func(_ context.Context, arguments json.RawMessage) (string, error) { return string(arguments), nil },
	}
	assert.Alike(t, "arguments", callOnce(t, tool, "get", `{"id": 0, "id": 9007199254740993}`), `{"id":9007199254740993}`)
	assert.Contains(t, callOnce(t, tool, "get", `{"id":0}`), "bad arguments")
}

func TestTypedResultIsJSON(t *testing.T) {
	tool := nodes.NewTool("double", "", func(_ context.Context, r refund) (refund, error) { return refund{r.Order, 2 * r.Cents}, nil })
	assert.Alike(t, "result", callOnce(t, tool, "double", refund{1, 2}), `{"order":1,"cents":4}`)
}

type shout struct{}

func (shout) Name() string                                      { return "Loud Voice" }
func (shout) Description() string                               { return "Shouts." }
func (shout) Call(_ context.Context, in string) (string, error) { return strings.ToUpper(in), nil }

type shelf []schema.Document

func (s shelf) GetRelevantDocuments(_ context.Context, query string) (found []schema.Document, _ error) {
	for _, doc := range s {
		if strings.Contains(doc.PageContent, query) {
			found = append(found, doc)
		}
	}
	return found, nil
}

func TestLangChainToolsAndRetrievers(t *testing.T) {
	assert.Alike(t, "tool", callOnce(t, nodes.FromLangChain(shout{}), "Loud_Voice", args{"input": "hi"}), "HI")
	search := nodes.FromRetriever("faq", "", shelf{{PageContent: "30 days", Metadata: map[string]any{"source": "returns.md"}}})
	assert.Alike(t, "found", callOnce(t, search, "faq", args{"query": "days"}), "[1] source: returns.md\n30 days")
	assert.Alike(t, "missing", callOnce(t, search, "faq", args{"query": "weeks"}), "Nothing was found.")
}

func TestApproval(t *testing.T) {
	edit := func(arguments string) func(string) graph.Answer {
		return func(id string) graph.Answer {
			return nodes.ApproveTool.Answer(id, nodes.ToolApproval{Approve: true, Arguments: json.RawMessage(arguments)})
		}
	}
	for name, c := range map[string]struct {
		answers []func(id string) graph.Answer
		want    []refund
		told    string
	}{
		"approve":  {[]func(string) graph.Answer{nodes.Approve}, []refund{{7, 900}}, "refunded"},
		"reject":   {[]func(string) graph.Answer{func(id string) graph.Answer { return nodes.Reject(id, "too much") }}, nil, "too much"},
		"edit":     {[]func(string) graph.Answer{edit(`{"order":7,"cents":5}`)}, []refund{{7, 5}}, `{"cents":5,"order":7}`},
		"bad edit": {[]func(string) graph.Answer{edit(`{"order":7}`), edit(`{"order":7,"cents":5}`)}, []refund{{7, 5}}, "refunded"},
	} {
		t.Run(name, func(t *testing.T) {
			var l ledger
			m := modeltest.New(modeltest.Call("refund", refund{7, 900}), modeltest.Text("done"))
			g, run := startChat(t, nodes.Agent{Model: m, Tools: []nodes.Tool{l.tool().WithApproval()}})
			for i, answer := range c.answers {
				id, request := asked[nodes.ToolRequest](t, run, "approve-tool")
				assert.Alike(t, "arguments", string(request.Arguments), `{"cents":900,"order":7}`)
				assert.Alike(t, "has a problem", request.Problem != "", i > 0)
				assert.Alike(t, "refunds before the answer", l.refunds, nil)
				run = resume(t, g, answer(id))
			}
			assert.Alike(t, "status", run.Status, graph.Done)
			assert.Alike(t, "refunds", l.refunds, c.want)
			assert.Contains(t, results(t, run.State.Messages)[0], c.told)
			assert.Alike(t, "tool notes", len(recorded[notes.Tool](t, g, notes.ToolName)), 1)
		})
	}
}

func TestApprovalByCondition(t *testing.T) {
	byCEL, untyped, unsure := new(ledger).tool(), nodes.Tool{Name: "refund", Func: new(ledger).tool().Func}, new(ledger).tool()
	byCEL.ApproveWhen, untyped.ApproveWhen, unsure.ApproveWhen = "args.cents > 500", "args.cents > 500", "500 / (args.cents - 900) > 1"
	for name, tool := range map[string]nodes.Tool{
		"go":          nodes.ApproveIf(new(ledger).tool(), func(r refund) bool { return r.Cents > 500 }),
		"panic":       nodes.ApproveIf(new(ledger).tool(), func(r refund) bool { return 500/(r.Cents-900) > 1 }),
		"cel":         byCEL,
		"untyped cel": untyped,
		"cel error":   unsure,
	} {
		t.Run(name, func(t *testing.T) {
			m := modeltest.New(modeltest.Call("refund", refund{1, 100}), modeltest.Call("refund", refund{2, 900}))
			_, run := startChat(t, nodes.Agent{Model: m, Tools: []nodes.Tool{tool}})
			_, request := asked[nodes.ToolRequest](t, run, "approve-tool")
			assert.Contains(t, string(request.Arguments), "900")
		})
	}
}

func TestAnInterruptedAtMostOnceCallAsksWhatHappened(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	sent := 0
	send := noArgs("send", func(ctx context.Context) (string, error) {
		sent++
		interrupt()
		return "", ctx.Err()
	})
	send.AtMostOnce = true
	g := chatGraph(nodes.Agent{Model: modeltest.New(modeltest.Call("send", "{}"), modeltest.Text("done")), Tools: []nodes.Tool{send}}, checkpoint.NewMemory())
	if _, err := g.Start(ctx, runID, hello()); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	id, _ := asked[args](t, resume(t, g), graph.UnknownOutcome)
	run := resume(t, g, graph.Answer{ID: id, Value: json.RawMessage(`{"repeat":false,"result":{"text":"it was sent"}}`)})
	assert.Alike(t, "results", results(t, run.State.Messages), []string{"it was sent"})
	assert.Alike(t, "calls", sent, 1)
}

func TestEachParallelCallHasItsOwnApproval(t *testing.T) {
	var l ledger
	m := modeltest.New(modeltest.Call("refund", refund{1, 5}).AndCall("refund", refund{1, 5}), modeltest.Text("done"))
	g, run := startChat(t, nodes.Agent{Model: m, Tools: []nodes.Tool{l.tool().WithApproval()}})
	assert.Alike(t, "questions", len(run.Questions), 2)
	run = resume(t, g, nodes.Approve(run.Questions[1].ID))
	id, _ := asked[nodes.ToolRequest](t, run, "approve-tool")
	run = resume(t, g, nodes.Reject(id, "twice"))
	assert.Alike(t, "refunds", l.refunds, []refund{{1, 5}})
	assert.Alike(t, "results", len(results(t, run.State.Messages)), 2)
}

func TestApproveIfKeepsEarlierConditions(t *testing.T) {
	large := nodes.ApproveIf(new(ledger).tool(), func(r refund) bool { return r.Cents > 500 })
	either := nodes.ApproveIf(large, func(r refund) bool { return r.Order == 13 })
	m := modeltest.New(modeltest.Call("refund", refund{1, 900}).AndCall("refund", refund{13, 1}).AndCall("refund", refund{2, 1}))
	_, run := startChat(t, nodes.Agent{Model: m, Tools: []nodes.Tool{either}})
	assert.Alike(t, "questions", len(run.Questions), 2)
}
