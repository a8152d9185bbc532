package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
)

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [FILE]",
		Short: "Add the runs that export wrote",
		Long: `Add the runs that 'reeve export' wrote, from a file or standard input. A run whose
ID is in use is left as it is, so an import that stopped can be repeated.`,
		Example: `  reeve import ticket-7.jsonl --db debug.db
  reeve export --db runs.db | reeve import --db postgres://localhost/shop`,
		Args: takes(0, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			from := os.Stdin
			if len(args) > 0 && args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return badUsage("%w", err)
				}
				defer file.Close()
				from = file
			} else if isTerminal(from) {
				return badUsage("name the file to import, or pipe 'reeve export' in")
			}
			store, err := a.openStore(ctx, creating)
			if err != nil {
				return err
			}
			n, err := graph.NewRuns(store).Import(ctx, interruptibleReader{ctx, from})
			a.printBeside(err, map[string]any{"imported": n}, func() { a.out.Printf("Imported %s.\n", count(n, "run")) })
			return err
		}),
	}
}

// interruptibleReader lets Ctrl-C end a read from a pipe that has gone quiet.
type interruptibleReader struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptibleReader) Read(p []byte) (int, error) {
	data, err := interruptible(r.ctx, func() ([]byte, error) {
		buffer := make([]byte, len(p)) // An abandoned read must not fill p later.
		n, err := r.from.Read(buffer)
		return buffer[:n], err
	})
	return copy(p, data), err
}
