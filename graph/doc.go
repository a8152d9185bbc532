// Package graph runs durable, typed state graphs.
//
// A [Builder] takes nodes, which are functions that change your state struct, and
// the edges between them. [Builder.Compile] checks it all and gives a [Graph].
// [Graph.Start] then runs it in steps: the tasks of a step run together, their
// changes merge, the edges pick the next tasks, and a checkpoint goes to disk
// before those begin. So a run can pause, fail or be killed at any point, and
// [Graph.Resume] carries it on, in this process or another.
//
// A task that did not finish runs again from its top. Three things make that safe:
//
//   - [Do] records a call's result, so that the call is not made again.
//   - [Question.Ask] pauses the run until a person answers.
//   - [Graph.Call] runs a subgraph, which goes on from where it stopped.
//
// [Observe] and [Stream] follow a run as it works. [Runs] reads and steers stored
// runs without their Go types, and [Serve] keeps them going in the background.
package graph
