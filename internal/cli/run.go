package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/internal/textfile"
	"github.com/reeve-go/reeve/nodes"
)

func (a *app) runCommand() *cobra.Command {
	var work workFlags
	var id idFlag
	cmd := &cobra.Command{
		Use:   `run TEAM.yaml ["request"]`,
		Short: "Give a team a request",
		Long: `Give a team a request, and print its answer. Without the request, or with "-",
it is read from standard input. With the ID of a run that is done, the request
is that run's next turn.

On a terminal, questions are asked in place. Elsewhere the run pauses, prints
them and exits with 3. Ctrl-C leaves a run that 'reeve resume' carries on.`,
		Example: `  reeve run team.yaml "I was charged twice for order 1042" --id ticket-7
  reeve run team.yaml "And where is order 1043?" --id ticket-7
  reeve run team.yaml --model ollama:qwen3 < request.txt
  reeve run team.yaml "Summarise the week" --detach --db postgres://localhost/shop`,
		Args:              takes(1, 2),
		ValidArgsFunction: completeTeam,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.runTurn(a.traced(ctx, nil), args, id, &work)
		}),
	}
	cmd.Flags().Var(&id, "id", "the run's `ID` (default a random one)")
	work.addTo(cmd)
	return cmd
}

func (a *app) runTurn(ctx context.Context, args []string, id idFlag, work *workFlags) error {
	// A mistyped name should not wait for standard input, nor a slow writer hold the store.
	if _, err := os.Stat(args[0]); err != nil {
		return badUsage("cannot read the team file: %w; 'reeve init' writes one", err)
	}
	request, err := a.readRequest(ctx, args[1:])
	if err != nil {
		return err
	}
	previous, err := a.finishedRun(ctx, string(id))
	if err != nil {
		return err
	}
	model := cmp.Or(work.model, originOf(previous).Model, os.Getenv(modelVariable))
	file, err := a.openTeam(ctx, args[0], model, a.runsHere(work))
	if err != nil {
		return err
	}
	host, graphName, err := a.hostFor(ctx, file, work)
	if err != nil {
		return err
	}
	t := turn{id: id.orRandom(), request: request, origin: origin{file.Path, model}, first: previous.ID == ""}
	if !t.first && previous.Graph != graphName {
		return badUsage("run %q belongs to %q, not to the team %q; pick another --id", t.id, previous.Graph, graphName)
	}
	s := a.newSitting(t.id, work)
	s.host = host
	if !work.quiet && !work.detach {
		a.log.Printf("Run %s\n", terminal.Line(t.id))
	}
	run, err := s.host.begin(ctx, t)
	return a.attend(ctx, s, run, err)
}

func (a *app) readRequest(ctx context.Context, args []string) (request string, err error) {
	const maxSize = 8 << 20
	if len(args) > 0 && args[0] != "-" {
		request = args[0]
	} else {
		if isTerminal(os.Stdin) {
			a.log.Printf("Type the request, and end it with Ctrl-D (on Windows, Ctrl-Z) on a line of its own.\n")
		}
		data, err := interruptible(ctx, func() ([]byte, error) { return textfile.Read(os.Stdin, maxSize) })
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err == nil {
			request, err = textfile.Decode(data)
		}
		if err != nil {
			return "", badUsage("the request on standard input: %w", err)
		}
	}
	if request = strings.TrimSpace(nodes.UserMessage(request).Text); request == "" {
		return "", badUsage("the request is empty; give it after the team file, or on standard input")
	}
	return request, nil
}

// finishedRun returns the run that a request continues, which is zero if the ID is new.
func (a *app) finishedRun(ctx context.Context, id string) (storedRun, error) {
	if id == "" || a.storeIsMissing() {
		return storedRun{}, nil
	}
	runs, err := a.openRuns(ctx, creating)
	if err != nil {
		return storedRun{}, err
	}
	run, err := runs.Load(ctx, id)
	switch {
	case errors.Is(err, graph.ErrNotFound):
		return storedRun{}, nil
	case err != nil || run.Status == graph.Done:
		return run, err
	case run.Status == graph.Cancelled:
		return run, badUsage("run %q was cancelled; pick another --id", id)
	}
	return run, badUsage("run %q is not done: it is %s. Pick another --id, or finish it first:\n  %s",
		id, run.Status, a.place.command("resume", id))
}
