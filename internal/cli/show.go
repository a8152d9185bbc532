package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

func (a *app) showCommand() *cobra.Command {
	var step int
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a run: its status, state and open questions",
		Example: `  reeve show ticket-7
  reeve show ticket-7 --step 2
  reeve show ticket-7 --json | jq .state`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRun,
	}
	cmd.Flags().IntVar(&step, "step", 0, "show the run as of checkpoint `N` (default the newest)")
	cmd.RunE = a.onRuns(reading, func(ctx context.Context, runs runSource, args []string) (err error) {
		var run storedRun
		if cmd.Flags().Changed("step") {
			run, err = runs.LoadAt(ctx, args[0], step)
		} else {
			run, err = runs.Load(ctx, args[0])
		}
		if err != nil {
			return err
		}
		if a.json || cmd.Flags().Changed("step") {
			a.print(newResult(run), func() { a.showRun(run, string(run.Status)) })
			return nil
		}
		owned, err := a.isOwned(ctx, runs, run.ID)
		if err != nil {
			return err
		}
		a.showRun(run, statusText(run.Status, owned))
		if !owned && len(run.Questions) == 0 && run.Status != graph.Done && run.Status != graph.Cancelled {
			a.log.Printf("\n")
			a.tellWhoGoesOn(run)
		}
		return nil
	})
	return cmd
}

func (a *app) isOwned(ctx context.Context, runs runSource, id string) (bool, error) {
	if s, ok := runs.(server); ok {
		run, err := s.Get(ctx, id)
		return run.Active, err
	}
	info, err := a.store.Info(ctx, id)
	return info.Leased, err
}

// statusText tells a run at work from one that was cut off or only submitted.
func statusText(status graph.Status, owned bool) string {
	if status == graph.Running && !owned {
		return string(status) + " (no owner)"
	}
	return string(status)
}

func (a *app) showRun(run storedRun, status string) {
	state, isTeam := teamState(run)
	t := newTable(a.out, "")
	field := func(name, value string) {
		if value != "" {
			t.row(name+":", value)
		}
	}
	field("Run", run.ID)
	field("Graph", run.Graph)
	field("Team file", originOf(run).Team)
	field("Status", status)
	field("Outcome", string(state.Outcome))
	field("Step", fmt.Sprint(run.Step))
	field("Next", tally(run.Next))
	field("Used", usageText(state.Usage))
	if !run.Wake.IsZero() {
		field("Wakes", clock(run.Wake))
	}
	if len(run.Queued) > 0 {
		field("Queued", count(len(run.Queued), "message"))
	}
	t.Flush()

	a.section("Error", run.Error)
	if isTeam {
		a.showTeam(state)
	} else {
		a.section("State", prettyJSON(run.State))
	}
	a.rows("Tasks", len(run.Tasks), func(t table, i int) {
		task := run.Tasks[i]
		t.row(task.Path, task.Status, summary(task.Error))
	})
	a.printQuestions(a.out, run, a.adviceFor(run))
}

func (a *app) showTeam(state nodes.State) {
	a.section("Request", state.Request)
	subtasks, files := state.Current(), state.Files()
	a.rows("Subtasks", len(subtasks), func(t table, i int) {
		sub := subtasks[i]
		t.row(sub.ID, sub.Worker, sub.Status, summary(cmp.Or(sub.Error, sub.Report.Summary, sub.Goal)))
	})
	a.rows("Files", len(files), func(t table, i int) { t.row(files[i].Name, count(len(files[i].Data), "byte")) })
	a.section("Stopped short", state.Reason)
	a.section("Answer", state.Answer)
}

func (a *app) section(title, text string) {
	if text != "" {
		a.out.Printf("\n%s:\n%s\n", title, indent(text))
	}
}

func (a *app) rows(title string, n int, row func(t table, i int)) {
	var text strings.Builder
	t := newTable(&text, "")
	for i := range n {
		row(t, i)
	}
	t.Flush()
	a.section(title, text.String())
}

// tally lists names once each, so that a step of 10,000 sent tasks fits on a line.
func tally(names []string) string {
	times := map[string]int{}
	var distinct []string
	for _, name := range names {
		if times[name]++; times[name] == 1 {
			distinct = append(distinct, name)
		}
	}
	for i, name := range distinct {
		if times[name] > 1 {
			distinct[i] = fmt.Sprintf("%s (%d)", name, times[name])
		}
	}
	return strings.Join(distinct, ", ")
}

func nodesOf(tasks []graph.Task) []string {
	names := make([]string, len(tasks))
	for i, task := range tasks {
		names[i] = task.Node
	}
	return names
}

func usageText(u nodes.Usage) string {
	if u == (nodes.Usage{}) {
		return ""
	}
	text := count(u.Delegations, "subtask") + ", " + count(u.Tokens, "token")
	if u.Cost > 0 {
		text += fmt.Sprintf(", cost %.4f", u.Cost)
	}
	return text
}
