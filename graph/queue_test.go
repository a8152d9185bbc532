package graph_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/graph"
)

// listening gives a graph the input "say", which logs its message.
func listening(b *builder) (*builder, graph.Input[string]) {
	return b, graph.AddInput(b, "say", appendLog)
}

func TestAMessageForABusyRunIsRefusedOrQueued(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, say := listening(chain(busyFor(time.Minute), logs("reply")))
		ctx, g := t.Context(), inMemory(t, b)
		wait := inBackground(func() (result, error) { return g.Start(ctx, "r", ledger{}) })
		synctest.Wait()
		errorIs(t, errOf(g.Continue(ctx, "r", nil)), graph.ErrBusy)
		errorIs(t, g.SubmitTurn(ctx, "r", nil), graph.ErrBusy)
		noError(t, g.Queue(ctx, "r", say.Message("one")))
		noError(t, g.Queue(ctx, "r", say.Message("two")))
		run := expect[ledger](t, graph.Running)(g.Load(ctx, "r"))
		same(t, "queued", run.Queued, []graph.Message{say.Message("one"), say.Message("two")})
		logIs(t, done(t)(wait()), "reply", "one", "reply", "two", "reply")
	})
}

func TestQueuedMessagesWaitOutAPauseAndARestart(t *testing.T) {
	b, say := listening(only(func(ctx context.Context, s *ledger) error {
		if s.Count++; s.Count > 1 {
			return nil
		}
		return prompts("q")(ctx, s)
	}))
	ctx, restart := t.Context(), restarts(t, b)
	noError(t, restart().Queue(ctx, "r", say.Message("creates the run")))
	run := paused(t)(restart().Resume(ctx, "r"))
	noError(t, restart().Queue(ctx, "r", say.Message("waits")))
	noError(t, restart().Untyped().Advance(ctx, "r"))
	errorIs(t, errOf(restart().Continue(ctx, "r", nil)), graph.ErrNotDone)
	done(t)(restart().Resume(ctx, "r", prompt.Answer(asking(t, run, "q"), "a")))

	noError(t, restart().Queue(ctx, "r", say.Message("finds it done")))
	errorIs(t, errOf(restart().Continue(ctx, "r", nil)), graph.ErrNotDone, "queued")
	noError(t, restart().Untyped().Advance(ctx, "r"))
	run = done(t)(restart().Load(ctx, "r"))
	logIs(t, run, "creates the run", "q=a", "waits", "finds it done")
	same(t, "queued", len(run.Queued), 0)
}

func TestNoAcceptedMessageIsLostOrReordered(t *testing.T) {
	const senders, each = 8, 25
	b, say := listening(only(func(_ context.Context, s *ledger) error { s.Count++; return nil }))
	ctx, g := t.Context(), inMemory(t, b)
	s := startServing(t, graph.ServeConfig{}, g.Untyped())
	var sending sync.WaitGroup
	for sender := range senders {
		sending.Go(func() {
			for i := range each {
				if err := g.Queue(ctx, "r", say.Message(fmt.Sprintf("%d:%02d", sender, i))); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Duration(sender) * 50 * time.Microsecond) // to land at every point of a turn
			}
		})
	}
	sending.Wait()
	s.stop()
	state := done(t)(g.Resume(ctx, "r")).State
	same(t, "turns", state.Count, senders*each)
	slices.SortStableFunc(state.Log, func(a, b string) int { return int(a[0]) - int(b[0]) })
	if !slices.IsSorted(state.Log) || len(slices.Compact(state.Log)) != senders*each {
		t.Errorf("messages by sender: %q", state.Log)
	}
}

func TestQueueRefusesAMessageThatCouldNeverHaveItsTurn(t *testing.T) {
	b, say := listening(only(prompts("q")))
	number := graph.AddInput(b, "number", func(*ledger, float64) {})
	ctx, g := t.Context(), inMemory(t, b)
	paused(t)(g.Start(ctx, "r", ledger{}))
	errorIs(t, g.Queue(ctx, "r", graph.Message{Input: "sya", Value: json.RawMessage(`""`)}), nil, `no input "sya"`)
	errorIs(t, g.Queue(ctx, "r", graph.Message{Input: "say", Value: json.RawMessage(`7`)}), nil, `"say"`)
	errorIs(t, g.Queue(ctx, "r", number.Message(math.NaN())), nil, "cannot be stored")
	same(t, "queued", len(paused(t)(g.Load(ctx, "r")).Queued), 0)
	noError(t, g.Cancel(ctx, "r"))
	errorIs(t, g.Queue(ctx, "r", say.Message("x")), graph.ErrCancelled)
}

func TestAMessageWhoseInputPanicsStaysQueued(t *testing.T) {
	b := only(logs("reply"))
	say := graph.AddInput(b, "say", func(*ledger, string) { panic("bug") })
	ctx, g := t.Context(), inMemory(t, b)
	done(t)(g.Start(ctx, "r", ledger{}))
	noError(t, g.Queue(ctx, "r", say.Message("kept")))
	errorIs(t, g.Untyped().Advance(ctx, "r"), nil, "bug")
	failed(t)(g.Load(ctx, "r"))

	fixed, _ := listening(only(logs("reply")))
	logIs(t, done(t)(compile(t, fixed, g.Runs().Store()).Resume(ctx, "r")), "reply", "kept", "reply")
}
