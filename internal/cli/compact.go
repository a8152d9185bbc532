package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) compactCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "compact",
		Short: "Shrink the store's file to what it holds",
		Long: `Shrink the store's file to what it holds, after a prune or a delete. It needs room
for a copy beside the file, and is safe to kill.`,
		Example:           "  reeve compact --db runs.db",
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(context.Context, []string) error {
			if err := a.checkStore(writing); err != nil {
				return err
			}
			if a.place.isPostgres() {
				return badUsage("compact is for a store file; PostgreSQL reuses the room by itself, and VACUUM FULL gives it back")
			}
			before := fileSize(a.place.db)
			if err := checkpoint.Compact(a.place.db); errors.Is(err, checkpoint.ErrLocked) {
				// The usual remedy, --server, is none here.
				return fmt.Errorf("%s: %w; stop that first", a.place.db, checkpoint.ErrLocked)
			} else if err != nil {
				return storeError(err)
			}
			after := fileSize(a.place.db)
			a.print(map[string]int64{"bytes_before": before, "bytes_after": after}, func() {
				a.out.Printf("Compacted %s from %d to %d bytes.\n", terminal.Line(a.place.db), before, after)
			})
			return nil
		}),
	}
}

func fileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}
