package graph

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reeve-go/reeve/internal/record"
)

// route follows the edges of every node that ran, and fills in the checkpoint.
func (l *level[S]) route(ctx context.Context, merged *S, c *record.Checkpoint) *outcome {
	next := &l.plan
	next.reset(l.run.timed)
	next.ran = l.sources(next.ran)
	for _, from := range next.ran {
		c.Hold = c.Hold || from.node.pauseAfter
		if task := &l.frame.Tasks[from.task]; task.Caught {
			for _, to := range from.node.onError {
				next.schedule(from.node.name, to, "error", &record.Failure{Node: task.Node, Error: task.Error})
			}
			continue
		}
		for i := range from.node.edges {
			if e := &from.node.edges[i]; e.router == nil {
				next.schedule(from.node.name, e.to, "", nil)
			} else if out := l.consult(ctx, from, e, merged); out != nil {
				return out
			}
		}
	}
	if next.ordered {
		if culprit, err := checkOrder(next.sent); err != nil {
			return l.failSenders(culprit, err)
		}
	}
	if len(l.g.joins) > 0 {
		c.Marks = l.markJoins()
	}
	c.Next, c.Routes = next.tasks(l.spare), next.decisions
	if len(next.plain) > 0 {
		l.likely = next.plain[0].node
	}
	return nil
}

// sources lists the nodes that ran, once each, by name.
func (l *level[S]) sources(ran []source[S]) []source[S] {
	tasks := l.frame.Tasks
	if len(tasks) == 1 {
		return append(ran, source[S]{l.nodeOf(&tasks[0]), 0})
	}
	for i := range tasks {
		if i == 0 || tasks[i].Node != tasks[i-1].Node {
			ran = append(ran, source[S]{l.nodeOf(&tasks[i]), i})
		}
	}
	slices.SortStableFunc(ran, func(a, b source[S]) int { return strings.Compare(a.node.name, b.node.name) })
	return slices.CompactFunc(ran, func(a, b source[S]) bool { return a.node == b.node })
}

// consult asks one router and schedules what it picks.
func (l *level[S]) consult(ctx context.Context, from source[S], e *edge[S], merged *S) *outcome {
	ref := record.Ref{Task: from.task, Router: e.ordinal}
	t := l.site.issue(ref)
	routes, err := callRouter(t.context(), e.router, merged)
	a := t.close()
	if len(a.spend) > 0 {
		if stored := l.storeRouting(record.Record{Effect: &record.Effect{Ref: ref, Spend: a.spend}}); stored != nil {
			return failure(stored)
		}
	}
	switch {
	case a.waiting && !isPanic(err):
		l.run.mu.Lock()
		defer l.run.mu.Unlock()
		if err := a.withdrawStale(); err != nil {
			return failure(err)
		}
		return &outcome{status: record.Paused, held: a.held}
	case err != nil && ctx.Err() != nil && !isPanic(err):
		return interruption(ctx)
	case errors.Is(err, ErrNoRoute):
		err = fmt.Errorf("%w; end the chain with a rule or router that always decides", err)
	case err == nil:
		err = l.takeRoutes(from.node.name, e, routes)
	}
	if err != nil {
		return l.failRouter(ref, err)
	}
	if len(l.plan.sent) > 0 {
		l.plan.senders = append(l.plan.senders, sender{ref, len(l.plan.sent)})
	}
	return nil
}

func callRouter[S any](ctx context.Context, router Router[S], merged *S) (routes []Route, err error) {
	defer catch(&err)
	if plain, ok := router.(*funcRouter[S]); ok { // which spares copying the state twice more
		return plain.route(ctx, *merged)
	}
	return router.Route(ctx, *merged)
}

func (l *level[S]) storeRouting(rec record.Record) error {
	l.run.mu.Lock()
	defer l.run.mu.Unlock()
	rec.At = l.at
	return l.run.add(rec)
}

