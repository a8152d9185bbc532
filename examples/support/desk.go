package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/examples/internal/plaintext"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

// desk is the graph on its files, with what the command line can do.
type desk struct {
	graph         *graph.Graph[ticket]
	store         *checkpoint.Bolt
	out, progress io.Writer
}

func openDesk(dir string, model llms.Model, out, progress io.Writer) (d *desk, err error) {
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		// Customers' messages must not end up in a repository.
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)); err != nil {
			return nil, err
		}
	}
	// One process holds the store at a time, so its lock guards the ledger too.
	store, err := checkpoint.Open(filepath.Join(dir, "runs.db"))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			store.Close()
		}
	}()
	refunds, err := openLedger(filepath.Join(dir, "ledger.jsonl"))
	if err != nil {
		return nil, err
	}
	s, err := newShop(refunds)
	if err != nil {
		return nil, err
	}
	g, err := compile(s, model, store)
	return &desk{g, store, out, progress}, err
}

// answer gives one value wherever a run has asked q, and resumes the run.
func answer[Q, A any](ctx context.Context, d *desk, id string, q graph.Question[Q, A], value A) (graph.Run[ticket], error) {
	run, err := d.graph.Load(ctx, id)
	if err != nil {
		return run, err
	}
	var answers []graph.Answer
	for _, open := range run.Questions {
		if open.Name == q.Name() {
			answers = append(answers, q.Answer(open.ID, value))
		}
	}
	if len(answers) == 0 {
		return run, fmt.Errorf("%s is %s, and does not wait for that", id, run.Status)
	}
	return d.graph.Resume(ctx, id, answers...)
}

func (d *desk) decide(ctx context.Context, id string, approval nodes.Approval) (graph.Run[ticket], error) {
	return answer(ctx, d, id, approveRefund, approval)
}

// unfinished returns the runs that wait, failed or were cut off, oldest first.
func (d *desk) unfinished(ctx context.Context) ([]graph.Run[ticket], error) {
	var runs []graph.Run[ticket]
	for info, err := range d.graph.Runs().List(ctx, checkpoint.Query{}) {
		if err != nil {
			return nil, err
		}
		if status := graph.Status(info.Status); status == graph.Done || status == graph.Cancelled {
			continue
		}
		run, err := d.graph.Load(ctx, info.ID)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	slices.Reverse(runs)
	return runs, nil
}

func (d *desk) list(ctx context.Context) error {
	runs, err := d.unfinished(ctx)
	if err != nil {
		return err
	}
	d.table(runs)
	return nil
}

// show prints one run in full, and passes on the error that came with it.
func (d *desk) show(run graph.Run[ticket], err error) error {
	if run.Status == "" {
		return err
	}
	id := plaintext.Line(run.ID)
	fmt.Fprintf(d.out, "%s is %s.\n\n%s\n", id, run.Status, plaintext.Printable(standing(run)))
	switch {
	case asks(run, approveRefund.Name()):
		fmt.Fprintf(d.out, "\nGo on with -approve %s, or -reject %[1]s REASON.\n", id)
	case asks(run, nodes.AskPerson.Name()):
		fmt.Fprintf(d.out, "\nGo on with -answer %s TEXT.\n", id)
	case run.Status != graph.Done:
		fmt.Fprintf(d.out, "\nGo on with -resume %s.\n", id)
	}
	return err
}

// table prints a line for each run, and the totals.
func (d *desk) table(runs []graph.Run[ticket]) {
	var done, refunds, people int
	for _, run := range runs {
		fmt.Fprintf(d.out, "%s\t%s\t%s\t%s\n", plaintext.Line(run.ID), run.Status, plaintext.Line(run.State.Text), plaintext.Line(standing(run)))
		switch {
		case run.Status == graph.Done:
			done++
		case asks(run, approveRefund.Name()):
			refunds++
		case asks(run, nodes.AskPerson.Name()):
			people++
		}
	}
	fmt.Fprintf(d.out, "%d in all: %d done, %d paused for a refund's approval, %d paused for a person, %d failed or cut off\n",
		len(runs), done, refunds, people, len(runs)-done-refunds-people)
}

// standing is a run's reply, or else what holds it up.
func standing(run graph.Run[ticket]) string {
	if run.Status == graph.Done {
		return run.State.reply()
	}
	lines := []string{run.Error}
	for _, q := range run.Questions {
		var asked struct {
			order
			nodes.Escalation
		}
		if err := json.Unmarshal(q.Payload, &asked); err != nil {
			asked.Question = string(q.Payload)
		} else if o := asked.order; q.Name == approveRefund.Name() {
			asked.Question = fmt.Sprintf("Refund %s to customer %d for order %d (%s, %s %d days ago)?", o.Cents, o.Customer, o.Number, o.Item, o.Status, o.DaysAgo)
		}
		lines = append(lines, asked.Question)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func asks(run graph.Run[ticket], name string) bool {
	return slices.ContainsFunc(run.Questions, func(q graph.OpenQuestion) bool { return q.Name == name })
}
