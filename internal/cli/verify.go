package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [ID...]",
		Short: "Check the store, or some runs, for damage",
		Long: `Check every record against its checksum and rebuild every checkpoint, for the
runs named or for the whole store. It exits with 1 if anything is damaged.`,
		Example:           "  reeve verify --db backup.db",
		ValidArgsFunction: a.completeRuns,
		RunE: a.action(func(ctx context.Context, ids []string) error {
			runs, err := a.openRuns(ctx, reading)
			if errors.Is(err, graph.ErrDamaged) {
				return &exitError{exitFailed, err}
			}
			if err != nil {
				return err
			}
			sound, problems := a.verify(ctx, runs, ids)
			a.printBeside(problems, map[string]any{"ok": problems == nil, "sound": sound}, func() {
				if problems == nil {
					a.out.Printf("Verified %s, and found no damage.\n", count(sound, "run"))
				} else if sound > 0 {
					a.out.Printf("Found %s, and the problems below.\n", count(sound, "sound run"))
				}
			})
			return problems
		}),
	}
}

func (a *app) verify(ctx context.Context, runs runSource, ids []string) (sound int, problems error) {
	if a.store == nil {
		// A server checks each run that it exports in the same way.
		return runs.Export(ctx, io.Discard, ids...)
	}
	if file, ok := a.store.(*checkpoint.Bolt); ok && len(ids) == 0 {
		problems = file.Verify(ctx)
	}
	for _, err := range graph.NewRuns(a.store).Verify(ctx, ids...) {
		if problems = errors.Join(problems, err); err == nil {
			sound++
		}
	}
	return sound, problems
}
