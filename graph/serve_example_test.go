package graph_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

type Trial struct {
	Messages []string `json:"messages"`
	Extended bool     `json:"extended"`
}

// trialGraph waits for the trial to end, and then briefly for a decision.
func trialGraph(length, patience time.Duration) *graph.Builder[Trial] {
	extend := graph.NewQuestion[string, bool]("extend-trial")
	b := graph.New[Trial]("trial")
	b.AddNode("review", func(ctx context.Context, t *Trial) (err error) {
		if err := graph.Sleep(ctx, "trial", length); err != nil {
			return err
		}
		t.Extended, err = extend.AskWithin(ctx, "Extend the trial?", patience, false)
		return err
	})
	b.SetEntry("review")
	b.AddEdge("review", graph.End)
	return b
}

func orExit(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleServe() {
	g, err := trialGraph(time.Millisecond, time.Millisecond).Compile(graph.Config{Store: checkpoint.NewMemory()})
	orExit(err)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ctx = graph.Observe(ctx, func(e graph.Event) {
		if e.Kind == graph.RunEvent && e.Status == graph.Done {
			fmt.Println(e.RunID, "is done")
			stop()
		}
	})
	orExit(g.Submit(ctx, "customer-7", Trial{}))

	err = graph.Serve(ctx, graph.ServeConfig{MaxRuns: 16, Grace: 20 * time.Second}, g.Untyped())
	orExit(err)
	// Output: customer-7 is done
}

func ExampleGraph_Queue() {
	ctx, b := context.Background(), trialGraph(0, 0)
	say := graph.AddInput(b, "say", func(t *Trial, text string) { t.Messages = append(t.Messages, text) })
	g, err := b.Compile(graph.Config{Store: checkpoint.NewMemory()})
	orExit(err)

	err = g.Queue(ctx, "customer-7", say.Message("hello"))
	orExit(err)
	orExit(g.Queue(ctx, "customer-7", say.Message("anyone there?")))
	run, err := g.Resume(ctx, "customer-7")
	fmt.Printf("%q %v\n", run.State.Messages, err)
	// Output: ["hello" "anyone there?"] <nil>
}

func ExampleBuilder_SetVersion() {
	type firstTrial struct {
		Notes []string `json:"notes"`
	}
	ctx, config := context.Background(), graph.Config{Store: checkpoint.NewMemory()}
	first := graph.New[firstTrial]("trial")
	first.AddNode("check", func(context.Context, *firstTrial) error { return nil })
	first.SetEntry("check")
	first.AddEdge("check", graph.End)
	old, err := first.Compile(config)
	orExit(err)
	orExit(old.Submit(ctx, "customer-7", firstTrial{Notes: []string{"hello"}}))

	b := trialGraph(0, 0)
	b.SetVersion(1, graph.Migration{
		From:  0,
		Nodes: map[string]string{"check": "review"},
		State: func(data json.RawMessage) (json.RawMessage, error) {
			var fields map[string]json.RawMessage
			if err := json.Unmarshal(data, &fields); err != nil {
				return nil, err
			}
			fields["messages"] = fields["notes"]
			delete(fields, "notes")
			return json.Marshal(fields)
		},
	})
	g, err := b.Compile(config)
	orExit(err)
	for stranded, err := range g.Stranded(ctx) {
		fmt.Println(stranded.ID, stranded.Reason, err)
	}
	run, err := g.Resume(ctx, "customer-7")
	fmt.Println(run.Status, run.State.Messages, err)
	// Output: done [hello] <nil>
}

func ExampleRuns_Prune() {
	ctx, store := context.Background(), checkpoint.NewMemory()
	g, err := trialGraph(0, 0).Compile(graph.Config{Store: store})
	orExit(err)
	_, err = g.Start(ctx, "customer-7", Trial{})
	orExit(err)

	runs := graph.NewRuns(store)
	pruned, err := runs.Prune(ctx, graph.PruneConfig{OlderThan: 30 * 24 * time.Hour})
	fmt.Println(len(pruned), err)

	var archive bytes.Buffer
	fmt.Println(runs.Export(ctx, &archive))
	pruned, err = runs.Prune(ctx, graph.PruneConfig{Statuses: []graph.Status{graph.Done}})
	fmt.Println(len(pruned), err)
	fmt.Println(runs.Import(ctx, &archive))
	// Output:
	// 0 <nil>
	// 1 <nil>
	// 1 <nil>
	// 1 <nil>
}
