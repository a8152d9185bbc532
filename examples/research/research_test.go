package research_test

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

// The scripted researchers know only what to search for. All that they report comes from the documents.
var queries = map[string]string{
	"You gather evidence":  "late deliveries in the trial",
	"You gather figures":   "yearly cost of the van lease",
	"You look for reasons": "riding on ice",
}

var (
	bestPassage = regexp.MustCompile(`(?s)^\[1\] source: (\S+)[^\n]*\n(.*?)(\n\n\[2\]|$)`)
	citation    = regexp.MustCompile(`\(\w+\.md:[\d-]+\)`)
)

func TestResearchersWorkInParallelAndCiteTheDocuments(t *testing.T) {
	// No researcher gets a reply until all three are at work.
	var atWork sync.WaitGroup
	atWork.Add(len(queries))
	model := modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply {
		revising := strings.Contains(r.Text(), "its file and lines")
		for role, query := range queries {
			best := bestPassage.FindStringSubmatch(r.Last().Text)
			switch {
			case !strings.Contains(r.System, role):
			case best == nil:
				if !revising {
					atWork.Done()
					atWork.Wait()
				}
				return modeltest.Call("search_documents", map[string]string{"query": query})
			case role == "You gather figures" && !revising:
				return modeltest.Text("The van is dear.")
			default:
				return modeltest.Text("(" + best[1] + ") " + best[2])
			}
		}
		return modeltest.Call("finish", map[string]string{"answer": strings.Join(citation.FindAllString(r.Last().Text, -1), " ")})
	})
	vendortest.OpenAI(t, model).Setenv(t)

	file, err := teamfile.Load(t.Context(), "team.yaml", teamfile.Options{Model: "gpt-4.1"})
	if err != nil || len(file.Warnings) > 0 {
		t.Fatal(file, err)
	}
	defer file.Close()
	g, err := file.Compile(graph.Config{})
	if err != nil {
		t.Fatal(err)
	}
	run, err := g.Start(t.Context(), "van", nodes.State{Request: "Should the bakery replace its van with cargo bikes?"})
	if err != nil || run.State.Outcome != nodes.Completed {
		t.Fatal(run.State, err)
	}
	for id, want := range map[string]struct {
		fact, source string
		attempts     int
	}{
		"evidence": {"6 were late", "(trial.md:5-8)", 1},
		"figures":  {"9,400 euros", "(costs.md:5-8)", 2}, // The gate sent back the report without a source.
		"risks":    {"17 days", "(winter.md:1-6)", 1},
	} {
		got, _ := run.State.Subtask(id)
		if !strings.Contains(got.Report.Output, want.fact) || got.Attempts != want.attempts || !strings.Contains(run.State.Answer, want.source) {
			t.Errorf("%s, after %d attempts: %q; the answer is %q", id, got.Attempts, got.Report.Output, run.State.Answer)
		}
	}
}
