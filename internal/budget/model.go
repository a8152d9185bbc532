package budget

import (
	"context"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/notes"
)

// ChargeModel spends a model call's tokens and its cost, in the unit of [Cost], and notes the call.
func ChargeModel(ctx context.Context, call notes.Model, cost int64) {
	graph.Spend(ctx, "input_tokens", call.InputTokens)
	graph.Spend(ctx, "output_tokens", call.OutputTokens)
	Spend(ctx, Tokens, call.InputTokens+call.OutputTokens)
	Spend(ctx, Cost, cost)
	call.Cost = Cost.Plain(cost)
	graph.AddNote(ctx, notes.ModelName, call)
}
