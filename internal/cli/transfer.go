package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) exportCommand() *cobra.Command {
	var to destination
	cmd := &cobra.Command{
		Use:   "export [ID...]",
		Short: "Write runs as JSON Lines",
		Long:  "Write the runs named, or every run, as JSON Lines for 'reeve import', each with its whole history.",
		Example: `  reeve export ticket-7 --out ticket-7.jsonl
  reeve export --db runs.db | reeve import --db postgres://localhost/shop`,
		ValidArgsFunction: a.completeRuns,
		RunE: a.onStore(reading, func(ctx context.Context, runs *graph.Runs, ids []string) error {
			if to.path == "" || to.path == "-" {
				return a.exportToStdout(ctx, runs, ids)
			}
			if err := to.check(a.place.db); err != nil {
				return err
			}
			n, err := exportToFile(ctx, runs, ids, to.path)
			if err == nil || n > 0 {
				a.printBeside(err, map[string]any{"exported": n, "path": to.path}, func() {
					a.out.Printf("Exported %s to %s.\n", count(n, "run"), terminal.Line(to.path))
				})
			}
			return err
		}),
	}
	cmd.Flags().StringVarP(&to.path, "out", "o", "", "write to this `file` (default standard output)")
	to.addForceFlag(cmd)
	return cmd
}

func (a *app) exportToStdout(ctx context.Context, runs *graph.Runs, ids []string) error {
	// Checksums cover the exact bytes, so only a terminal gets them escaped.
	var w io.Writer = os.Stdout
	if isTerminal(os.Stdout) {
		w = a.out
	}
	a.printed = true
	n, err := runs.Export(ctx, w, ids...)
	if readerLeft(err) {
		return exitWith(exitFailed)
	}
	a.log.Printf("Exported %s.\n", count(n, "run"))
	return err
}

// exportToFile puts the file in place only when it is complete, but for runs that are damaged or missing.
func exportToFile(ctx context.Context, runs *graph.Runs, ids []string, path string) (int, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), ".reeve-export-*")
	if err != nil {
		return 0, badUsage("cannot write beside %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	written := &checkedWriter{to: draft}
	n, leftOut := runs.Export(ctx, written, ids...)
	if err := errors.Join(written.err, draft.Sync(), draft.Close(), ctx.Err()); err != nil {
		return 0, err
	}
	if leftOut != nil && (n == 0 || !errors.Is(leftOut, graph.ErrDamaged) && !errors.Is(leftOut, graph.ErrNotFound)) {
		return 0, leftOut
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return 0, err
	}
	return n, leftOut
}

// checkedWriter tells a failed write from the other errors that it is joined with.
type checkedWriter struct {
	to  io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	if n, err = w.to.Write(p); err != nil {
		w.err = err
	}
	return n, err
}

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

// destination is a file that a command writes.
type destination struct {
	path  string
	force bool
}

func (d *destination) addForceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&d.force, "force", false, "replace the file if it exists")
}

func (d *destination) check(storePath string) error {
	if likeDatabase.MatchString(d.path) {
		return badUsage("the destination is a file; 'reeve export | reeve import' fills a database")
	}
	present, err := os.Stat(d.path)
	if err != nil {
		return nil
	}
	switch store, err := os.Stat(storePath); {
	case err == nil && os.SameFile(store, present):
		return badUsage("%s is the store itself", d.path)
	case !present.Mode().IsRegular():
		return badUsage("%s is not a regular file", d.path)
	case !d.force:
		return badUsage("%s already exists; --force replaces it", d.path)
	}
	return nil
}
