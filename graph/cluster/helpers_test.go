package cluster_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

type withDatabase struct{ *testing.M }

func (m withDatabase) Run() int { return pgtest.Main(m.M) }

func TestMain(m *testing.M) { goleak.VerifyTestMain(withDatabase{m}) }

type notes struct {
	Lines []string `json:"lines"`
}

var prompt = graph.NewQuestion[string, string]("prompt")

func writes(line string) graph.Node[notes] {
	return func(_ context.Context, s *notes) error {
		s.Lines = append(s.Lines, line)
		return nil
	}
}

func asks(ctx context.Context, s *notes) error {
	answer, err := prompt.Ask(ctx, "?")
	s.Lines = append(s.Lines, answer)
	return err
}

// chain compiles a graph that runs the nodes in turn, with an input "say".
func chain(t testing.TB, store checkpoint.Store, name string, nodes ...graph.Node[notes]) *graph.Graph[notes] {
	b := graph.New[notes](name)
	graph.AddInput(b, "say", func(s *notes, line string) { s.Lines = append(s.Lines, line) })
	next := graph.End
	for i := len(nodes) - 1; i >= 0; i-- {
		node := string(rune('a' + i))
		b.AddNode(node, nodes[i])
		b.AddEdge(node, next)
		next = node
	}
	b.SetEntry(next)
	return must(b.Compile(graph.Config{Store: store}))(t)
}

// connect opens a store as another process would.
func connect(t testing.TB, url string, opts ...postgres.Option) *postgres.Store {
	t.Helper()
	store := must(postgres.Open(t.Context(), url, opts...))(t)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// startWorker returns once the worker is ready. Unless cfg says otherwise it never
// polls, so that a test hangs if the worker misses its news.
func startWorker(t testing.TB, cfg cluster.Config, graphs ...graph.Untyped) (stop func()) {
	if cfg.Poll == 0 {
		cfg.Poll = time.Hour
	}
	if cfg.OnError == nil {
		cfg.OnError = func(id string, err error) { t.Errorf("run %q: %v", id, err) }
	}
	ready, ended := make(chan struct{}), make(chan struct{})
	cfg.Ready = func() { close(ready) }
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer close(ended)
		if err := cluster.Serve(ctx, cfg, graphs...); err != nil {
			t.Error(err)
		}
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		<-ended
	})
	t.Cleanup(stop)
	select {
	case <-ready:
	case <-ended:
	}
	return stop
}

func await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// settled waits until a run has a status, no owner and no unread message.
func settled[S any](t testing.TB, g *graph.Graph[S], id string, status graph.Status) graph.Run[S] {
	t.Helper()
	await(t, id+" to be "+string(status), func() bool {
		info := must(g.Runs().Store().Info(t.Context(), id))(t)
		return info.Status == string(status) && !info.Leased && info.Posted == info.Acked
	})
	return must(g.Load(t.Context(), id))(t)
}

func number(t testing.TB, store *postgres.Store, sql string, args ...any) (n int64) {
	t.Helper()
	assert.NoError(t, store.Pool().QueryRow(t.Context(), sql, args...).Scan(&n))
	return n
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		assert.NoError(t, err)
		return v
	}
}
