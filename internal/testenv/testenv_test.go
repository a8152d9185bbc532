package testenv_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/testenv"
)

// recorder notes how a test would have been stopped.
type recorder struct {
	testing.TB
	stopped string
}

func (r *recorder) Skipf(format string, args ...any) {
	r.stopped = "skip: " + fmt.Sprintf(format, args...)
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.stopped = "fail: " + fmt.Sprintf(format, args...)
}

func TestMissingProgram(t *testing.T) {
	for _, c := range []struct{ name, ci, override, want string }{
		{"skips", "", "", "skip: testenv: dot was not found: install Graphviz"},
		{"fails in CI", "true", "", "fail: testenv: dot was not found: install Graphviz"},
		{"fails when asked for by name", "", "no-such-dot", "fail: testenv: REEVE_TEST_DOT names no program"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			t.Setenv("CI", c.ci)
			t.Setenv("REEVE_TEST_DOT", c.override)
			r := &recorder{TB: t}
			testenv.Graphviz(r)
			if !strings.HasPrefix(r.stopped, c.want) {
				t.Errorf("got %q, want it to start with %q", r.stopped, c.want)
			}
		})
	}
}

func TestPostgresReturnsTheDirectoryOfTheOverride(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if program, err = filepath.EvalSymlinks(program); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REEVE_TEST_INITDB", program)
	if got, want := testenv.Postgres(t), filepath.Dir(program); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
