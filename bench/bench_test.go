package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/pgtest"
	"github.com/reeve-go/reeve/internal/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) != "" {
		main()
		return
	}
	os.Exit(pgtest.Main(m))
}

// LangGraph is left out because installing it may compile SQLite.
func TestEveryRowRunsAndChecksOut(t *testing.T) {
	var table strings.Builder
	args := []string{"-size", "0.01", "-rounds", "1", "-rows", "W,S", "-engines", "reeve,floor,eino,dbos", "-dir", t.TempDir()}
	if err := run(t.Context(), args, &table, io.Discard); err != nil {
		t.Fatal(err)
	}
	want := 0
	for _, r := range allRows(1) {
		for _, target := range r.targets {
			if target.against != langGraphSynced && r.name != "P1" {
				want++
			}
		}
	}
	if got := strings.Count(table.String(), "met: ") + strings.Count(table.String(), "MISSED: "); got != want {
		t.Errorf("%d targets were judged, want %d:\n%s", got, want, &table)
	}
}

func TestWorkerProcessesFinishEveryRun(t *testing.T) {
	t.Setenv("REEVE_TEST_POSTGRES", pgtest.Database(t))
	var table strings.Builder
	if err := run(t.Context(), []string{"-size", "0.05", "-rounds", "1", "-rows", "P", "-dir", t.TempDir()}, &table, io.Discard); err != nil {
		t.Fatal(err)
	}
	if got := strings.Count(table.String(), "steps/s (at least 5,000)"); got != 2 {
		t.Errorf("%d targets were judged, want 2:\n%s", got, &table)
	}
}

func TestPostgresThatSkipsTheSyncIsRefused(t *testing.T) {
	url := pgtest.Database(t)
	t.Setenv("PGOPTIONS", "-c synchronous_commit=off")
	if err := checkDurable(t.Context(), &trial{}, url); err == nil || !strings.Contains(err.Error(), "synchronous_commit off") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestAMissingProgramIsASkip(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("CI", "")
	t.Setenv("REEVE_TEST_DOT", "")
	cleaned := false
	err := asTest(func(tb testing.TB) error {
		tb.Cleanup(func() { cleaned = true })
		return errors.New("went on with " + testenv.Graphviz(tb))
	})
	if !errors.Is(err, errUnavailable) || !cleaned {
		t.Errorf("got %v and cleaned=%t, want a skip that cleans up", err, cleaned)
	}
}

func TestAWrongResultIsNotReportedAsAFigure(t *testing.T) {
	work := loop{Runs: 1, Steps: 3}
	idle := &entry{name: "idle", measure: func(_ context.Context, t *trial) error {
		return work.measure(t, func(string) (loopState, error) { return loopState{N: 3}, nil })
	}}
	r := row{metrics: []metric{stepRate}, entries: []*entry{idle}}
	err := harness{rounds: 2, dir: t.TempDir(), progress: io.Discard}.measure(t.Context(), []row{r})
	if err == nil || !errors.Is(err, idle.err) || r.figures(idle) != "FAILED" {
		t.Errorf("got %q and error %v, want a failure", r.figures(idle), err)
	}
}

func TestTargetsAreJudgedOnMedians(t *testing.T) {
	r := row{
		entries: []*entry{
			{name: "us", samples: []sample{{elapsed: 900}, {elapsed: 1}, {elapsed: 30}}},
			{name: "them", samples: []sample{{elapsed: 5}, {elapsed: 15}}},
		},
		targets: []target{
			{"us", elapsed, atMost, 2, "them"}, {"us", elapsed, atLeast, 2, "them"},
			{"us", elapsed, atMost, 30, ""}, {"us", elapsed, atMost, 1, "absent"},
		},
	}
	want := []string{
		"MISSED: 3 × the ms of them (at most 2)", "met: 3 × the ms of them (at least 2)", "met: 30 ms (at most 30)",
	}
	if got := r.verdicts(r.entries[0]); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
