package nodes

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
)

// team is a Team that has been checked, with its defaults filled in. All its runs share it.
type team struct {
	Team
	workers       []*worker
	byName        map[string]*worker
	offered       []string // The workers that the model may pick.
	route, assign routing
	limits        budget.Amounts
	meters        sync.Mutex

	caller modelCaller
	system string
	tools  []chat.Tool
}

const defaultTimeout = 15 * time.Minute

func buildTeam(t Team) (*team, error) {
	c := checker{found: new([]Problem)}
	notNegative(c, "MaxDepth", t.MaxDepth)
	t.MaxDepth = cmp.Or(max(t.MaxDepth, 0), 3)
	built := buildLevel(c, t, nil)
	return built, c.err()
}

// buildLevel builds a team under the nested teams in above.
func buildLevel(c checker, config Team, above []*Team) *team {
	config.Name = cmp.Or(config.Name, "team")
	c.needPrices = c.needPrices || config.Budget.Cost > 0
	t := &team{Team: config, byName: map[string]*worker{}}
	names := t.workerNames()
	if len(names) == 0 {
		c.add("Workers", "a team needs at least one worker")
	}
	for i, w := range t.Workers {
		if slices.Contains(names[:i], w.Name) {
			c.at("Workers", i).add("Name", "two workers are named %q", w.Name)
		}
		built := t.buildWorker(c.at("Workers", i), w, above)
		t.workers, t.byName[w.Name] = append(t.workers, built), built
		if !w.Standby {
			t.offered = append(t.offered, w.Name)
		}
	}
	for i, w := range t.workers {
		t.checkFallback(c.at("Workers", i), w)
	}
	t.route = buildRouting(c.in("Route"), t.Route, names)
	t.assign = buildRouting(c.in("Assign"), t.Assign, names)
	t.buildBudget(c.in("Budget"))
	t.buildSupervisor(c.in("Supervisor"))
	return t
}

func (t Team) workerNames() []string {
	names := make([]string, len(t.Workers))
	for i, w := range t.Workers {
		names[i] = w.Name
	}
	return names
}

func (t *team) buildWorker(c checker, config Worker, above []*Team) *worker {
	w := &worker{Worker: config, team: t}
	c.name("Name", w.Name)
	if w.Name == SupervisorNode || w.Name == graph.End {
		c.add("Name", "%q is reserved", w.Name)
	}
	c.oneOf("Agent, Func, Graph and Team", w.Agent != nil, w.Func != nil, w.Graph != nil, w.Team != nil)
	if w.FailRun && (w.Optional || w.Fallback != "") {
		c.add("FailRun", "has no effect on a worker that is Optional or has a Fallback; set it on the last fallback")
	}
	notNegative(c, "Retry.Attempts", w.Retry.Attempts)
	notNegative(c, "Retry.Backoff", w.Retry.Backoff)
	notNegative(c, "Retry.MaxBackoff", w.Retry.MaxBackoff)
	w.Retry.Backoff = cmp.Or(w.Retry.Backoff, time.Second)
	w.Retry.MaxBackoff = cmp.Or(w.Retry.MaxBackoff, max(time.Minute, w.Retry.Backoff))
	w.Revisions = cmp.Or(w.Revisions, 2)
	if w.Agent != nil || w.Func != nil {
		w.Timeout = cmp.Or(w.Timeout, defaultTimeout)
	}
	if w.Graph != nil && w.Graph.call == nil {
		c.add("Graph", "make it with NewSubgraph, of a compiled graph and two functions")
	}
	if w.Agent != nil {
		w.agent = buildAgent(c.in("Agent"), *w.Agent, w.Name, reportTool, escalateTool)
		w.agent.escalate = buildTool(c, NewTool(escalateTool, "Ask a person, and wait for the answer. Only for what you cannot settle yourself.",
			func(ctx context.Context, a question) (string, error) { return Escalate(ctx, a.Question) }))
	}
	if w.Team != nil {
		w.Graph = t.buildNested(c.in("Team"), w, above)
	}
	for i, g := range w.Gates {
		w.gates = append(w.gates, buildGate(c.at("Gates", i), g, w))
	}
	return w
}

