package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) backupCommand() *cobra.Command {
	var to destination
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the store to a file",
		Long: `Copy the store to a file, which is a store like any other. Through --server and
from PostgreSQL it copies run by run while they go on, each as of one moment.`,
		Example: `  reeve backup monday.db
  reeve backup monday.db --server http://127.0.0.1:7338
  reeve backup monday.db --db postgres://localhost/shop`,
		Args: takes(1, 1),
		RunE: a.onRuns(reading, func(ctx context.Context, runs runSource, args []string) (err error) {
			to.path = args[0]
			if err := to.check(a.place.db); err != nil {
				return err
			}
			if file, ok := a.store.(*checkpoint.Bolt); ok {
				err = file.Backup(ctx, to.path)
			} else {
				err = copyRuns(ctx, runs, to.path)
			}
			if err != nil {
				return err
			}
			size := fileSize(to.path)
			a.print(map[string]any{"path": to.path, "bytes": size}, func() {
				a.out.Printf("Backed up to %s (%s).\n", terminal.Line(to.path), count(size, "byte"))
			})
			return nil
		}),
	}
	to.addForceFlag(cmd)
	return cmd
}

// copyRuns makes a store file of any store's runs, and puts it at path only if it is complete.
func copyRuns(ctx context.Context, from runSource, path string) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), ".reeve-backup-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	draft := filepath.Join(dir, "store")
	store, err := checkpoint.Open(draft)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	exported := make(chan error, 1)
	go func() {
		_, err := from.Export(ctx, writer)
		exported <- err
		writer.CloseWithError(err)
	}()
	_, err = graph.NewRuns(store).Import(ctx, reader)
	err = errors.Join(err, reader.Close(), store.Close())
	// Either side's failure fails the other, so report the one that came first.
	if exportErr := <-exported; exportErr != nil && !errors.Is(exportErr, io.ErrClosedPipe) {
		return exportErr
	}
	if err != nil {
		return err
	}
	return os.Rename(draft, path)
}
