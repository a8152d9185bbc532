package cli

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) workerCommand() *cobra.Command {
	var flags serviceFlags
	var config cluster.Config
	cmd := &cobra.Command{
		Use:   "worker TEAM.yaml...",
		Short: "Carry on teams' runs from PostgreSQL, beside any other workers",
		Long: `Carry on teams' runs from PostgreSQL, beside any other workers: those that were
detached, answered, or left by a worker that stopped or died. On Ctrl-C or
SIGTERM it hands its runs over and exits.`,
		Example: `  export REEVE_DB=postgres://localhost/shop
  reeve worker team.yaml &
  reeve run team.yaml "Summarise the week" --detach`,
		Args:              takes(1, anyNumber),
		ValidArgsFunction: completeTeam,
		RunE: a.action(func(ctx context.Context, paths []string) error {
			if !a.place.isPostgres() {
				return badUsage("workers share a PostgreSQL database, so give --db postgres://...; for a store file, use 'reeve serve'")
			}
			if config.MaxRuns < 1 || config.Grace < 0 {
				return badUsage("--max-runs must be at least 1, and --grace not negative")
			}
			graphs, err := a.openService(ctx, paths, &flags, creating, true)
			if err != nil {
				return err
			}
			config.Ready = func() {
				names := namesOf(graphs)
				a.print(map[string]any{"graphs": names}, func() {})
				a.log.Printf("Working for %s on %s until Ctrl-C.\n", terminal.Line(strings.Join(names, ", ")), a.place.storeName())
			}
			return cluster.Serve(a.traced(ctx, slog.Default()), config, graphs...)
		}),
	}
	flags.addTo(cmd)
	cmd.Flags().IntVar(&config.MaxRuns, "max-runs", 64, "work on at most `N` runs at once")
	cmd.Flags().DurationVar(&config.Grace, "grace", 0, "how long runs may go on after the signal to stop")
	return cmd
}

// serviceFlags are what serve and worker share.
type serviceFlags struct {
	model string
	lease time.Duration
}

func (f *serviceFlags) addTo(cmd *cobra.Command) {
	addModelFlag(cmd, &f.model)
	cmd.Flags().DurationVar(&f.lease, "lease", 15*time.Second, "on PostgreSQL, how long a dead process keeps its runs")
}

// openService opens the teams and then the store, so that a bad file leaves no store behind.
func (a *app) openService(ctx context.Context, paths []string, flags *serviceFlags, need access, works bool) ([]graph.Untyped, error) {
	if flags.lease < time.Second {
		return nil, badUsage("--lease must be at least 1s")
	}
	files, err := a.openTeams(ctx, paths, flags.model, works)
	if err != nil {
		return nil, err
	}
	store, err := a.openStore(ctx, need, postgres.Lease(flags.lease))
	if err != nil {
		return nil, err
	}
	return compileTeams(files, store)
}

func namesOf(graphs []graph.Untyped) []string {
	names := make([]string, len(graphs))
	for i, g := range graphs {
		names[i] = g.Name()
	}
	return names
}
