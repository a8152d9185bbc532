package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
	"github.com/reeve-go/reeve/internal/scenario"
)

func TestTheScenariosOnPostgreSQL(t *testing.T) {
	t.Parallel()
	store := connect(t, pgtest.Database(t)) // it keeps nothing of a run in memory, so need not be reopened
	for _, s := range scenario.Read(t, "../../testdata/scenarios") {
		t.Run(s.Name, func(t *testing.T) {
			s.Play(t, func() (checkpoint.Store, func()) { return store, func() {} })
		})
	}
}

func TestRunsMoveFromBboltToACluster(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	file := must(checkpoint.Open(filepath.Join(t.TempDir(), "runs.db")))(t)
	defer func() { assert.NoError(t, file.Close()) }()
	from := chain(t, file, "g", writes("<a>"), asks)
	answer := func(id string) graph.Answer {
		return prompt.Answer(must(from.Start(ctx, id, notes{}))(t).Questions[0].ID, id)
	}
	must(from.Resume(ctx, "cut", answer("cut")))(t)
	assert.Alike(t, "cut runs", len(must(from.Runs().Prune(ctx, graph.PruneConfig{Keep: 1}))(t)), 1)
	assert.NoError(t, from.Answer(ctx, "answered", answer("answered")))
	later := answer("waiting")

	var export bytes.Buffer
	must(from.Runs().Export(ctx, &export))(t)
	to := chain(t, connect(t, pgtest.Database(t)), "g", elsewhere, asks)
	startWorker(t, cluster.Config{}, to.Untyped())
	assert.Alike(t, "added", must(to.Runs().Import(ctx, &export))(t), 3)
	assert.NoError(t, to.Answer(ctx, "waiting", later))
	for _, id := range []string{"cut", "answered", "waiting"} {
		assert.Alike(t, id, settled(t, to, id, graph.Done).State.Lines, []string{"<a>", id})
	}

	assert.Alike(t, "cut in PostgreSQL", len(must(to.Runs().Prune(ctx, graph.PruneConfig{Keep: 1}))(t)), 2)
	for _, err := range to.Runs().Verify(ctx) {
		assert.NoError(t, err)
	}
	assert.Alike(t, "deleted", len(must(to.Runs().Prune(ctx, graph.PruneConfig{Statuses: []graph.Status{graph.Done}}))(t)), 3)
}

func TestTheInspectorSteersACluster(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), pgtest.Database(t)
	startWorker(t, cluster.Config{}, chain(t, connect(t, url), "g", asks, writes("worker")).Untyped())
	handler := must(inspect.New(inspect.Config{Background: true}, chain(t, connect(t, url), "g", elsewhere, elsewhere).Untyped()))(t)
	server := httptest.NewServer(handler)
	defer server.Close()
	defer func() { assert.NoError(t, handler.Shutdown(context.WithoutCancel(ctx))) }()
	client := must(api.NewClient(server.URL, ""))(t)
	answer := func(id, text string) string {
		run := must(client.Wait(ctx, id))(t)
		assert.Alike(t, "status", run.Status, graph.Paused)
		must(client.Resume(ctx, id, prompt.Answer(run.Questions[0].ID, text)))(t)
		return string(must(client.Wait(ctx, id))(t).State)
	}

	must(client.Start(ctx, "g", "r", nil))(t)
	assert.Alike(t, "first turn", answer("r", "one"), `{"lines":["one","worker"]}`)
	from := must(client.Get(ctx, "r"))(t).Records
	must(client.Continue(ctx, "r", api.Edit{Patch: json.RawMessage(`{"lines":[]}`)}))(t)
	for event, err := range client.Follow(ctx, "r", from) {
		if assert.NoError(t, err); event.Kind == graph.QuestionEvent {
			break
		}
	}
	assert.Alike(t, "second turn", answer("r", "two"), `{"lines":["two","worker"]}`)

	must(client.Fork(ctx, "r", 0, "fork"))(t)
	must(client.Resume(ctx, "fork"))(t)
	assert.Alike(t, "fork", answer("fork", "three"), `{"lines":["three","worker"]}`)
}
