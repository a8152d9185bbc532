package nodes_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/graphtest"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/effectname"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

const deskRequest, deskAnswer = "Refund orders 1 and 2, and write to me.", "Dear customer: both are refunded."

// deskModel plays every part in the desk team. It goes by the request alone, so a call may be made again.
func deskModel() *modeltest.Model {
	return modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply { return deskReply(r).WithUsage(100, 10) })
}

func deskReply(r modeltest.Request) modeltest.Reply {
	text, afterTools := r.Text(), r.Last().Role == "tool"
	switch {
	case r.HasTool("delegate") && !strings.Contains(text, `"status"`):
		if !afterTools {
			return delegate(task("refunds", "nobody", "Refund."), task("other", "billing", "Refund."))
		}
		return delegate(task("refunds", "billing", "Refund orders 1 and 2."), task("policy", "archive", "Find the policy."),
			task("letter", "office", "Write to the customer.", "refunds", "policy"))
	case r.HasTool("delegate") && !afterTools:
		return modeltest.Call("read_report", args{"id": "letter"}).AndCall("read_report", args{"id": "refunds"})
	case r.HasTool("delegate"):
		return modeltest.Call("finish", args{"forward": "letter"})
	case r.HasTool("refund") && !afterTools:
		reply := modeltest.Call("refund", refund{1, 100}).AndCall("refund", refund{2, 900}).AndCall("refund", args{"order": 3})
		reply.Text = "Refunding them now."
		return reply
	case r.HasTool("refund"):
		return modeltest.Call("report", args{"summary": "Both refunded.", "output": "1 and 2 are refunded."})
	case strings.Contains(r.System, "Review") && strings.Contains(text, "Dear"):
		return modeltest.Text(nodes.Pass)
	case strings.Contains(r.System, "Review"):
		return modeltest.Text("Greet them.")
	case strings.Contains(text, "Greet them."):
		return modeltest.Text(deskAnswer)
	}
	return modeltest.Text("Refunded.")
}

// desk has a plan, a correction, parallel tools, an approval, retries, a fallback, a nested team and a gate.
func desk(m llms.Model, l *ledger) nodes.Team {
	refund, archive := l.tool(), broken("archive")
	refund.ApproveWhen = "args.cents > 500"
	archive.Retry, archive.Fallback = graph.RetryPolicy{Attempts: 2, Backoff: time.Nanosecond}, "library"
	office := solo(nodes.Worker{
		Name: "writer", Agent: &nodes.Agent{Model: m, Instructions: "Write."},
		Gates: []nodes.Gate{{Reviewer: &nodes.Agent{Model: m, Instructions: "Review."}}},
	})
	return nodes.Team{
		Supervisor: nodes.Supervisor{Model: m, Price: &nodes.Price{Input: 2, Output: 8}},
		Workers: []nodes.Worker{
			{Name: "billing", Agent: &nodes.Agent{Model: m, Tools: []nodes.Tool{refund}}},
			archive, echo("library"), {Name: "office", Team: &office},
		},
	}
}

const deskModelCalls = 10

// drive starts or resumes the desk, and approves whatever it asks.
func drive(ctx context.Context, team nodes.Team, store checkpoint.Store) (teamRun, error) {
	g := assert.Must(team.Compile(graph.Config{Store: store}))
	run, err := g.Resume(ctx, runID)
	if errors.Is(err, graph.ErrNotFound) {
		run, err = g.Start(ctx, runID, nodes.State{Request: deskRequest})
	}
	for err == nil && run.Status == graph.Paused {
		run, err = g.Resume(ctx, runID, nodes.Approve(run.Questions[0].ID))
	}
	return run, err
}

var errKilled = errors.New("killed")

// mortal is the store of a process that dies at one of its writes, before or after that lands.
type mortal struct {
	checkpoint.Store
	left  atomic.Int64
	lands bool
}

