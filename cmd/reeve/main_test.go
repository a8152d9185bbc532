package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reeve-go/reeve/internal/pgtest"
	"github.com/reeve-go/reeve/internal/vendortest"
)

type withPostgres struct{ *testing.M }

func (m withPostgres) Run() int { return pgtest.Main(m.M) }

func TestMain(m *testing.M) {
	testscript.Main(withPostgres{m}, map[string]func(){"reeve": main, "shop": shopMain, "charts": chartsMain})
}

// world is what one script, or one test, has to itself.
type world struct {
	t     testing.TB
	model *deskModel
	// env points every vendor's client at a loopback server.
	env       []string
	processes map[string]*process
}

func newWorld(t testing.TB, dir string) *world {
	w := &world{t: t, model: newDeskModel(dir), processes: map[string]*process{}}
	openAI := vendortest.OpenAI(t, w.model)
	root := strings.TrimSuffix(openAI.URL, "/v1")
	w.env = append(openAI.Env(), vendortest.Anthropic(t, w.model).Env()...)
	w.env = append(w.env, "OLLAMA_HOST="+root, "PATH="+os.Getenv("PATH"))
	// Under the race detector each process would otherwise linger for a second.
	w.env = append(w.env, "GORACE=atexit_sleep_ms=0")
	// For addresses that must be refused: if one is not, it leads nowhere else.
	w.env = append(w.env, "MOCK="+strings.TrimPrefix(root, "http://"))
	desk, err := os.ReadFile("testdata/desk.yaml")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "desk.yaml"), desk, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return w
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds:                scriptCommands(),
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.T().(testing.TB), env.WorkDir)
			env.Vars = append(env.Vars, w.env...)
			env.Values[worldKey{}] = w
			w.env = env.Vars
			return nil
		},
	})
}
