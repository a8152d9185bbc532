package evals

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrBelowThreshold is wrapped by [Report.Err].
var ErrBelowThreshold = errors.New("below the threshold")

// Report is what [Run] found. It encodes as JSON, and [Report.String] is its text.
type Report struct {
	// Passed says that [Report.Err] is nil.
	Passed    bool    `json:"passed"`
	Threshold float64 `json:"threshold"`
	// Score counts the cases that met all that they expect, and Errors those that broke down.
	Score
	Errors int `json:"errors"`

	// Routing scores the requests that name workers, and Merging those that check the answer.
	Routing Score `json:"routing,omitzero"`
	Merging Score `json:"merging,omitzero"`
	// Workers scores each worker that has briefs.
	Workers map[string]Score `json:"workers"`
	// Confusion counts requests by who should have got them, and then by who did.
	// Several workers are joined by "+", none is "(none)", and a breakdown is "(error)".
	Confusion map[string]map[string]int `json:"confusion"`
	// Routers splits Routing by [Result.DecidedBy].
	Routers map[string]Score `json:"routers"`
	// Usage leaves out the baseline's.
	Usage Usage `json:"usage"`

	Baseline *Baseline `json:"baseline,omitempty"`
	// Results has one for each case, in order.
	Results []Result `json:"results"`
}

// Score is how many of some cases were right.
type Score struct {
	Correct int `json:"correct"`
	Total   int `json:"total"`
	// Accuracy is from 0 to 1, and 0 with no cases.
	Accuracy float64 `json:"accuracy"`
}

func (s Score) with(correct bool) Score {
	if s.Total++; correct {
		s.Correct++
	}
	s.Accuracy = float64(s.Correct) / float64(s.Total)
	return s
}

// Usage is what calls of models took.
type Usage struct {
	Calls        int   `json:"calls"`
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// Cost is that of the calls that have a price.
	Cost float64 `json:"cost,omitempty"`
	// Estimated says that a model reported no usage, so some tokens are a guess.
	Estimated bool `json:"estimated,omitempty"`
}

func (u *Usage) add(more Usage) {
	u.Calls += more.Calls
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.Cost += more.Cost
	u.Estimated = u.Estimated || more.Estimated
}

// Baseline compares the whole team with one agent, on the same requests and checks.
type Baseline struct {
	Team  Side `json:"team"`
	Agent Side `json:"agent"`
}

// Side is one side of a [Baseline].
type Side struct {
	Score
	Usage   Usage    `json:"usage"`
	Results []Result `json:"results"`
}

func (s *Side) add(r Result) {
	if !r.Unscored {
		s.Score = s.with(r.Passed)
	}
	s.Usage.add(r.Usage)
	s.Results = append(s.Results, r)
}

// Result is what came of one case.
type Result struct {
	// Case counts from 1.
	Case int    `json:"case"`
	Line int    `json:"line,omitempty"`
	ID   string `json:"id,omitempty"`
	// Request is set, or else Brief, which is the goal.
	Request string `json:"request,omitempty"`
	Brief   string `json:"brief,omitempty"`

	Passed bool `json:"passed"`
	// Problems holds each expectation that was not met, and Error why the run broke down.
	Problems []string `json:"problems,omitempty"`
	Error    string   `json:"error,omitempty"`
	// Unscored says that a baseline had nothing to judge by: no tools, and no text to look for.
	Unscored bool `json:"unscored,omitempty"`

	// Expected and Workers are who should have got the work, and who got a request.
	Expected []string `json:"expected,omitempty"`
	Workers  []string `json:"workers,omitempty"`
	// DecidedBy is "rule", "router", "plan", "model" or "nothing", or several joined
	// by "+". The routers of package conditions are told apart, as in "router (examples)".
	DecidedBy string `json:"decided_by,omitempty"`
	Answer    string `json:"answer,omitempty"`
	// Tools holds those that a model asked for, whether or not they were approved.
	Tools []string `json:"tools,omitempty"`
	// Approved and Refused hold what needed approval, once for each time.
	Approved []string `json:"approved,omitempty"`
	Refused  []string `json:"refused,omitempty"`
	// Question is one for a person, with which the run ended.
	Question string `json:"question,omitempty"`
	Usage    Usage  `json:"usage,omitzero"`
}

func (r Result) routedWell() bool { return slices.Equal(r.Workers, r.Expected) }

func (r Result) judged() Result {
	if r.Error != "" {
		r.Problems = nil // They only follow from it.
	}
	r.Passed = r.Error == "" && len(r.Problems) == 0 && !r.Unscored
	return r
}

const nobody, breakdown = "(none)", "(error)"

func label(workers []string) string {
	if len(workers) == 0 {
		return nobody
	}
	return strings.Join(workers, "+")
}

func summarise(cases []Case, results []caseResults, cfg Config) *Report {
	r := &Report{Threshold: cfg.Threshold, Workers: map[string]Score{}, Routers: map[string]Score{}, Confusion: map[string]map[string]int{}}
	if cfg.Baseline {
		r.Baseline = new(Baseline)
	}
	for i, result := range results {
		r.add(cases[i], result.Result)
		if result.team != nil {
			r.Baseline.Team.add(*result.team)
			r.Baseline.Agent.add(*result.agent)
		}
	}
	r.Passed = r.Err() == nil
	return r
}

func (r *Report) add(c Case, result Result) {
	r.Results, r.Score = append(r.Results, result), r.with(result.Passed)
	r.Usage.add(result.Usage)
	ran, expected, got := result.Error == "", label(result.Expected), label(result.Workers)
	if !ran {
		r.Errors, got = r.Errors+1, breakdown
	}
	if c.Brief != nil {
		r.Workers[expected] = r.Workers[expected].with(result.Passed)
		return
	}
	if c.checksText() {
		r.Merging = r.Merging.with(ran && len(c.textProblems(result.Answer)) == 0)
	}
	if c.Workers == nil {
		return
	}
	r.Routing, r.Routers[result.DecidedBy] = r.Routing.with(got == expected), r.Routers[result.DecidedBy].with(got == expected)
	if r.Confusion[expected] == nil {
		r.Confusion[expected] = map[string]int{}
	}
	r.Confusion[expected][got]++
}

type namedScore struct {
	name string
	Score
}

// scores returns those that the threshold applies to.
func (r *Report) scores() []namedScore {
	scores := []namedScore{{"routing", r.Routing}, {"merging", r.Merging}}
	for _, name := range slices.Sorted(maps.Keys(r.Workers)) {
		scores = append(scores, namedScore{"worker " + name, r.Workers[name]})
	}
	return slices.DeleteFunc(scores, func(s namedScore) bool { return s.Total == 0 })
}

// Err wraps [ErrBelowThreshold] if routing, merging or any worker is below the
// threshold. Whatever the threshold, it is also an error if every case broke down.
// The baseline does not count.
func (r *Report) Err() error {
	var low []string
	for _, s := range r.scores() {
		if s.Accuracy < r.Threshold {
			low = append(low, fmt.Sprintf("%s has %d of %d (%s)", s.name, s.Correct, s.Total, percent(s.Accuracy)))
		}
	}
	switch {
	case len(low) > 0:
		return fmt.Errorf("evals: %w of %s: %s", ErrBelowThreshold, percent(r.Threshold), strings.Join(low, ", "))
	case r.Errors == r.Total:
		return errors.New("evals: no case ran to its end")
	}
	return nil
}
