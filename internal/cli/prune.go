package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
)

func (a *app) pruneCommand() *cobra.Command {
	var config graph.PruneConfig
	var statuses []string
	cmd := &cobra.Command{
		Use:   "prune {--older-than AGE | --status STATUS | --keep N}",
		Short: "Delete finished runs, or cut their histories",
		Long: `Delete the finished runs that meet every condition or, with --keep, cut their
histories instead. A run that is running or paused is never touched, a failed
one only if --status says so, and a fork loses nothing with its source.`,
		Example: `  reeve prune --older-than 30d --dry-run
  reeve prune --status cancelled,failed --graph support
  reeve prune --keep 10 && reeve compact`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.Var((*age)(&config.OlderThan), "older-than", "only runs last written this long ago, such as 36h or 30d")
	flags.StringSliceVar(&statuses, "status", nil, "only runs with these `statuses`: done, cancelled, failed (default the first two)")
	flags.IntVar(&config.Keep, "keep", 0, "keep each run, with its newest `N` checkpoints")
	flags.StringVar(&config.Graph, "graph", "", "only runs of the graph or team with this `name`")
	flags.BoolVar(&config.DryRun, "dry-run", false, "list what would go, and change nothing")
	completeStatus(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, status := range statuses {
			if s := graph.Status(status); s != graph.Done && s != graph.Cancelled && s != graph.Failed {
				return fmt.Errorf("--status is done, cancelled or failed, not %q; an unfinished run is never pruned", status)
			}
			config.Statuses = append(config.Statuses, graph.Status(status))
		}
		// An unset shell variable must not widen what is deleted.
		switch {
		case flags.Changed("keep") && config.Keep < 1:
			return errors.New("--keep must be at least 1")
		case flags.Changed("graph") && config.Graph == "", flags.Changed("status") && len(statuses) == 0:
			return errors.New("--graph and --status must not be empty")
		case config.OlderThan == 0 && config.Keep == 0 && len(statuses) == 0:
			return errors.New("say what to prune with --older-than, --status or --keep")
		}
		return nil
	}
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error { return a.prune(ctx, config) })
	return cmd
}

func (a *app) prune(ctx context.Context, config graph.PruneConfig) error {
	need, verb := writing, "Pruned"
	if config.DryRun {
		need, verb = reading, "Would prune"
	}
	runs, err := a.openRuns(ctx, need)
	if err != nil {
		return err
	}
	pruned, err := runs.Prune(ctx, config)
	a.printBeside(err, map[string]any{"pruned": append([]graph.Pruned{}, pruned...), "dry_run": config.DryRun}, func() {
		t := newTable(a.out, "")
		for _, run := range pruned {
			what := count(run.Records, "old record")
			if run.Deleted {
				what = "the whole run"
			}
			t.row(run.ID, run.Graph, run.Status, what)
		}
		t.Flush()
		a.out.Printf("%s %s.\n", verb, count(len(pruned), "run"))
	})
	return err
}

// age is a duration that may also be in days or weeks.
type age time.Duration

func (d *age) Type() string { return "AGE" }

func (d *age) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *age) Set(text string) error {
	const day = 24 * time.Hour
	parsed, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		number, ok := strings.CutSuffix(text, suffix)
		if n, bad := strconv.ParseFloat(number, 64); ok && bad == nil && n >= 0 && n*float64(unit) < math.MaxInt64 {
			parsed, err = time.Duration(n*float64(unit)), nil
		}
	}
	if err != nil || parsed < 0 {
		return errors.New("give an age such as 90m, 36h, 30d or 2w")
	}
	// To the library zero means no condition, but here it was asked for.
	*d = age(max(parsed, 1))
	return nil
}
