package evals

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/standin"
)

// Replay is [ReplayStore] as a test, on the bbolt file or the export at path, which
// it only reads. It stops the test on any error.
func Replay[S any](t testing.TB, path, id string, compile func(graph.Config) (*graph.Graph[S], error)) graph.Run[S] {
	t.Helper()
	store, err := openStored(t, path)
	if err != nil {
		t.Fatalf("evals: replay: %v", err)
	}
	run, err := ReplayStore(t.Context(), store, id, compile)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func openStored(t testing.TB, path string) (checkpoint.Store, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bufio.NewReader(file)
	if first, _ := data.Peek(1); string(first) == "{" {
		store := checkpoint.NewMemory()
		_, err := graph.NewRuns(store).Import(t.Context(), data)
		return store, err
	}
	store, err := checkpoint.Open(path, checkpoint.ReadOnly())
	if err == nil {
		t.Cleanup(func() { store.Close() })
	}
	return store, err
}

// ReplayStore runs a stored run that is done again, from its input and through all
// its turns, and returns the new run, which is kept only in memory. compile must
// compile the graph with the store and limit that it is given, as [nodes.Team.Compile] does.
//
// Nodes, routers and workers run as they are now. Model calls, tool calls, other
// effects and questions get what was recorded, and timers do not wait. The error says
// where the replay first differs: a request to a model has changed, a call or a
// question is new, or a call of a model or a tool is no longer made.
func ReplayStore[S any](ctx context.Context, store checkpoint.Store, id string, compile func(graph.Config) (*graph.Graph[S], error)) (run graph.Run[S], err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("evals: replay of run %q: %w", id, err)
		}
	}()
	recorded, err := readRecording(ctx, store, id)
	if err != nil {
		return run, err
	}
	cfg := graph.Config{Store: checkpoint.NewMemory()}
	if slices.ContainsFunc(recorded.edits, func(e edit) bool { return !e.turn }) {
		cfg.MaxSteps = 1 // An update may come after any step.
	}
	g, err := compile(cfg)
	if err != nil {
		return run, err
	}
	if g.Runs().Store() != cfg.Store {
		return run, errors.New("compile must use the Store of the graph.Config that it is given")
	}
	ctx, diverge := context.WithCancelCause(ctx)
	defer diverge(nil)
	p := &player{recording: recorded, diverge: diverge}
	err = p.drive(standin.With(ctx, p.result), g.Untyped(), id, cfg.MaxSteps == 1)
	run, loadErr := g.Load(context.WithoutCancel(ctx), id)
	return run, cmp.Or(context.Cause(ctx), err, loadErr, p.unmade())
}

// drive does to the replay what callers and people did to the stored run.
func (p *player) drive(ctx context.Context, g graph.Untyped, id string, stepwise bool) error {
	if err := g.Submit(ctx, id, p.input); err != nil {
		return fmt.Errorf("its input: %w", err)
	}
	for edits := p.edits; ; {
		run, err := g.Load(ctx, id)
		if err != nil {
			return err
		}
		patch := func(state json.RawMessage) (json.RawMessage, error) { return record.Patched(state, edits[0].changes) }
		switch done := run.Status == graph.Done; {
		case done && len(edits) == 0:
			return nil
		case done && edits[0].turn:
			err, edits = g.SubmitTurn(ctx, id, patch), edits[1:]
		case len(edits) > 0 && edits[0].dueAt(run):
			_, err = g.Update(ctx, id, patch)
			edits = edits[1:]
		case done:
			return fmt.Errorf("it did not stop at step %d, where the stored run was updated", edits[0].step)
		case run.Step > p.steps+maxExtraSteps:
			return fmt.Errorf("it is still going at step %d, and the stored run ended at step %d", run.Step, p.steps)
		default:
			if err = p.resume(ctx, g, run); stepwise && errors.Is(err, graph.ErrStepLimit) {
				err = nil
			}
		}
		if err != nil {
			return err
		}
	}
}

// maxExtraSteps ends a replay that has come to loop through pauses, each of which renews the graph's own limit.
const maxExtraSteps = 1000

func (e edit) dueAt(run graph.Run[json.RawMessage]) bool {
	return !e.turn && e.step == run.Step && (!e.midStep || run.Status == graph.Paused)
}

func (p *player) resume(ctx context.Context, g graph.Untyped, run graph.Run[json.RawMessage]) error {
	var answers []graph.Answer
	for _, q := range run.Questions {
		key := question{q.Path, q.Name, string(q.Payload)}
		if given := p.answers[key]; len(given) > 0 {
			answers, p.answers[key] = append(answers, graph.Answer{ID: q.ID, Value: given[0]}), given[1:]
		}
	}
	if len(answers) == 0 && len(run.Questions) > 0 {
		q := run.Questions[0]
		return fmt.Errorf("step %d: task %q asks %q about %s, to which the stored run has no answer", run.Step, q.Path, q.Name, quote(string(q.Payload)))
	}
	if !run.Wake.IsZero() {
		if err := endTimers(ctx, g.Runs().Store(), run.ID); err != nil {
			return err
		}
	}
	_, err := g.Resume(ctx, run.ID, answers...)
	return err
}

// endTimers answers each Sleep as its deadline would.
func endTimers(ctx context.Context, store checkpoint.Store, id string) error {
	info, err := store.Info(ctx, id)
	if err != nil {
		return err
	}
	facts, err := record.LoadWithInbox(ctx, store, info)
	if err != nil {
		return err
	}
	message := record.Record{Time: time.Now()}
	for _, w := range facts.Waiting() {
		if w.Timer {
			message.Answers = append(message.Answers, record.Answer{At: w.At, Ref: w.Ref, ID: w.ID, Value: w.Default, Time: message.Time})
		}
	}
	data, err := new(record.Sealer).Seal(id, record.InInbox, &message)
	if err != nil || message.Answers == nil {
		return err
	}
	return store.Post(ctx, id, checkpoint.Any, data)
}
