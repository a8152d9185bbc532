package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/reeve-go/reeve/graph"
)

// Prune is a [graph.PruneConfig] on the wire.
type Prune struct {
	Graph    string         `json:"graph,omitempty"`
	Statuses []graph.Status `json:"statuses,omitempty"`
	// OlderThan is for [time.ParseDuration].
	OlderThan string `json:"older_than,omitempty"`
	Keep      int    `json:"keep,omitempty"`
	DryRun    bool   `json:"dry_run,omitempty"`
}

// Pruned is what a prune did, and what kept it from doing the rest.
type Pruned struct {
	Pruned  []graph.Pruned `json:"pruned"`
	Problem *Error         `json:"problem,omitempty"`
}

// Delete removes a run for good.
func (c *Client) Delete(ctx context.Context, id string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, runPath(id, ""), nil)
	return err
}

// Prune is [graph.Runs.Prune]. It asks again when a request runs out of time.
func (c *Client) Prune(ctx context.Context, cfg graph.PruneConfig) ([]graph.Pruned, error) {
	request := Prune{Graph: cfg.Graph, Statuses: cfg.Statuses, OlderThan: cfg.OlderThan.String(), Keep: cfg.Keep, DryRun: cfg.DryRun}
	var all []graph.Pruned
	for {
		reply, err := call[Pruned](ctx, c, http.MethodPost, "/prune", request)
		all = append(all, reply.Pruned...)
		if err != nil || reply.Problem == nil {
			return all, err
		}
		if cfg.DryRun || len(reply.Pruned) == 0 || !errors.Is(reply.Problem, context.DeadlineExceeded) {
			return all, reply.Problem
		}
	}
}

// Export is [graph.Runs.Export]. Its error wraps a sentinel of package graph only
// if the export is complete but for the runs that the error names.
func (c *Client) Export(ctx context.Context, w io.Writer, ids ...string) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(patience, cancel)
	defer silence.Stop()
	body, err := c.open(ctx, http.MethodGet, "/export?"+url.Values{"id": ids}.Encode(), nil)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	var last struct {
		End *struct{ Runs int }
		Error
	}
	out := bufio.NewWriter(w)
	for lines := bufio.NewReader(body); err == nil; {
		var line []byte
		silence.Reset(patience)
		line, err = lines.ReadBytes('\n')
		silence.Stop()
		problem := bytes.HasPrefix(line, []byte(`{"error":`))
		if problem || bytes.HasPrefix(line, []byte(`{"end":`)) {
			_ = json.Unmarshal(line, &last) // a line that is cut leaves the export without its end
		}
		if !problem && len(line) > 1 {
			if _, err := out.Write(line); err != nil {
				break // Flush reports it
			}
		}
	}
	switch flushErr := out.Flush(); {
	case flushErr != nil:
		return 0, fmt.Errorf("api: writing the export: %w", flushErr)
	case last.End == nil && last.Message != "":
		return 0, fmt.Errorf("api: the export broke off: %s", last.Message)
	case last.End == nil || !errors.Is(err, io.EOF):
		return 0, fmt.Errorf("api: the export broke off: %w", err)
	case last.Message != "":
		return last.End.Runs, &last.Error
	}
	return last.End.Runs, nil
}
