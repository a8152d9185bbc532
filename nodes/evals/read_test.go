package evals_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/evals"
)

func TestReadTakesEveryKindOfCase(t *testing.T) {
	assert.Equal(t, "cases", casesOf(
		`{"request": "a", "worker": "billing", "id": 17, "note": "for people"}`,
		`{"request": "b", "worker": ""}`,
		`{"request": "c", "workers": ["x", "y"], "reports": {"x": "1"}, "contains": "1", "excludes": ["2"], "values": {"tier": 3}}`,
		`{"request": "d", "contains": ["e"], "id": "text"}`,
		`{"worker": "x", "brief": "do it", "tools": "t", "approve": "t", "results": {"t": "ok"}}`,
		`{"worker": "x", "brief": {"goal": "g", "constraints": "c", "expect": "e", "inputs": {"y": "out"}}}`,
	), []evals.Case{
		{Line: 1, ID: "17", Request: "a", Workers: []string{"billing"}},
		{Line: 2, Request: "b", Workers: []string{}},
		{
			Line: 3, Request: "c", Workers: []string{"x", "y"}, Reports: map[string]string{"x": "1"},
			Contains: []string{"1"}, Excludes: []string{"2"}, Values: map[string]json.RawMessage{"tier": json.RawMessage("3")},
		},
		{Line: 4, ID: "text", Request: "d", Contains: []string{"e"}},
		{
			Line: 5, Workers: []string{"x"}, Brief: &nodes.Brief{Goal: "do it"},
			Tools: []string{"t"}, Approve: []string{"t"}, Results: map[string]string{"t": "ok"},
		},
		{Line: 6, Workers: []string{"x"}, Brief: &nodes.Brief{
			Goal: "g", Constraints: "c", Expect: "e", Inputs: []nodes.Input{{ID: "y", Worker: "y", Report: nodes.Report{Output: "out"}}},
		}},
	})
}

func TestReadTakesFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "{\"request\": \"café\", \"worker\": \"a\"}\n\n{\"request\": \"日本\", \"worker\": \"\"}\n"
	want := []evals.Case{{Line: 1, Request: "café", Workers: []string{"a"}}, {Line: 3, Request: "日本", Workers: []string{}}}
	for name, text := range map[string]string{
		"a byte-order mark": "\ufeff" + plain,
		"joined files":      strings.ReplaceAll(plain, "{", "\ufeff{"),
		"CRLF":              strings.ReplaceAll(plain, "\n", "\r\n") + "\x1a",
		"CR":                strings.ReplaceAll(plain, "\n", "\r"),
		"no last line end":  strings.TrimSpace(plain),
		"a comment":         strings.Replace(plain, "\n\n", "\n # out of scope\n", 1),
		"capitals":          strings.ReplaceAll(plain, "worker", "Worker"),
		"UTF-16LE":          assert.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
		"UTF-16BE":          assert.Must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(plain)),
	} {
		assert.Equal(t, name, casesOf(text), want)
	}
}

func TestReadNamesTheLineAndTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"request": "a", "wroker": "b"}`:                 `unknown key "wroker"; did you mean "worker"?`,
		`{"request": "a", "worker": "b", "\u001b[2J": 1}`: `unknown key "\x1b[2J"; the keys are approve,`,
		`{"request": "a", "worker": "b"`:                  "not JSON",
		`{"request": "a", "worker": "b"},`:                "not JSON",
		`[{"request": "a", "worker": "b"}]`:               "no list around them",
		`{"request": "a"}`:                                "it expects nothing",
		`{"request": " ", "worker": "b"}`:                 `it needs a "request"`,
		`{"request": 1, "worker": "b"}`:                   `"request" must be text`,
		`{"request": "a", "worker": ["b"]}`:               `for several use "workers"`,
		`{"request": "a", "worker": null}`:                `"worker" is null`,
		`{"request": "a", "worker": "b", "worker": "c"}`:  "twice",
		`{"request": "a", "worker": "b", "workers": []}`:  "keep one",
		`{"request": "a", "contains": ""}`:                "empty text",
		`{"request": "a", "brief": "b", "worker": "c"}`:   "make them two cases",
		`{"brief": "b", "worker": ""}`:                    "exactly one",
		`{"brief": {"gaol": "b"}, "worker": "c"}`:         `in "brief": unknown key "gaol"`,
		"{\"request\": \"caf\xe9\", \"worker\": \"b\"}":   "save the file as UTF-8",
	} {
		for _, mark := range []string{"", "\ufeff"} {
			_, err := evals.Read(strings.NewReader(mark + `{"request": "ok", "worker": ""}` + "\r\n\r\n" + line))
			failsWith(t, err, "evals: line 3: ", want)
		}
	}
}

func TestReadFileNamesTheFileAndBoundsItsErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	for text, want := range map[string]string{"\n": path + ": there are no cases", strings.Repeat("x\n", 25): "and 15 more"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := evals.ReadFile(path)
		failsWith(t, err, path, want)
	}
}
