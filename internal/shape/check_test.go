package shape_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reeve-go/reeve/internal/shape"
)

// sketch builds a graph whose entry is "a" from edges such as "a>b", "a+b>c"
// (a join) and "a>b:error".
func sketch(nodes, edges string) shape.Graph {
	g := shape.Graph{Name: "sketch", Entry: "a"}
	for name := range strings.FieldsSeq(nodes) {
		g.Nodes = append(g.Nodes, shape.Node{Name: name})
	}
	for edge := range strings.FieldsSeq(edges) {
		edge, kind, _ := strings.Cut(edge, ":")
		from, to, _ := strings.Cut(edge, ">")
		e := shape.Edge{From: strings.Split(from, "+"), To: to, Kind: shape.EdgeKind(kind)}
		if len(e.From) > 1 {
			e.Kind = shape.Join
		}
		g.Edges = append(g.Edges, e)
	}
	return g
}

// causes returns each problem without its remedy.
func causes(t *testing.T, g shape.Graph) []string {
	t.Helper()
	var texts []string
	for _, err := range g.Check() {
		cause, remedy, _ := strings.Cut(err.Error(), "; ")
		if remedy == "" {
			t.Errorf("no remedy in %q", err)
		}
		texts = append(texts, cause)
	}
	return texts
}

func TestCheck(t *testing.T) {
	const deadEnd = " has no outgoing edge to follow when it succeeds, so no path to END"
	for _, c := range []struct {
		name, nodes, edges string
		want               []string
	}{
		{"empty", "", "", nil},
		{"loop with an exit", "a b", "a>b b>a a>b a>END", nil},
		{"join", "a b c d", "a>b a>c b+c>d d>END", nil},
		{"join filled over two rounds", "a b c", "a>b a+b>c c>b c>END", nil},
		{"handler reached by an error", "a b", "a>END a>b:error b>END", nil},
		{"loop left by an error", "a", "a>a a>END:error", nil},
		{"unknown target", "a", "a>typo", nil},
		{"unknown source", "a b", "a>END typo>a typo+a>b b>END", nil},
		{"repeated and reserved names", "a a END", "a>END", nil},
		{"no entry", "b c", "b>END", []string{`node "c"` + deadEnd}},
		{"unreachable chain", "a d c b", "a>END b>c c>d d>a",
			[]string{`node "b" is unreachable from the entry "a" (which also cuts off "c", "d")`}},
		{"unreachable loop", "a b c", "a>END b>c c>b c>END",
			[]string{`nodes "b", "c" are unreachable from the entry "a"`}},
		{"dead end", "a b c", "a>b b>c", []string{`node "c"` + deadEnd}},
		{"only an error edge", "a", "a>END:error", []string{`node "a"` + deadEnd}},
		{"dead end within a loop", "a b", "a>b b>a:fallback", []string{`node "b"` + deadEnd}},
		{"self loop", "a b", "a>b b>b", []string{`the loop through "b" has no path to END`}},
		{"loop behind a loop", "a b c d", "a>b b>a b>d d>c c>d",
			[]string{`the loop through "c", "d" has no path to END`}},
		{"join with an unreachable source", "a b c d", "a+b>c a+c>d d>END", []string{
			`node "b" is unreachable from the entry "a"`,
			`the join into "c" can never fill: it waits for "b", unreachable before the join fires`}},
		{"join that waits for itself", "a b c d", "a+b>c c>b a+c>d d>END",
			[]string{`the join into "c" can never fill: it waits for "b", unreachable before the join fires`}},
		{"several causes", "a b c d e", "a>b a>c a>d b>b d>d e>END", []string{
			`node "e" is unreachable from the entry "a"`,
			`node "c"` + deadEnd,
			`the loop through "b" has no path to END`,
			`the loop through "d" has no path to END`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for range 20 { // the graph library iterates over maps
				if diff := cmp.Diff(c.want, causes(t, sketch(c.nodes, c.edges))); diff != "" {
					t.Fatalf("(-want +got):\n%s", diff)
				}
			}
		})
	}
}

func ring(n int) shape.Graph {
	g := shape.Graph{Entry: "0"}
	for i := range n {
		g.Nodes = append(g.Nodes, shape.Node{Name: fmt.Sprint(i)})
		g.Edges = append(g.Edges, shape.Edge{From: []string{fmt.Sprint(i)}, To: fmt.Sprint((i + 1) % n)})
	}
	return g
}

func TestCheckNamesAFewNodesOfAHugeLoop(t *testing.T) {
	want := `the loop through "0", "1", "2", "3", "4", "5", "6", "7", "8", "9" and 9990 more has no path to END`
	if got := causes(t, ring(10_000)); !slices.Equal(got, []string{want}) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	g := ring(10_000)
	for b.Loop() {
		g.Check()
	}
}
