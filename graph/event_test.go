package graph_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/reeve-go/reeve/graph"
)

func summary(e graph.Event) string {
	return strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Path, " ", e.Status, " ", e.Name, " ", e.To, " ", e.Reason, " ", e.Error)), " ")
}

func TestEventsTellTheWholeStory(t *testing.T) {
	g := inMemory(t, only(func(ctx context.Context, s *ledger) error {
		if n, _ := graph.Attempt(ctx); n == 1 {
			graph.Emit(ctx, "progress", 50)
			graph.AddNote(ctx, "finding", "x")
			return errBoom
		}
		return prompts("ok?")(ctx, s)
	}, thrice))
	var live []string
	ctx := graph.Observe(t.Context(), func(e graph.Event) {
		if live = append(live, summary(e)); e.RunID != "r" || e.Graph != "test" || e.Time.IsZero() {
			t.Errorf("event = %+v", e)
		}
	})
	run := paused(t)(g.Start(ctx, "r", ledger{}))
	done(t)(g.Resume(ctx, "r", prompt.Answer(run.Questions[0].ID, "yes")))
	same(t, "live events", live, []string{
		"step input", "run running", "task n running", "custom n progress", "note n finding", "retry n boom",
		"task n running", "question n prompt", "task n paused", "run paused",
		"answer n prompt", "run running", "task n running", "task n done", "route n END", "step step", "run done",
	})
	var recorded []string
	for e, err := range g.Runs().Events(t.Context(), "r", 0) {
		noError(t, err)
		recorded = append(recorded, summary(e))
	}
	same(t, "recorded events", recorded, slices.DeleteFunc(live, func(s string) bool {
		return s == "task n running" || strings.HasPrefix(s, "custom")
	}))
}

func TestNestedAndParallelEventsArriveLiveWithTheirPaths(t *testing.T) {
	heard := make(chan struct{})
	speak := func(ctx context.Context, _ *ledger) error {
		graph.Emit(ctx, "hello", true)
		<-heard
		return nil
	}
	g := compile(t, fan(speak, calling(t, fan(speak, logs("b")))), nil)
	var paths []string
	for e, err := range graph.Stream(t.Context(), func(ctx context.Context) error { return errOf(g.Start(ctx, "r", ledger{})) }) {
		noError(t, err)
		if e.Kind == graph.CustomEvent {
			if paths = append(paths, e.Path); len(paths) == 2 {
				close(heard)
			}
		}
	}
	slices.Sort(paths)
	same(t, "paths", paths, []string{"a", "b/sub/a"})
}

func TestLeavingAStreamEarlyLeaksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the bubble fails if a goroutine is left
		block := true
		chatter := func(ctx context.Context, _ *ledger) error {
			for block && ctx.Err() == nil {
				graph.Emit(ctx, "token", "x")
			}
			return ctx.Err()
		}
		g := inMemory(t, fan(chatter, chatter))
		for e := range graph.Stream(t.Context(), func(ctx context.Context) error { return errOf(g.Start(ctx, "r", ledger{})) }) {
			if e.Kind == graph.CustomEvent {
				break
			}
		}
		block = false
		done(t)(g.Resume(t.Context(), "r"))
	})
}

func TestAStreamEndsWithTheRunsError(t *testing.T) {
	g := inMemory(t, only(func(context.Context, *ledger) error { return errBoom }))
	var last error
	for _, last = range graph.Stream(t.Context(), func(ctx context.Context) error { return errOf(g.Start(ctx, "r", ledger{})) }) {
		continue
	}
	errorIs(t, last, errBoom)
}

func TestFollowPicksUpFromARecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := inMemory(t, only(prompts("ok?")))
		run := paused(t)(g.Start(t.Context(), "r", ledger{}))
		var from int64
		for e := range g.Runs().Events(t.Context(), "r", 0) {
			from = e.Seq
		}
		var got []string
		for e, err := range g.Runs().Follow(t.Context(), "r", from) {
			noError(t, err)
			if got = append(got, summary(e)); len(got) == 1 {
				done(t)(g.Resume(t.Context(), "r", prompt.Answer(run.Questions[0].ID, "yes")))
			} else if e.Kind == graph.RunEvent && e.Status == graph.Done {
				break
			}
		}
		same(t, "events", got, []string{"run paused", "answer n prompt", "run running", "task n done", "route n END", "step step", "run done"})
	})
}

func TestATracerWrapsTheWorkAndLinksAcrossAPause(t *testing.T) {
	type key struct{}
	var inside string
	g := inMemory(t, only(func(ctx context.Context, s *ledger) error {
		noError(t, errOf(graph.Do(ctx, "call", func(ctx context.Context) (bool, error) {
			inside = ctx.Value(key{}).(string)
			return true, nil
		})))
		return prompts("ok?")(ctx, s)
	}))
	var links []string
	ctx := graph.Trace(t.Context(), func(ctx context.Context, begin graph.Event) graph.Span {
		if begin.Kind == graph.RunEvent {
			links = append(links, begin.Link)
		}
		outer, _ := ctx.Value(key{}).(string)
		return graph.Span{Context: context.WithValue(ctx, key{}, outer+"/"+string(begin.Kind)), Link: "span"}
	})
	run := paused(t)(g.Start(ctx, "r", ledger{}))
	done(t)(g.Resume(ctx, "r", prompt.Answer(run.Questions[0].ID, "yes")))
	same(t, "spans around the call", inside, "/run/task/effect")
	same(t, "links", links, []string{"", "span"})
}
