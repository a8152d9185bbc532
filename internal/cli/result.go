package cli

import (
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

// result is a run as --json gives it. The fields beside the run's own are set for a team.
type result struct {
	storedRun
	Answer  string        `json:"answer,omitempty"`
	Outcome nodes.Outcome `json:"outcome,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	Gaps    []string      `json:"gaps,omitempty"`
	Usage   nodes.Usage   `json:"usage,omitzero"`
	// Files holds the paths of the files that this command saved.
	Files []string `json:"files,omitempty"`
}

func newResult(run storedRun) result {
	s, _ := teamState(run)
	return result{storedRun: run, Answer: s.Answer, Outcome: s.Outcome, Reason: s.Reason, Gaps: s.Gaps, Usage: s.Usage}
}

// teamState reads the state of a run whose graph is a team, and is zero for any other.
func teamState(run storedRun) (nodes.State, bool) {
	state, ok := decodeExactly[nodes.State](run.State)
	if !ok || state.Turn == 0 && state.Values[originKey] == nil {
		return nodes.State{}, false
	}
	if run.Status != graph.Done && state.Outcome != "" {
		// A new turn has begun, but the state still tells of the one before.
		state = nodes.State{Request: state.Request, Turn: state.Turn + 1, Values: state.Values}
	}
	return state, true
}

// originKey names the value, in a team's state, that holds its origin. No model sees values.
const originKey = "reeve"

// origin is what resume needs to build a run's team again. It holds no secret.
type origin struct {
	// Team is the team file's absolute path.
	Team  string `json:"team"`
	Model string `json:"model,omitempty"`
}

// originOf is zero for a run that "reeve run" did not start.
func originOf(run storedRun) origin {
	state, _ := teamState(run)
	o, _ := decode[origin](state.Values[originKey])
	return o
}
