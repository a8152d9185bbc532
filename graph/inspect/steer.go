package inspect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// Every request stores its work first and only then runs it, so what the API
// has accepted survives a crash and any background owner can take it over.

func (h *Handler) start(req *request) error {
	body, err := decode[api.Start](req)
	if err != nil {
		return err
	}
	g, err := h.graph(req.Graph)
	if err != nil {
		return err
	}
	req.RunID = cmp.Or(body.ID, newID())
	if err := g.Submit(req.ctx, req.RunID, body.State); err != nil {
		return err
	}
	return h.advance(req, http.StatusCreated)
}

func newID() string { return "run-" + strings.ToLower(rand.Text()[:10]) }

func (h *Handler) queue(req *request) error {
	body, err := decode[api.Message](req)
	if err != nil {
		return err
	}
	if body.Graph != "" && body.Graph != req.Graph {
		return api.Refuse(api.ErrBadRequest, "run %q is of graph %q, not %q", req.RunID, req.Graph, body.Graph)
	}
	g, err := h.graph(req.Graph)
	if err != nil {
		return err
	}
	if err := g.Queue(req.ctx, req.RunID, graph.Message{Input: body.Input, Value: body.Value}); err != nil {
		return err
	}
	return h.advance(req, http.StatusOK)
}

func (h *Handler) answer(req *request) error {
	taken, err := h.takeAnswers(req)
	if err != nil {
		return err
	}
	if taken == 0 {
		return api.Refuse(api.ErrBadRequest, "answers is empty")
	}
	return h.advance(req, http.StatusOK)
}

func (h *Handler) resume(req *request) error {
	if _, err := h.takeAnswers(req); err != nil {
		return err
	}
	if err := h.runs.Wake(req.ctx, req.RunID); err != nil {
		return err
	}
	return h.advance(req, http.StatusOK)
}

func (h *Handler) takeAnswers(req *request) (int, error) {
	body, err := decode[api.Answers](req)
	if err != nil || len(body.Answers) == 0 {
		return 0, err
	}
	answers := make([]graph.Answer, len(body.Answers))
	for i, a := range body.Answers {
		answers[i] = graph.Answer{ID: a.ID, Value: a.Value, By: cmp.Or(req.user, a.By)}
	}
	return len(answers), h.runs.Answer(req.ctx, req.RunID, answers...)
}

// advance does the work that the request stored, if this handler is to, and replies.
func (h *Handler) advance(req *request, status int) error {
	if g, lacking := h.graph(req.Graph); lacking == nil && !h.cfg.Background {
		err := h.driver.advance(req.ctx, g, req.RunID)
		// A busy run's owner finds the work in its inbox, as will the next one after a shutdown.
		if err != nil && !errors.Is(err, graph.ErrBusy) && !errors.Is(err, api.ErrClosed) && req.lifetime.Err() == nil {
			return fmt.Errorf("inspect: the request is stored, but run %q cannot go on: %w", req.RunID, err)
		}
	}
	return h.reply(req, status)
}

func (h *Handler) signal(send func(context.Context, string) error) func(*request) error {
	return func(req *request) error {
		if err := send(req.ctx, req.RunID); err != nil {
			return err
		}
		return h.reply(req, http.StatusOK)
	}
}

func (h *Handler) fork(req *request) error {
	body, err := decode[api.Fork](req)
	if err != nil {
		return err
	}
	if body.Step == nil {
		info, err := h.cfg.Store.Info(req.ctx, req.RunID)
		if err != nil {
			return err
		}
		body.Step = &info.Step
	}
	source := req.RunID
	req.Name, req.RunID = "start", cmp.Or(body.ID, newID())
	if err := h.authorize(req); err != nil {
		return err
	}
	if _, err := h.runs.Fork(req.ctx, source, *body.Step, req.RunID); err != nil {
		return err
	}
	return h.reply(req, http.StatusCreated)
}
