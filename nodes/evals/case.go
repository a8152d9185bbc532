package evals

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/nodes"
)

// Case is one request for the team, or one brief for a worker, and what should come of it.
type Case struct {
	// ID and Line, both optional, name the case in errors and reports.
	ID   string
	Line int

	// Request is the user's message. Set it or Brief.
	Request string
	// Brief is for the one worker in Workers, which runs alone, with its real tools.
	// Its Goal, Constraints, Expect and Inputs are used.
	Brief *nodes.Brief
	// Values sets each [nodes.Value] by name.
	Values map[string]json.RawMessage

	// Workers is who should get the request, in any order. Empty means nobody: the
	// request is out of scope. Nil leaves routing unscored.
	Workers []string
	// Contains must all be in the answer, or in the worker's output, and Excludes
	// must not. Case and the kind of white space do not matter.
	Contains, Excludes []string
	// Tools must all be asked for. For a request only the baseline checks it, since
	// stubbed workers have no tools.
	Tools []string

	// Reports is the output of each stubbed worker, by name.
	Reports map[string]string
	// Results is what a tool returns, by name, in place of being called.
	Results map[string]string
	// Approve names the tools whose calls are approved, and "review-plan" for plans.
	// All else that needs approval is refused.
	Approve []string
}

func (c Case) checksText() bool { return len(c.Contains)+len(c.Excludes) > 0 }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// check finds what is wrong with the case whatever the team.
func (c Case) check() error {
	switch {
	case c.Brief == nil && blank(c.Request):
		return errors.New(`it needs a "request", or a "brief" for one worker`)
	case c.Brief != nil && c.Request != "":
		return errors.New(`it has both a "request" and a "brief"; make them two cases`)
	case slices.ContainsFunc(slices.Concat(c.Contains, c.Excludes), blank):
		return errors.New(`"contains" and "excludes" cannot hold empty text`)
	case c.Brief == nil && c.Workers == nil && !c.checksText():
		return errors.New(`it expects nothing; add "worker" ("" if the request is out of scope) or "contains"`)
	case c.Brief == nil:
		return nil
	case blank(c.Brief.Goal):
		return errors.New(`the "brief" needs a goal`)
	case len(c.Workers) != 1:
		return errors.New(`a "brief" is for exactly one "worker"`)
	}
	return nil
}

// checkCases refuses a name that the team lacks, which would otherwise pass for a low score.
func checkCases(cases []Case, team nodes.Team) error {
	if len(cases) == 0 {
		return errors.New("evals: there are no cases")
	}
	var workers, tools []string
	for _, w := range team.Workers {
		workers = append(workers, w.Name)
	}
	eachAgent(team, func(a *nodes.Agent) {
		for _, tool := range a.Tools {
			tools = append(tools, tool.Name)
		}
	})
	var problems []error
	for i, c := range cases {
		err := cmp.Or(c.check(),
			known("worker", slices.Concat(c.Workers, slices.Sorted(maps.Keys(c.Reports))), workers),
			known("tool", slices.Concat(c.Tools, slices.Sorted(maps.Keys(c.Results))), tools),
			known("tool", c.Approve, append(slices.Clip(tools), nodes.ReviewPlan.Name())))
		if err != nil {
			problems = append(problems, fmt.Errorf("evals: %s: %w", caseName(i+1, c.Line, c.ID), err))
		}
	}
	return firstProblems(problems)
}

func known(kind string, names, valid []string) error {
	for _, name := range names {
		if !slices.Contains(valid, name) {
			return fmt.Errorf("the team has no %s %q%s", kind, name, suggest.Hint(name, valid))
		}
	}
	return nil
}

func caseName(number, line int, id string) string {
	name := fmt.Sprint("case ", number)
	if line > 0 {
		name = fmt.Sprint("line ", line)
	}
	if id != "" {
		name += " (" + quote(id) + ")"
	}
	return name
}

const maxProblems = 10

func firstProblems(problems []error) error {
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems], fmt.Errorf("evals: and %d more", more))
	}
	return errors.Join(problems...)
}
