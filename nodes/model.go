package nodes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/effectname"
	"github.com/reeve-go/reeve/internal/notes"
)

type pricedModel struct {
	model llms.Model
	price *Price
}

// modelCaller makes the model calls of an agent or a supervisor.
type modelCaller struct {
	agent   string
	models  []pricedModel // Each takes a call that those before it failed.
	stream  bool
	timeout time.Duration
}

// call records only the reply, under a hash of the request: a changed request is a new effect.
func (c modelCaller) call(ctx context.Context, request chat.Request) (chat.Reply, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return chat.Reply{}, fmt.Errorf("nodes: %s: %w", c.agent, err)
	}
	return budget.Do(ctx, effectname.ForModel(c.agent, encoded), func(ctx context.Context) (chat.Reply, error) {
		var errs []error
		permanent := true
		for i, m := range c.models {
			if i > 0 {
				if err := budget.Check(ctx, "fallback"); err != nil {
					return chat.Reply{}, err
				}
			}
			reply, err := c.ask(ctx, m, request, len(encoded))
			if err == nil || ctx.Err() != nil {
				return reply, err
			}
			errs, permanent = append(errs, err), permanent && chat.IsPermanent(err)
		}
		err := fmt.Errorf("nodes: the model of %s: %w", c.agent, errors.Join(errs...))
		if permanent {
			err = graph.Permanent(err)
		}
		return chat.Reply{}, err
	})
}

// bytesPerToken stands in for a model that reports no usage, so that budgets still hold.
const bytesPerToken = 4

func (c modelCaller) ask(ctx context.Context, m pricedModel, request chat.Request, requestSize int) (chat.Reply, error) {
	if c.stream {
		request.OnToken = func(text string) { graph.Emit(ctx, notes.TokenName, notes.Token{Agent: c.agent, Text: text}) }
	}
	limited, cancel := withTimeout(ctx, c.timeout)
	defer cancel()
	reply, err := chat.Call(limited, m.model, request)

	info := chat.Identify(m.model)
	note := notes.Model{Agent: c.agent, Provider: info.Provider, Model: info.Name, StopReason: reply.StopReason}
	if err != nil {
		note.Error = errorDetail(err)
	} else if reply.Usage.Total() <= 0 {
		note.Estimated = true
		reply.Usage = chat.Usage{Input: int64(requestSize / bytesPerToken), Output: int64(exchange{reply.Message()}.size() / bytesPerToken)}
	}
	note.InputTokens, note.OutputTokens = max(reply.Usage.Input, 0), max(reply.Usage.Output, 0)
	var cost int64
	if m.price != nil {
		cost = nanos((float64(note.InputTokens)*m.price.Input + float64(note.OutputTokens)*m.price.Output) / 1e6)
	}
	budget.ChargeModel(ctx, note, cost)
	return reply, err
}

// nanos is money as meters count it.
func nanos(money float64) int64 { return int64(math.Round(min(money, 1e9) * 1e9)) }
