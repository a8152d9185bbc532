package teamfile

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/nodes"
)

func (l *loader) migrations() {
	l.file.Team.Version = l.spec.Version
	byVersion := map[int]map[string]string{}
	workers := workerIDs(l.spec.teamSpec)
	for _, r := range l.spec.Renames {
		if byVersion[r.Version] == nil {
			byVersion[r.Version] = map[string]string{}
		}
		renamedAgain := slices.ContainsFunc(l.spec.Renames, func(later renameSpec) bool { return later.From == r.To && later.Version > r.Version })
		switch {
		case r.Version > l.spec.Version:
			l.fail(r.At("version"), "the file's own version is %d; set version: %d at the top", l.spec.Version, r.Version)
		case byVersion[r.Version][r.From] != "":
			l.fail(r.At("from"), "%q is renamed twice in version %d", r.From, r.Version)
		case !slices.Contains(workers, r.To) && !renamedAgain:
			l.fail(r.At("to"), "there is no worker %q%s", r.To, suggest.Hint(r.To, workers))
		}
		byVersion[r.Version][r.From] = r.To
	}
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		renames := byVersion[version]
		l.file.Team.Migrations = append(l.file.Team.Migrations, graph.Migration{From: version - 1, Nodes: renames, State: renameWorkers(renames)})
	}
}

// renameWorkers rewrites the registry of subtasks, which names workers too.
func renameWorkers(renames map[string]string) func(json.RawMessage) (json.RawMessage, error) {
	return func(raw json.RawMessage) (json.RawMessage, error) {
		var state nodes.State
		if err := json.Unmarshal(raw, &state); err != nil {
			return nil, err
		}
		for i := range state.Subtasks {
			s := &state.Subtasks[i]
			s.Worker, s.FirstWorker = cmp.Or(renames[s.Worker], s.Worker), cmp.Or(renames[s.FirstWorker], s.FirstWorker)
		}
		return json.Marshal(state)
	}
}
