package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/reeve-go/reeve/graph"
)

// SupervisorNode is the name of a team's entry node.
const SupervisorNode = "supervisor"

// Binding fits a team into a graph on the state S. Only State is required.
type Binding[S any] struct {
	// State points to the team's part of S.
	State func(*S) *State
	// Request gives the user's message when a turn begins. Without it, set [State.Request].
	Request func(S) string
	// Values are derived from S when a turn begins. See [Derive].
	Values []Derived[S]
	// Router picks workers from the whole state, ahead of [Team.Route]. It may abstain.
	Router graph.Router[S]
	// Next is the node that follows the team's answer. The default is [graph.End].
	Next string
	// Then decides what follows instead of Next, such as by the outcome.
	Then graph.Router[S]
	// Prefix goes before the name of each node and the key of each task, so that a graph can hold several teams.
	Prefix string
}

// Compile returns the team as a graph on the ready-made [State]. Start a run
// with a State whose Request is set, and for the next turn set Request again in
// Continue. The graph also takes queued text under the input name "request".
func (t Team) Compile(cfg graph.Config) (*graph.Graph[State], error) {
	built, err := buildTeam(t)
	if err != nil {
		return nil, err
	}
	return built.compile(cfg)
}

func (t *team) compile(cfg graph.Config) (*graph.Graph[State], error) {
	b := graph.New[State](t.Name)
	addTeam(b, t, Binding[State]{State: func(s *State) *State { return s }})
	b.SetEntry(SupervisorNode)
	b.SetVersion(t.Version, t.Migrations...)
	graph.AddInput(b, "request", func(s *State, text string) { s.Request = text })
	cfg.MaxSteps = cmp.Or(cfg.MaxSteps, math.MaxInt32) // It is the budget that ends a turn, and with an outcome.
	return b.Compile(cfg)
}

// AddTeam adds a node named [SupervisorNode], and behind its conditional edges a
// node for each worker. Make the supervisor the entry or lead an edge to it: each
// arrival from outside the team begins a turn. Compile reports any problems.
func AddTeam[S any](b *graph.Builder[S], t Team, bind Binding[S]) {
	built, err := buildTeam(t)
	if err = errors.Join(err, bind.check(t)); err == nil {
		addTeam(b, built, bind)
		return
	}
	name := bind.Prefix + SupervisorNode
	b.AddNode(name, func(context.Context, *S) error { return err })
	b.AddConditionalEdges(name, brokenRouter[S]{err})
}

func (bind Binding[S]) check(t Team) error {
	c := checker{found: new([]Problem), path: "Binding"}
	if bind.State == nil {
		c.add("State", "is nil; return a pointer to the nodes.State in your state")
	}
	if bind.Next != "" && bind.Then != nil {
		c.add("Next", "set Next or Then, not both")
	}
	for i, v := range bind.Values {
		if v.set == nil {
			c.at("Values", i).add("", "is empty; make it with Derive and a function")
		}
	}
	checkRouter(c, bind.Router, t.workerNames())
	return c.err()
}

func addTeam[S any](b *graph.Builder[S], t *team, bind Binding[S]) {
	h := &hub[S]{team: t, bind: bind, spokes: map[string]graph.Sent[job]{}}
	if h.bind.Then == nil {
		next := graph.To(cmp.Or(bind.Next, graph.End))
		h.bind.Then = graph.RouteFunc(func(context.Context, S) ([]graph.Route, error) { return next, nil }, next[0].To)
	}
	b.AddNode(bind.Prefix+SupervisorNode, h.supervise)
	for _, w := range t.workers {
		h.addSpoke(b, w)
	}
	b.AddConditionalEdges(bind.Prefix+SupervisorNode, h)
}

// hub is a team in one graph: its supervisor node, and the router behind that.
type hub[S any] struct {
	team   *team
	bind   Binding[S]
	spokes map[string]graph.Sent[job]
}

const century = 100 * 365 * 24 * time.Hour

func (h *hub[S]) addSpoke(b *graph.Builder[S], w *worker) graph.Sent[job] {
	if spoke, ok := h.spokes[w.Name]; ok {
		return spoke
	}
	var opts []graph.Option
	if w.Fallback != "" {
		opts = append(opts, graph.Fallback(h.addSpoke(b, h.team.byName[w.Fallback]), handedOver))
	}
	if w.Timeout > 0 {
		// It never fires. Under any Timeout, the engine leaves behind code that ignores
		// the end of its context, also in a subgraph, which a retry could not otherwise enter.
		opts = append(opts, graph.Timeout(century))
	}
	if w.Graph != nil {
		opts = append(opts, graph.Calls(w.Graph.drawn))
	}
	name := h.bind.Prefix + w.Name
	h.spokes[w.Name] = graph.AddSent(b, name, w.work, func(s *S, r result) { h.bind.State(s).settle(r) }, opts...)
	b.AddEdge(name, h.bind.Prefix+SupervisorNode)
	return h.spokes[w.Name]
}

func (h *hub[S]) supervise(ctx context.Context, s *S) error {
	state := h.bind.State(s)
	v := &visit{team: h.team, state: state, fresh: state.Turn == 0 || state.Outcome != ""}
	if !v.fresh {
		return v.run(ctx)
	}
	if h.bind.Request != nil {
		state.Request = h.bind.Request(*s)
	}
	for _, derived := range h.bind.Values {
		if err := derived.set(*s, state); err != nil {
			return err
		}
	}
	if h.bind.Router != nil {
		v.stateRouter = func(ctx context.Context) ([]graph.Route, error) { return h.bind.Router.Route(ctx, *s) }
	}
	return v.run(ctx)
}

func (h *hub[S]) Edges() ([]graph.Edge, error) {
	var edges []graph.Edge
	for _, w := range h.team.workers {
		edges = append(edges, graph.Edge{To: h.bind.Prefix + w.Name, Label: h.team.label(w)})
	}
	exits, err := h.bind.Then.Edges()
	for _, exit := range exits {
		edges = append(edges, graph.Edge{To: exit.To, Label: cmp.Or(exit.Label, "finish")})
	}
	return edges, err
}

func (h *hub[S]) Route(ctx context.Context, s S) ([]graph.Route, error) {
	state := h.bind.State(&s)
	if state.Outcome != "" {
		routes, err := h.bind.Then.Route(ctx, s)
		routes = slices.Clone(routes)
		for i := range routes {
			routes[i].Reason = cmp.Or(routes[i].Reason, string(state.Outcome))
		}
		return routes, err
	}
	var routes []graph.Route
	for _, j := range state.jobs(h.bind.Prefix) {
		spoke, ok := h.spokes[j.Subtask.Worker]
		if !ok {
			return nil, fmt.Errorf("nodes: subtask %q is for %q, which is no longer a worker", j.Subtask.ID, j.Subtask.Worker)
		}
		route := spoke.Send(j)
		route.Key, route.After, route.Reason = j.Prefix+j.Subtask.ID, j.Await, j.Subtask.routeReason()
		routes = append(routes, route)
	}
	return routes, nil
}

// brokenRouter hands a team's problems to Compile.
type brokenRouter[S any] struct{ err error }

func (r brokenRouter[S]) Edges() ([]graph.Edge, error) { return nil, r.err }

func (r brokenRouter[S]) Route(context.Context, S) ([]graph.Route, error) { return nil, r.err }
