package teamfile

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
)

// team builds the team whose path in Go starts with prefix. Its last resort for a model is inherited.
func (l *loader) team(ctx context.Context, prefix string, spec teamSpec, inherited string) nodes.Team {
	o := spec.Orchestration
	o.Node = cmp.Or(o.Node, spec.Node)
	l.places[strings.TrimSuffix(prefix, ".")] = spec.Node
	l.places[prefix+"Workers"] = spec.At("agents")
	l.places[prefix+"Budget"] = o.At("budget")
	t := nodes.Team{
		Name:       strings.Join(strings.Fields(spec.Name), " "), // A no-break space must not make it another graph.
		Context:    strings.TrimSpace(spec.Context),
		Supervisor: l.supervisor(prefix+"Supervisor", o, inherited),
		ReviewPlan: o.ReviewPlan,
		Budget:     nodes.Budget(o.Budget),
		Authority: nodes.Authority{
			NoRetry: denied(o.Authority.Retry), NoReassign: denied(o.Authority.Reassign),
			NoAbort: denied(o.Authority.Abort), NoQuestions: denied(o.Authority.AskUser),
		},
	}
	if o.Model != noModel {
		inherited = cmp.Or(o.Model, inherited)
	}
	for i, entry := range spec.Agents {
		t.Workers = append(t.Workers, l.worker(ctx, fmt.Sprintf("%sWorkers[%d]", prefix, i), entry, inherited))
	}
	t.Route = l.routing(prefix+"Route", o.Node, o.routingSpec, spec, !denied(o.ByExample))
	t.Assign = l.routing(prefix+"Assign", o.At("assign"), o.Assign.routingSpec, spec, o.Assign.ByExample != nil && *o.Assign.ByExample)
	t.Plan = l.plan(o.Plan, workerIDs(spec))
	if o.Model == noModel && len(t.Route.Rules) == 0 && t.Route.Router == nil && t.Plan == nil {
		l.fail(o.At("model"), "a supervisor with no model needs rules, examples, a router_model or a plan")
	}
	return t
}

// noModel is the model of a supervisor that goes by rules or a plan alone.
const noModel = "none"

func (l *loader) supervisor(path string, o orchestrationSpec, inherited string) nodes.Supervisor {
	l.places[path], l.places[path+".Price"], l.places[path+".FallbackPrice"] = o.Node, o.At("model"), o.At("fallback_model")
	if o.Model == noModel {
		l.refuse(o.Node, "a supervisor with no model",
			"effort", "instructions", "max_turns", "max_reply_tokens", "text_only", "fallback_model", "prompt_size", "corrections", "timeout")
		return nodes.Supervisor{}
	}
	s := nodes.Supervisor{
		Instructions: strings.TrimSpace(o.Instructions), TextOnly: o.TextOnly, PromptSize: o.PromptSize,
		Corrections: count(o.Corrections), MaxTurns: o.MaxTurns, MaxReplyTokens: o.MaxReplyTokens, Timeout: o.Timeout,
	}
	s.Model, s.Price = l.model(o.At("model"), l.modelName(o.Model, inherited), o.Effort)
	if o.FallbackModel != "" {
		s.Fallback, s.FallbackPrice = l.model(o.At("fallback_model"), o.FallbackModel, "")
	}
	return s
}

// refuse reports the keys that would otherwise be ignored in silence.
func (l *loader) refuse(in *yamltree.Node, what string, keys ...string) {
	for _, p := range in.Pairs {
		if slices.Contains(keys, p.Key.Text) {
			l.fail(p.Key, "%s takes no %s", what, p.Key.Text)
		}
	}
}

