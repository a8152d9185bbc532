package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/savefile"
	"github.com/reeve-go/reeve/internal/terminal"
	"github.com/reeve-go/reeve/nodes"
)

const defaultOutDir = "reeve-files"

// conclude prints a run's result and what to do next, and picks the exit code.
func (a *app) conclude(ctx context.Context, s sitting, run storedRun, err error) error {
	if err != nil && (run.ID == "" || run.Status == graph.Done || errors.Is(err, graph.ErrIncompatible) || errors.Is(err, graph.ErrBadAnswer)) {
		if ctx.Err() != nil {
			a.suggest("If the run had begun, this carries it on:", s.advice.command())
		}
		return err
	}
	name, result := "Run "+terminal.Line(run.ID), newResult(run)
	if err == nil && run.Status == graph.Paused {
		a.print(result, func() {})
		a.printPause(name, run, s.advice)
		return exitWith(exitPaused)
	}
	state, isTeam := teamState(run)
	var unsaved error
	result.Files, unsaved = a.saveFiles(cmp.Or(s.work.outDir, filepath.Join(defaultOutDir, savefile.Name(run.ID))), state.Files())
	if unsaved != nil {
		result.Error, unsaved = unsaved.Error(), &exitError{exitFailed, unsaved}
	}
	if run.Status == graph.Done {
		if !isTeam {
			state.Answer = prettyJSON(run.State)
		}
		a.print(result, func() { a.printText(state.Answer) })
		return errors.Join(unsaved, a.judge(name, state, s.work))
	}
	why := a.whyUnfinished(ctx, run, err)
	result.Error = cmp.Or(result.Error, why)
	a.print(result, func() { a.printText(reportsSoFar(state, run.Tasks)) })
	a.log.Printf("%s %s\n", name, why)
	if run.Status != graph.Cancelled {
		a.suggest("To carry it on:", s.advice.command())
	}
	return errors.Join(unsaved, exitWith(exitFailed))
}

// whyUnfinished continues "Run ID".
func (a *app) whyUnfinished(ctx context.Context, run storedRun, err error) string {
	switch {
	case run.Status == graph.Cancelled:
		return "was cancelled"
	case ctx.Err() != nil && a.place.server != "":
		return "was left to the server"
	case ctx.Err() != nil:
		return "was interrupted"
	case run.Status == graph.Failed:
		return "failed: " + run.Error
	case err != nil:
		return "stopped: " + hideSecrets(err.Error())
	}
	return "waits for an owner"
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
			unsaved = errors.Join(unsaved, fmt.Errorf("cannot save %q: %w; it is stored, and 'reeve resume' with --out saves it elsewhere", file.Name, err))
			continue
		}
		a.log.Printf("Saved %s\n", terminal.Line(path))
		paths = append(paths, path)
	}
	return paths, unsaved
}
