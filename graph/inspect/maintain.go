package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// export takes as long as its reader keeps up, since a backup must be whole.
func (h *Handler) export(req *request) error {
	req.w.Header().Set("Content-Type", "application/jsonl")
	if _, err := h.runs.Export(req.lifetime, steadyWriter{req.w}, req.r.URL.Query()["id"]...); err != nil {
		problem, _ := api.Describe(err)
		line, _ := json.Marshal(problem) // two strings always encode
		// The export may have stopped in the middle of a line.
		_, _ = fmt.Fprintf(steadyWriter{req.w}, "\n%s\n", line)
	}
	return nil
}

func (h *Handler) delete(req *request) error {
	if err := h.runs.Delete(req.ctx, req.RunID); err != nil {
		return err
	}
	return writeJSON(req.w, http.StatusOK, struct{}{})
}

func (h *Handler) prune(req *request) error {
	body, err := decode[api.Prune](req)
	if err != nil {
		return err
	}
	cfg := graph.PruneConfig{Graph: body.Graph, Statuses: body.Statuses, Keep: body.Keep, DryRun: body.DryRun}
	if cfg.OlderThan, err = time.ParseDuration(cmp.Or(body.OlderThan, "0")); err == nil {
		// On an empty store, only the settings can be at fault.
		_, err = graph.NewRuns(checkpoint.NewMemory()).Prune(req.ctx, cfg)
	}
	if err != nil {
		return api.Refuse(api.ErrBadRequest, "%v", err)
	}
	pruned, err := h.runs.Prune(req.ctx, cfg)
	reply := api.Pruned{Pruned: append([]graph.Pruned{}, pruned...)}
	if err != nil {
		reply.Problem, _ = api.Describe(err)
	}
	return writeJSON(req.w, http.StatusOK, reply)
}
