package release

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// The graphs of the frozen stores. What they did before freezing must not change.

type order struct {
	Kind  string         `json:"kind"`
	Log   []string       `json:"log" merge:"append"`
	Count int            `json:"count" merge:"sum"`
	Seen  map[string]int `json:"seen"`
	Big   int64          `json:"big"`
	When  time.Time      `json:"when"`
	Pad   string         `json:"pad"`
}

var confirm = graph.NewQuestion[string, string]("confirm")

const napTime = time.Second

// world is what the graphs act on. Once thawed, nothing recorded may happen again.
type world struct{ thawed bool }

// confirmed makes an effect and then asks. The key shows that IDs outlive a release.
func (w world) confirmed(ctx context.Context, what string) (string, error) {
	key, err := graph.Do(ctx, "reserve", func(context.Context) (string, error) {
		if w.thawed {
			return "", errors.New("a recorded effect was made again")
		}
		graph.Spend(ctx, "reservations", 1)
		return graph.IdempotencyKey(ctx), nil
	})
	if err == nil && key != graph.IdempotencyKey(ctx) {
		err = errors.New("the idempotency key has changed")
	}
	if err != nil {
		return "", err
	}
	answer, err := confirm.Ask(ctx, what)
	return what + "=" + answer, err
}

func (w world) asks(ctx context.Context, o *order) error {
	entry, err := w.confirmed(ctx, "ask")
	o.Log = append(o.Log, entry)
	return err
}

func single(name string, node graph.Node[order], opts ...graph.Option) *graph.Graph[order] {
	b := graph.New[order](name)
	b.AddNode(name, node, opts...)
	b.SetEntry(name)
	b.AddEdge(name, graph.End)
	return must(b.Compile(graph.Config{}))
}

func caller(sub *graph.Graph[order]) graph.Node[order] {
	return func(ctx context.Context, o *order) error {
		got, err := sub.Call(ctx, "sub", order{})
		o.Log = append(o.Log, got.Log...)
		return err
	}
}

func (w world) orders(store checkpoint.Store) (*graph.Graph[order], graph.Input[string]) {
	b := graph.New[order]("orders")
	say := graph.AddInput(b, "say", func(o *order, text string) { o.Kind, o.Log = "", append(o.Log, text) })
	b.SetEntry("start")
	b.AddNode("start", func(_ context.Context, o *order) error {
		o.Seen[o.Kind]++
		if o.Count++; o.Kind == "long" {
			o.Pad = strings.Repeat(fmt.Sprint(o.Count%10), 1000)
		}
		return nil
	})
	b.AddNode("steady", func(_ context.Context, o *order) error {
		if w.thawed {
			return errors.New("a finished task ran again")
		}
		o.Log, o.Count = append(o.Log, "steady"), o.Count+10
		return nil
	})
	b.AddNode("shaky", func(_ context.Context, o *order) error {
		if !w.thawed {
			return errors.New("the service is down")
		}
		o.Log = append(o.Log, "shaky")
		return nil
	})
	b.AddNode("joined", func(_ context.Context, o *order) error { o.Log = append(o.Log, "joined"); return nil })
	b.AddNode("gate", func(context.Context, *order) error { return nil }, graph.PauseAfter())
	b.AddNode("nap", func(ctx context.Context, _ *order) error { return graph.Sleep(ctx, "nap", napTime) })
	b.AddNode("ask", w.asks)
	middle := single("middle", caller(single("inner", w.asks)))
	b.AddNode("nested", caller(middle), graph.Calls(middle.Untyped()))
	keep := func(o *order, out string) { o.Log = append(o.Log, out) }
	spare := graph.AddSent(b, "spare", w.confirmed, keep)
	work := graph.AddSent(b, "work", func(ctx context.Context, in string) (string, error) {
		switch in {
		case "y":
			return "", errors.New("not mine")
		case "z":
			return graph.ResultOf[string](ctx, "x")
		}
		return in, nil
	}, keep, graph.Fallback(spare, nil))

	targets := []string{"start", "steady", "shaky", "gate", "nap", "ask", "nested", "work", graph.End}
	b.AddConditionalEdges("start", graph.RouteFunc(func(_ context.Context, o order) ([]graph.Route, error) {
		switch o.Kind {
		case "long":
			return graph.To("start")[:min(1, 40-o.Count)], nil
		case "sent":
			x, y, z := work.Send("x"), work.Send("y"), work.Send("z")
			x.Key, y.Key, z.After = "x", "y", []string{"x", "y"}
			return []graph.Route{x, y, z}, nil
		}
		return graph.To(strings.Fields(o.Kind)...), nil
	}, targets...))
	b.AddEdge("gate", "shaky")
	b.AddJoin([]string{"steady", "shaky"}, "joined")
	for _, last := range []string{"joined", "nap", "ask", "nested", "work", "spare"} {
		b.AddEdge(last, graph.End)
	}
	return must(b.Compile(graph.Config{Store: store})), say
}

// desk is a team whose agent needs approval for a refund. Once thawed, its models
// have only the replies that come after the approval.
func (w world) desk(store checkpoint.Store) *graph.Graph[nodes.State] {
	type refund struct {
		Cents int `json:"cents"`
	}
	supervisor := modeltest.Call("delegate", map[string]string{"id": "r", "worker": "billing", "goal": "Refund order 1042"})
	agent := modeltest.Call("refund", refund{500})
	if w.thawed {
		supervisor, agent = modeltest.Call("finish", map[string]string{"forward": "r"}), modeltest.Text("Refunded.")
	}
	tool := nodes.NewTool("refund", "Refund an order", func(_ context.Context, r refund) (int, error) { return r.Cents, nil })
	team := nodes.Team{
		Supervisor: nodes.Supervisor{Model: modeltest.New(supervisor)},
		Workers: []nodes.Worker{{
			Name: "billing", Description: "Refunds",
			Agent: &nodes.Agent{Model: modeltest.New(agent), Tools: []nodes.Tool{tool.WithApproval()}},
		}},
	}
	return must(team.Compile(graph.Config{Store: store}))
}
