// Package playback fixes how the effects of model calls and tool calls are named,
// so that a stored run can be played back without making them.
package playback

// The starts of those names. A model's goes on with the agent and a hash of the
// request; a tool's with the tool, a hash of its arguments, and how often the
// agent has made that same call.
const (
	Model = "model "
	Tool  = "tool "
)
