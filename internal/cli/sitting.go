package cli

import (
	"context"
	"os"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

// sitting is the time that one command spends with a run.
type sitting struct {
	host   host
	work   *workFlags
	advice advice
}

// newSitting takes the flags that a later resume has to repeat.
func (a *app) newSitting(id string, work *workFlags, flags ...string) sitting {
	if work.model != "" && !a.runsHere(work) {
		a.log.Printf("warning: the worker or server that takes this run uses its own --model\n")
	}
	if work.outDir != "" {
		flags = append(flags, "--out", work.outDir)
	}
	return sitting{work: work, advice: advice{place: &a.place, id: id, verb: "resume", flags: flags}}
}

// attend takes what the host returned, answers questions for as long as a person is there, and concludes.
func (a *app) attend(ctx context.Context, s sitting, run storedRun, err error) error {
	if s.work.detach && err == nil {
		a.print(newResult(run), func() { a.out.Printf("%s\n", terminal.Line(run.ID)) })
		if !s.work.quiet {
			a.suggest("The run is left to a worker or a server that has its team. To see how it stands:", a.place.command("show", run.ID))
		}
		return nil
	}
	present := isTerminal(os.Stdin) && !s.work.noInput && !a.json
	p := a.newPrompter()
	for present && err == nil && run.Status == graph.Paused && len(run.Questions) > 0 {
		var answers []graph.Answer
		if answers, present = p.askAll(ctx, run.Questions); len(answers) > 0 {
			run, err = s.host.resume(ctx, run.ID, answers)
		}
	}
	return a.conclude(ctx, s, run, err)
}
