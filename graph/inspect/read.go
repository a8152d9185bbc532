package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

const (
	plainText = "text/plain; charset=utf-8"
	// longestWait leaves time to reply within requestTimeout.
	longestWait = 25 * time.Second
	// historyBytes ends a page of history early when its steps are large.
	historyBytes = 8 << 20
)

func (h *Handler) graph(name string) (graph.Untyped, error) {
	names := make([]string, len(h.graphs))
	for i, g := range h.graphs {
		if names[i] = g.Name(); names[i] == name {
			return g, nil
		}
	}
	return graph.Untyped{}, api.Refuse(api.ErrNoGraph, "%q is not among %q", name, names)
}

func (h *Handler) listGraphs(req *request) error {
	server := api.Server{Graphs: []api.Graph{}, ReadOnly: h.cfg.ReadOnly, Background: h.cfg.Background}
	for _, g := range h.graphs {
		server.Graphs = append(server.Graphs, api.Graph{Name: g.Name(), Shape: g.Shape(), Schema: g.Schema(), Inputs: g.Inputs()})
	}
	return writeJSON(req.w, http.StatusOK, server)
}

func (h *Handler) drawGraph(draw func(graph.Untyped) string) func(*request) error {
	return func(req *request) error {
		g, err := h.graph(req.Graph)
		if err != nil {
			return err
		}
		return write(req.w, http.StatusOK, plainText, []byte(draw(g)))
	}
}

func drawRun(draw func(context.Context, string) (string, error)) func(*request) error {
	return func(req *request) error {
		text, err := draw(req.ctx, req.RunID)
		if err != nil {
			return err
		}
		return write(req.w, http.StatusOK, plainText, []byte(text))
	}
}

func (h *Handler) getRun(req *request) error { return h.reply(req, http.StatusOK) }

// reply sends the request's run as it stands or, if asked, once it is at rest.
func (h *Handler) reply(req *request, status int) error {
	var deadline time.Time
	if req.wait {
		deadline, _ = req.ctx.Deadline()
		deadline = deadline.Add(longestWait - requestTimeout)
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		// In this order, a run that is reported at rest is loaded at rest.
		driven := h.driver.drives(req.RunID)
		info, err := h.cfg.Store.Info(req.ctx, req.RunID)
		if err != nil {
			return err
		}
		out := api.Run{Due: due(info) && !driven, Records: info.Next, Created: info.Created, Updated: info.Updated}
		out.Active = driven || info.Leased || (out.Due && h.cfg.Background)
		if !out.Active || time.Now().After(deadline) || req.lifetime.Err() != nil {
			if out.Run, err = h.runs.Load(req.ctx, req.RunID); err != nil {
				return err
			}
			return writeJSON(req.w, status, out)
		}
		select {
		case <-time.After(pause):
		case <-req.lifetime.Done():
		}
	}
}

// due is the test of [checkpoint.Query.Due], now.
func due(info checkpoint.Info) bool {
	return !info.Leased && (info.Posted > info.Acked || (!info.Wake.IsZero() && !info.Wake.After(time.Now())))
}

func (h *Handler) getStep(req *request) error {
	step, err := number("step", req.r.PathValue("step"), 0, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	run, err := h.runs.LoadAt(req.ctx, req.RunID, step)
	if err != nil {
		return err
	}
	return writeJSON(req.w, http.StatusOK, run)
}

func (h *Handler) getShape(req *request) error {
	shape, err := h.runs.Shape(req.ctx, req.RunID)
	if err != nil {
		return err
	}
	return writeJSON(req.w, http.StatusOK, shape)
}

func (h *Handler) getHistory(req *request) error {
	from, errFrom := number("from", req.param("from"), 0, 0, math.MaxInt32)
	limit, errLimit := number("limit", req.param("limit"), 10_000, 1, 10_000)
	if err := errors.Join(errFrom, errLimit); err != nil {
		return err
	}
	page, size := api.History[json.RawMessage]{Checkpoints: []json.RawMessage{}}, 0
	for cp, err := range h.runs.History(req.ctx, req.RunID) {
		if err != nil {
			return err
		}
		if cp.Step < from {
			continue
		}
		if len(page.Checkpoints) == limit || size > historyBytes {
			page.From = cp.Step
			break
		}
		data, err := json.Marshal(cp)
		if err != nil {
			return err
		}
		page.Checkpoints, size = append(page.Checkpoints, data), size+len(data)
	}
	return writeJSON(req.w, http.StatusOK, page)
}