func (l *loader) worker(ctx context.Context, path string, entry yamltree.Entry[workerSpec], inherited string) nodes.Worker {
	spec := entry.Value
	l.places[path], l.places[path+".Name"] = spec.Node, cmp.Or(spec.Get("id"), entry.Name)
	w := nodes.Worker{
		Name: workerID(entry), Description: spec.describe(),
		Timeout: spec.Timeout, Retry: graph.RetryPolicy(spec.Retry), Fallback: spec.Fallback, Optional: spec.Optional,
		Revisions: count(spec.Revisions), FailRun: spec.FailRun, Standby: spec.Standby, NoEscalation: denied(spec.Escalate),
	}
	if !entry.Listed {
		l.refuse(spec.Node, "a worker whose key is its ID", "id")
	} else if w.Name == "" {
		l.fail(entry.Name, "the name %q has no ASCII letters to make an ID of; add one, as in id: billing", spec.Name)
		w.Name = fmt.Sprint("line_", entry.Name.Line)
	}
	if spec.Team != nil {
		l.refuse(spec.Node, "a worker that is a team", "model", "effort", "instructions", "max_turns", "max_reply_tokens",
			"text_only", "tools", "knowledge", "max_tokens", "max_history", "stream", "escalate")
		w.Team = new(l.team(ctx, path+".Team.", *spec.Team, inherited))
	} else {
		w.Agent = l.agent(ctx, path+".Agent", spec.Node, spec.agentSpec, inherited)
		if w.Agent.Instructions == "" {
			w.Agent.Instructions = strings.TrimSpace(fmt.Sprintf("You are %s.\n%s", cmp.Or(spec.Name, w.Name), spec.Description))
		}
	}
	for i, g := range spec.Gates {
		gate := nodes.Gate{Name: g.Name, Schema: g.Schema.JSON(), CEL: g.CEL, Worker: g.Worker, Feedback: g.Feedback}
		if g.Reviewer != nil {
			gate.Reviewer = l.agent(ctx, fmt.Sprintf("%s.Gates[%d].Reviewer", path, i), g.Reviewer.Node, g.Reviewer.agentSpec, inherited)
		}
		w.Gates = append(w.Gates, gate)
	}
	return w
}

func (w workerSpec) describe() string {
	description := w.Description
	if w.Team != nil {
		description = cmp.Or(description, w.Team.Description)
	}
	return strings.TrimSpace(cmp.Or(description, w.Name))
}

func (l *loader) agent(ctx context.Context, path string, at *yamltree.Node, spec agentSpec, inherited string) *nodes.Agent {
	l.places[path], l.places[path+".Price"] = at, at.At("model")
	a := &nodes.Agent{
		Instructions: strings.TrimSpace(spec.Instructions), MaxTurns: spec.MaxTurns, MaxTokens: spec.MaxTokens,
		MaxReplyTokens: spec.MaxReplyTokens, MaxHistory: spec.MaxHistory, TextOnly: spec.TextOnly, NoStream: denied(spec.Stream),
	}
	a.Model, a.Price = l.model(at.At("model"), l.modelName(spec.Model, inherited), spec.Effort)
	add := func(at *yamltree.Node, tools ...nodes.Tool) {
		for _, tool := range tools {
			l.places[fmt.Sprintf("%s.Tools[%d]", path, len(a.Tools))] = at
			a.Tools = append(a.Tools, l.hideSecrets(tool))
		}
	}
	for _, use := range spec.Tools {
		add(use.Node, l.useTools(ctx, use)...)
	}
	for i, name := range spec.Knowledge {
		item := at.At("knowledge").Item(i)
		add(item, l.useKnowledge(item, name)...)
	}
	return a
}

func workerID(entry yamltree.Entry[workerSpec]) string {
	if !entry.Listed {
		return entry.Name.Text
	}
	return cmp.Or(entry.Value.ID, snakeCase(entry.Name.Text))
}

func workerIDs(spec teamSpec) []string {
	ids := make([]string, len(spec.Agents))
	for i, entry := range spec.Agents {
		ids[i] = workerID(entry)
	}
	return ids
}

var (
	// A word starts at the A of "billingAgent" and of "HRAgent", but not at the I of "APIs".
	wordStart = regexp.MustCompile(`([a-z])([A-Z])|([A-Z0-9])([A-Z][a-z]{2})`)
	asciiWord = regexp.MustCompile(`[a-z0-9]+`)
)

// snakeCase turns "Café Agent" into "cafe_agent". Stored runs depend on it, so it must never change.
func snakeCase(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '\'' || r == '’' || unicode.In(r, unicode.Mn, unicode.Cf) {
			return -1
		}
		return r
	}, norm.NFKD.String(name))
	name = strings.ToLower(wordStart.ReplaceAllString(name, "$1$3 $2$4"))
	name = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i").Replace(name)
	return strings.Join(asciiWord.FindAllString(name, -1), "_")
}
