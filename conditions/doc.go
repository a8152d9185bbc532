// Package conditions provides routers for a graph's conditional edges.
//
// [CEL] and [CELAll] route by rules over the state, type-checked when the graph
// compiles. [Examples] learns from a few example requests for each target, with
// no model. [LLM] asks a model. Each abstains with [graph.ErrNoRoute] when it
// cannot decide, and [First] chains them so that the cheapest is tried first.
//
// Every router here is safe for concurrent use.
package conditions
