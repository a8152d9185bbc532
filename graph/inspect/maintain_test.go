package inspect_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/internal/api"
)

func TestExportIsTheSameAsFromTheStore(t *testing.T) {
	ctx, g := t.Context(), support(checkpoint.NewMemory())
	s := serve(t, inspect.Config{}, g)
	s.settle("support", "a&b", `{"text": "<tag>", "cents": 5}`)
	s.settle("support", "c", `{}`)
	for _, ids := range [][]string{nil, {"a&b"}, {"missing", "c"}} {
		var got, want bytes.Buffer
		n, err := s.Export(ctx, &got, ids...)
		wantN, wantErr := g.Runs().Export(ctx, &want, ids...)
		equal(t, "export", got.String(), want.String())
		equal(t, "outcome", fmt.Sprint(n, err, errors.Is(err, graph.ErrNotFound)), fmt.Sprint(wantN, wantErr, wantErr != nil))
	}
}

// unreadable fails to read one run.
type unreadable struct {
	checkpoint.Store
	id    string
	cause error
}

func (u unreadable) Read(ctx context.Context, id string, from int64, limit int) ([]checkpoint.Record, error) {
	if id == u.id {
		return nil, u.cause
	}
	return u.Store.Read(ctx, id, from, limit)
}

func TestExportThatBreaksOffIsNotTakenForComplete(t *testing.T) {
	store := checkpoint.NewMemory()
	must(support(store).Start(t.Context(), "bad", nil))
	must(counter(store, idle).Start(t.Context(), "long", []byte(`{"to": 100}`)))
	s := serve(t, inspect.Config{Store: unreadable{store, "bad", errors.New("disk on fire")}})
	_, err := s.Export(t.Context(), new(bytes.Buffer), "missing", "long", "bad")
	contains(t, fmt.Sprint(err), "disk on fire")
	equal(t, "taken for a missing run", errors.Is(err, graph.ErrNotFound), false)
}

func TestDamagedRunHidesNoOtherInTheInbox(t *testing.T) {
	store := checkpoint.NewMemory()
	for _, id := range []string{"good", "bad"} {
		must(support(store).Start(t.Context(), id, []byte(`{"cents": 5}`)))
	}
	s := serve(t, inspect.Config{Store: unreadable{store, "bad", graph.ErrDamaged}})
	page := decoded[api.Page[api.Waiting]](s.do("GET", "/api/inbox", "").body)
	equal(t, "runs", fmt.Sprint(len(page.Runs), page.Runs[0].ID), "1good")
	contains(t, page.Warning, `"bad"`)
}

func TestPruneAndDelete(t *testing.T) {
	ctx, s := t.Context(), serve(t, inspect.Config{}, support(checkpoint.NewMemory()))
	s.settle("support", "open", `{"cents": 5}`)
	s.settle("support", "done", `{}`)
	count := func() int { return len(must(s.List(ctx, checkpoint.Query{}))) }
	if _, err := s.Prune(ctx, graph.PruneConfig{}); !errors.Is(err, api.ErrBadRequest) {
		t.Errorf("prune with no condition: %v", err)
	}
	equal(t, "pruned by age", len(must(s.Prune(ctx, graph.PruneConfig{OlderThan: time.Hour}))), 0)
	finished := graph.PruneConfig{Statuses: []graph.Status{graph.Done}, DryRun: true}
	equal(t, "dry run", must(s.Prune(ctx, finished))[0].ID, "done")
	equal(t, "runs after a dry run", count(), 2)
	finished.DryRun = false
	must(s.Prune(ctx, finished))
	equal(t, "runs after pruning", count(), 1)
	check(t, s.Delete(ctx, "open"))
	equal(t, "runs after deleting", count(), 0)
}
