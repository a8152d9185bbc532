package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

func (a *app) checkCommand() *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use:   "check TEAM.yaml...",
		Short: "Validate team files, with no key or network",
		Long: `Validate team files, with no key or network, and exit with 2 if one has mistakes.
With --db or --server, also list the stored runs that the teams, as they are now,
could not carry on, and exit with 1 if there are any.`,
		Example: `  reeve check team.yaml
  reeve check team.yaml --db postgres://localhost/shop`,
		Args:              takes(1, anyNumber),
		ValidArgsFunction: completeTeam,
		RunE:              a.action(func(ctx context.Context, paths []string) error { return a.check(ctx, paths, model) }),
	}
	addModelFlag(cmd, &model)
	return cmd
}

// checked is what check found in one file.
type checked struct {
	File     string             `json:"file"`
	Name     string             `json:"name,omitempty"`
	Workers  []string           `json:"workers,omitempty"`
	Error    string             `json:"error,omitempty"`
	Problems []teamfile.Problem `json:"problems,omitempty"`
	Warnings []teamfile.Problem `json:"warnings,omitempty"`
	Stranded []graph.Stranded   `json:"stranded,omitempty"`
}

func (a *app) check(ctx context.Context, paths []string, model string) (err error) {
	var store checkpoint.Store
	if a.place.given("db") || a.place.given("server") {
		if store, err = a.storeToCheck(ctx); err != nil {
			return err
		}
	}
	var teams []checked
	var mistakes, stranded error
	for _, path := range paths {
		found, g, err := a.checkTeam(path, model, store)
		if err != nil {
			mistakes = errors.Join(mistakes, err)
		} else if store != nil {
			if found.Stranded, err = strandedBy(ctx, g); err != nil {
				return err
			}
		}
		if len(found.Stranded) > 0 {
			stranded = errors.New("some stored runs would be stranded; finish or delete them, or declare a version with renames in the team file")
		}
		teams = append(teams, found)
	}
	err = cmp.Or(mistakes, stranded)
	a.printBeside(err, map[string]any{"ok": err == nil, "teams": teams}, func() {
		for _, found := range teams {
			a.printChecked(found, store != nil)
		}
	})
	return err
}

// storeToCheck returns the store, or a passing copy of the one that a server holds.
func (a *app) storeToCheck(ctx context.Context) (checkpoint.Store, error) {
	runs, err := a.openRuns(ctx, reading)
	if err != nil || a.store != nil {
		return a.store, err
	}
	dir, err := os.MkdirTemp("", "reeve-check-*")
	if err != nil {
		return nil, err
	}
	a.atExit(func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "copy.db")
	if err := copyRuns(ctx, runs, path); err != nil {
		return nil, err
	}
	store, err := openFile(path, reading)
	if err != nil {
		return nil, err
	}
	a.atExit(store.Close)
	return store, nil
}

func (a *app) checkTeam(path, model string, store checkpoint.Store) (found checked, g graph.Untyped, err error) {
	found.File = hideSecrets(path)
	file, err := outlineTeam(path, model)
	if err == nil {
		g, err = compileTeam(file, store)
	}
	if err != nil {
		found.Error = hideSecrets(err.Error())
		if mistakes, ok := errors.AsType[*teamfile.Error](err); ok {
			found.Problems = mistakes.Problems
		}
		return found, g, err
	}
	a.warn(file)
	found.Name, found.Warnings = g.Name(), file.Warnings
	for _, worker := range file.Team.Workers {
		found.Workers = append(found.Workers, worker.Name)
	}
	return found, g, nil
}

func strandedBy(ctx context.Context, g graph.Untyped) (runs []graph.Stranded, _ error) {
	for run, err := range g.Stranded(ctx) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (a *app) printChecked(found checked, withStore bool) {
	if found.Error != "" {
		return
	}
	a.out.Printf("%s is valid: team %q with %s (%s).\n",
		terminal.Line(found.File), found.Name, count(len(found.Workers), "worker"), tally(found.Workers))
	if withStore {
		a.out.Printf("It would strand %s.\n", count(len(found.Stranded), "stored run"))
	}
	t := newTable(a.out, "  ")
	for _, run := range found.Stranded {
		t.row(run.ID, run.Status, run.Reason)
	}
	t.Flush()
}
