// Package evals measures a team on cases, and replays stored runs as tests.
//
// A [Case] is a request for the team or a brief for one worker; [ReadFile] reads
// them from JSON Lines. [Run] scores routing and merging with the workers stubbed,
// and each worker alone on its briefs. It can also compare the team with one agent
// that holds all its tools. The [Report] prints as text and encodes as JSON.
//
// [Replay] runs a stored run again with no model and no tool, and fails the test if
// a request to a model has changed.
package evals
