package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
	"github.com/reeve-go/reeve/internal/suggest"
)

func (a *app) runsCommand() *cobra.Command {
	var query checkpoint.Query
	var limit uint
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the runs, newest first",
		Example: `  reeve runs
  reeve runs --status paused --json
  reeve runs --db postgres://localhost/shop --graph support --limit 20`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE: func(*cobra.Command, []string) error {
			if query.Status == "" {
				return nil
			}
			return checkStatus(query.Status)
		},
		RunE: a.onRuns(reading, func(ctx context.Context, runs runSource, _ []string) error {
			return a.listRuns(ctx, runs, query, limit)
		}),
	}
	cmd.Flags().StringVar(&query.Status, "status", "", "only runs with this `status`: "+strings.Join(statuses(), ", "))
	cmd.Flags().StringVar(&query.Graph, "graph", "", "only runs of the graph or team with this `name`")
	cmd.Flags().UintVar(&limit, "limit", 0, "at most `N` runs (default all)")
	completeStatus(cmd)
	return cmd
}

func (a *app) listRuns(ctx context.Context, runs runSource, query checkpoint.Query, limit uint) error {
	list := []api.Summary{}
	var damage error
	for info, err := range runs.List(ctx, query) {
		if errors.Is(err, graph.ErrDamaged) {
			damage = errors.Join(damage, err)
			continue
		}
		if err != nil {
			return err
		}
		if list = append(list, api.Summarize(info)); uint(len(list)) == limit {
			break
		}
	}
	a.print(list, func() {
		if len(list) == 0 {
			a.log.Printf("No runs.\n")
			return
		}
		t := newTable(a.out, "")
		t.row("ID", "GRAPH", "STATUS", "STEP", "UPDATED")
		for _, run := range list {
			t.row(run.ID, run.Graph, statusText(run.Status, run.Leased), run.Step, clock(run.Updated))
		}
		t.Flush()
	})
	return damage
}

func statuses() []string {
	return []string{string(graph.Running), string(graph.Paused), string(graph.Done), string(graph.Failed), string(graph.Cancelled)}
}

func checkStatus(status string) error {
	if slices.Contains(statuses(), status) {
		return nil
	}
	return badUsage("--status is one of %s, not %q%s", strings.Join(statuses(), ", "), status, suggest.Hint(status, statuses()))
}

func completeStatus(cmd *cobra.Command) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(statuses(), cobra.ShellCompDirectiveNoFileComp)))
}
