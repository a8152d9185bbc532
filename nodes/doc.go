// Package nodes has agents, their tools, and teams of workers under a supervisor.
//
// A [Tool] is a function that a model may call. An [Agent] is a model with
// instructions and tools; [AgentNode] makes it a node of any graph. A [Team] is
// a set of [Worker] values, each an agent, a Go function, a graph or another
// team, and a supervisor that hands them subtasks and merges their reports.
//
// A team is an ordinary graph. [Team.Compile] gives one on the ready-made
// [State], and [AddTeam] adds the same nodes to a graph on your own state.
//
// Every model call, tool call, gate verdict and budget check is an effect, so a
// resumed run takes the same path and repeats no call that was recorded. All
// settings are plain structs whose zero values are safe.
package nodes
