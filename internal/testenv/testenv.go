// Package testenv finds the outside programs that some tests need.
//
// A missing program skips the test with a line on how to get it. When the
// variable CI is set it fails the test instead, so that CI never passes by
// skipping.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Graphviz returns the path of dot. REEVE_TEST_DOT overrides the search.
func Graphviz(t testing.TB) string {
	t.Helper()
	return find(t, "REEVE_TEST_DOT", "install Graphviz (apt install graphviz, brew install graphviz)", "dot")
}

// Chromium returns the path of Chromium or Chrome. REEVE_TEST_CHROMIUM
// overrides the search.
func Chromium(t testing.TB) string {
	t.Helper()
	return find(t, "REEVE_TEST_CHROMIUM", "install Chromium (apt install chromium) or Chrome",
		"chromium", "chromium-browser", "google-chrome")
}

// LlamaServer returns the path of llama-server. REEVE_TEST_LLAMA_SERVER
// overrides the search.
func LlamaServer(t testing.TB) string {
	t.Helper()
	return find(t, "REEVE_TEST_LLAMA_SERVER", "install llama.cpp (from conda-forge, or brew install llama.cpp)",
		"llama-server")
}

// Postgres returns the directory that holds initdb, pg_ctl and postgres.
// REEVE_TEST_INITDB, the path of initdb, overrides the search.
func Postgres(t testing.TB) string {
	t.Helper()
	initdb := find(t, "REEVE_TEST_INITDB", "install PostgreSQL (apt install postgresql, brew install postgresql)",
		append([]string{"initdb"}, debianInitdbs()...)...)
	// A link on PATH may stand alone; the other programs are beside its target.
	if target, err := filepath.EvalSymlinks(initdb); err == nil {
		initdb = target
	}
	return filepath.Dir(initdb)
}

// debianInitdbs lists the copies of initdb that Debian keeps off PATH, newest first.
func debianInitdbs() []string {
	paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // only a bad pattern fails
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(b, a) })
	return paths
}

func find(t testing.TB, override, remedy string, candidates ...string) string {
	t.Helper()
	if name := os.Getenv(override); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			t.Fatalf("testenv: %s names no program: %v", override, err)
		}
		return path
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	stop("testenv: %s was not found: %s, or set %s to its path", candidates[0], remedy, override)
	return ""
}
