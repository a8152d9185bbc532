// Devteam changes a Go module. A reasoning model leads a cheaper implementer and
// tester, and only work that passes go test is accepted. Start with team.go.
//
// The tests run what the models wrote with your rights, so use a copy of the
// module, in a container.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/examples/internal/plaintext"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/models"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "devteam:", plaintext.Printable(err.Error()))
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("devteam", flag.ExitOnError)
	dir := flags.String("dir", "", "the `folder` of the Go module to change")
	leadName := flags.String("supervisor", "openai:o3, high", "the supervisor's `model`, and its reasoning effort")
	workerName := flags.String("workers", "openai:gpt-4.1-mini", "the workers' `model`")
	timeout := flags.Duration("timeout", 2*time.Minute, "the limit for a package's tests")
	resume := flags.String("resume", "", "carry on the run with this `ID`; any text answers its question")
	dot := flags.Bool("dot", false, "print the graph for Graphviz")
	if err := flags.Parse(args); err != nil {
		return err
	}
	text := strings.TrimSpace(strings.Join(flags.Args(), " "))

	var opts []models.Option
	if *dot {
		opts = append(opts, models.Key("unused")) // Drawing calls no model.
	} else if *dir == "" || text == "" && *resume == "" || *timeout <= 0 {
		return errors.New(`usage: devteam -dir FOLDER "what to build"; -h lists the flags`)
	}
	lead, err := models.Open(*leadName, opts...)
	if err != nil {
		return err
	}
	worker, err := models.Open(*workerName, opts...)
	if err != nil {
		return err
	}
	builder := build(lead, worker, folder{*dir, *timeout})
	if *dot {
		g, err := builder.Compile(graph.Config{})
		if err == nil {
			fmt.Fprint(out, g.DOT())
		}
		return err
	}

	if _, err := os.Stat(filepath.Join(*dir, "go.mod")); err != nil {
		return fmt.Errorf("-dir must hold a Go module (go mod init makes one): %w", err)
	}
	store, err := checkpoint.Open(filepath.Join(*dir, ".devteam.db"))
	if err != nil {
		return err
	}
	defer store.Close()
	g, err := builder.Compile(graph.Config{Store: store})
	if err != nil {
		return err
	}
	result, err := work(ctx, g, *resume, text, out)
	if err != nil {
		return err
	}
	return report(result, out)
}

// work starts a run on text or, given an ID, resumes one with text as the answer.
func work(ctx context.Context, g *graph.Graph[job], id, text string, out io.Writer) (graph.Run[job], error) {
	ctx = graph.Observe(ctx, func(e graph.Event) {
		if e.Kind == graph.TaskEvent && e.Key != "" {
			fmt.Fprintln(out, plaintext.Line(fmt.Sprint(e.Path, " ", e.Status)))
		}
	})
	if id == "" {
		id = "job-" + strings.ToLower(rand.Text()[:6])
		fmt.Fprintf(out, "If this run stops, -resume %s carries it on.\n", id)
		return g.Start(ctx, id, job{Team: nodes.State{Request: text}})
	}
	run, err := g.Load(ctx, id)
	switch {
	case err != nil:
		return run, err
	case text == "":
		return g.Resume(ctx, id)
	case len(run.Questions) == 0:
		return run, fmt.Errorf("%s has no question to answer; resume it without text", id)
	}
	return g.Resume(ctx, id, nodes.AskPerson.Answer(run.Questions[0].ID, text))
}

func report(run graph.Run[job], out io.Writer) error {
	if len(run.Questions) > 0 {
		var asked nodes.Escalation
		err := json.Unmarshal(run.Questions[0].Payload, &asked)
		fmt.Fprintf(out, "\nThe %s asks: %s\nAnswer with -resume %s TEXT.\n", asked.From, plaintext.Printable(asked.Question), run.ID)
		return err
	}
	team := run.State.Team
	fmt.Fprintf(out, "\n%s\n\n", plaintext.Printable(team.Answer))
	if run.State.Failures != "" {
		return fmt.Errorf("the team ended as %s, and go test fails:\n%s", team.Outcome, run.State.Failures)
	}
	fmt.Fprintf(out, "go test passes. Subtasks: %d. Tokens: %d.\n", team.Usage.Delegations, team.Usage.Tokens)
	if team.Outcome != nodes.Completed {
		return fmt.Errorf("the team ended as %s. %s", team.Outcome, team.Reason)
	}
	return nil
}
