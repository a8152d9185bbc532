package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
)

type resumeFlags struct {
	workFlags
	given answerFlags
	team  string
}

func (a *app) resumeCommand() *cobra.Command {
	var flags resumeFlags
	cmd := &cobra.Command{
		Use:   "resume ID [--approve | --reject WHY | --answer QID=JSON]",
		Short: "Carry on a run that paused, failed or was interrupted",
		Long: `Carry on a run that paused, failed or was interrupted. No call that finished is
made again. The run remembers its team file and model. On a run that is done,
resume prints the answer and saves the files.`,
		Example: `  reeve resume ticket-7
  reeve resume ticket-7 --approve
  reeve resume ticket-7 --reject "Refund only the second charge"
  reeve resume ticket-7 --answer 'QID=Order 1042'`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE: a.onRuns(writing, func(ctx context.Context, runs runSource, args []string) error {
			run, err := runs.Load(ctx, args[0])
			if err != nil {
				return err
			}
			return a.resume(a.traced(ctx, nil), run, &flags)
		}),
	}
	flags.given.addTo(cmd)
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.team, "team", "", "the team `file`, if it has moved or the run was started elsewhere")
	return cmd
}

func (a *app) resume(ctx context.Context, run storedRun, flags *resumeFlags) error {
	if a.runsHere(&flags.workFlags) && cmp.Or(flags.team, originOf(run).Team) == "" {
		return a.withQuestions(badUsage("run %q was not started by 'reeve run', so the Go program or server that owns the graph %q "+
			"has to resume it; 'reeve answer' leaves it an answer. If it is a team file's run, name the file with --team",
			run.ID, run.Graph), run, a.adviceFor(run))
	}
	if run.Status == graph.Cancelled {
		return fmt.Errorf("run %q was cancelled for good; 'reeve fork' copies it from a step", run.ID)
	}
	s := a.newSitting(run.ID, &flags.workFlags, flags.toRepeat()...)
	answers, err := flags.given.answers(run)
	if err != nil {
		return a.withQuestions(err, run, s.advice)
	}
	if run.Status == graph.Done && len(run.Queued) == 0 {
		return a.conclude(ctx, s, run, nil)
	}
	if s.host, err = a.hostOf(ctx, run, flags); err != nil {
		return err
	}
	run, err = s.host.resume(ctx, run.ID, answers)
	if errors.Is(err, graph.ErrBusy) {
		return fmt.Errorf("%w; another process is at work on it, or died moments ago. 'reeve answer', 'pause' and 'cancel' reach a live run", err)
	}
	return a.attend(ctx, s, run, err)
}

// toRepeat returns the flags that the run does not remember.
func (f *resumeFlags) toRepeat() (flags []string) {
	for _, flag := range [][2]string{{"--team", f.team}, {"--model", f.model}} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	return flags
}

func (a *app) hostOf(ctx context.Context, run storedRun, flags *resumeFlags) (host, error) {
	switch {
	case a.place.server != "":
		return a.remoteFor(ctx, run.Graph, &flags.workFlags)
	case flags.detach:
		return detached{runs: graph.NewRuns(a.store)}, nil
	}
	remembered := originOf(run)
	file, err := a.loadTeam(ctx, cmp.Or(flags.team, remembered.Team), cmp.Or(flags.model, remembered.Model))
	if errors.Is(err, fs.ErrNotExist) && flags.team == "" {
		return nil, fmt.Errorf("%w; if the team file has moved, name it with --team", err)
	}
	if err != nil {
		return nil, err
	}
	host, graphName, err := a.hostFor(ctx, file, &flags.workFlags)
	if err == nil && graphName != run.Graph {
		return nil, badUsage("run %q belongs to %q, but %s is the team %q; name the right file with --team", run.ID, run.Graph, file.Path, graphName)
	}
	return host, err
}
