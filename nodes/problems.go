package nodes

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/suggest"
)

// ConfigError holds every problem in a [Team] or an [Agent].
type ConfigError struct{ Problems []Problem }

// Problem is one mistake in the settings.
type Problem struct {
	// Field is the path in Go, such as "Workers[1].Agent.Tools[0].Schema". It is empty for the whole.
	Field   string
	Message string
}

// Error has a line for each problem.
func (e *ConfigError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = "nodes: " + strings.TrimPrefix(p.Field+": ", ": ") + p.Message
	}
	return strings.Join(lines, "\n")
}

// checker collects the problems under one path.
type checker struct {
	found *[]Problem
	path  string
	// needPrices is set under a team with a cost budget.
	needPrices bool
}

func (c checker) in(field string) checker {
	c.path = strings.Trim(c.path+"."+field, ".")
	return c
}

func (c checker) at(field string, i int) checker { return c.in(fmt.Sprintf("%s[%d]", field, i)) }

func (c checker) add(field, format string, args ...any) {
	*c.found = append(*c.found, Problem{c.in(field).path, fmt.Sprintf(format, args...)})
}

func (c checker) check(field string, err error) {
	if err != nil {
		c.add(field, "%v", err)
	}
}

func (c checker) err() error {
	if len(*c.found) == 0 {
		return nil
	}
	return graph.Permanent(&ConfigError{*c.found})
}

func (c checker) name(field, name string) {
	if !chat.ValidToolName(name) {
		c.add(field, "%q must be 1 to 64 letters, digits, _ or -", name)
	}
}

func (c checker) worker(field, name string, workers []string) {
	if !slices.Contains(workers, name) {
		c.add(field, "there is no worker %q%s", name, suggest.Hint(name, workers))
	}
}

func (c checker) model(field string, m llms.Model) {
	if chat.IsNil(m) {
		c.add(field, "is nil")
	}
}

func (c checker) price(field string, p *Price) {
	switch {
	case p == nil && c.needPrices:
		c.add(field, "is missing, so the cost budget cannot be kept; a free model has a price of zero")
	case p != nil && (!(p.Input >= 0 && p.Output >= 0) || math.IsInf(p.Input+p.Output, 0)):
		c.add(field, "must be finite and not negative")
	}
}

// oneOf reports unless exactly one of the choices is set.
func (c checker) oneOf(choices string, set ...bool) {
	if len(slices.DeleteFunc(set, func(is bool) bool { return !is })) != 1 {
		c.add("", "set exactly one of %s", choices)
	}
}

func notNegative[N ~int | ~int64](c checker, field string, n N) {
	if n < 0 {
		c.add(field, "must not be negative")
	}
}

func checkRouter[S any](c checker, r graph.Router[S], workers []string) {
	if r == nil {
		return
	}
	edges, err := r.Edges()
	c.check("Router", err)
	for _, edge := range edges {
		c.worker("Router", edge.To, workers)
	}
}
