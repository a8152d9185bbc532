package inspect

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"mime"
	"net/http"
	"path"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// getFile sends a file of a report, which is in the output of its task.
func (h *Handler) getFile(req *request) error {
	task, name := req.param("task"), req.param("name")
	from, err := number[int64]("from", req.param("from"), 0, 0, math.MaxInt64)
	if task == "" || name == "" {
		err = errors.Join(err, api.Refuse(api.ErrBadRequest, "a file is found by task and name"))
	}
	if err != nil {
		return err
	}
	for e, err := range h.runs.Events(req.ctx, req.RunID, from) {
		if err != nil {
			return err
		}
		var output any
		if e.Kind != graph.TaskEvent || e.Path != task || json.Unmarshal(e.Data, &output) != nil {
			continue
		}
		if data, ok := findFile(output, name); ok {
			// A worker chose the bytes and their type, so a browser must only save them.
			req.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
			return write(req.w, http.StatusOK, "application/octet-stream", data)
		}
	}
	return api.Refuse(api.ErrNoFile, "task %q of run %q gave none named %q", task, req.RunID, name)
}

// findFile looks through decoded JSON for the object that notes.File describes.
func findFile(value any, name string) ([]byte, bool) {
	var inside []any
	switch v := value.(type) {
	case []any:
		inside = v
	case map[string]any:
		if _, typed := v["media_type"]; typed && v["name"] == name {
			text, _ := v["data"].(string)
			data, err := base64.StdEncoding.DecodeString(text)
			return data, err == nil
		}
		for _, field := range v {
			inside = append(inside, field)
		}
	}
	for _, v := range inside {
		if data, ok := findFile(v, name); ok {
			return data, true
		}
	}
	return nil, false
}
