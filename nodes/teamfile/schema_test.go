package teamfile

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve-go/reeve/internal/yamltree"
)

var update = flag.Bool("update", false, "rewrite team.schema.json and the expected errors")

func TestSchemaIsTheLoaders(t *testing.T) {
	want, err := yamltree.Schema[fileSpec]("Reeve team file")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("team.schema.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(bytes.ReplaceAll(Schema(), []byte("\r"), nil), want) {
		t.Error("team.schema.json is stale; run go test ./nodes/teamfile -update")
	}
}

func parseFile(t *testing.T, path string) *yamltree.Node {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	root, problems := yamltree.Parse(strings.ReplaceAll(string(data), "\r", ""))
	if problems != nil {
		t.Fatal(problems)
	}
	return root
}

// An independent validator must agree with the loader on each file, and on a
// change to each entry of the file that uses every key.
func TestSchemaAndLoaderAgree(t *testing.T) {
	var s jsonschema.Schema
	if err := json.Unmarshal(Schema(), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	agree := func(root *yamltree.Node, change string) (valid bool) {
		var value any
		if err := json.Unmarshal(root.JSON(), &value); err != nil {
			t.Fatal(err)
		}
		err := resolved.Validate(value)
		if _, problems := yamltree.Decode[fileSpec](root); (problems == nil) != (err == nil) {
			t.Errorf("%s: the loader says %v, the schema %v", change, problems, err)
		}
		return err == nil
	}
	for name, want := range map[string]bool{"keyed": true, "listed": true, "everything": true, "mistakes": false} {
		if agree(parseFile(t, "testdata/"+name+".yaml"), name) != want {
			t.Errorf("%s: want valid to be %v", name, want)
		}
	}
	root := parseFile(t, "testdata/everything.yaml")
	used := map[string]bool{}
	var vary func(n *yamltree.Node)
	vary = func(n *yamltree.Node) {
		for i, p := range n.Pairs {
			used[p.Key.Text] = true
			odd := &yamltree.Node{Kind: yamltree.Scalar, Text: "odd"}
			changed := yamltree.Pair{Key: p.Key, Value: odd}
			if i == 0 {
				changed = yamltree.Pair{Key: odd, Value: p.Value}
			}
			n.Pairs[i] = changed
			agree(root, fmt.Sprintf("line %d, %s", p.Key.Line, p.Key.Text))
			n.Pairs[i] = p
			vary(p.Value)
		}
		for _, item := range n.Items {
			vary(item)
		}
	}
	vary(root)

	docs, err := os.ReadFile("../../docs/teamfiles.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, definition := range append(slices.Collect(maps.Values(s.Definitions)), &s) {
		for key := range definition.Properties {
			if !used[key] {
				t.Errorf("everything.yaml does not use %s", key)
			}
			if !regexp.MustCompile("`" + regexp.QuoteMeta(key) + "`|\\b" + key + ":").Match(docs) {
				t.Errorf("docs/teamfiles.md does not mention %s", key)
			}
		}
	}
}
