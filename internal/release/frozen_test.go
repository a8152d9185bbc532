package release

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

const frozenDir = root + "/testdata/releases"

var freeze = flag.String("freeze", "", "write testdata/releases/NAME.db and NAME.jsonl with this version's code")

var (
	frozenTime = time.Date(2026, 3, 1, 9, 30, 0, 5, time.FixedZone("", 5*3600+1800))
	frozenRuns = []struct {
		id, kind string
		status   graph.Status
		log      string // when it has ended
	}{
		{"done", "long", graph.Done, ""},
		{"failed", "steady shaky", graph.Failed, "shaky steady joined"},
		{"half-joined", "steady gate", graph.Paused, "steady shaky joined"},
		{"parallel", "sent", graph.Paused, "x y=yes x"},
		{"nested", "nested steady", graph.Paused, "ask=yes steady"},
		{"sleeping", "nap", graph.Paused, ""},
		{"updated", "ask steady", graph.Paused, "edit ask=yes steady"},
		{"inbox", "ask", graph.Paused, "ask=early next"},
		{"cancelled", "ask", graph.Cancelled, ""},
		{"fork", "", graph.Paused, ""},
		{"submitted", "", graph.Running, ""},
	}
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFrozen is the script that makes a release's files. It never replaces one.
func writeFrozen(t *testing.T, base string) {
	ctx := t.Context()
	check(t, os.MkdirAll(filepath.Dir(base), 0o755))
	export := must(os.OpenFile(base+".jsonl", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644))
	store := must(checkpoint.Open(base + ".db"))
	g, say := world{}.orders(store)
	for _, frozen := range frozenRuns {
		input := order{Kind: frozen.kind, Big: 1<<53 + 1, When: frozenTime}
		switch frozen.id {
		case "fork":
			must(g.Fork(ctx, "done", 35, frozen.id))
		case "submitted":
			check(t, g.Submit(ctx, frozen.id, input))
		default:
			if _, err := g.Start(ctx, frozen.id, input); frozen.status != graph.Failed {
				check(t, err)
			}
		}
	}
	must(g.Update(ctx, "updated", func(o *order) { o.Log = []string{"edit"} }))
	check(t, g.Answer(ctx, "inbox", confirm.Answer(must(g.Load(ctx, "inbox")).Questions[0].ID, "early")))
	check(t, g.Queue(ctx, "inbox", say.Message("next")))
	check(t, g.Cancel(ctx, "cancelled"))
	must(world{}.desk(store).Start(ctx, "team", nodes.State{Request: "Refund order 1042"}))
	must(g.Runs().Export(ctx, export))
	check(t, errors.Join(export.Close(), store.Close(), checkpoint.Compact(base+".db")))
	time.Sleep(napTime) // a release is always older than its sleeping run's timer

}

func TestStoredRunsOfEveryReleaseOpenAndResume(t *testing.T) {
	if *freeze != "" {
		writeFrozen(t, filepath.Join(frozenDir, *freeze))
	}
	frozen := must(os.ReadDir(frozenDir))
	if len(frozen) < 2 {
		t.Fatalf("%s holds no release", frozenDir)
	}
	for _, file := range frozen {
		t.Run(file.Name(), func(t *testing.T) {
			data, path := must(os.ReadFile(filepath.Join(frozenDir, file.Name()))), filepath.Join(t.TempDir(), "runs.db")
			isStore := filepath.Ext(file.Name()) == ".db"
			if isStore {
				check(t, os.WriteFile(path, data, 0o600))
			}
			store := must(checkpoint.Open(path))
			defer store.Close()
			if !isStore {
				must(graph.NewRuns(store).Import(t.Context(), bytes.NewReader(data)))
			}
			for _, err := range graph.NewRuns(store).Verify(t.Context()) {
				check(t, err)
			}
			resumeOrders(t, store)
			resumeTeam(t, store)
		})
	}
}

func resumeOrders(t *testing.T, store checkpoint.Store) {
	ctx := t.Context()
	g, _ := world{thawed: true}.orders(store)
	for _, frozen := range frozenRuns {
		run := must(g.Load(ctx, frozen.id))
		first := must(g.LoadAt(ctx, frozen.id, 0)).State
		if run.Status != frozen.status || first.Big != 1<<53+1 || first.When.Format(time.RFC3339Nano) != frozenTime.Format(time.RFC3339Nano) {
			t.Errorf("%s loads as %s, from the input %+v", frozen.id, run.Status, first)
		}
		checkpoints := 0
		for _, err := range g.History(ctx, frozen.id) {
			check(t, err)
			checkpoints++
		}
		if checkpoints != run.Step+1 || !strings.Contains(must(g.Runs().DOT(ctx, frozen.id)), "steady") {
			t.Errorf("%s has %d checkpoints at step %d, or no picture", frozen.id, checkpoints, run.Step)
		}
		if run.Status == graph.Cancelled {
			continue
		}
		var answers []graph.Answer
		for _, question := range run.Questions {
			answers = append(answers, confirm.Answer(question.ID, "yes"))
		}
		run, err := g.Resume(ctx, frozen.id, answers...)
		if err != nil || run.Status != graph.Done || !slices.Equal(run.State.Log, strings.Fields(frozen.log)) {
			t.Errorf("%s ends as %s with the log %q and the error %v", frozen.id, run.Status, run.State.Log, err)
		}
		if run.State.Kind == "long" && (run.State.Count != 40 || run.State.Seen["long"] != 40) {
			t.Errorf("%s ends with the counts %d and %v", frozen.id, run.State.Count, run.State.Seen)
		}
	}
}

func resumeTeam(t *testing.T, store checkpoint.Store) {
	g := world{thawed: true}.desk(store)
	run := must(g.Load(t.Context(), "team"))
	if run.Status != graph.Paused || len(run.Questions) != 1 {
		t.Fatalf("the team is %s with the questions %+v", run.Status, run.Questions)
	}
	run = must(g.Resume(t.Context(), "team", nodes.Approve(run.Questions[0].ID)))
	if run.State.Outcome != nodes.Completed || run.State.Answer != "Refunded." {
		t.Errorf("the team ends as %s with %q", run.State.Outcome, run.State.Answer)
	}
	paid := false
	for event, err := range g.Runs().Events(t.Context(), "team", 0) {
		check(t, err)
		paid = paid || event.Name == "tool" && bytes.Contains(event.Data, []byte(`"output":"500"`))
	}
	if !paid {
		t.Error("the approved call was not made")
	}
}
