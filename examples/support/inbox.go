package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/examples/internal/plaintext"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

// inbox handles each line of a file as a run. The store is its only record of
// progress: a line's run ID is the same every time, so no line starts twice.
func (d *desk) inbox(ctx context.Context, path string) error {
	text, err := plaintext.ReadFile(path)
	if err != nil {
		return err
	}
	var runs []graph.Run[ticket]
	copies := map[string]int{}
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); line == "" {
			continue
		}
		// The ID comes from the words and not the position, so an edited file runs only its new lines.
		copies[line]++
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s", filepath.Base(path), copies[line], line))
		runs = append(runs, graph.Run[ticket]{ID: fmt.Sprintf("inbox-%x", sum[:8]), State: ticket{Text: line}})
	}
	return d.each(ctx, runs, func(fresh graph.Run[ticket]) (graph.Run[ticket], error) {
		switch run, err := d.graph.Load(ctx, fresh.ID); {
		case errors.Is(err, graph.ErrNotFound):
			return d.graph.Start(ctx, fresh.ID, fresh.State)
		case err != nil || settled(run):
			return run, err
		}
		return d.graph.Resume(ctx, fresh.ID)
	})
}

// approveAll approves the refunds that wait, and finishes those that a crash cut off after their approval.
func (d *desk) approveAll(ctx context.Context) error {
	runs, err := d.unfinished(ctx)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(run graph.Run[ticket]) bool { return settled(run) && !asks(run, approveRefund.Name()) })
	return d.each(ctx, runs, func(run graph.Run[ticket]) (graph.Run[ticket], error) {
		if asks(run, approveRefund.Name()) {
			return d.decide(ctx, run.ID, nodes.Approval{Approve: true})
		}
		return d.graph.Resume(ctx, run.ID)
	})
}

// settled reports whether a run has gone as far as it can without a person.
func settled(run graph.Run[ticket]) bool {
	return run.Status == graph.Done || run.Status == graph.Cancelled || run.Status == graph.Paused && len(run.Questions) > 0
}

// each advances many runs at once, and prints where they stand. One that fails does not stop the others.
func (d *desk) each(ctx context.Context, runs []graph.Run[ticket], advance func(graph.Run[ticket]) (graph.Run[ticket], error)) error {
	var (
		group    errgroup.Group
		mu       sync.Mutex
		finished int
	)
	group.SetLimit(16)
	for i := 0; i < len(runs) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			run, err := advance(runs[i])
			mu.Lock()
			defer mu.Unlock()
			if run.Status != "" {
				runs[i] = run
			}
			if finished++; finished%50 == 0 || finished == len(runs) {
				fmt.Fprintf(d.progress, "%d of %d\n", finished, len(runs))
			}
			return err
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return errors.New("interrupted; the same command carries on")
	}
	d.table(runs)
	if err != nil {
		return fmt.Errorf("the same command tries the failed runs again; the first was: %w", err)
	}
	return nil
}
