package inspect_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
	"github.com/tmc/langchaingo/llms"
)

const sources = "year,estate\n1279,Cuxham\n"

// held is a model that calls hold before and after its reply streams.
type held struct {
	llms.Model
	hold func(context.Context) error
}

func (m held) GenerateContent(ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	if err := m.hold(ctx); err != nil {
		return nil, err
	}
	reply, err := m.Model.GenerateContent(ctx, messages, options...)
	if err != nil {
		return nil, err
	}
	return reply, m.hold(ctx)
}

// research is a real team on scripted models, good for one run. Two researchers
// feed a writer, whose reply is held up by hold.
func research(store checkpoint.Store, hold func(context.Context) error) graph.Untyped {
	price := &nodes.Price{Input: 2, Output: 8}
	lead := modeltest.New(
		modeltest.Call("delegate", `{"id": "rolls", "worker": "researcher", "goal": "Find reeves in the manorial rolls."}`).
			AndCall("delegate", `{"id": "duties", "worker": "researcher", "goal": "List a reeve's duties."}`).
			AndCall("delegate", `{"id": "text", "worker": "writer", "goal": "Write two sentences.", "after": ["rolls", "duties"]}`).WithUsage(900, 140),
		modeltest.Call("finish", `{"forward": "text"}`).WithUsage(1200, 20))
	researcher := modeltest.Func(func(_ context.Context, req modeltest.Request) modeltest.Reply {
		if req.Last().Role == "tool" {
			return modeltest.Text("The reeve oversaw the harvest and kept the accounts.").WithUsage(700, 60)
		}
		return modeltest.Call("search", `{"query": "reeve"}`).WithUsage(500, 25)
	})
	type query struct {
		Query string `json:"query"`
	}
	search := nodes.NewTool("search", "Search the archive.", func(ctx context.Context, _ query) (string, error) {
		return "One roll mentions a reeve.", nodes.Attach(ctx, nodes.File{Name: "sources.csv", Data: []byte(sources)})
	})
	writer := modeltest.New(modeltest.Text("A reeve ran an estate's workers. He answered for its harvest.").WithUsage(600, 40))
	return must(nodes.Team{
		Name:       "research",
		Supervisor: nodes.Supervisor{Model: lead, Price: price},
		Budget:     nodes.Budget{Delegations: 10, Tokens: 20_000, Cost: 0.5},
		Workers: []nodes.Worker{
			{Name: "researcher", Description: "Finds facts", Agent: &nodes.Agent{Model: researcher, Price: price, Tools: []nodes.Tool{search}}},
			{Name: "writer", Description: "Writes prose", Agent: &nodes.Agent{Model: held{writer, hold}, Price: price}},
		},
	}.Compile(graph.Config{Store: store})).Untyped()
}

func TestReportFileIsOnlyEverADownload(t *testing.T) {
	s := serve(t, inspect.Config{}, research(checkpoint.NewMemory(), idle))
	equal(t, "status", s.settle("research", "r", `{"request": "Who ran the estate?"}`).Status, graph.Done)

	got := s.do(http.MethodGet, "/api/runs/r/file?task=researcher[rolls]&name=sources.csv", "")
	equal(t, "body", got.body, sources)
	equal(t, "type", got.header.Get("Content-Type"), "application/octet-stream")
	equal(t, "disposition", got.header.Get("Content-Disposition"), "attachment; filename=sources.csv")

	missing := s.do(http.MethodGet, "/api/runs/r/file?task=writer[text]&name=other.csv", "")
	equal(t, "status for another name", missing.status, http.StatusNotFound)
	if strings.Contains(missing.body, "run not found") {
		t.Errorf("the error blames the run: %s", missing.body)
	}
}
