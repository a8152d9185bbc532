package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/reeve-go/reeve/graph"
)

// Start creates a run, under an ID of the server's choice if id is empty. Like
// Continue, Queue and Resume it returns once the server has taken the work on;
// [Client.Wait] waits for the outcome.
func (c *Client) Start(ctx context.Context, graphName, id string, state json.RawMessage) (Run, error) {
	return call[Run](ctx, c, http.MethodPost, "/runs", Start{Graph: graphName, ID: id, State: state})
}

// Continue edits a done run's state and starts its next turn.
func (c *Client) Continue(ctx context.Context, id string, edit Edit) (Run, error) {
	return c.post(ctx, id, "/continue", edit)
}

// Queue stores a message for a run's next turn, and starts that turn if the run
// is done or new. graphName is needed only for a new ID.
func (c *Client) Queue(ctx context.Context, graphName, id string, m graph.Message) (Run, error) {
	return c.post(ctx, id, "/messages", Message{Graph: graphName, Input: m.Input, Value: m.Value})
}

// Resume takes any answers and goes on with a paused, failed or crashed run. If
// the server lacks the graph, the run is left due for its owner.
func (c *Client) Resume(ctx context.Context, id string, answers ...graph.Answer) (Run, error) {
	return c.post(ctx, id, "/resume", wireAnswers(answers))
}

// Answer stores answers. A server that has the run's graph goes on with it.
func (c *Client) Answer(ctx context.Context, id string, answers ...graph.Answer) error {
	_, err := c.post(ctx, id, "/answers", wireAnswers(answers))
	return err
}

// Pause stops a live run after its current step.
func (c *Client) Pause(ctx context.Context, id string) error {
	_, err := c.post(ctx, id, "/pause", nil)
	return err
}

// Cancel ends a run for good.
func (c *Client) Cancel(ctx context.Context, id string) error {
	_, err := c.post(ctx, id, "/cancel", nil)
	return err
}

// Update edits a run's state and runs nothing.
func (c *Client) Update(ctx context.Context, id string, edit Edit) (graph.Run[json.RawMessage], error) {
	run, err := call[Run](ctx, c, http.MethodPut, runPath(id, "/state"), edit)
	return run.Run, err
}

// Fork copies a run up to a step, under an ID of the server's choice if newID
// is empty.
func (c *Client) Fork(ctx context.Context, id string, step int, newID string) (graph.Run[json.RawMessage], error) {
	run, err := c.post(ctx, id, "/fork", Fork{ID: newID, Step: &step})
	return run.Run, err
}

// Wait returns a run once it is no longer [Run.Active]. A failed run is not an
// error here: see its Status. One that is still [Run.Due] awaits an owner that
// the server knows nothing of.
func (c *Client) Wait(ctx context.Context, id string) (Run, error) {
	for {
		run, err := get[Run](ctx, c, runPath(id, "")+"wait=true")
		if err != nil {
			return run, fmt.Errorf("api: wait for run %q: %w", id, err)
		}
		if !run.Active {
			return run, nil
		}
	}
}

func (c *Client) post(ctx context.Context, id, part string, request any) (Run, error) {
	return call[Run](ctx, c, http.MethodPost, runPath(id, part), request)
}

func wireAnswers(answers []graph.Answer) Answers {
	var wire Answers
	for _, a := range answers {
		wire.Answers = append(wire.Answers, Answer{ID: a.ID, Value: a.Value, By: a.By})
	}
	return wire
}