// failRouter drops the router's effects, so that a resume decides afresh.
func (l *level[S]) failRouter(ref record.Ref, cause error) *outcome {
	cause = fmt.Errorf("router after node %q: %w", l.frame.Tasks[ref.Task].Node, cause)
	return failure(errors.Join(cause, l.storeRouting(record.Record{Forget: &ref})))
}

// failSenders fails the router that sent a task with bad keys. Any other that sent
// tasks may be the one at fault, so it decides afresh too.
func (l *level[S]) failSenders(culprit int, cause error) *outcome {
	var out *outcome
	for _, s := range l.plan.senders {
		if failed := l.failRouter(s.ref, cause); out == nil && culprit < s.end {
			out = failed
		}
	}
	return out
}

func (l *level[S]) takeRoutes(from string, e *edge[S], routes []Route) error {
	next := &l.plan
	if len(next.sent)+len(routes) > maxTasks {
		return fmt.Errorf("%w: it schedules %d tasks, and a step may have %d; send them in batches",
			ErrLimit, len(next.sent)+len(routes), maxTasks)
	}
	for i := range routes {
		route := &routes[i]
		to, declared := e.target(route.To)
		if bad, ok := route.input.(badInput); ok {
			return bad.err
		}
		switch {
		case !declared:
			return fmt.Errorf("it picked %q, which is not among its declared targets %q",
				route.To, slices.Sorted(maps.Keys(e.targets)))
		case to != nil && to.sent != nil:
			if len(next.sent) == cap(next.sent) {
				next.sent = slices.Grow(next.sent, len(routes)-i)
			}
			if err := l.send(to, route); err != nil {
				return err
			}
			if next.explain {
				next.decide(from, route.To, route.Reason)
			}
		case route.input != nil || route.Key != "" || len(route.After) > 0:
			return fmt.Errorf("%q is not a sent node, so a route to it has no input, Key or After", route.To)
		default:
			next.schedule(from, to, route.Reason, nil)
		}
	}
	return nil
}

func (l *level[S]) send(to *node[S], route *Route) (err error) {
	if !to.sent.input.holds(route.input) {
		return fmt.Errorf("%q is a sent node; make the route with the Send method of what AddSent returned for it", to.name)
	}
	if !utf8.ValidString(route.Key) {
		return fmt.Errorf("the key %q is not valid UTF-8", route.Key)
	}
	task := record.Task{Assignment: record.Assignment{Node: to.name, In: route.input}, Key: route.Key, After: slices.Clone(route.After)}
	if l.run.store != nil {
		if task.Input, err = to.sent.input.encode(route.input); err != nil {
			return fmt.Errorf("the input for %q: %w", to.name, err)
		}
	}
	l.plan.sent, l.likely = append(l.plan.sent, task), to
	l.plan.ordered = l.plan.ordered || task.Key != "" || len(task.After) > 0
	return nil
}

// markJoins marks the sources that ran, fires the joins that are full, and returns
// the marks of the others.
func (l *level[S]) markJoins() []record.Mark {
	ran := map[string]bool{}
	for _, from := range l.plan.ran {
		ran[from.node.name] = !l.frame.Tasks[from.task].Caught
	}
	var marks []record.Mark
	for _, j := range l.g.joins {
		mark := record.Mark{To: j.to, Nth: j.nth}
		var earlier []string
		for _, m := range l.frame.Marks {
			if m.To == j.to && m.Nth == j.nth {
				earlier = m.Seen
			}
		}
		for _, from := range j.from {
			if ran[from] || slices.Contains(earlier, from) {
				mark.Seen = append(mark.Seen, from)
			}
		}
		if len(mark.Seen) == len(j.from) {
			for _, from := range j.from {
				l.plan.schedule(from, l.g.nodes[j.to], "join", nil)
			}
		} else if len(mark.Seen) > 0 {
			marks = append(marks, mark)
		}
	}
	return marks
}
