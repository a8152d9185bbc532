package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) historyCommand() *cobra.Command {
	var full bool
	cmd := &cobra.Command{
		Use:   "history ID",
		Short: "List a run's steps, with what each changed",
		Example: `  reeve history ticket-7
  reeve history ticket-7 --full`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE: a.onRuns(reading, func(ctx context.Context, runs runSource, args []string) error {
			show := summary
			if full {
				show = terminal.Line
			}
			checkpoints := []graph.Checkpoint{}
			for c, err := range runs.History(ctx, args[0]) {
				switch {
				case err != nil:
					return err
				case a.json:
					checkpoints = append(checkpoints, c)
				case a.out.Err() != nil:
					return nil
				default:
					a.printCheckpoint(c, show)
				}
			}
			a.print(checkpoints, func() {})
			return nil
		}),
	}
	cmd.Flags().BoolVar(&full, "full", false, "do not shorten long values")
	return cmd
}

func (a *app) printCheckpoint(c graph.Checkpoint, show func(string) string) {
	a.out.Printf("Step %d  %s  %s\n", c.Step, clock(c.Time), terminal.Line(cmp.Or(tally(nodesOf(c.Tasks)), c.Cause)))
	t := newTable(a.out, "  ")
	for _, answer := range c.Answers {
		t.row("answer", answer.Question+" "+show(jsonText(answer.Value))+" by "+cmp.Or(answer.By, "someone"))
	}
	for _, task := range c.Tasks {
		if task.Error != "" {
			t.row("error", task.Path+": "+show(task.Error))
		}
	}
	for _, change := range c.Changes {
		t.row(change.Op, strings.TrimSpace(change.Path+" "+show(jsonText(change.Value))))
	}
	for _, route := range c.Routes {
		edge := route.From + " -> " + route.To
		if route.Reason != "" {
			edge += " (" + show(route.Reason) + ")"
		}
		t.row("route", edge)
	}
	t.Flush()
}
