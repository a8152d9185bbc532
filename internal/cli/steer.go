package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) forkCommand() *cobra.Command {
	var step int
	var name idFlag
	cmd := &cobra.Command{
		Use:   "fork ID",
		Short: "Copy a run up to a step, and print the copy's ID",
		Long: `Copy a run up to a step, and print the copy's ID. Nothing runs until the copy is
resumed. From that step on it makes its calls, and asks its questions, anew.`,
		Example: `  reeve fork ticket-7 --step 1 --id ticket-7b
  reeve resume ticket-7b`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRun,
	}
	cmd.Flags().IntVar(&step, "step", 0, "copy up to checkpoint `N` (default the newest)")
	cmd.Flags().Var(&name, "id", "the copy's `ID` (default a random one)")
	cmd.RunE = a.onRuns(writing, func(ctx context.Context, runs runSource, args []string) error {
		if !cmd.Flags().Changed("step") {
			source, err := runs.Load(ctx, args[0])
			if err != nil {
				return err
			}
			step = source.Step
		}
		fork, err := runs.Fork(ctx, args[0], step, name.orRandom())
		if err != nil {
			return err
		}
		a.print(newResult(fork), func() { a.out.Printf("%s\n", terminal.Line(fork.ID)) })
		if advice := a.adviceFor(fork); fork.Status == graph.Paused && advice.verb == "resume" {
			a.suggest("The copy is paused. To run it:", advice.command())
		}
		return nil
	})
	return cmd
}

func (a *app) pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "pause ID",
		Short:             "Stop a live run after its current step",
		Example:           "  reeve pause ticket-7 --server http://127.0.0.1:7338",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE:              a.signal(runSource.Pause, "will pause after its current step"),
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel ID",
		Short:             "End a run for good, and keep its history",
		Example:           "  reeve cancel ticket-7",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE:              a.signal(runSource.Cancel, "is being cancelled"),
	}
}

// signal sends a run a request that its owner, if it has one, heeds in its own time.
func (a *app) signal(send func(runSource, context.Context, string) error, whileLive string) runFunc {
	return a.onRuns(writing, func(ctx context.Context, runs runSource, args []string) error {
		if err := send(runs, ctx, args[0]); err != nil {
			return err
		}
		run, err := runs.Load(ctx, args[0])
		if err != nil {
			return err
		}
		standing := "is " + string(run.Status)
		if run.Status == graph.Running {
			standing = whileLive
		}
		a.print(newResult(run), func() { a.out.Printf("Run %s %s.\n", terminal.Line(run.ID), standing) })
		return nil
	})
}