func (m *mortal) Append(ctx context.Context, lease checkpoint.Lease, batch checkpoint.Batch) (int64, error) {
	left := m.left.Add(-1)
	if left > 0 {
		return m.Store.Append(ctx, lease, batch)
	}
	if left == 0 && m.lands {
		assert.Must(m.Store.Append(ctx, lease, batch))
	}
	return 0, errKilled
}

// scan returns the size of the run's log, and the results of its effects by name.
func scan(store checkpoint.Store) (size int, effects map[string][]json.RawMessage) {
	effects = map[string][]json.RawMessage{}
	for from := int64(0); ; {
		page := assert.Must(store.Read(context.Background(), runID, from, 1000))
		if len(page) == 0 {
			return size, effects
		}
		for _, stored := range page {
			size, from = size+len(stored.Data), stored.Seq+1
			if e := assert.Must(record.Open(runID, stored.Seq, stored.Data)).Effect; e != nil && e.Value != nil {
				name, _, _ := strings.Cut(path.Base(e.Name), "#")
				effects[name] = append(effects[name], e.Value)
			}
		}
	}
}

func countEffects(store checkpoint.Store, kind func(name string) (string, bool)) (n int) {
	_, effects := scan(store)
	for name, values := range effects {
		if _, ok := kind(name); ok {
			n += len(values)
		}
	}
	return n
}

func TestKilledAtEveryWriteNoRecordedCallIsMadeTwice(t *testing.T) {
	m := deskModel()
	want := ended(t, assert.Must(drive(t.Context(), desk(m, new(ledger)), checkpoint.NewMemory())), nodes.Completed)
	assert.Alike(t, "undisturbed", []any{want.Answer, len(m.Requests())}, []any{deskAnswer, deskModelCalls})

	for _, lands := range []bool{false, true} {
		for write := int64(1); ; write++ {
			store := &mortal{Store: checkpoint.NewMemory(), lands: lands}
			store.left.Store(write)
			if _, err := drive(t.Context(), desk(deskModel(), new(ledger)), store); err == nil {
				if write < 20 {
					t.Fatalf("the run took only %d writes", write)
				}
				break
			} else if !errors.Is(err, errKilled) {
				t.Fatal(err)
			}
			models, tools := countEffects(store, effectname.Model), countEffects(store, effectname.Tool)

			m, l := deskModel(), new(ledger)
			got := ended(t, assert.Must(drive(t.Context(), desk(m, l), store.Store)), nodes.Completed)
			what := fmt.Sprintf("killed at write %d (landed: %v): ", write, lands)
			assert.Alike(t, what+"model calls", models+len(m.Requests()), deskModelCalls)
			assert.Alike(t, what+"tool calls", tools+len(l.refunds), 2)
			assert.Alike(t, what+"state", got, want)
		}
	}
}

func TestAnAgentSurvivesEveryWriteToAFile(t *testing.T) {
	graphtest.FailEveryWrite(t, func() graphtest.Trial[chat] {
		m := modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply {
			if r.Last().Role == "tool" {
				return modeltest.Text("done")
			}
			return modeltest.Reply{Calls: []modeltest.ToolCall{{ID: "a", Name: "look"}, {ID: "b", Name: "close"}}}
		})
		a := nodes.Agent{Model: m, Tools: []nodes.Tool{constant("look", "seen"), constant("close", "closed").WithApproval()}}
		return graphtest.Trial[chat]{
			Compile: func(store checkpoint.Store) (*graph.Graph[chat], error) { return chatGraph(a, store), nil },
			Input:   hello(),
			Answer:  func(q graph.OpenQuestion) graph.Answer { return nodes.Approve(q.ID) },
		}
	})
}

