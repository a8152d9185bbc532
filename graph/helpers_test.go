package graph_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// ledger is the state of most tests.
type ledger struct {
	Log   []string       `json:"log" merge:"append"`
	Count int            `json:"count" merge:"sum"`
	Text  string         `json:"text"`
	Marks map[string]int `json:"marks"`
}

type (
	builder = graph.Builder[ledger]
	result  = graph.Run[ledger]
)

var (
	confirm = graph.NewQuestion[string, bool]("confirm")
	prompt  = graph.NewQuestion[string, string]("prompt")
	errBoom = errors.New("boom")
)

func logs(entry string) graph.Node[ledger] {
	return func(_ context.Context, s *ledger) error {
		s.Log = append(s.Log, entry)
		return nil
	}
}

// prompts logs the answer to a question.
func prompts(payload string) graph.Node[ledger] {
	return func(ctx context.Context, s *ledger) error {
		answer, err := prompt.Ask(ctx, payload)
		s.Log = append(s.Log, payload+"="+answer)
		return err
	}
}

// only builds a graph of one node, "n".
func only[S any](node graph.Node[S], opts ...graph.Option) *graph.Builder[S] {
	b := graph.New[S]("test")
	b.AddNode("n", node, opts...)
	b.SetEntry("n")
	b.AddEdge("n", graph.End)
	return b
}

// chain builds a graph that runs the nodes "a", "b", ... in turn.
func chain(nodes ...graph.Node[ledger]) *builder {
	b := graph.New[ledger]("test")
	b.SetEntry("a")
	for i, node := range nodes {
		b.AddNode(letter(i), node)
		if i > 0 {
			b.AddEdge(letter(i-1), letter(i))
		}
	}
	b.AddEdge(letter(len(nodes)-1), graph.End)
	return b
}

// fan builds a graph that runs "start" and then the nodes "a", "b", ... together.
func fan[S any](nodes ...graph.Node[S]) *graph.Builder[S] {
	b := graph.New[S]("test")
	b.AddNode("start", func(context.Context, *S) error { return nil })
	b.SetEntry("start")
	for i, node := range nodes {
		b.AddNode(letter(i), node)
		b.AddEdge("start", letter(i))
		b.AddEdge(letter(i), graph.End)
	}
	return b
}

func letter(i int) string { return string(rune('a' + i)) }

// sending builds a graph that runs "start" and then the routes to its sent node, "work".
func sending(work func(context.Context, string) (string, error), routes func(graph.Sent[string]) []graph.Route, opts ...graph.Option) *builder {
	b := graph.New[ledger]("test")
	b.AddNode("start", func(context.Context, *ledger) error { return nil })
	b.SetEntry("start")
	sent := graph.AddSent(b, "work", work, appendLog, opts...)
	b.AddConditionalEdges("start", graph.RouteFunc(func(context.Context, ledger) ([]graph.Route, error) {
		return routes(sent), nil
	}, "work"))
	b.AddEdge("work", graph.End)
	return b
}

func appendLog(s *ledger, out string) { s.Log = append(s.Log, out) }

// keyed sends its key as the input.
func keyed(sent graph.Sent[string], key string, after ...string) graph.Route {
	route := sent.Send(key)
	route.Key, route.After = key, after
	return route
}

func compile[S any](t testing.TB, b *graph.Builder[S], store checkpoint.Store) *graph.Graph[S] {
	t.Helper()
	g, err := b.Compile(graph.Config{Store: store})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func inMemory[S any](t testing.TB, b *graph.Builder[S]) *graph.Graph[S] {
	t.Helper()
	return compile(t, b, checkpoint.NewMemory())
}

// disk is a bbolt file that a test reopens, as a restarted program would.
type disk struct {
	t     testing.TB
	path  string
	store *checkpoint.Bolt
}

func newDisk(t testing.TB) *disk {
	d := &disk{t: t, path: filepath.Join(t.TempDir(), "runs.db")}
	t.Cleanup(d.close)
	return d
}

func (d *disk) reopen(opts ...checkpoint.Option) checkpoint.Store {
	d.t.Helper()
	d.close()
	var err error
	if d.store, err = checkpoint.Open(d.path, opts...); err != nil {
		d.t.Fatal(err)
	}
	return d.store
}

func (d *disk) close() {
	if d.store != nil {
		if err := d.store.Close(); err != nil {
			d.t.Error(err)
		}
		d.store = nil
	}
}

// restarts returns a func that gives the graph as a new process would have it.
func restarts[S any](t testing.TB, b *graph.Builder[S]) func() *graph.Graph[S] {
	d := newDisk(t)
	return func() *graph.Graph[S] { return compile(t, b, d.reopen()) }
}

// expect returns a func that checks what a call returned.
func expect[S any](t testing.TB, status graph.Status) func(graph.Run[S], error) graph.Run[S] {
	return func(run graph.Run[S], err error) graph.Run[S] {
		t.Helper()
		if run.Status != status || err != nil && status != graph.Failed {
			t.Fatalf("got status %q and error %v, want %s", run.Status, err, status)
		}
		return run
	}
}

func done(t testing.TB) func(result, error) result   { return expect[ledger](t, graph.Done) }
func paused(t testing.TB) func(result, error) result { return expect[ledger](t, graph.Paused) }
func failed(t testing.TB) func(result, error) result { return expect[ledger](t, graph.Failed) }

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func logIs(t testing.TB, run result, want ...string) {
	t.Helper()
	same(t, "log", run.State.Log, want)
}

// errorIs checks an error's kind, unless that is nil, and its words.
func errorIs(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

// asking returns the ID of the open question with this payload.
func asking(t testing.TB, run result, payload string) string {
	t.Helper()
	for _, q := range run.Questions {
		if string(q.Payload) == `"`+payload+`"` {
			return q.ID
		}
	}
	t.Fatalf("no open question has the payload %q: %+v", payload, run.Questions)
	return ""
}

// inBackground starts a call, and returns a func that waits for its result.
func inBackground(call func() (result, error)) func() (result, error) {
	var run result
	var err error
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		run, err = call()
	}()
	return func() (result, error) {
		<-returned
		return run, err
	}
}
