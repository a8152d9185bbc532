package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reeve-go/reeve/internal/suggest"
)

func (a *app) root() *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:   "reeve",
		Short: "Run teams of agents durably, and look into any store of runs",
		Long: `Reeve runs teams of agents from YAML files. Every step is stored, so a run can
wait for an answer, survive a crash and go on later. It also reads, steers and
maintains the runs of Go programs that use the library.

Results go to standard output, progress to standard error.
Exit codes: 0 done, 1 failed or stopped short, 2 bad usage or file, 3 paused.`,
		Example: `  reeve init
  reeve run team.yaml "Plan a two-day workshop on Go testing"
  reeve runs --status paused
  reeve resume ticket-7 --approve`,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !showVersion {
				return cmd.Help()
			}
			a.print(map[string]string{"version": a.version}, func() { a.out.Printf("reeve %s\n", a.version) })
			return nil
		},
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.Flags().BoolVar(&showVersion, "version", false, "print the version")
	a.place.addFlags(root.PersistentFlags())
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON document, also for an error")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Teams", a.initCommand(), a.checkCommand(), a.runCommand(), a.resumeCommand(), a.evalCommand())
	group("Runs", a.runsCommand(), a.showCommand(), a.historyCommand(), a.dotCommand(),
		a.answerCommand(), a.forkCommand(), a.pauseCommand(), a.cancelCommand())
	group("Services", a.serveCommand(), a.workerCommand())
	group("The store", a.pruneCommand(), a.deleteCommand(), a.compactCommand(), a.backupCommand(),
		a.verifyCommand(), a.exportCommand(), a.importCommand())
	return root
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if unknown.GetSpecifiedShortnames() != "" {
		return fmt.Errorf("%w; put -- before an argument that starts with a dash", err)
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if name, ok := suggest.Nearest(unknown.GetSpecifiedName(), names); ok {
		return fmt.Errorf("%w; did you mean --%s?", err, name)
	}
	return err
}

// refuseUnknownTopics makes bad usage of what cobra's own commands would answer with help and success.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

type runFunc = func(*cobra.Command, []string) error

// action makes a command's RunE.
func (a *app) action(do func(ctx context.Context, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.place.settle(); err != nil {
			return err
		}
		a.began, a.modelGiven = true, cmd.Flags().Changed("model")
		return do(cmd.Context(), args)
	}
}

const anyNumber = -1

// takes checks the number of arguments, and shows the command's form if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		form := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing from: %s", form)
		case most != anyNumber && len(args) > most:
			return fmt.Errorf("%q is one argument too many for: %s (put quotes around text with spaces)", args[most], form)
		}
		return nil
	}
}