func TestARunThatIsKilledAgainAndAgainFinishes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "runs.db")
	for lives := int64(0); lives < 100; lives++ {
		bolt := assert.Must(checkpoint.Open(file))
		store := &mortal{Store: bolt, lands: true}
		store.left.Store(2 + lives/4)
		run, err := drive(t.Context(), desk(deskModel(), new(ledger)), store)
		models := countEffects(bolt, effectname.Model)
		if err := bolt.Close(); err != nil {
			t.Fatal(err)
		}
		if !errors.Is(err, errKilled) {
			t.Logf("killed %d times", lives)
			s := ended(t, assert.Must(run, err), nodes.Completed)
			assert.Alike(t, "answer, calls and tokens", []any{s.Answer, models, s.Usage.Tokens}, []any{deskAnswer, deskModelCalls, int64(110 * deskModelCalls)})
			return
		}
	}
	t.Fatal("the run makes no progress")
}

func TestAnInterruptedWorkerHasNotFailed(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	w := nodes.Worker{Name: "w", Fallback: "x", Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
		interrupt()
		return nodes.Report{Output: "finished"}, ctx.Err()
	}}
	g := compile(t, solo(w, echo("x")))
	if _, err := g.Start(ctx, runID, nodes.State{Request: "go"}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s := ended(t, resume(t, g), nodes.Completed)
	assert.Alike(t, "answer and attempts", []any{s.Answer, s.Subtasks[0].Attempts}, []any{"finished", 1})
}

func TestDiskGrowsInProportionToTheMessages(t *testing.T) {
	kib := func(i int) string { return fmt.Sprintf("%-1024d", i) + "." }
	for name, run := range map[string]func(n int, store checkpoint.Store){
		"an agent's turns": func(n int, store checkpoint.Store) {
			var script []modeltest.Reply
			for range n {
				script = append(script, modeltest.Call("read", "{}"))
			}
			a := nodes.Agent{Model: modeltest.New(append(script, modeltest.Text("done"))...), MaxTurns: n + 1, MaxHistory: 16 << 10, Tools: []nodes.Tool{constant("read", kib(0))}}
			assert.Must(chatGraph(a, store).Start(t.Context(), runID, hello()))
		},
		"a team's delegations": func(n int, store checkpoint.Store) {
			var boss, worker []modeltest.Reply
			for i := range n {
				boss, worker = append(boss, delegate(task(fmt.Sprint("t", i), "w", fmt.Sprint("goal ", i)))), append(worker, modeltest.Text(kib(i)))
			}
			team := ledBy(modeltest.New(append(boss, finish("done"))...), agentWorker("w", modeltest.New(worker...)))
			team.Budget, team.Supervisor.PromptSize = nodes.Budget{Delegations: n}, 8<<10
			ended(t, assert.Must(assert.Must(team.Compile(graph.Config{Store: store})).Start(t.Context(), runID, nodes.State{Request: "go"})), nodes.Completed)
		},
	} {
		each := map[int]int{}
		for _, n := range []int{50, 200} {
			store := checkpoint.NewMemory()
			run(n, store)
			size, _ := scan(store)
			each[n] = size / n
		}
		t.Logf("%s, of 1 KiB: %d bytes each for 50, %d for 200", name, each[50], each[200])
		if each[200] > each[50]*5/4 || each[200] > 20<<10 {
			t.Errorf("%s take too much disk", name)
		}
	}
}

func TestDiskGrowsInProportionToTheFiles(t *testing.T) {
	const fileSize = 1 << 20
	maker := nodes.Worker{Name: "maker", Func: func(context.Context, nodes.Brief) (nodes.Report, error) {
		return nodes.Report{Files: []nodes.File{{Name: "a.bin", Data: make([]byte, fileSize)}}}, nil
	}}
	store := checkpoint.NewMemory()
	team := planned([]nodes.Delegation{task("a", "maker", "1"), task("b", "x", "2", "a"), task("c", "x", "3", "a")}, maker, echo("x"))
	assert.Must(assert.Must(team.Compile(graph.Config{Store: store})).Start(t.Context(), runID, nodes.State{Request: "go"}))
	size, _ := scan(store)
	t.Logf("a file takes %.1f times its size", float64(size)/fileSize)
	if size > 7*fileSize {
		t.Error("that is too much")
	}
}
