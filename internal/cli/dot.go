package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) dotCommand() *cobra.Command {
	var mermaid, isRun bool
	cmd := &cobra.Command{
		Use:   "dot {TEAM.yaml | ID}",
		Short: "Draw a team, or a run with the path it took",
		Long: `Draw a team, or a run with the path it took, for Graphviz or as Mermaid.
The argument is a team file if it ends in .yaml or .yml or names a file.`,
		Example: `  reeve dot team.yaml | dot -Tsvg > team.svg
  reeve dot ticket-7 --mermaid`,
		Args: takes(1, 1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			draw, format := a.drawRun, "dot"
			if !isRun && isTeamFile(args[0]) {
				draw = a.drawTeam
			}
			if mermaid {
				format = "mermaid"
			}
			picture, err := draw(ctx, args[0], mermaid)
			if err != nil {
				return err
			}
			a.print(map[string]string{"format": format, "text": picture}, func() { a.out.Printf("%s", picture) })
			return nil
		}),
	}
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "write a Mermaid flowchart")
	cmd.Flags().BoolVar(&isRun, "run", false, "take the argument for a run's ID, whatever it looks like")
	return cmd
}

func isTeamFile(name string) bool {
	if extension := strings.ToLower(filepath.Ext(name)); extension == ".yaml" || extension == ".yml" {
		return true
	}
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

func (a *app) drawTeam(_ context.Context, path string, mermaid bool) (string, error) {
	team, err := outlineTeam(path, "")
	if err != nil {
		return "", err
	}
	g, err := compileTeam(team, nil)
	if err != nil {
		return "", err
	}
	if mermaid {
		return g.Mermaid(), nil
	}
	return g.DOT(), nil
}

func (a *app) drawRun(ctx context.Context, id string, mermaid bool) (string, error) {
	runs, err := a.openRuns(ctx, reading)
	if err != nil {
		return "", err
	}
	if mermaid {
		return runs.Mermaid(ctx, id)
	}
	return runs.DOT(ctx, id)
}
