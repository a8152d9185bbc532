package graph_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
)

func exportOf(t *testing.T, runs *graph.Runs, ids ...string) string {
	t.Helper()
	var out strings.Builder
	noError(t, errOf(runs.Export(t.Context(), &out, ids...)))
	return out.String()
}

func infosOf(t *testing.T, runs *graph.Runs) (infos []checkpoint.Info) {
	for info, err := range runs.List(t.Context(), checkpoint.Query{}) {
		noError(t, err)
		infos = append(infos, info)
	}
	return infos
}

func TestImportedRunsAreTheSameAndCarryOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, from := t.Context(), stocked(t, newDisk(t).reopen())
		same(t, "cut", prunedIDs(t, from.Runs(), graph.PruneConfig{Keep: 2}), []string{"cancelled", "done"})
		time.Sleep(time.Minute)

		b, _ := obedient()
		to := inMemory(t, b)
		added, err := to.Runs().Import(ctx, strings.NewReader(exportOf(t, from.Runs())))
		noError(t, err)
		same(t, "added", added, 10)
		same(t, "damage", damageIn(t, to.Runs()), nil)
		moved := infosOf(t, to.Runs())
		for i, info := range infosOf(t, from.Runs()) {
			same(t, "order", moved[i].ID, info.ID)
			want, _ := from.Load(ctx, info.ID)
			same(t, info.ID, expect[ledger](t, want.Status)(to.Load(ctx, info.ID)), want)
			same(t, info.ID, history(t, to, info.ID), history(t, from, info.ID))
		}
		same(t, "old by their records", prunedIDs(t, to.Runs(), graph.PruneConfig{OlderThan: time.Minute}), []string{"cancelled", "done"})

		startServing(t, graph.ServeConfig{}, to.Untyped())
		passTime(time.Hour)
		for id, steps := range map[string]int{"answered": 3, "sleeping": 3, "submitted": 3, "done with mail": 7} {
			same(t, id, done(t)(to.Load(ctx, id)).Step, steps)
		}
	})
}

func TestImportNamesTheLineOfACutAndLeavesNoPartOfARun(t *testing.T) {
	from := stocked(t, checkpoint.NewMemory()).Runs()
	export := exportOf(t, from, "answered", "done with mail")
	lines := slices.Collect(strings.Lines(export))
	for n, line := range lines {
		same(t, "a line is JSON", json.Valid([]byte(line)), true)
		head, tail := strings.Join(lines[:n], ""), strings.Join(lines[n+1:], "")
		for name, c := range map[string]struct{ input, words string }{
			"cut before it": {head, fmt.Sprintf("line %d:", n+1)},
			"cut within it": {head + line[:len(line)/2], fmt.Sprintf("line %d:", n+1)},
			"missing":       {head + tail, "line "},
			"changed":       {head + strings.Replace(line, `":`, `x":`, 2) + tail, fmt.Sprintf("line %d:", n+1)},
		} {
			to := graph.NewRuns(checkpoint.NewMemory())
			added, err := to.Import(t.Context(), strings.NewReader(c.input))
			errorIs(t, err, graph.ErrBadInput, c.words)
			infos := infosOf(t, to)
			same(t, "added", added, len(infos))
			for _, info := range infos {
				same(t, fmt.Sprintf("line %d %s", n+1, name), exportOf(t, to, info.ID), exportOf(t, from, info.ID))
			}
		}
	}
}

func TestImportRefusesWhatItCannotTrust(t *testing.T) {
	export := exportOf(t, stocked(t, checkpoint.NewMemory()).Runs(), "answered")
	for words, input := range map[string]io.Reader{
		"checksum":     strings.NewReader(strings.Replace(export, `"ask"`, `"asp"`, 1)),
		"format 2":     strings.NewReader(strings.Replace(export, `"format":1`, `"format":2`, 1)),
		"counts":       strings.NewReader(strings.Replace(export, `"first":0`, `"first":-1`, 1)),
		"had 1 runs":   strings.NewReader(`{"end":{"runs":1}}`),
		"belongs here": strings.NewReader("null"),
		"boom":         io.MultiReader(strings.NewReader(export[:300]), iotest.ErrReader(errBoom)),
	} {
		to := graph.NewRuns(checkpoint.NewMemory())
		errorIs(t, errOf(to.Import(t.Context(), input)), nil, "line ", words)
		same(t, "runs", len(infosOf(t, to)), 0)
	}
}

func TestImportLeavesARunWhoseIDIsInUse(t *testing.T) {
	ctx, from := t.Context(), stocked(t, checkpoint.NewMemory()).Runs()
	to := inMemory(t, only(logs("mine")))
	done(t)(to.Start(ctx, "paused", ledger{}))
	joined := exportOf(t, from, "paused", "done") + "\r\n" + exportOf(t, from, "failed")
	added, err := to.Runs().Import(ctx, strings.NewReader(joined))
	errorIs(t, err, graph.ErrExists, `"paused"`)
	same(t, "added", added, 2)
	logIs(t, done(t)(to.Load(ctx, "paused")), "mine")
	errorIs(t, errOf(to.Runs().Import(ctx, strings.NewReader(joined))), graph.ErrExists, "2 more")
}

type deafStore struct{ checkpoint.Store }

func (deafStore) Post(context.Context, string, int64, []byte) error { return errBoom }

func TestImportTakesBackARunWhoseInboxCannotBeStored(t *testing.T) {
	export, to := exportOf(t, stocked(t, checkpoint.NewMemory()).Runs(), "answered"), graph.NewRuns(deafStore{checkpoint.NewMemory()})
	errorIs(t, errOf(to.Import(t.Context(), strings.NewReader(export))), errBoom)
	same(t, "runs", len(infosOf(t, to)), 0)
}

func TestExportReportsAMissingRunAndAFailedWrite(t *testing.T) {
	runs := stocked(t, checkpoint.NewMemory()).Runs()
	errorIs(t, errOf(runs.Export(t.Context(), io.Discard, "nobody")), graph.ErrNotFound, "nobody")
	reader, writer := io.Pipe()
	noError(t, reader.CloseWithError(errBoom))
	errorIs(t, errOf(runs.Export(t.Context(), writer)), errBoom)
}
