package inspect

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"runtime/debug"
	"strings"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// endpoint is one operation of openapi.yaml.
type endpoint struct {
	method, path, name string
	serve              func(*request) error
}

func (h *Handler) endpoints() []endpoint {
	const get, post, put = http.MethodGet, http.MethodPost, http.MethodPut
	return []endpoint{
		{get, "/api/openapi.yaml", "getOpenAPI", getOpenAPI},
		{get, "/api/graphs", "listGraphs", h.listGraphs},
		{get, "/api/graphs/{graph}/dot", "getGraphDOT", h.drawGraph(graph.Untyped.DOT)},
		{get, "/api/graphs/{graph}/mermaid", "getGraphMermaid", h.drawGraph(graph.Untyped.Mermaid)},
		{get, "/api/inbox", "listInbox", h.listInbox},
		{get, "/api/runs", "listRuns", h.listRuns},
		{get, "/api/runs/{id}", "getRun", h.getRun},
		{get, "/api/runs/{id}/steps/{step}", "getStep", h.getStep},
		{get, "/api/runs/{id}/history", "getHistory", h.getHistory},
		{get, "/api/runs/{id}/shape", "getShape", h.getShape},
		{get, "/api/runs/{id}/dot", "getDOT", drawRun(h.runs.DOT)},
		{get, "/api/runs/{id}/mermaid", "getMermaid", drawRun(h.runs.Mermaid)},
		{get, "/api/runs/{id}/file", "getFile", h.getFile},
		{get, "/api/runs/{id}/events", "getEvents", h.getEvents},
		{post, "/api/runs", "start", h.start},
		{post, "/api/runs/{id}/continue", "continue", h.continueRun},
		{post, "/api/runs/{id}/messages", "queue", h.queue},
		{post, "/api/runs/{id}/answers", "answer", h.answer},
		{post, "/api/runs/{id}/resume", "resume", h.resume},
		{post, "/api/runs/{id}/pause", "pause", h.signal(h.runs.Pause)},
		{post, "/api/runs/{id}/cancel", "cancel", h.signal(h.runs.Cancel)},
		{post, "/api/runs/{id}/fork", "fork", h.fork},
		{put, "/api/runs/{id}/state", "update", h.update},
		{get, "/api/export", "export", h.export},
		{post, "/api/prune", "prune", h.prune},
		{http.MethodDelete, "/api/runs/{id}", "delete", h.delete},
	}
}

func (h *Handler) routes() *http.ServeMux {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, e := range h.endpoints() {
		methods[e.path] = append(methods[e.path], e.method)
		mux.HandleFunc(e.method+" "+e.path, func(w http.ResponseWriter, r *http.Request) {
			if err := h.serveEndpoint(e, w, r); err != nil {
				writeError(w, err)
			}
		})
	}
	for pattern, allowed := range methods {
		allow := strings.Join(allowed, ", ")
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", allow)
			writeError(w, api.Refuse(api.ErrMethod, "use %s", allow))
		})
	}
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, api.Refuse(api.ErrNoEndpoint, "%q is not in /api/openapi.yaml", r.URL.Path))
	})
	mux.HandleFunc("/", servePage)
	return mux
}

// route serves r by what is left of its path below the handler's prefix.
func (h *Handler) route(w http.ResponseWriter, r *http.Request) {
	asked, rest := r.URL.EscapedPath(), r.URL.EscapedPath()
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		asked = u.EscapedPath()
	}
	if rest == asked {
		rest = belowPattern(r.Pattern, rest)
	}
	if rest == "" && !strings.HasSuffix(asked, "/") {
		// The page's links are relative, so its address must end in a slash.
		w.Header().Set("Location", "./"+path.Base(asked)+"/")
		w.WriteHeader(http.StatusTemporaryRedirect)
		return
	}
	r = r.Clone(r.Context())
	r.URL.RawPath = "/" + strings.TrimPrefix(rest, "/")
	r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // it came from EscapedPath
	h.mux.ServeHTTP(w, r)
}

// belowPattern drops the segments that a ServeMux pattern such as "/reeve/" matched.
func belowPattern(pattern, escapedPath string) string {
	if !strings.HasSuffix(pattern, "/") && !strings.HasSuffix(pattern, "...}") {
		return escapedPath
	}
	segments := strings.SplitN(escapedPath, "/", strings.Count(pattern, "/")+1)
	return "/" + segments[len(segments)-1]
}

func (h *Handler) serveEndpoint(e endpoint, w http.ResponseWriter, r *http.Request) error {
	if err := h.checkAPICaller(r); err != nil {
		return err
	}
	action := Action{Name: e.name, Write: e.method != http.MethodGet, Graph: r.PathValue("graph"), RunID: r.PathValue("id")}
	if action.Write && h.cfg.ReadOnly {
		return api.Refuse(api.ErrReadOnly, "it does not allow %q", e.name)
	}
	// A few IDs, such as "..", cannot be a segment of a path.
	if query := r.URL.Query(); action.RunID == "-" && query.Has("id") {
		action.RunID = query.Get("id")
	}
	lifetime, leave, err := h.driver.enter(r.Context())
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	req := &request{w: w, r: r, ctx: ctx, lifetime: lifetime, Action: action}
	if req.wait, err = req.flag("wait", false); err != nil {
		return err
	}
	if action.Write {
		if err := req.readBody(h.cfg.MaxBody); err != nil {
			return err
		}
	}
	var missing error
	if r.PathValue("id") != "" {
		missing = h.findRun(req)
	}
	// Only the body says which graph a new run is of.
	creates := e.name == "start" || (e.name == "queue" && errors.Is(missing, graph.ErrNotFound))
	if creates {
		if missing = req.peekNewRun(); missing != nil {
			return missing
		}
	}
	// Whether a run exists is told only to those who are allowed to ask.
	if err := h.authorize(req); err != nil {
		return err
	}
	if missing != nil {
		return missing
	}
	return e.serve(req)
}

func (h *Handler) findRun(req *request) error {
	if err := checkpoint.CheckID(req.RunID); err != nil {
		return api.Refuse(graph.ErrBadInput, "%v", err)
	}
	info, err := h.cfg.Store.Info(req.ctx, req.RunID)
	if err != nil {
		return fmt.Errorf("inspect: run %q: %w", req.RunID, err)
	}
	req.Graph = info.Graph
	return nil
}

func (h *Handler) authorize(req *request) (err error) {
	if h.cfg.Authorize == nil {
		return nil
	}
	defer func() {
		if value := recover(); value != nil {
			slog.ErrorContext(req.ctx, "inspect: Config.Authorize panicked", "panic", value, "stack", string(debug.Stack()))
			err = errors.New("inspect: Config.Authorize panicked; see the server's log")
		}
	}()
	if req.user, err = h.cfg.Authorize(req.r, req.Action); err != nil {
		return api.Refuse(api.ErrForbidden, "%v", err)
	}
	return nil
}
