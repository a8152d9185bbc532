package savefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/savefile"
)

func save(t *testing.T, dir, name, content, want string) {
	t.Helper()
	path, err := savefile.Save(dir, name, []byte(content))
	if want = filepath.Join(dir, want); err != nil || path != want {
		t.Fatalf("%q was saved as %q, want %q: %v", name, path, want, err)
	}
	if saved, err := os.ReadFile(path); err != nil || string(saved) != content {
		t.Errorf("%s holds %q, want %q: %v", path, saved, content, err)
	}
}

func TestNamesAreMadeHarmless(t *testing.T) {
	for name, want := range map[string]string{
		"charts/März 1.png": "charts/März 1.png",
		"../../up.txt":      "up.txt",
		`/etc\passwd`:       "etc/passwd",
		`C:\x:stream`:       "C_/x_stream",
		".git/config":       "_.git/config",
		"-rf":               "_-rf",
		"NUL.txt":           "_NUL.txt",
		"a\x1b[2J\n$(b). ":  "a__2J___b_",
		"..":                "file",
		"...":               "_",

		strings.Repeat("é", 500) + ".md": strings.Repeat("é", 60) + ".md",
	} {
		save(t, t.TempDir(), name, "data", want)
	}
}

func TestNoFileIsReplaced(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "report.md", "first", "report.md")
	save(t, dir, "report.md", "other", "report-2.md")
	save(t, dir, "report.md", "first", "report.md")
	save(t, dir, "report.md", "other", "report-2.md")
	save(t, dir, "report.md/inside", "third", "report.md_inside")
}

func TestLinksLeadNowhere(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	for link, target := range map[string]string{"folder": outside, "file.txt": filepath.Join(outside, "file.txt")} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skipf("links cannot be made here: %v", err)
		}
	}
	save(t, dir, "folder/a.txt", "data", "folder_a.txt")
	save(t, dir, "file.txt", "data", "file-2.txt")
	if escaped, err := os.ReadDir(outside); err != nil || len(escaped) > 0 {
		t.Errorf("%v got outside the folder: %v", escaped, err)
	}
}
