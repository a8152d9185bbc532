package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// LangGraph is left out because installing it may compile SQLite.
func TestEveryRowRunsAndChecksOut(t *testing.T) {
	var table strings.Builder
	args := []string{"-size", "0.01", "-rounds", "1", "-engines", "reeve,floor,eino,dbos", "-dir", t.TempDir()}
	if err := run(t.Context(), args, &table, io.Discard); err != nil {
		t.Fatal(err)
	}
	want := 0
	for _, r := range slices.Concat(speedRows(1), scalingRows(1)) {
		for _, target := range r.targets {
			if target.against != langGraphSynced {
				want++
			}
		}
	}
	if got := strings.Count(table.String(), "met: ") + strings.Count(table.String(), "MISSED: "); got != want {
		t.Errorf("%d targets were judged, want %d:\n%s", got, want, &table)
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
