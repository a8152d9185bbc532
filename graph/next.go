package graph

import (
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/record"
)

// nextStep gathers what the edges of a finished step schedule. A level reuses one.
type nextStep[S any] struct {
	ran   []source[S]
	plain []scheduled[S]
	sent  []record.Task
	// senders holds the router behind each sent task, if any task has keys.
	senders []sender
	ordered bool
	// explain says that somebody will read the decisions.
	explain   bool
	decisions []record.Decision
}

// source is a node that ran, with the first of its tasks.
type source[S any] struct {
	node *node[S]
	task int
}

type scheduled[S any] struct {
	node  *node[S]
	cause *record.Failure
}

// sender is the router that sent the tasks up to, but not including, end.
type sender struct {
	ref record.Ref
	end int
}

func (next *nextStep[S]) reset(explain bool) {
	next.ran, next.plain, next.senders = next.ran[:0], next.plain[:0], next.senders[:0]
	next.ordered, next.explain = false, explain
	if next.sent != nil || next.decisions != nil {
		next.sent, next.decisions = nil, nil
	}
}

func (next *nextStep[S]) schedule(from string, to *node[S], reason string, cause *record.Failure) {
	name := End
	if to != nil {
		name, next.plain = to.name, append(next.plain, scheduled[S]{to, cause})
	}
	if next.explain {
		next.decide(from, name, reason)
	}
}

func (next *nextStep[S]) decide(from, to, reason string) {
	reason = validText(reason)
	if n := len(next.decisions); n > 0 {
		if last := &next.decisions[n-1]; last.From == from && last.To == to && last.Reason == reason {
			last.More++
			return
		}
	}
	next.decisions = append(next.decisions, record.Decision{From: from, To: to, Reason: reason})
}

// tasks returns the step in task order: plain nodes by name, once each, and then
// the sent tasks as they were sent. spare, if set, is one finished plain task.
func (next *nextStep[S]) tasks(spare []record.Task) (tasks []record.Task) {
	if len(next.plain) == 0 {
		return next.sent
	}
	if only := next.plain[0]; len(next.plain) == 1 && len(next.sent) == 0 && only.cause == nil && spare != nil {
		spare[0].Reuse(only.node.name)
		return spare
	}
	slices.SortStableFunc(next.plain, func(a, b scheduled[S]) int { return strings.Compare(a.node.name, b.node.name) })
	for i, s := range next.plain {
		if i == 0 || s.node != next.plain[i-1].node {
			tasks = append(tasks, record.Task{Assignment: record.Assignment{Node: s.node.name}})
		}
		if last := &tasks[len(tasks)-1]; s.cause != nil {
			last.Causes = append(last.Causes, *s.cause)
		}
	}
	return append(tasks, next.sent...)
}
