// Package effectname reads the names of the effects that agents, teams and routers
// make. Stored runs hold these names, so they do not change.
package effectname

import (
	"regexp"

	"github.com/reeve-go/reeve/internal/playback"
)

var (
	model = regexp.MustCompile(`(?s)^` + playback.Model + `(.*) [0-9a-f]{32}$`)
	tool  = regexp.MustCompile(`^` + playback.Tool + `(\S+) [0-9a-f]{32} \d+$`)
	try   = regexp.MustCompile(`^((?:work|gate) [\d.]+), try \d+$`)
)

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
