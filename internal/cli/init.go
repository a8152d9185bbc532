package cli

import (
	"context"
	_ "embed" // For the starter team.
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/nodes/models"
)

//go:embed starter.yaml
var starterTeam string

func (a *app) initCommand() *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use:   "init [TEAM.yaml]",
		Short: "Write a team file to start from",
		Long:  "Write a team file to start from, by default team.yaml. It never replaces a file.",
		Example: `  reeve init
  reeve init desk.yaml --model claude-sonnet-4-5`,
		Args: takes(0, 1),
		RunE: a.action(func(_ context.Context, args []string) error {
			path := "team.yaml"
			if len(args) > 0 {
				if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
					path = filepath.Join(args[0], path)
				} else {
					path = args[0]
				}
			}
			return a.writeStarter(path, model)
		}),
	}
	cmd.Flags().StringVar(&model, "model", "", "the `model` to write into the file (default that of the vendor whose key is set)")
	return cmd
}

func (a *app) writeStarter(path, model string) error {
	if model == "" && os.Getenv(modelVariable) == "" {
		model = modelForKey()
	}
	text := starterTeam
	if model != "" {
		if err := models.Check(model); err != nil {
			return badUsage("%w", err)
		}
		text = strings.Replace(text, "# model: gpt-4.1\n", "model: "+strconv.Quote(model)+"\n", 1)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return badUsage("%s already exists; give another name, as in: reeve init other.yaml", path)
	}
	if err != nil {
		return badUsage("%w", err)
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	a.print(map[string]string{"path": path}, func() { a.out.Printf("Wrote %s\n", terminal.Line(path)) })
	if model != "" {
		a.log.Printf("Its model is %s. For another, change the line that names it; the file wins over --model.\n", terminal.Line(model))
	}
	a.log.Printf("Try it:\n  %s\n", terminal.Command("reeve", "run", path, "Plan a two-day workshop on Go testing"))
	return nil
}

func modelForKey() string {
	if os.Getenv("OPENAI_API_KEY") == "" && os.Getenv("ANTHROPIC_API_KEY") != "" {
		return "claude-sonnet-4-5"
	}
	return "gpt-4.1"
}
