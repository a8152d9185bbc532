package inspect

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// inboxScan bounds the runs that one request for the inbox loads.
const inboxScan = 500

func (req *request) query() (checkpoint.Query, error) {
	before, errBefore := number[int64]("before", req.param("before"), 0, 0, math.MaxInt64)
	limit, errLimit := number("limit", req.param("limit"), 100, 1, api.MaxPage)
	return checkpoint.Query{Graph: req.param("graph"), Before: before, Limit: limit}, errors.Join(errBefore, errLimit)
}

func (h *Handler) listRuns(req *request) error {
	q, err := req.query()
	if err != nil {
		return err
	}
	q.Status = req.param("status")
	statuses := []graph.Status{graph.Running, graph.Paused, graph.Done, graph.Failed, graph.Cancelled}
	if q.Status != "" && !slices.Contains(statuses, graph.Status(q.Status)) {
		return api.Refuse(api.ErrBadRequest, "status is %q, not one of %v", q.Status, statuses)
	}
	page := api.Page[api.Summary]{Runs: []api.Summary{}}
	limit := q.Limit
	q.Limit++ // one more tells whether there is another page
	infos, err := h.cfg.Store.List(req.ctx, q)
	if err := warn(&page, err); err != nil {
		return err
	}
	if len(infos) > limit {
		infos, page.Before = infos[:limit], infos[limit-1].Serial
	}
	for _, info := range infos {
		page.Runs = append(page.Runs, api.Summarize(info))
	}
	return writeJSON(req.w, http.StatusOK, page)
}

// warn keeps a run that cannot be read from hiding the others.
func warn[T any](page *api.Page[T], err error) error {
	if errors.Is(err, graph.ErrDamaged) || errors.Is(err, graph.ErrNewerFormat) {
		page.Warning = err.Error()
		return nil
	}
	return err
}

func (h *Handler) listInbox(req *request) error {
	q, err := req.query()
	if err != nil {
		return err
	}
	page := api.Page[api.Waiting]{Runs: []api.Waiting{}}
	limit := q.Limit
	q.Limit = inboxScan + 1
	var unfinished []checkpoint.Info
	// A task may ask while its siblings run on, or after one of them has failed.
	for _, status := range []graph.Status{graph.Paused, graph.Running, graph.Failed} {
		q.Status = string(status)
		infos, err := h.cfg.Store.List(req.ctx, q)
		if err := warn(&page, err); err != nil {
			return err
		}
		unfinished = append(unfinished, infos...)
	}
	slices.SortFunc(unfinished, func(a, b checkpoint.Info) int { return cmp.Compare(b.Serial, a.Serial) })
	unfinished = slices.CompactFunc(unfinished, func(a, b checkpoint.Info) bool { return a.Serial == b.Serial })
	for i, info := range unfinished {
		if i == inboxScan || len(page.Runs) == limit {
			page.Before = unfinished[i-1].Serial
			break
		}
		run, err := h.runs.Load(req.ctx, info.ID)
		if err := warn(&page, err); err != nil && !errors.Is(err, graph.ErrNotFound) {
			return err
		}
		stopped := run.Status == graph.Paused && run.Wake.IsZero() && !info.Leased && !due(info)
		if len(run.Questions) > 0 || stopped {
			page.Runs = append(page.Runs, api.Waiting{Summary: api.Summarize(info), Next: run.Next, Questions: run.Questions})
		}
	}
	return writeJSON(req.w, http.StatusOK, page)
}
