package cli

import (
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
)

type serveFlags struct {
	serviceFlags
	addr   string
	config inspect.Config
}

func (a *app) serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve [TEAM.yaml...]",
		Short: "Serve the web page and the API, and keep teams' runs going",
		Long: `Serve the web page and the API, and print the address. The teams named can be
started from there, and their runs go on by themselves after a crash, an answer
or a timer. Runs of any other graph can be read, answered and forked.

While it holds a store file, other reeve commands reach that with --server URL.
Any address but loopback needs a token in ` + tokenVariable + `.`,
		Example: `  reeve serve team.yaml
  reeve serve --db runs.db --read-only
  REEVE_TOKEN=... reeve serve team.yaml --addr :7338 --host reeve.internal`,
		ValidArgsFunction: completeTeam,
		RunE:              a.action(func(ctx context.Context, paths []string) error { return a.serve(ctx, paths, &flags) }),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.addr, "addr", inspect.DefaultAddr, "listen on `HOST:PORT`")
	cmd.Flags().StringArrayVar(&flags.config.Hosts, "host", nil, "a `name` under which browsers may reach the server (repeatable)")
	cmd.Flags().BoolVar(&flags.config.ReadOnly, "read-only", false, "change nothing and run nothing")
	cmd.Flags().BoolVar(&flags.config.Background, "detach", false, "run nothing here, and leave the work to 'reeve worker'")
	return cmd
}

func (a *app) serve(ctx context.Context, paths []string, flags *serveFlags) error {
	config, need := flags.config, creating
	if config.ReadOnly {
		need = reading
	}
	if config.Background && !a.place.isPostgres() {
		return badUsage("--detach leaves the work to workers, which need --db postgres://...")
	}
	works := !config.ReadOnly && !config.Background && len(paths) > 0
	graphs, err := a.openService(ctx, paths, &flags.serviceFlags, need, works)
	if err != nil {
		return err
	}
	config.Store, config.Token = a.store, os.Getenv(tokenVariable)
	handler, err := inspect.New(config, graphs...)
	if err != nil {
		return badUsage("%w", err)
	}
	group, ctx := errgroup.WithContext(a.traced(ctx, slog.Default()))
	group.Go(func() error {
		listening := false
		err := handler.ListenAndServe(ctx, flags.addr, func(url string) {
			listening = true
			a.print(map[string]any{"url": url, "graphs": namesOf(graphs)}, func() { a.out.Printf("%s\n", url) })
			a.log.Printf("Serving %s at %s until Ctrl-C.\n", a.place.storeName(), url)
			if works {
				group.Go(func() error {
					return graph.Serve(handler.Observe(ctx), graph.ServeConfig{}, graphs...)
				})
			}
		})
		if err != nil && !listening {
			return badUsage("%w\n--addr sets the address, and %s the token.", err, tokenVariable)
		}
		return err
	})
	return group.Wait()
}
