package teamfile

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/secret"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
)

// loader turns one file into a team. It goes on past a problem with a stand-in,
// so that the problems after it are found too.
type loader struct {
	file    *File
	opts    Options
	offline bool
	spec    fileSpec

	problems, warnings []yamltree.Problem
	// misread holds the places that did not decode. Their zero values are not blamed again.
	misread map[[2]int]bool
	// places says where each part of the team came from, by its path in Go.
	places map[string]*yamltree.Node

	secrets   *secret.Set
	models    map[string]llms.Model
	tools     map[string]toolSource
	knowledge map[string]nodes.Tool
}

// errOffline is what the stand-ins for models and tools fail with.
var errOffline = graph.Permanent(errors.New("teamfile: this team was only checked; use Load to run it"))

func newLoader(file *File, opts Options, offline bool) *loader {
	opts.Model = cmp.Or(opts.Model, strings.TrimSpace(os.Getenv("REEVE_MODEL")))
	return &loader{
		file: file, opts: opts, offline: offline,
		misread: map[[2]int]bool{}, places: map[string]*yamltree.Node{},
		models: map[string]llms.Model{}, tools: map[string]toolSource{}, knowledge: map[string]nodes.Tool{},
	}
}

func (l *loader) build(ctx context.Context, root *yamltree.Node) {
	var problems []yamltree.Problem
	l.spec, problems = yamltree.Decode[fileSpec](root)
	l.problems = append(l.problems, problems...)
	for _, p := range problems {
		l.misread[[2]int{p.Line, p.Column}] = true
	}
	if root.Kind != yamltree.Map {
		return
	}
	l.secrets = secret.New(l.variables()...)
	l.declareTools()
	l.declareKnowledge()
	l.file.Team = l.team(ctx, "", l.spec.teamSpec, "")
	l.file.Team.Name, l.file.Team.MaxDepth = cmp.Or(l.file.Team.Name, "team"), l.spec.MaxDepth
	l.migrations()
	l.checkModels()
	l.validate()
}

func (l *loader) fail(at *yamltree.Node, format string, args ...any) {
	if !l.misread[[2]int{at.Line, at.Column}] {
		l.problems = append(l.problems, at.Problem(format, args...))
	}
}

func (l *loader) warn(at *yamltree.Node, format string, args ...any) {
	l.warnings = append(l.warnings, at.Problem(format, args...))
}

// lack reports what the machine lacks, which is no mistake in the file.
func (l *loader) lack(at *yamltree.Node, format string, args ...any) {
	if l.offline {
		l.warn(at, format, args...)
	} else {
		l.fail(at, format, args...)
	}
}

// path resolves a path in the file.
func (l *loader) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	// A file that was written on Windows works elsewhere too.
	return filepath.Join(filepath.Dir(l.file.Path), strings.ReplaceAll(name, `\`, "/"))
}

// validate reports what package nodes finds, at its place and in the file's words.
func (l *loader) validate() {
	words := strings.NewReplacer(
		"Schema, CEL, Func, Reviewer and Worker", "schema, cel, reviewer and worker",
		"MaxDepth", "max_depth", "on Standby", "on standby", "is Optional or has a Fallback", "is optional or has a fallback",
		"is missing, so the cost budget", "has no price under models, so the cost budget",
	)
	for _, p := range problemsOf(l.file.Team.Validate()) {
		at, key := l.place(p.Field)
		l.fail(at, "%s%s", key, words.Replace(strings.TrimPrefix(p.Message, key)))
	}
}

func problemsOf(err error) []nodes.Problem {
	if config, ok := errors.AsType[*nodes.ConfigError](err); ok {
		return config.Problems
	}
	return nil
}

// place finds a path such as "Workers[1].Gates[0].CEL" in the file, and gives the last key on the way as "cel: ".
func (l *loader) place(path string) (at *yamltree.Node, key string) {
	if at, ok := l.places[path]; ok {
		if strings.HasSuffix(path, "Price") {
			key = "the model "
		}
		return at, key
	}
	i := strings.LastIndexAny(path, ".[")
	at, key = l.place(path[:max(i, 0)])
	step := path[i+1:]
	if index, err := strconv.Atoi(strings.TrimSuffix(step, "]")); err == nil {
		return at.Item(index), key
	}
	if value := at.Get(snakeCase(step)); value != nil {
		return value, snakeCase(step) + ": "
	}
	return at, key
}

// denied reports whether a setting that defaults to true was turned off.
func denied(allowed *bool) bool { return allowed != nil && !*allowed }

// count gives a number to package nodes, where zero is the default and none is negative.
func count(n *int) int {
	if n == nil {
		return 0
	}
	return cmp.Or(*n, -1)
}
