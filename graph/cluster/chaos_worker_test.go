//go:build unix

package cluster_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
	"github.com/reeve-go/reeve/internal/assert"
)

const (
	chaosLease    = 5 * time.Second
	chaosPayments = 4
	chaosSlots    = 32

	databaseVariable  = "REEVE_TEST_WORKER_DATABASE"
	directoryVariable = "REEVE_TEST_WORKER_DIRECTORY"
)

// account is paid into once a step.
type account struct {
	// Gate, if set, names a file that the run waits for after its second payment.
	Gate     string   `json:"gate"`
	Sleeps   bool     `json:"sleeps"`
	Receipts []string `json:"receipts"`
}

// happening is a line of the one file to which all workers append.
type happening struct {
	// what is "called" as a payment begins, and "recorded" once Do has returned it.
	what, run, receipt string
	payment, pid       int
}

func chaosGraph(t *testing.T, store checkpoint.Store, diary io.Writer) *graph.Graph[account] {
	b := graph.New[account]("chaos")
	b.AddNode("pay", func(ctx context.Context, s *account) error {
		tell := func(what, receipt string) error {
			_, err := fmt.Fprintln(diary, what, graph.RunID(ctx), receipt, len(s.Receipts), os.Getpid())
			return err
		}
		receipt, err := graph.Do(ctx, "pay", func(context.Context) (string, error) {
			defer time.Sleep(10 * time.Millisecond)
			receipt := rand.Text()
			return receipt, tell("called", receipt)
		})
		if err == nil {
			err = tell("recorded", receipt)
		}
		if err == nil && s.Sleeps {
			err = graph.Sleep(ctx, "nap", 20*time.Millisecond)
		}
		for s.Gate != "" && len(s.Receipts) == 1 {
			if _, closed := os.Stat(s.Gate); closed == nil {
				break
			}
			time.Sleep(20 * time.Millisecond)
		}
		s.Receipts = append(s.Receipts, receipt)
		return err
	})
	b.SetEntry("pay")
	b.AddConditionalEdges("pay", graph.RouteFunc(func(_ context.Context, s account) ([]graph.Route, error) {
		if len(s.Receipts) < chaosPayments {
			return graph.To("pay"), nil
		}
		return graph.To(graph.End), nil
	}, "pay", graph.End))
	return must(b.Compile(graph.Config{Store: store}))(t)
}

// beWorker is the life of a worker process, which ends with its input.
func beWorker(t *testing.T) {
	diary := must(os.OpenFile(filepath.Join(os.Getenv(directoryVariable), "diary"), os.O_WRONLY|os.O_APPEND, 0))(t)
	g := chaosGraph(t, connect(t, os.Getenv(databaseVariable), postgres.Lease(chaosLease)), diary)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	assert.NoError(t, cluster.Serve(t.Context(), cluster.Config{MaxRuns: chaosSlots, Ready: func() { fmt.Println("ready") }}, g.Untyped()))
}

func startProcess(t *testing.T, url, dir string) *os.Process {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), databaseVariable+"="+url, directoryVariable+"="+dir)
	var log strings.Builder
	cmd.Stderr = &log
	must(cmd.StdinPipe())(t)
	out := bufio.NewReader(must(cmd.StdoutPipe())(t))
	assert.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // it is killed as the test's context ends
		if strings.Contains(log.String(), "DATA RACE") || t.Failed() {
			t.Errorf("worker %d logged:\n%.4000s", cmd.Process.Pid, log.String())
		}
	})
	if line, _ := out.ReadString('\n'); line != "ready\n" {
		t.Fatalf("the worker said %s%s", line, must(io.ReadAll(out))(t))
	}
	return cmd.Process
}

func readDiary(t *testing.T, dir string) (diary []happening) {
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(dir, "diary")))(t))) {
		if strings.HasSuffix(line, "\n") {
			var h happening
			must(fmt.Sscan(line, &h.what, &h.run, &h.receipt, &h.payment, &h.pid))(t)
			diary = append(diary, h)
		}
	}
	return diary
}
