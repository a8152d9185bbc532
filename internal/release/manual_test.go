package release

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	goBlock  = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	anyBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan = regexp.MustCompile("`[^`]*`")
	link     = regexp.MustCompile(`\]\(([^)#:\s]+)(#[^)]*)?\)`)
	testName = regexp.MustCompile("`(Test[A-Z]\\w+)`")
)

// files returns the text of the project's files with an extension, by path.
func files(t *testing.T, extension string) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return filepath.SkipDir
		case filepath.Ext(path) == extension:
			data, err := os.ReadFile(path)
			found[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
			return err
		}
		return nil
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("finding %s files: %v", extension, err)
	}
	return found
}

// squeeze drops the white space that an excerpt may lay out differently.
func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func allCode(t *testing.T) []string {
	var code []string
	for _, text := range files(t, ".go") {
		code = append(code, squeeze(text))
	}
	return code
}

// A snippet is an excerpt of a file that is compiled anyway, or a whole program.
func TestGoSnippetsCompile(t *testing.T) {
	code := allCode(t)
	for page, text := range files(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			snippet := block[1]
			switch {
			case slices.ContainsFunc(code, func(file string) bool { return strings.Contains(file, squeeze(snippet)) }):
			case strings.Contains(snippet, "package main\n"):
				build(t, snippet)
			default:
				t.Errorf("%s has a snippet that is neither a program nor in any Go file:\n%s", page, snippet)
			}
		}
	}
}

func build(t *testing.T, program string) {
	dir := t.TempDir()
	source, overlay := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {"snippet/main.go": source}})
	if err == nil {
		err = os.WriteFile(source, []byte(program), 0o600)
	}
	if err == nil {
		err = os.WriteFile(overlay, replacements, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	goTool(t, "build", "-overlay", overlay, "-o", filepath.Join(dir, "snippet"), "./snippet")
}

func TestWhatTheManualPointsAtExists(t *testing.T) {
	code, pages := allCode(t), files(t, ".md")
	readme := pages[filepath.Join(root, "README.md")]
	for page, text := range pages {
		if filepath.Dir(page) == filepath.Join(root, "docs") && !strings.Contains(readme, "docs/"+filepath.Base(page)) {
			t.Errorf("the README does not list %s", page)
		}
		text = anyBlock.ReplaceAllString(text, "")
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, "code"), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		for _, match := range testName.FindAllStringSubmatch(text, -1) {
			if !slices.ContainsFunc(code, func(file string) bool { return strings.Contains(file, "func "+match[1]+"(") }) {
				t.Errorf("%s names %s, which does not exist", page, match[1])
			}
		}
	}
}
