package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
)

func brief(e graph.Event) string { return fmt.Sprint(e.Seq, " ", e.Kind, " ", e.Path, " ", e.Status) }

func briefs(t *testing.T, events iter.Seq2[graph.Event, error]) (all []string) {
	for e, err := range events {
		check(t, err)
		all = append(all, brief(e))
	}
	return all
}

func TestStreamPicksUpAfterAnyEvent(t *testing.T) {
	s := serve(t, inspect.Config{}, support(checkpoint.NewMemory()))
	s.settle("support", "r", `{}`)
	const path = "/api/runs/r/events?follow=false"
	rest, resumed := strings.TrimPrefix(s.do(http.MethodGet, path, "").body, ":\n\n"), 0
	for ; strings.HasPrefix(rest, "id: "); resumed++ {
		id, _, _ := strings.Cut(strings.TrimPrefix(rest, "id: "), "\n")
		_, rest, _ = strings.Cut(rest, "\n\n")
		equal(t, "after "+id, s.do(http.MethodGet, path, "", "Last-Event-ID", id).body, ":\n\n"+rest)
	}
	equal(t, "events", resumed, len(briefs(t, s.Events(t.Context(), "r", 0))))
	equal(t, "the last message", rest, "event: end\ndata: {}\n\n")
}

func TestFollowLosesNothingWhenConnectionsDrop(t *testing.T) {
	ctx, store, g := t.Context(), checkpoint.NewMemory(), newGate()
	s := serve(t, inspect.Config{}, counter(store, g.wait))
	must(s.Start(ctx, "counter", "r", json.RawMessage(`{"to": 3}`)))
	var got []string
	for e, err := range s.Follow(ctx, "r", 0) {
		check(t, err)
		if e.Kind == graph.TaskEvent && e.Status == graph.Running {
			continue // live only
		}
		if got = append(got, brief(e)); e.Kind == graph.RunEvent && e.Status == graph.Done {
			break
		}
		if e.Kind == graph.StepEvent && e.Step < 3 {
			s.server.CloseClientConnections()
			g.open <- struct{}{}
		}
	}
	equal(t, "events", got, briefs(t, graph.NewRuns(store).Events(ctx, "r", 0)))
}

func TestLiveEventsOfTheHostsRunsArriveOnce(t *testing.T) {
	g := counter(checkpoint.NewMemory(), func(ctx context.Context) error {
		graph.Emit(ctx, "progress", 1)
		graph.Emit(ctx, "progress", 2)
		return nil
	})
	s := serve(t, inspect.Config{}, g)
	check(t, g.Submit(t.Context(), "r", nil))
	var got []string
	for e, err := range s.Follow(t.Context(), "r", 0) {
		check(t, err)
		if e.Kind == graph.StepEvent && e.Step == 0 {
			check(t, g.Advance(s.handler.Observe(s.handler.Observe(t.Context())), "r"))
		}
		if e.Kind == graph.CustomEvent {
			if got = append(got, string(e.Data)); len(got) == 2 {
				break
			}
		}
	}
	equal(t, "progress", got, []string{"1", "2"})
}

func TestFollowEndsWhenTheRunIsDeleted(t *testing.T) {
	ctx, store := t.Context(), checkpoint.NewMemory()
	s := serve(t, inspect.Config{}, support(store))
	s.settle("support", "r", `{}`)
	var last error
	for e, err := range s.Follow(ctx, "r", 0) {
		if last = err; e.Kind == graph.RunEvent && e.Status == graph.Done {
			lease, _, err := store.Acquire(ctx, "r")
			check(t, errors.Join(err, store.Delete(ctx, lease)))
		}
	}
	if !errors.Is(last, graph.ErrNotFound) {
		t.Errorf("the stream ended with %v", last)
	}
}
