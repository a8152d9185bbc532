package shape_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/internal/shape"
	"github.com/reeve-go/reeve/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the pictures in testdata")

// desk has every kind of node and edge, and subgraphs two deep.
func desk() (shape.Graph, *shape.Trail) {
	agent := sketch("model tools", "model>tools:conditional model>END:conditional tools>model")
	agent.Name, agent.Entry = "agent", "model"
	research := sketch("search write", "search>write write>END")
	research.Name, research.Entry, research.Nodes[1].Calls = "research", "search", []shape.Graph{agent}

	g := sketch("supervisor billing apologise track archive policy reply",
		"supervisor>billing:conditional supervisor>billing:conditional supervisor>track:conditional "+
			"supervisor>policy:conditional supervisor>END:conditional billing>supervisor billing>apologise:error "+
			"apologise>END track>archive:fallback archive>reply track+policy>reply reply>END")
	g.Name, g.Entry = "desk", "supervisor"
	for i, label := range []string{`state.cents > 0`, `state.topic == "refund"`, "each parcel",
		"Questions about returns, warranties and opening hours", "state.closed"} {
		g.Edges[i].Label = label
	}
	g.Nodes[1].PauseBefore = true
	g.Nodes[3].Sent, g.Nodes[4].Sent = true, true
	g.Nodes[5].Calls = []shape.Graph{research}
	return g, &shape.Trail{
		RunID: "ticket-7", Status: "paused",
		Visits: map[string]int{"supervisor": 2, "billing": 1},
		Taken: []shape.Taken{
			{From: "supervisor", To: "billing", Times: 2},
			{From: "billing", To: "supervisor", Times: 1},
			{From: "supervisor", To: "track", Times: 1},
			{From: "supervisor", To: "policy", Times: 1},
		},
		Current: map[string]string{"billing": "paused", "track": "failed", "policy": "running"},
	}
}

// awkwardNames maps each name to the text that a picture should show for it.
var awkwardNames = [][2]string{
	{`say "hi"`, `say "hi"`}, {`back\`, `back\`}, {`\N\G\l`, `\N\G\l`}, {`a\"b`, `a\"b`},
	{"two\nlines", "two\nlines"}, {`two\nlines`, `two\nlines`}, {"\x00\x1b\r\u202e", `\x00\x1b\r\u202e`},
	{"<b>x</b>", "<b>x</b>"}, {"&lt; && &#65;", "&lt; && &#65;"}, {"{a|b};", "{a|b};"}, {"a -> b", "a -> b"},
	{"end", "end"}, {"subgraph", "subgraph"}, {"node", "node"}, {"START", "START"}, {"cluster_1", "cluster_1"},
	{"%1", "%1"}, {"%%{init: {}}%%", "%%{init: {}}%%"}, {"a direction LR", "a direction LR"},
	{"`*a* _b_ c_d`", "`*a* _b_ c_d`"}, {"1. $$x$$ fa:fa-user", "1. $$x$$ fa:fa-user"}, {"#35;", "#35;"},
	{"退款 é", "退款 é"}, {"a/sub/a", "a/sub/a"},
	{strings.Repeat("x", 20_000), strings.Repeat(strings.Repeat("x", 36)+"\n", 11) + "…"},
}

// awkward uses each awkward name for a node and an edge label, both at the top
// and in two subgraphs of one name.
func awkward() shape.Graph {
	sub := sketch("a", "")
	sub.Name = "sub"
	for _, name := range awkwardNames {
		sub.Nodes = append(sub.Nodes, shape.Node{Name: name[0]})
		sub.Edges = append(sub.Edges, shape.Edge{From: []string{"a"}, To: name[0], Kind: shape.Conditional, Label: name[0]})
	}
	g := sub
	g.Name, g.Nodes = "\"}\\", slices.Clone(sub.Nodes)
	g.Nodes[0].Calls = []shape.Graph{sub, sub}
	return g
}

func TestPicturesKeepTheirBytes(t *testing.T) {
	g, trail := desk()
	for name, got := range map[string]string{
		"desk.dot": g.DOT(nil), "desk-run.dot": g.DOT(trail),
		"desk.mmd": g.Mermaid(nil), "desk-run.mmd": g.Mermaid(trail),
	} {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
			t.Errorf("%s (-want +got; -update rewrites it):\n%s", name, diff)
		}
	}
}

// drawn is a node, cluster or edge as Graphviz laid it out.
type drawn struct {
	Name, Color string
	Head, Tail  int
	Subgraphs   []int
	Label       []struct{ Op, Text string } `json:"_ldraw_"`
}

func (d drawn) text() string {
	var lines []string
	for _, op := range d.Label {
		if op.Op == "T" {
			lines = append(lines, strings.TrimSpace(op.Text))
		}
	}
	return strings.Join(lines, "\n")
}

func render(t *testing.T, dot string) (objects, edges []drawn) {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Graphviz(t), "-Tjson")
	cmd.Stdin, cmd.Stderr = strings.NewReader(dot), &stderr
	out, err := cmd.Output()
	if err != nil || strings.Contains(stderr.String(), "Warning:") {
		t.Fatalf("dot: %v\n%s", err, &stderr)
	}
	var layout struct{ Objects, Edges []drawn }
	if err := json.Unmarshal(out, &layout); err != nil {
		t.Fatal(err)
	}
	return layout.Objects, layout.Edges
}

func countTexts(all []drawn) map[string]int {
	counts := map[string]int{}
	for _, d := range all {
		counts[d.text()]++
	}
	return counts
}

func TestGraphvizShowsAnyNameAsText(t *testing.T) {
	objects, edges := render(t, awkward().DOT(nil))
	nodeTexts, edgeTexts := countTexts(objects), countTexts(edges)
	nodeTexts["START"]-- // the picture's own
	for _, name := range awkwardNames {
		if text := name[1]; nodeTexts[text] != 3 || edgeTexts[text] != 3 {
			t.Errorf("%q is on %d nodes and %d edges, want 3 of each", text, nodeTexts[text], edgeTexts[text])
		}
	}
}

func TestGraphvizShowsThePathTaken(t *testing.T) {
	g, trail := desk()
	objects, edges := render(t, g.DOT(trail))
	texts := countTexts(objects)
	for _, want := range []string{"supervisor\n×2", "billing\n(pause before)\n[paused]", "track\n[failed]", "research", "agent"} {
		if texts[want] != 1 {
			t.Errorf("%q is drawn %d times, want once", want, texts[want])
		}
	}
	var green []string
	for _, e := range edges {
		if e.Color == "#15803d" {
			green = append(green, objects[e.Tail].Name+">"+objects[e.Head].Name)
		}
	}
	slices.Sort(green)
	want := []string{"START>supervisor", "billing>supervisor", "supervisor>billing", "supervisor>policy", "supervisor>track"}
	if !slices.Equal(green, want) {
		t.Errorf("the path is %q, want %q", green, want)
	}
}

func TestMermaidKeepsAnyNameInsideItsQuotes(t *testing.T) {
	const label = `"([\pL\pN .,'?!()/=+…_-]|#\d+;|<br>)+"`
	statement := regexp.MustCompile(`^ *(flowchart TD|end|style [nc]\d+ [a-z:#,\d]+|subgraph c\d+ \[` + label + `\]|` +
		`n\d+\(+` + label + `\)+|n\d+ [-.>o]+(\|` + label + `\|)? n\d+)\n$`)
	for line := range strings.Lines(awkward().Mermaid(nil)) {
		if !statement.MatchString(line) || strings.Contains(line, "direction LR") {
			t.Errorf("Mermaid could misread %q", line)
		}
	}
}
