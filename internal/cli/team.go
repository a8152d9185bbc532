package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

const modelVariable = "REEVE_MODEL"

func addModelFlag(cmd *cobra.Command, model *string) {
	cmd.Flags().StringVar(model, "model", "", "the `model` wherever the team file names none, such as gpt-4.1 ($"+modelVariable+")")
}

// loadTeam makes a team ready to run until the command ends.
func (a *app) loadTeam(ctx context.Context, path, model string) (*teamfile.File, error) {
	file, err := teamfile.Load(ctx, path, teamfile.Options{Model: model})
	if ctx.Err() != nil && err != nil {
		return nil, err
	}
	if err != nil {
		return nil, badUsage("%w", err)
	}
	a.warn(file)
	a.atExit(func() error {
		// How an MCP server exits says nothing about the run.
		if err := file.Close(); err != nil && ctx.Err() == nil {
			a.log.Printf("warning: %v\n", err)
		}
		return nil
	})
	return file, nil
}

// outlineTeam reads a team that is not to run here, and so needs no key or network.
func outlineTeam(path, model string) (*teamfile.File, error) {
	file, err := teamfile.Check(path, teamfile.Options{Model: model})
	if err != nil {
		return nil, badUsage("%w", err)
	}
	return file, nil
}

func (a *app) warn(file *teamfile.File) {
	for _, warning := range file.Warnings {
		a.log.Printf("warning: %s\n", warning)
	}
	if !a.modelGiven {
		return
	}
	// A file that passes with a default of no vendor's never uses its default.
	if _, err := outlineTeam(file.Path, "no-vendor:no-model"); err == nil {
		a.log.Printf("warning: --model has no effect, since %s names every model itself\n", terminal.Line(filepath.Base(file.Path)))
	}
}

// openTeams loads the teams that a server or a worker offers. With run unset it only outlines them.
func (a *app) openTeams(ctx context.Context, paths []string, model string, run bool) (files []*teamfile.File, _ error) {
	for _, path := range paths {
		file, err := a.openTeam(ctx, path, model, run)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (a *app) openTeam(ctx context.Context, path, model string, run bool) (*teamfile.File, error) {
	if run {
		return a.loadTeam(ctx, path, model)
	}
	return outlineTeam(path, model)
}

func compileTeam(file *teamfile.File, store checkpoint.Store) (graph.Untyped, error) {
	g, err := file.Compile(graph.Config{Store: store})
	if err != nil {
		return graph.Untyped{}, badUsage("%s: %w", file.Path, err)
	}
	return g.Untyped(), nil
}

func compileTeams(files []*teamfile.File, store checkpoint.Store) (graphs []graph.Untyped, _ error) {
	named := map[string]string{}
	for _, file := range files {
		g, err := compileTeam(file, store)
		if err != nil {
			return nil, err
		}
		if other, taken := named[g.Name()]; taken {
			return nil, badUsage("%s and %s are both the team %q; give each a name of its own, since a run finds its team by name",
				other, file.Path, g.Name())
		}
		named[g.Name()], graphs = file.Path, append(graphs, g)
	}
	return graphs, nil
}
