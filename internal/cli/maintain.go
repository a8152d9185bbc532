package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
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
			if err := checkpoint.Compact(a.place.db); err != nil {
				return err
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

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [ID...]",
		Short: "Check the store, or some runs, for damage",
		Long: `Check every record against its checksum and rebuild every checkpoint, for the
runs named or for the whole store. It exits with 1 if anything is damaged.`,
		Example:           "  reeve verify --db backup.db",
		ValidArgsFunction: a.completeRuns,
		RunE: a.action(func(ctx context.Context, ids []string) error {
			store, err := a.openStore(ctx, reading)
			if errors.Is(err, graph.ErrDamaged) {
				return &exitError{exitFailed, err}
			}
			if err != nil {
				return err
			}
			return a.verify(ctx, store, ids)
		}),
	}
}

func (a *app) verify(ctx context.Context, store checkpoint.Store, ids []string) (problems error) {
	if file, ok := store.(*checkpoint.Bolt); ok && len(ids) == 0 {
		problems = file.Verify(ctx)
	}
	sound, damaged := 0, []string{}
	for id, err := range graph.NewRuns(store).Verify(ctx, ids...) {
		problems = errors.Join(problems, err)
		if err == nil {
			sound++
		} else if id != "" && errors.Is(err, graph.ErrDamaged) {
			damaged = append(damaged, id)
		}
	}
	a.printBeside(problems, map[string]any{"ok": problems == nil, "sound": sound, "damaged": damaged}, func() {
		if problems == nil {
			a.out.Printf("Verified %s, and found no damage.\n", count(sound, "run"))
		} else {
			a.out.Printf("Found %s and %s.\n", count(sound, "sound run"), count(len(damaged), "damaged run"))
		}
	})
	return problems
}
