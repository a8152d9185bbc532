package cli

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/nodes/evals"
)

func (a *app) evalCommand() *cobra.Command {
	var config evals.Config
	var model string
	cmd := &cobra.Command{
		Use:   "eval TEAM.yaml CASES",
		Short: "Measure a team's routing, merging and workers on cases",
		Long: `Measure a team on cases in JSON Lines, from a file or with "-" from standard input:

  {"request": "Where is my parcel?", "worker": "orders"}

Routing and merging are scored with the workers stubbed, and each worker alone on
its briefs. Below the threshold it exits with 1. It uses no store.`,
		Example: `  reeve eval team.yaml cases.jsonl --threshold 0.9
  reeve eval team.yaml cases.jsonl --baseline --json`,
		Args: takes(2, 2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			cases, err := readCases(ctx, args[1])
			if err != nil {
				return badUsage("%w", err)
			}
			return a.evaluate(a.traced(ctx, nil), args[0], model, cases, config)
		}),
	}
	addModelFlag(cmd, &model)
	flags := cmd.Flags()
	flags.Float64Var(&config.Threshold, "threshold", 0, "the `accuracy`, from 0 to 1, that routing, merging and each worker must reach")
	flags.BoolVar(&config.Baseline, "baseline", false, "compare the team with one agent that holds all its tools")
	flags.BoolVar(&config.RealTools, "real-tools", false, "let the baseline call the tools")
	flags.IntVar(&config.Parallel, "parallel", 4, "run `N` cases at once")
	flags.DurationVar(&config.Timeout, "timeout", 5*time.Minute, "the time for each case")
	return cmd
}

func readCases(ctx context.Context, path string) ([]evals.Case, error) {
	if path == "-" {
		return interruptible(ctx, func() ([]evals.Case, error) { return evals.Read(os.Stdin) })
	}
	return evals.ReadFile(path)
}

func (a *app) evaluate(ctx context.Context, path, model string, cases []evals.Case, config evals.Config) error {
	file, unloaded := a.loadTeam(ctx, path, model)
	if unloaded != nil {
		// Rules and examples may settle every case, and those need no key.
		var err error
		if config.Baseline || slices.ContainsFunc(cases, func(c evals.Case) bool { return c.Brief != nil }) {
			return unloaded
		}
		if file, err = outlineTeam(path, model); err != nil {
			return unloaded
		}
	}
	shown := time.Now()
	config.Progress = func(done, total int) {
		if time.Since(shown) >= 2*time.Second {
			shown = time.Now()
			a.log.Printf("  %d of %s\n", done, count(total, "case"))
		}
	}
	report, err := evals.Run(ctx, file.Team, cases, config)
	switch {
	case report == nil:
		return badUsage("%w", err)
	case unloaded != nil && report.Errors > 0 && err == nil:
		return unloaded
	}
	a.print(report, func() { a.printText(report.String()) })
	if err == nil && report.Err() != nil {
		return exitWith(exitFailed) // The report ends by saying why.
	}
	return err
}
