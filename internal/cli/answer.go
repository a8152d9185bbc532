package cli

import (
	"cmp"
	"context"
	"errors"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

func (a *app) answerCommand() *cobra.Command {
	var given answerFlags
	cmd := &cobra.Command{
		Use:   "answer ID {--approve | --reject WHY | --answer QID=JSON}",
		Short: "Record an answer for the program that owns the run",
		Long: `Record an answer and run nothing here. The program, server or worker that owns
the run picks it up. 'reeve show ID' lists the open questions.`,
		Example: `  reeve answer ticket-7 --approve --db runs.db
  reeve answer ticket-7 --answer 'QID={"cents": 1500}'`,
		Args:              takes(1, anyNumber),
		ValidArgsFunction: a.completeRun,
		RunE: a.onRuns(writing, func(ctx context.Context, runs runSource, args []string) error {
			given.values = append(given.values, args[1:]...)
			run, err := runs.Load(ctx, args[0])
			if err != nil {
				return err
			}
			advice := advice{place: &a.place, id: run.ID, verb: "answer"}
			answers, err := given.answers(run)
			if err == nil && len(answers) == 0 {
				err = badUsage("give --approve, --reject WHY or --answer QID=JSON")
			}
			if err != nil {
				return a.withQuestions(err, run, advice)
			}
			if err := runs.Answer(ctx, run.ID, answers...); err != nil {
				return err
			}
			a.print(map[string]any{"id": run.ID, "answers": answers}, func() {
				a.out.Printf("Recorded %s for run %s.\n", count(len(answers), "answer"), terminal.Line(run.ID))
			})
			a.tellWhoGoesOn(run)
			return nil
		}),
	}
	given.addTo(cmd)
	return cmd
}

// answerFlags are the answers on a command line.
type answerFlags struct {
	cmd          *cobra.Command
	approve, all bool
	reason, by   string
	question     string
	values       []string
}

func (f *answerFlags) addTo(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.BoolVar(&f.approve, "approve", false, "say yes to the open question")
	flags.StringVar(&f.reason, "reject", "", "say no to the open question, and `WHY`")
	flags.StringArrayVar(&f.values, "answer", nil, "answer one question, as `QID=JSON`; text needs no JSON quotes (repeatable)")
	flags.StringVar(&f.question, "question", "", "the `QID` to approve or reject; needed when several are open")
	flags.BoolVar(&f.all, "all", false, "approve or reject every open yes-or-no question")
	flags.StringVar(&f.by, "by", "", "the `name` to record with the answer (default your user name)")
	cmd.MarkFlagsMutuallyExclusive("approve", "reject", "answer")
	cmd.MarkFlagsMutuallyExclusive("question", "all")
}

// answers matches the flags with a run's open questions.
func (f *answerFlags) answers(run storedRun) ([]graph.Answer, error) {
	decides := f.approve || f.cmd.Flags().Changed("reject")
	switch {
	case !decides && (f.all || f.question != ""):
		return nil, badUsage("--question and --all go with --approve or --reject")
	case decides && len(f.values) > 0:
		return nil, badUsage("give only one of --approve, --reject WHY and QID=JSON")
	case !decides && len(f.values) == 0:
		return nil, nil
	case len(run.Questions) == 0:
		return nil, badUsage("run %q has no open question; it is %s", run.ID, run.Status)
	case decides:
		return f.decide(run.Questions)
	}
	var answers []graph.Answer
	for _, pair := range f.values {
		id, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, badUsage("an answer is QID=JSON, and %q has no =", pair)
		}
		q, err := findQuestion(run.Questions, id)
		if err != nil {
			return nil, err
		}
		value, err := parseAnswer(q, text)
		if err != nil {
			return nil, badUsage("the answer to %s %w", q.ID, err)
		}
		answers = append(answers, graph.Answer{ID: q.ID, Value: value, By: f.author()})
	}
	return answers, nil
}

func (f *answerFlags) decide(open []graph.OpenQuestion) ([]graph.Answer, error) {
	if f.cmd.Flags().Changed("question") {
		q, err := findQuestion(open, f.question)
		if err != nil {
			return nil, err
		}
		open = []graph.OpenQuestion{q}
	}
	if len(open) > 1 && !f.all {
		return nil, badUsage("%d questions are open; pick one with --question QID, or add --all", len(open))
	}
	var answers []graph.Answer
	for _, q := range open {
		if formOf(q).isYesOrNo() {
			answers = append(answers, graph.Answer{ID: q.ID, Value: verdict(q, f.approve, f.reason), By: f.author()})
		}
	}
	if len(answers) == 0 {
		return nil, badUsage("question %s does not take a yes or no; use --answer", open[0].ID)
	}
	return answers, nil
}

func (f *answerFlags) author() string { return cmp.Or(f.by, userName()) }

func userName() string {
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return ""
}

func findQuestion(open []graph.OpenQuestion, id string) (graph.OpenQuestion, error) {
	if i := slices.IndexFunc(open, func(q graph.OpenQuestion) bool { return q.ID == id }); i >= 0 {
		return open[i], nil
	}
	return graph.OpenQuestion{}, badUsage("no open question has the ID %q", id)
}

// withQuestions follows a refused answer with the questions that are open.
func (a *app) withQuestions(refusal error, run storedRun, advice advice) error {
	var list strings.Builder
	a.printQuestions(&list, run, advice)
	if list.Len() == 0 {
		return refusal
	}
	return errors.Join(refusal, errors.New(strings.TrimRight(list.String(), "\n")))
}
