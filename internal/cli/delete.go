package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "delete ID...",
		Short:             "Delete runs for good, whatever their status",
		Long:              "Delete runs for good, with their histories. A live run has to be cancelled first.",
		Example:           "  reeve delete ticket-7 ticket-8",
		Args:              takes(1, anyNumber),
		ValidArgsFunction: a.completeRuns,
		RunE: a.onRuns(writing, func(ctx context.Context, runs runSource, ids []string) (refused error) {
			deleted := []string{}
			for _, id := range ids {
				if err := runs.Delete(ctx, id); err != nil {
					refused = errors.Join(refused, err)
				} else {
					deleted = append(deleted, id)
				}
			}
			a.printBeside(refused, map[string]any{"deleted": deleted}, func() {
				for _, id := range deleted {
					a.out.Printf("Deleted %s\n", terminal.Line(id))
				}
			})
			return refused
		}),
	}
}
