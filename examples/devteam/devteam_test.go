package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

const (
	buggy = "package calc\n\nfunc Add(a, b int) int { return a - b }\n"
	fixed = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
)

func testFile(name, body string) string {
	return fmt.Sprintf("package calc\n\nimport (\"os\"; \"testing\"; \"time\")\n\nvar _, _ = os.Args, time.Now\n\nfunc Test%s(t *testing.T) { %s }\n", name, body)
}

func newModule(t *testing.T, test string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod": "module calc\n\ngo 1.26\n", "calc.go": buggy, "calc_test.go": testFile("Add", test), ".env": "secret",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const addsUp = `if Add(2, 3) != 5 { t.Fatal("Add(2, 3) is", Add(2, 3)) }`

func write(path, content string) modeltest.Reply {
	return modeltest.Call("write_file", writeArgs{readArgs{path}, content})
}

func TestGoTestSendsWorkBack(t *testing.T) {
	dir := newModule(t, addsUp)
	lead := modeltest.New(
		modeltest.Call("delegate", `{"id": "fix", "worker": "implementer", "goal": "Fix Add."}`).
			AndCall("delegate", `{"id": "test", "worker": "tester", "goal": "Test Add.", "after": ["fix"]}`),
		modeltest.Call("finish", `{"answer": "Add adds."}`))
	workers := modeltest.New(
		modeltest.Call("list_files", `{}`).AndCall("read_file", `{"path": "calc.go"}`),
		modeltest.Text("It looks right to me."),
		write("calc.go", fixed), modeltest.Text("Fixed."),
		write("keys_test.go", testFile("Keys", `if os.Getenv("OPENAI_API_KEY")+os.Getenv("ANTHROPIC_API_KEY") != "" { t.Fatal("a key leaked") }`)),
		modeltest.Text("Tested."))
	openai, anthropic := vendortest.OpenAI(t, lead), vendortest.Anthropic(t, workers)
	openai.Setenv(t)
	anthropic.Setenv(t)

	var out strings.Builder
	if err := run(t.Context(), []string{"-dir", dir, "-workers", "anthropic:claude-haiku-4-5", "Fix Add"}, &out); err != nil {
		t.Fatal(err, "\n", out.String())
	}
	if !strings.Contains(out.String(), "Add adds.\n\ngo test passes") {
		t.Errorf("output:\n%s", out.String())
	}
	if _, err := os.Stat(filepath.Join(dir, "keys_test.go")); err != nil {
		t.Error(err)
	}
	asked := workers.Requests()
	if seen := asked[1].Text(); !strings.Contains(seen, "calc.go\ncalc_test.go\ngo.mod") || !strings.Contains(seen, "a - b") || strings.Contains(seen, ".env") {
		t.Errorf("the file tools gave:\n%s", seen)
	}
	if revision := asked[2].Text(); !strings.Contains(revision, "Add(2, 3) is -1") {
		t.Errorf("the revision lacks the failure:\n%s", revision)
	}
	for _, r := range openai.Requests() {
		if r.Body["model"] != "o3" || r.Body["reasoning_effort"] != "high" {
			t.Errorf("the supervisor is %v at effort %v", r.Body["model"], r.Body["reasoning_effort"])
		}
	}
}

func TestSupervisorMayAskButCannotDeclareSuccess(t *testing.T) {
	dir := newModule(t, addsUp)
	lead := modeltest.New(modeltest.Call("ask_user", `{"question": "Which function?"}`), modeltest.Call("finish", `{"answer": "All is well."}`))
	vendortest.OpenAI(t, lead).Setenv(t)

	var out strings.Builder
	if err := run(t.Context(), []string{"-dir", dir, "Fix it"}, &out); err != nil || !strings.Contains(out.String(), "Which function?") {
		t.Fatal(err, "\n", out.String())
	}
	id := regexp.MustCompile(`job-\w+`).FindString(out.String())
	if err := run(t.Context(), []string{"-dir", dir, "-resume", id, "Add"}, &out); err == nil || !strings.Contains(err.Error(), "Add(2, 3) is -1") {
		t.Errorf("got %v, want the failing test", err)
	}
}

func TestHangingTestTimesOut(t *testing.T) {
	failures, err := folder{newModule(t, "time.Sleep(time.Hour)"), 100 * time.Millisecond}.test(t.Context())
	if err != nil || !strings.Contains(failures, "test timed out") {
		t.Errorf("got %q, %v", failures, err)
	}
}

func TestToolsStayInTheirPlace(t *testing.T) {
	dir, outside := newModule(t, addsUp), newModule(t, addsUp)
	if err := os.Symlink(outside, filepath.Join(dir, "link")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	refused := func(writable fileKind, tool int, path string) {
		t.Helper()
		args := map[string]string{"path": path}
		call := folder{dir: dir}.tools(writable)[tool]
		if call.Name == "write_file" {
			args["content"] = "changed"
		}
		raw, err := json.Marshal(args)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := call.Func(t.Context(), raw); err == nil {
			t.Errorf("%s %s gave %q", call.Name, path, got)
		}
	}
	const read, write = 1, 2
	for _, path := range []string{"../" + filepath.Base(outside) + "/calc.go", filepath.Join(outside, "calc.go"), "link/calc.go", ".env", "a/../.env"} {
		refused(sources, read, path)
		refused(sources, write, path)
	}
	refused(sources, write, "calc_test.go")
	refused(tests, write, "calc.go")
	refused(tests, write, "testdata/../calc.go")
}

func TestDrawsWithoutAKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	var out strings.Builder
	if err := run(t.Context(), []string{"-dot"}, &out); err != nil || !strings.Contains(out.String(), "implementer") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
