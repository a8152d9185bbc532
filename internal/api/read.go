package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// MaxPage is the most runs that one response lists.
const MaxPage = 1000

// Server describes the server and its graphs.
func (c *Client) Server(ctx context.Context) (Server, error) {
	return get[Server](ctx, c, "/graphs")
}

// List is [checkpoint.Store.List], without Query.Due and without the counts of
// records and messages.
func (c *Client) List(ctx context.Context, q checkpoint.Query) ([]checkpoint.Info, error) {
	var runs []checkpoint.Info
	var damage error
	for limit := cmp.Or(q.Limit, 100); len(runs) < limit; {
		page, err := get[Page[Summary]](ctx, c, "/runs?"+url.Values{
			"graph":  {q.Graph},
			"status": {q.Status},
			"before": {strconv.FormatInt(q.Before, 10)},
			"limit":  {strconv.Itoa(min(limit-len(runs), MaxPage))},
		}.Encode())
		if err != nil {
			return runs, err
		}
		for _, s := range page.Runs {
			runs = append(runs, s.info())
		}
		if page.Warning != "" {
			damage = &Error{Message: page.Warning, Code: "damaged"}
		}
		if q.Before = page.Before; q.Before == 0 {
			break
		}
	}
	return runs, damage
}

// Get returns a run with what the server knows of its owner and its log.
func (c *Client) Get(ctx context.Context, id string) (Run, error) {
	return get[Run](ctx, c, runPath(id, ""))
}

// Load returns a run as it stands.
func (c *Client) Load(ctx context.Context, id string) (graph.Run[json.RawMessage], error) {
	run, err := c.Get(ctx, id)
	return run.Run, err
}

// LoadAt returns a run as it was at a step.
func (c *Client) LoadAt(ctx context.Context, id string, step int) (graph.Run[json.RawMessage], error) {
	return get[graph.Run[json.RawMessage]](ctx, c, runPath(id, "/steps/"+strconv.Itoa(step)))
}

// History yields a run's checkpoints, oldest first.
func (c *Client) History(ctx context.Context, id string) iter.Seq2[graph.Checkpoint, error] {
	return func(yield func(graph.Checkpoint, error) bool) {
		for from := 0; ; {
			page, err := get[History[graph.Checkpoint]](ctx, c, runPath(id, "/history")+fmt.Sprintf("from=%d", from))
			if err != nil {
				yield(graph.Checkpoint{}, err)
				return
			}
			for _, cp := range page.Checkpoints {
				if !yield(cp, nil) {
					return
				}
			}
			if from = page.From; from == 0 {
				return
			}
		}
	}
}

// Shape returns the stored shape of a run's graph.
func (c *Client) Shape(ctx context.Context, id string) (json.RawMessage, error) {
	return get[json.RawMessage](ctx, c, runPath(id, "/shape"))
}

// DOT draws a run's graph, with the path taken, for Graphviz.
func (c *Client) DOT(ctx context.Context, id string) (string, error) {
	text, err := c.fetch(ctx, http.MethodGet, runPath(id, "/dot"), nil)
	return string(text), err
}

// Mermaid is [Client.DOT] as a Mermaid flowchart.
func (c *Client) Mermaid(ctx context.Context, id string) (string, error) {
	text, err := c.fetch(ctx, http.MethodGet, runPath(id, "/mermaid"), nil)
	return string(text), err
}
