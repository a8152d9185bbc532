// Package cli is the reeve command.
//
// A command prints its result on standard output, as text or as one JSON
// document, and everything else on standard error. Both streams pass through a
// [terminal.Writer], so that no stored text can steer a terminal.
package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/terminal"
)

// app is one invocation of the command.
type app struct {
	version  string
	out, log *terminal.Writer
	place    place
	json     bool
	store    checkpoint.Store

	// modelGiven is set by --model, as opposed to a model from the run or the environment.
	modelGiven bool
	// began is set once the command line is accepted: any error before that is bad usage.
	began bool
	// printed is set once standard output has its result, so that an error adds no second document.
	printed bool
	closers []func() error
}

// Main runs the command on the process's own streams and returns its exit code.
func Main(version string, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	// A reader that goes away must not kill a run in the middle of a tool call.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	a := &app{version: version, out: terminal.NewWriter(os.Stdout), log: terminal.NewWriter(os.Stderr)}
	slog.SetDefault(slog.New(slog.NewTextHandler(a.log, nil)))
	var cobraText strings.Builder
	root := a.root()
	root.SetArgs(args)
	root.SetErr(a.log)
	root.SetOut(&cobraText)
	refuseUnknownTopics(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		a.json = a.json || asksForJSON(args)
		err = badUsage("%s\nSee '%s --help'.", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	if text := cobraText.String(); text != "" {
		a.json = a.json && !cmd.Hidden // The hidden command talks to a shell's completion script.
		a.print(map[string]string{"text": text}, func() { a.out.Printf("%s", text) })
	}
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	return a.exit(ctx, err)
}

// atExit has closer called when the command ends, before those that were added earlier.
func (a *app) atExit(closer func() error) { a.closers = append(a.closers, closer) }

// asksForJSON looks for the flag on a command line that could not be parsed.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}
