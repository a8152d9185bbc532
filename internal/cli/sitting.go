package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/savefile"
	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/nodes"
)

const defaultOutDir = "reeve-files"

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
		a.suggest("The run is left to a worker or a server that has its team. To see how it stands:", a.place.command("show", run.ID))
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

// conclude prints a run's result and what to do next, and picks the exit code.
func (a *app) conclude(ctx context.Context, s sitting, run storedRun, err error) error {
	interrupted := err != nil && ctx.Err() != nil
	if err != nil && (run.ID == "" || !interrupted && run.Status != graph.Failed && run.Status != graph.Cancelled) {
		if interrupted {
			a.suggest("If the run had begun, this carries it on:", s.advice.command())
		}
		return err
	}
	name := "Run " + terminal.Line(run.ID)
	result := newResult(run)
	state, isTeam := teamState(run)
	var unsaved error
	if run.Status != graph.Paused {
		result.Files, unsaved = a.saveFiles(cmp.Or(s.work.outDir, filepath.Join(defaultOutDir, savefile.Name(run.ID))), state.Files())
	}
	if interrupted {
		result.Error = "interrupted"
	}

	switch run.Status {
	case graph.Done:
		answer := state.Answer
		if !isTeam {
			answer = prettyJSON(run.State)
		}
		a.print(result, func() { a.printText(answer) })
		return errors.Join(a.judge(name, state, s.work), unsaved)
	case graph.Paused:
		a.print(result, func() {})
		a.printPause(name, run, s.advice)
		return exitWith(exitPaused)
	}
	a.print(result, func() { a.printText(reportsSoFar(state, run.Tasks)) })
	resume := "To carry it on:\n  " + s.advice.command() + "\n" + a.place.missingSecret()
	switch {
	case run.Status == graph.Cancelled:
		err = fmt.Errorf("run %q was cancelled", run.ID)
	case run.Status == graph.Failed && !interrupted:
		err = fmt.Errorf("%w\n%s", cmp.Or(err, fmt.Errorf("run %q failed: %s", run.ID, run.Error)), strings.TrimSpace(resume))
	case a.place.server != "":
		err = fmt.Errorf("run %q is left with the server. %s", run.ID, strings.TrimSpace(resume))
	default:
		err = fmt.Errorf("run %q was interrupted, and what it has finished is stored. %s", run.ID, strings.TrimSpace(resume))
	}
	return &exitError{exitFailed, errors.Join(unsaved, err)}
}

// judge tells a turn that was answered from one that stopped short.
func (a *app) judge(name string, state nodes.State, work *workFlags) error {
	if len(state.Gaps) > 0 {
		a.log.Printf("warning: these subtasks were not done: %s\n", terminal.Line(strings.Join(state.Gaps, ", ")))
	}
	if state.Outcome != "" && !state.Outcome.Answered() {
		a.log.Printf("%s stopped short (%s): %s\n", name, state.Outcome, state.Reason)
		return exitWith(exitFailed)
	}
	if !work.quiet {
		a.log.Printf("%s is done: %s.\n", name, cmp.Or(usageText(state.Usage), "nothing was spent"))
	}
	return nil
}

func (a *app) printPause(name string, run storedRun, v advice) {
	if len(run.Questions) == 0 {
		a.suggest(name+" is paused. To carry it on:", v.command())
		return
	}
	// The questions are a paused run's result, and so go where that does.
	w := a.out
	if a.json {
		w = a.log
	}
	w.Printf("%s is paused, and waits for %s.\n", name, count(len(run.Questions), "answer"))
	a.printQuestions(w, run, v)
}

func (a *app) printText(text string) {
	if text != "" {
		a.out.Printf("%s\n", strings.TrimRight(text, "\n"))
	}
}

func reportsSoFar(state nodes.State, tasks []graph.Task) string {
	subtasks := state.Current()
	for _, task := range tasks {
		// A worker's result reaches the state only when its siblings have ended too.
		if output, _ := decode[struct{ Subtask nodes.Subtask }](task.Output); task.Path == task.Node+"["+output.Subtask.ID+"]" {
			subtasks = append(subtasks, output.Subtask)
		}
	}
	var reports []string
	for _, sub := range subtasks {
		if sub.Status == nodes.Done {
			reports = append(reports, fmt.Sprintf("%s (%s):\n%s", sub.ID, sub.Worker, indent(cmp.Or(sub.Report.Output, sub.Report.Summary))))
		}
	}
	if len(reports) == 0 {
		return ""
	}
	return "Results so far:\n\n" + strings.Join(reports, "\n\n")
}

func (a *app) saveFiles(dir string, files []nodes.File) (paths []string, unsaved error) {
	for _, file := range files {
		path, err := savefile.Save(dir, file.Name, file.Data)
		if err != nil {
			unsaved = errors.Join(unsaved, fmt.Errorf("cannot save %q: %v; it is stored, and 'reeve resume' with --out saves it elsewhere", file.Name, err.Error()))
			continue
		}
		a.log.Printf("Saved %s\n", terminal.Line(path))
		paths = append(paths, path)
	}
	return paths, unsaved
}
