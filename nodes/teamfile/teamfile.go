// Package teamfile loads a [nodes.Team] from YAML.
//
// [Load] opens the file's models, reads its knowledge and connects to its MCP
// servers. [Check] finds the same mistakes with no key, network or subprocess.
// Both report every problem at once, each with its line and column.
//
// A team file can name programs to run, so trust it as you would a script.
package teamfile

import (
	"context"
	_ "embed" // For the schema.
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/schema"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/textfile"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
)

// Options adds to a file what only its caller knows. The zero value is fine.
type Options struct {
	// Model is used wherever the file names none. The default is $REEVE_MODEL.
	Model string
	// Tools and Knowledge are what the file may name besides its own. One with the
	// name of a declaration stands in for it, and keeps its approvals and limits.
	Tools     []nodes.Tool
	Knowledge map[string]schema.Retriever
	// OpenModel, if set, opens models in place of package models. It gets the name
	// with any effort, as in "o3, high". [Check] never calls it.
	OpenModel func(name string) (llms.Model, error)
}

// File is a loaded team file.
type File struct {
	// Path is absolute.
	Path string
	// Team may be changed before Compile, or be added to a graph of your own.
	Team nodes.Team
	// Warnings lists what may be a mistake, such as a document that was skipped. From
	// [Check] it also has what [Load] would miss here, such as an unset variable.
	Warnings []Problem

	servers []io.Closer
}

// Load reads the team file at path and makes its team ready to run. Relative
// paths in it start from its folder. It connects to the MCP servers that agents
// use: ctx limits the connecting only, and [File.Close] disconnects.
// Mistakes in the file, and what it needs from the environment, are one *[Error].
func Load(ctx context.Context, path string, opts Options) (*File, error) {
	return load(ctx, path, opts, false)
}

// Check is [Load] with no key, network or subprocess. The team compiles to the
// same graph, to be drawn or compared with stored runs, but its models and
// declared tools fail if they are called.
func Check(path string, opts Options) (*File, error) {
	return load(context.Background(), path, opts, true)
}

// Compile returns the team as a graph. See [nodes.Team.Compile].
func (f *File) Compile(cfg graph.Config) (*graph.Graph[nodes.State], error) {
	return f.Team.Compile(cfg)
}

// Close disconnects from the MCP servers and ends those that Load started.
func (f *File) Close() error {
	var errs []error
	for _, server := range f.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}

//go:embed team.schema.json
var jsonSchema string

// Schema returns the JSON Schema of team files, for editors.
func Schema() []byte { return []byte(jsonSchema) }

const maxFileSize = 1 << 20

func load(ctx context.Context, path string, opts Options, offline bool) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("teamfile: %w", err)
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	l := newLoader(&File{Path: absolute}, opts, offline)
	text, err := textfile.Decode(data)
	if bad, ok := errors.AsType[*textfile.Error](err); ok {
		return nil, &Error{locate(path, []yamltree.Problem{yamltree.Problem(*bad)}, nil)}
	}
	var root *yamltree.Node
	if root, l.problems = yamltree.Parse(text); root != nil {
		l.build(ctx, root)
	}
	if len(l.problems) > 0 {
		_ = l.file.Close() // The problems matter more.
		if ctx.Err() != nil {
			return nil, fmt.Errorf("teamfile: %s: %w", path, ctx.Err())
		}
		return nil, &Error{locate(path, l.problems, l.secrets)}
	}
	l.file.Warnings = locate(path, l.warnings, l.secrets)
	return l.file, nil
}

func read(path string) (data []byte, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		data, err = textfile.Read(f, maxFileSize)
	}
	if err != nil {
		return nil, fmt.Errorf("teamfile: %s: %w", path, withoutPath(err))
	}
	return data, nil
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
