package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

// State is the state of every scenario, and also a write to it.
type State struct {
	Log []string `json:"log" merge:"append"`
	N   int      `json:"n" merge:"sum"`
	V   string   `json:"v"`
}

func (w State) writeTo(s *State) {
	s.Log = append(s.Log, w.Log...)
	s.N += w.N
	if w.V != "" {
		s.V = w.V
	}
}

type graphSpec struct {
	Entry string
	Nodes map[string]nodeSpec
	Edges []edgeSpec
	Limit int
}

type nodeSpec struct {
	Do          []action
	Sub         *graphSpec
	Task        bool
	Retry       int
	PauseBefore bool `json:"pause_before"`
	PauseAfter  bool `json:"pause_after"`
}

type action struct {
	Op, V, Payload string
	N, Times       int
}

type edgeSpec struct {
	From         []string
	To, If, Else string
	Send         []string
}

type asked struct {
	Task    string `json:"task"`
	Payload string `json:"payload"`
}

var (
	question    = graph.NewQuestion[asked, string]("question")
	errScripted = errors.New("scripted failure")
)

type counters struct {
	mu   sync.Mutex
	runs map[string]int
}

func (c *counters) count(label string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs[label]++
	return c.runs[label]
}

type prefixKey struct{}

func (spec graphSpec) compile(store checkpoint.Store, counts *counters) (*graph.Graph[State], error) {
	b := graph.New[State]("scenario")
	b.SetEntry(spec.Entry)
	sent := map[string]graph.Sent[string]{}
	for name, n := range spec.Nodes {
		act, opts, err := n.prepare(counts)
		if err != nil {
			return nil, err
		}
		if n.Task {
			sent[name] = graph.AddSent(b, name, func(ctx context.Context, in string) (State, error) {
				return act(ctx, name+":"+in, State{})
			}, func(s *State, write State) { write.writeTo(s) }, opts...)
		} else {
			b.AddNode(name, func(ctx context.Context, s *State) error {
				write, err := act(ctx, name, *s)
				write.writeTo(s)
				return err
			}, opts...)
		}
		b.AddEdge(name, graph.End)
	}
	for _, e := range spec.Edges {
		e.addTo(b, sent)
	}
	return b.Compile(graph.Config{Store: store, MaxSteps: spec.Limit})
}

type actor func(ctx context.Context, label string, seen State) (write State, err error)

func (n nodeSpec) prepare(counts *counters) (actor, []graph.Option, error) {
	opts := []graph.Option{graph.Retry(graph.RetryPolicy{Attempts: n.Retry + 1})}
	if n.PauseBefore {
		opts = append(opts, graph.PauseBefore())
	}
	if n.PauseAfter {
		opts = append(opts, graph.PauseAfter())
	}
	var sub *graph.Graph[State]
	if n.Sub != nil {
		var err error
		if sub, err = n.Sub.compile(nil, counts); err != nil {
			return nil, nil, err
		}
		opts = append(opts, graph.Calls(sub.Untyped()))
	}
	return func(ctx context.Context, label string, seen State) (State, error) {
		prefix, _ := ctx.Value(prefixKey{}).(string)
		label = prefix + label
		runs := counts.count(label)
		if sub != nil {
			return sub.Call(context.WithValue(ctx, prefixKey{}, label+"/"), "sub", State{})
		}
		return n.act(ctx, label, runs, seen)
	}, opts, nil
}

func (n nodeSpec) act(ctx context.Context, label string, runs int, seen State) (write State, err error) {
	var answers []string
	for _, a := range n.Do {
		switch a.Op {
		case "log":
			entry := label
			if len(answers) > 0 {
				entry += "(" + strings.Join(answers, ",") + ")"
			}
			write.Log = append(write.Log, entry)
		case "see":
			write.Log = append(write.Log, fmt.Sprintf("%s saw n=%d v=%s", label, seen.N, seen.V))
		case "add":
			write.N += a.N
		case "set":
			write.V = a.V
		case "ask":
			answer, err := question.Ask(ctx, asked{label, a.Payload})
			if err != nil {
				return write, err
			}
			answers = append(answers, answer)
		case "fail":
			if runs <= a.Times {
				return write, errScripted
			}
		default:
			return write, fmt.Errorf("unknown action %q", a.Op)
		}
	}
	return write, nil
}

func (e edgeSpec) addTo(b *graph.Builder[State], sent map[string]graph.Sent[string]) {
	switch {
	case len(e.From) > 1:
		b.AddJoin(e.From, e.To)
	case e.Send != nil:
		b.AddConditionalEdges(e.From[0], graph.RouteFunc(func(context.Context, State) (routes []graph.Route, _ error) {
			for _, in := range e.Send {
				routes = append(routes, sent[e.To].Send(in))
			}
			return routes, nil
		}, e.To))
	case e.If != "":
		if e.Else == "" {
			e.Else = graph.End
		}
		b.AddConditionalEdges(e.From[0], conditions.CEL[State](conditions.When(e.If, e.To), conditions.Else(e.Else)))
	default:
		b.AddEdge(e.From[0], e.To)
	}
}
