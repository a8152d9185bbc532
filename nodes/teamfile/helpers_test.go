package teamfile_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/mcptest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

func TestMain(m *testing.M) {
	mcptest.ServeIfAsked()
	for _, name := range []string{"REEVE_MODEL", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"} {
		os.Unsetenv(name)
	}
	m.Run()
}

func updating() bool { return flag.Lookup("update").Value.String() == "true" }

func sample(name string) string {
	return strings.ReplaceAll(string(assert.Must(os.ReadFile(filepath.Join("testdata", name)))), "\r", "")
}

func write(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "team.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// using makes m the model of every name.
func using(m llms.Model) teamfile.Options {
	opts := registered()
	opts.Model, opts.OpenModel = "any", func(string) (llms.Model, error) { return m, nil }
	return opts
}

func compile(t *testing.T, path string, opts teamfile.Options, store checkpoint.Store) *graph.Graph[nodes.State] {
	t.Helper()
	file, err := teamfile.Load(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := file.Close(); err != nil {
			t.Error(err)
		}
	})
	return assert.Must(file.Compile(graph.Config{Store: store}))
}

// solo starts a file whose agent "clerk" takes every request.
const solo = "orchestration: {model: none, rules: [{worker: clerk}]}\n"
