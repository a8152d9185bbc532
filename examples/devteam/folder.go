package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/reeve-go/reeve/nodes"
)

// folder is the module that the team works on.
type folder struct {
	dir     string
	timeout time.Duration
}

// fileKind is what a worker may write.
type fileKind string

const sources, tests fileKind = "files other than tests", "_test.go files and testdata"

func kindOf(name string) fileKind {
	if strings.HasSuffix(name, "_test.go") || strings.Contains("/"+name, "/testdata/") {
		return tests
	}
	return sources
}

type readArgs struct {
	Path string `json:"path" jsonschema:"relative to the module, with forward slashes"`
}

type writeArgs struct {
	readArgs
	Content string `json:"content" jsonschema:"the whole file"`
}

func (f folder) tools(writable fileKind) []nodes.Tool {
	return []nodes.Tool{
		nodes.NewTool("list_files", "List the module's files.", func(context.Context, struct{}) (string, error) {
			return f.within(".", listFiles)
		}),
		nodes.NewTool("read_file", "Read a file.", func(_ context.Context, a readArgs) (string, error) {
			return f.within(a.Path, func(root *os.Root, name string) (string, error) {
				data, err := root.ReadFile(name)
				return string(data), err
			})
		}),
		nodes.NewTool("write_file", "Create or replace a file. You may write "+string(writable)+".", func(_ context.Context, a writeArgs) (string, error) {
			return f.within(a.Path, func(root *os.Root, name string) (string, error) {
				if kindOf(strings.ToLower(name)) != writable {
					return "", fmt.Errorf("you may write only %s", writable)
				}
				if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
					return "", err
				}
				return "written", root.WriteFile(name, []byte(a.Content), 0o644)
			})
		}),
	}
}

// within gives use an [os.Root], which no path or symbolic link can lead out of.
func (f folder) within(name string, use func(*os.Root, string) (string, error)) (string, error) {
	if name = path.Clean(strings.ReplaceAll(name, `\`, "/")); hidden(name) {
		return "", errors.New("hidden files, and those outside the module, are off limits")
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return use(root, name)
}

// hidden covers .git, .env and the store of runs.
func hidden(name string) bool { return name != "." && strings.Contains("/"+name, "/.") }

func listFiles(root *os.Root, top string) (string, error) {
	var names []string
	err := fs.WalkDir(root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case hidden(name) && entry.IsDir():
			return fs.SkipDir
		case !hidden(name) && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return strings.Join(names, "\n"), err
}
