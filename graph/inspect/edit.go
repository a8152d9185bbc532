package inspect

import (
	"encoding/json"
	"net/http"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// editor is an edit that is ready to apply to its graph.
type editor struct {
	graph graph.Untyped
	apply func(json.RawMessage) (json.RawMessage, error)
}

func (h *Handler) editor(req *request) (editor, error) {
	edit, err := decode[api.Edit](req)
	if err != nil {
		return editor{}, err
	}
	if edit.State != nil && edit.Patch != nil {
		return editor{}, api.Refuse(api.ErrBadRequest, "give state or patch, not both")
	}
	if string(edit.State) == "null" || string(edit.Patch) == "null" {
		return editor{}, api.Refuse(api.ErrBadRequest, "null would erase the state; to do that, give {} as the state")
	}
	if edit.State == nil && edit.Patch == nil && req.Name == "update" {
		return editor{}, api.Refuse(api.ErrBadRequest, "give state or patch")
	}
	g, err := h.graph(req.Graph)
	return editor{g, func(state json.RawMessage) (json.RawMessage, error) {
		if edit.Step != nil {
			// The edit holds the run's lease, so the step cannot change after this check.
			info, err := h.cfg.Store.Info(req.ctx, req.RunID)
			if err != nil {
				return nil, err
			}
			if info.Step != *edit.Step {
				return nil, api.Refuse(api.ErrStale, "it is at step %d, and the edit was made for step %d", info.Step, *edit.Step)
			}
		}
		switch {
		case edit.State != nil:
			return edit.State, nil
		case edit.Patch != nil:
			return mergePatch(state, edit.Patch)
		}
		return state, nil
	}}, err
}

func (h *Handler) update(req *request) error {
	e, err := h.editor(req)
	if err != nil {
		return err
	}
	if _, err := e.graph.Update(req.ctx, req.RunID, e.apply); err != nil {
		return err
	}
	return h.reply(req, http.StatusOK)
}

func (h *Handler) continueRun(req *request) error {
	e, err := h.editor(req)
	if err != nil {
		return err
	}
	if err := e.graph.SubmitTurn(req.ctx, req.RunID, e.apply); err != nil {
		return err
	}
	return h.advance(req, http.StatusOK)
}

// mergePatch applies RFC 7386. Values stay raw, so that no number is rounded.
func mergePatch(target, patch json.RawMessage) (json.RawMessage, error) {
	var changes, fields map[string]json.RawMessage
	if json.Unmarshal(patch, &changes) != nil || changes == nil {
		return patch, nil
	}
	if json.Unmarshal(target, &fields) != nil || fields == nil {
		fields = map[string]json.RawMessage{}
	}
	for name, change := range changes {
		if string(change) == "null" {
			delete(fields, name)
			continue
		}
		merged, err := mergePatch(fields[name], change)
		if err != nil {
			return nil, err
		}
		fields[name] = merged
	}
	return json.Marshal(fields)
}
