// Package inspect serves a web page and an HTTP API to see and steer runs.
//
// The page lists runs and what waits for a person, draws a run's graph as it
// goes, shows what each step changed, and has forms to answer, start, edit and
// fork. It is embedded in the binary and fetches nothing from elsewhere. The API
// is under /api and describes itself at /api/openapi.yaml.
//
// One line serves both on the loopback interface until ctx ends:
//
//	err := inspect.Serve(ctx, g.Untyped())
//
// For settings, or to mount them in a server of your own, use [New].
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

// Config holds a [Handler]'s settings. The zero value serves the graphs' store
// to programs on this machine and to nobody else.
type Config struct {
	// Store holds the runs. It defaults to the graphs' store, which they must
	// share. Runs of other graphs in it can be read, answered, paused, cancelled
	// and forked.
	Store checkpoint.Store

	// Token, if set, must come with every API request as a bearer token. The
	// page asks for it. Without Token or Authorize, a request from another
	// machine is refused.
	Token string

	// Hosts lists the names, without ports, that a request's Host header may
	// hold besides localhost and the address that the request arrived at.
	Hosts []string

	// Authorize, if set, is asked about every API request that passed the other
	// checks. An error refuses it, and its text is shown to the caller. A user
	// that is not empty is stored with answers in place of the name they claim.
	Authorize func(r *http.Request, a Action) (user string, err error)

	// ReadOnly refuses every request that would change something.
	ReadOnly bool

	// Background makes the handler run no node itself. It only stores work, for
	// [graph.Serve] or the workers of a cluster to pick up.
	Background bool

	// MaxBody bounds a request's body, in bytes. The default is 4 MiB.
	MaxBody int64
}

// Action is what a request wants to do, for [Config.Authorize].
type Action struct {
	// Name is the operationId in the OpenAPI file, such as "listRuns", "getRun"
	// or "answer". A "fork" is followed by a "start" for the copy.
	Name string
	// Write reports an action that changes something.
	Write bool
	// Graph and RunID are empty for lists, "export" and "prune", which cover
	// every run. A run that is being started may have no ID yet.
	Graph, RunID string
}

// Handler serves the page and the API under any prefix, with or without
// [http.StripPrefix]. Runs that it starts outlive their requests, so call
// [Handler.Shutdown] before closing the store.
type Handler struct {
	cfg    Config
	runs   *graph.Runs
	graphs []graph.Untyped
	mux    *http.ServeMux
	hub    *hub
	driver *driver
}

// New returns a handler for a store and the graphs that it may run.
func New(cfg Config, graphs ...graph.Untyped) (*Handler, error) {
	var problems []error
	names := map[string]bool{}
	for _, g := range graphs {
		if reflect.ValueOf(g).IsZero() {
			problems = append(problems, errors.New("inspect: a graph is nil; check the error from Compile"))
			continue
		}
		store := g.Runs().Store()
		if cfg.Store == nil {
			cfg.Store = store
		}
		switch {
		case names[g.Name()]:
			problems = append(problems, fmt.Errorf("inspect: two graphs are named %q", g.Name()))
		case store == nil:
			problems = append(problems, fmt.Errorf("inspect: graph %q has no store; compile it with graph.Config.Store", g.Name()))
		case !sameStore(store, cfg.Store):
			problems = append(problems, fmt.Errorf("inspect: graph %q has another store; use a handler for each store", g.Name()))
		}
		names[g.Name()] = true
	}
	if cfg.Store == nil && len(graphs) == 0 {
		problems = append(problems, errors.New("inspect: nothing to show; give a graph or Config.Store"))
	}
	if strings.ContainsFunc(cfg.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		problems = append(problems, errors.New("inspect: the token must be printable ASCII, with no space or line break"))
	}
	if cfg.MaxBody < 0 {
		problems = append(problems, errors.New("inspect: Config.MaxBody is negative"))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	cfg.MaxBody = cmp.Or(cfg.MaxBody, 4<<20)
	h := &Handler{cfg: cfg, runs: graph.NewRuns(cfg.Store), graphs: slices.Clone(graphs), hub: newHub()}
	h.driver = newDriver(h.hub)
	h.mux = h.routes()
	return h, nil
}

// sameStore trusts stores that Go cannot compare.
func sameStore(a, b checkpoint.Store) bool {
	return !reflect.ValueOf(a).Comparable() || a == b
}

// ServeHTTP serves the page and the API.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	harden(w.Header())
	extendWrite(w)
	if err := h.checkCaller(r); err != nil {
		writeError(w, err)
		return
	}
	h.route(w, r)
}

// Observe returns a context under which runs stream their tokens and starting
// tasks to the page. Give it to [graph.Serve] and to runs that your own code
// starts. Without it the page still follows everything that they record.
func (h *Handler) Observe(ctx context.Context) context.Context {
	return h.hub.observe(ctx)
}

// Shutdown ends the event streams, cancels the context of the runs that the
// handler drives, and waits for them to stop or for ctx to end. Every run stays
// resumable. Later requests to the API are refused.
func (h *Handler) Shutdown(ctx context.Context) error {
	return h.driver.shutdown(ctx)
}