func (t *team) buildNested(c checker, w *worker, above []*Team) *Subgraph {
	switch {
	case slices.Contains(above, w.Team):
		c.add("", "the team contains itself")
		return nil
	case len(above)+2 > t.MaxDepth:
		c.add("", "teams are nested more than %d levels deep; raise MaxDepth on the outermost team", t.MaxDepth)
		return nil
	}
	config := *w.Team
	config.Name, config.MaxDepth = cmp.Or(config.Name, w.Name), t.MaxDepth
	config.Version, config.Migrations = 0, nil
	config.Context = strings.TrimSpace(t.Context + "\n\n" + config.Context)
	// The budgets above are the safe default, and one of its own must not undercut them unasked.
	b := &config.Budget
	b.Delegations, b.Tokens, b.Cost, b.Time = cmp.Or(b.Delegations, -1), cmp.Or(b.Tokens, -1), cmp.Or(b.Cost, -1), cmp.Or(b.Time, -1)
	before := len(*c.found)
	nested := buildLevel(c, config, append(slices.Clip(above), w.Team))
	if len(*c.found) > before {
		return nil
	}
	sub, err := nested.asWorker()
	c.check("", err)
	return sub
}

func (t *team) checkFallback(c checker, w *worker) {
	if w.Fallback == "" {
		return
	}
	c.worker("Fallback", w.Fallback, t.workerNames())
	chain := []string{w.Name}
	for next := t.byName[w.Fallback]; next != nil && len(chain) <= len(t.workers); next = t.byName[next.Fallback] {
		if chain = append(chain, next.Name); next == w {
			c.add("Fallback", "the fallbacks go in a circle: %s", strings.Join(chain, " -> "))
			return
		}
	}
}

func (t *team) buildBudget(c checker) {
	b := &t.Budget
	if math.IsNaN(b.Cost) {
		c.add("Cost", "is not a number")
	}
	b.Delegations = cmp.Or(b.Delegations, 50)
	t.limits = budget.Amounts{
		budget.Delegations: int64(b.Delegations),
		budget.Tokens:      cmp.Or(b.Tokens, 2_000_000),
		budget.Cost:        -1,
		budget.Time:        -1,
	}
	// The smallest amounts must not round down to no limit.
	if b.Cost >= 0 {
		t.limits[budget.Cost] = max(nanos(cmp.Or(b.Cost, 25)), 1)
	}
	if b.Time >= 0 {
		t.limits[budget.Time] = max(cmp.Or(b.Time, time.Hour).Milliseconds(), 1)
	}
}

// minPromptRoom is what a prompt needs besides its instructions.
const minPromptRoom = 2 << 10

func (t *team) buildSupervisor(c checker) {
	s := &t.Supervisor
	notNegative(c, "MaxTurns", s.MaxTurns)
	notNegative(c, "MaxReplyTokens", s.MaxReplyTokens)
	if s.Model == nil {
		if s.Fallback != nil || s.Instructions != "" {
			c.add("Model", "is nil, though the supervisor has instructions or a fallback")
		}
		return
	}
	if len(t.offered) == 0 && len(t.workers) > 0 {
		c.add("Model", "has no one to delegate to: every worker is on Standby")
	}
	s.MaxTurns, s.Corrections = cmp.Or(s.MaxTurns, 20), cmp.Or(s.Corrections, 3)
	c.model("Model", s.Model)
	c.price("Price", s.Price)
	t.caller = modelCaller{agent: SupervisorNode, models: []pricedModel{{s.Model, s.Price}}, timeout: cmp.Or(s.Timeout, defaultTimeout)}
	if s.Fallback != nil {
		c.model("Fallback", s.Fallback)
		c.price("FallbackPrice", s.FallbackPrice)
		t.caller.models = append(t.caller.models, pricedModel{s.Fallback, s.FallbackPrice})
	}
	t.tools = t.supervisorTools()
	t.system = t.systemPrompt()
	if s.PromptSize = cmp.Or(s.PromptSize, 64<<10); s.PromptSize < len(t.system)+minPromptRoom {
		c.add("PromptSize", "must be at least %d bytes to hold the instructions and the workers' descriptions", len(t.system)+minPromptRoom)
	}
}

// label is the text on the edge to a worker.
func (t *team) label(w *worker) string {
	var labels []string
	for _, r := range t.route.rules {
		if r.Worker == w.Name {
			labels = append(labels, r.label())
		}
	}
	if len(labels) == 0 && w.Standby {
		return cmp.Or(strings.Join(t.duties(w), ", "), "standby")
	}
	return cmp.Or(strings.Join(labels, " or "), "delegate")
}

// duties lists what w does for other workers.
func (t *team) duties(w *worker) []string {
	var duties []string
	for _, other := range t.workers {
		if slices.ContainsFunc(other.Gates, func(g Gate) bool { return g.Worker == w.Name }) {
			duties = append(duties, "checks "+other.Name)
		}
		if other.Fallback == w.Name {
			duties = append(duties, "stands in for "+other.Name)
		}
	}
	return duties
}
