// Package effectname makes and reads the names of the effects of agents, teams and
// routers. Stored runs hold these names, so they do not change.
package effectname

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
)

const hashSize = 16 // bytes, which are the 32 digits below

var (
	model = regexp.MustCompile(`(?s)^model (.*) [0-9a-f]{32}$`)
	tool  = regexp.MustCompile(`^tool (\S+) [0-9a-f]{32} \d+$`)
	try   = regexp.MustCompile(`^((?:work|gate) [\d.]+), try \d+$`)
)

// Hash is the part of a name that ties an effect to its inputs, so that changed
// inputs are never answered from the record.
func Hash(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(part)
		h.Write([]byte{0})
	}
	return hex.EncodeToString(h.Sum(nil)[:hashSize])
}

// ForModel names the call that an agent or a supervisor makes with this request.
func ForModel(agent string, request []byte) string { return "model " + agent + " " + Hash(request) }

// ForRouter names a model router's call. Unlike [Hash], it puts no NUL after the request.
func ForRouter(request []byte) string {
	sum := sha256.Sum256(request)
	return "model router " + hex.EncodeToString(sum[:hashSize])
}

// ToolCalls names one agent's tool calls, and counts those that are the same. Make one with make.
type ToolCalls map[string]int

// Next names a call. The name leaves out the conversation, so that a call which has
// taken effect is not made again just because the instructions changed during a pause.
func (made ToolCalls) Next(agent, tool string, arguments []byte) string {
	same := "tool " + tool + " " + Hash([]byte(agent), arguments)
	made[same]++
	return fmt.Sprint(same, " ", made[same])
}

// ForTry names the nth try at the effect named scope.
func ForTry(scope string, n int) string { return fmt.Sprintf("%s, try %d", scope, n) }

// Model reports whether the effect calls a model, and for which agent.
func Model(effect string) (agent string, ok bool) { return match(model, effect) }

// Tool reports whether the effect calls a tool, and which.
func Tool(effect string) (name string, ok bool) { return match(tool, effect) }

// Try reports whether the effect is one try of a worker or a gate. What the try
// does is recorded beside it, under the effect named scope.
func Try(effect string) (scope string, ok bool) { return match(try, effect) }

func match(pattern *regexp.Regexp, effect string) (string, bool) {
	if found := pattern.FindStringSubmatch(effect); found != nil {
		return found[1], true
	}
	return "", false
}
