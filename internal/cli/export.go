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
		RunE: a.onRuns(reading, func(ctx context.Context, runs runSource, ids []string) error {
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

func (a *app) exportToStdout(ctx context.Context, runs runSource, ids []string) error {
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
func exportToFile(ctx context.Context, runs runSource, ids []string, path string) (int, error) {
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
