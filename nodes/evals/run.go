package evals

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

// Config says how to evaluate. The zero value is ready.
type Config struct {
	// Threshold is the accuracy, from 0 to 1, that routing, merging and each worker must reach.
	Threshold float64
	// Parallel is how many cases run at once. The default is 4.
	Parallel int
	// Timeout limits each run of a case. The default is 5 minutes.
	Timeout time.Duration

	// Baseline also gives each request to the whole team, its workers' models
	// included, and to one agent that holds all the team's tools and instructions.
	Baseline bool
	// BaselineModel is that agent's, at BaselinePrice. The default is the
	// supervisor's model, or else the first worker's.
	BaselineModel llms.Model
	BaselinePrice *nodes.Price
	// RealTools lets both sides of the baseline call the tools. Without it a tool
	// returns the case's result for it, or the case's report for its worker.
	RealTools bool

	// Progress, if set, is called after each case, on the goroutine that called [Run].
	Progress func(done, total int)
}

// Run evaluates the team, which it leaves unchanged. A case that fails, panics or
// times out counts as wrong. The error is for a mistake in the team, the cases or
// cfg, found before anything runs, or else it is that of ctx, and comes with a
// report in which the unfinished cases are wrong. For the verdict see [Report.Err].
func Run(ctx context.Context, team nodes.Team, cases []Case, cfg Config) (*Report, error) {
	if err := cmp.Or(cfg.check(), team.Validate()); err != nil {
		return nil, err
	}
	if err := checkCases(cases, team); err != nil {
		return nil, err
	}
	e, err := newEvaluator(team, cfg)
	if err != nil {
		return nil, err
	}
	results, next, finished := make([]caseResults, len(cases)), make(chan int, len(cases)), make(chan struct{}, len(cases))
	for i := range cases {
		next <- i
	}
	close(next)
	for range min(cmp.Or(cfg.Parallel, 4), len(cases)) {
		go func() {
			for i := range next {
				results[i] = e.evaluate(ctx, i+1, cases[i])
				finished <- struct{}{}
			}
		}()
	}
	for done := range cases {
		if <-finished; cfg.Progress != nil && ctx.Err() == nil {
			cfg.Progress(done+1, len(cases))
		}
	}
	report := summarise(cases, results, cfg)
	if ctx.Err() != nil {
		return report, fmt.Errorf("evals: %w", context.Cause(ctx))
	}
	return report, nil
}

func (cfg Config) check() error {
	switch {
	case !(cfg.Threshold >= 0 && cfg.Threshold <= 1):
		return fmt.Errorf("evals: the threshold is %v; it must be from 0 to 1, such as 0.9 for 90%%", cfg.Threshold)
	case cfg.Parallel < 0:
		return fmt.Errorf("evals: %d cases cannot run at once; it must be 1 or more", cfg.Parallel)
	case cfg.Timeout < 0:
		return fmt.Errorf("evals: the timeout %v is negative", cfg.Timeout)
	}
	return nil
}

// evaluator holds the forms of a team that cases run on.
type evaluator struct {
	stubbed, alone *graph.Graph[nodes.State]
	baseline       *baseline
	timeout        time.Duration
}

// caseResults has team and agent only for a request with a baseline.
type caseResults struct {
	Result
	team, agent *Result
}

func newEvaluator(team nodes.Team, cfg Config) (e evaluator, err error) {
	graphs := graph.Config{Store: checkpoint.NewMemory()}
	e.timeout = cmp.Or(cfg.Timeout, 5*time.Minute)
	if e.stubbed, err = stubbed(team).Compile(graphs); err == nil {
		e.alone, err = alone(team).Compile(graphs)
	}
	if err == nil && cfg.Baseline {
		e.baseline, err = newBaseline(team, cfg, graphs)
	}
	return e, err
}

func (e evaluator) evaluate(ctx context.Context, number int, c Case) caseResults {
	begin := func() *trial {
		r := Result{Case: number, Line: c.Line, ID: c.ID, Request: c.Request, Expected: sortedSet(c.Workers)}
		if c.Brief != nil {
			r.Brief = c.Brief.Goal
		}
		return &trial{Case: c, timeout: e.timeout, result: r}
	}
	if c.Brief != nil {
		return caseResults{Result: begin().brief(ctx, e.alone)}
	}
	results := caseResults{Result: begin().route(ctx, e.stubbed)}
	if e.baseline != nil {
		results.team, results.agent = new(e.baseline.runTeam(ctx, begin())), new(e.baseline.runAgent(ctx, begin()))
	}
	return results
}
