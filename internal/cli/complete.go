package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/terminal"
)

// completeRun offers the newest runs' IDs for a command's first argument.
func (a *app) completeRun(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeRuns(cmd, args, prefix)
}

func (a *app) completeRuns(cmd *cobra.Command, _ []string, prefix string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	const enough = 200
	if a.place.settle() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	runs, err := a.openRuns(cmd.Context(), reading)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for info, err := range runs.List(cmd.Context(), checkpoint.Query{}) {
		if err != nil || len(offers) == enough {
			break
		}
		// Completion scripts evaluate what they are offered, so offer only IDs that need no quotes.
		if strings.HasPrefix(info.ID, prefix) && terminal.Command(info.ID) == info.ID {
			offers = append(offers, cobra.CompletionWithDesc(info.ID, info.Status))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

func completeTeam(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
}
