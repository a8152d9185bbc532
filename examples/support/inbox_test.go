package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// kill runs the desk as a process, and kills it when it reports this progress.
func (f folder) kill(progress string, args ...string) {
	f.Helper()
	cmd := exec.Command(os.Args[0], append([]string{"-dir", f.dir}, args...)...)
	cmd.Env = append(os.Environ(), asProgram+"=1")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		f.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		f.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if lines.Text() == progress {
			return
		}
	}
	f.Fatalf("the process ended before %q", progress)
}

func (f folder) storedRuns() int {
	f.Helper()
	store, err := checkpoint.Open(f.dir + "/runs.db")
	if err != nil {
		f.Fatal(err)
	}
	defer store.Close()
	runs, err := store.List(f.Context(), checkpoint.Query{Limit: 1000})
	if err != nil {
		f.Fatal(err)
	}
	return len(runs)
}

func TestInboxCarriesOnAfterAKill(t *testing.T) {
	f := newFolder(t)
	var inbox strings.Builder
	var refunds []int
	for n := 1001; n <= 1100; n++ {
		fmt.Fprintf(&inbox, "Where is order %d?\nPlease refund order %[1]d.\nMy card does not work.\n", n)
		refunds = append(refunds, n)
	}
	path := f.write("inbox.txt", "Hold the line.\n"+inbox.String())

	// The model never answers the first line, so the process cannot finish before the kill.
	vendortest.OpenAI(t, modeltest.Func(func(ctx context.Context, r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Last().Text, "Hold") {
			<-ctx.Done()
		}
		return modeltest.Text("none")
	})).Setenv(t)
	f.kill("150 of 301", "-model", "openai:gpt-4.1", "-inbox", path)
	f.expect(f.run("-list"), "running\tHold the line.")

	f.expect(f.run("-inbox", path), "301 in all: 100 done, 100 paused for a refund's approval, 101 paused for a person, 0 failed")
	f.expectLedger()
	f.kill("50 of 100", "-approve-all")
	f.run("-approve-all")
	out := f.run("-inbox", path)
	f.expect(out, "301 in all: 200 done, 0 paused for a refund's approval, 101 paused for a person, 0 failed")
	f.expectLedger(refunds...)
	if paid, runs := strings.Count(out, "We have refunded"), f.storedRuns(); paid != 100 || runs != 301 {
		t.Errorf("%d replies tell of a refund and %d runs are stored, want 100 and 301", paid, runs)
	}
}

func TestEditedInboxRunsOnlyItsNewLines(t *testing.T) {
	f := newFolder(t)
	f.expect(f.run("-inbox", f.write("inbox.txt", "\ufeffwhere is 1001\r\n\r\n \r\nwhere is 1001\r\nwhere is 1002")), "3 in all: 3 done")
	f.expect(f.run("-inbox", f.write("inbox.txt", "where is 1042\nwhere is 1001\n")), "2 in all: 2 done", "desk lamp")
	if runs := f.storedRuns(); runs != 4 {
		t.Errorf("%d runs are stored, want 4", runs)
	}
}
