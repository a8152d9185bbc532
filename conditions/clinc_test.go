package conditions_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/reeve-go/reeve/conditions"
	"github.com/reeve-go/reeve/graph"
)

// labelled is a line of CLINC150 (Larson et al., 2019, CC BY 3.0). Worker is the
// domain of the request's intent, or "" if it is out of scope.
type labelled struct{ Request, Worker string }

func (l labelled) text() string { return l.Request }

func readCLINC(tb testing.TB, part string) []labelled {
	tb.Helper()
	dir, name := os.Getenv("REEVE_CLINC_DIR"), "clinc-"+part+".jsonl"
	if dir == "" {
		tb.Skipf("set REEVE_CLINC_DIR to a folder that holds %s; see docs/routing.md", name)
	}
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	var lines []labelled
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line labelled
		if err := decoder.Decode(&line); err != nil {
			tb.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}

// everyNth makes choices of every nth line, from the first given.
func everyNth(lines []labelled, n, first int) []conditions.Choice {
	var choices []conditions.Choice
	for i := first; i < len(lines); i += n {
		at := slices.IndexFunc(choices, func(c conditions.Choice) bool { return c.To == lines[i].Worker })
		if at < 0 {
			at, choices = len(choices), append(choices, conditions.Choice{To: lines[i].Worker})
		}
		choices[at].Examples = append(choices[at].Examples, lines[i].Request)
	}
	return choices
}

func TestExamplesOnCLINC(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("learning takes half a minute under the race detector; run without -race")
	}
	train, validation := readCLINC(t, "train"), readCLINC(t, "validation")
	for name, want := range map[string]struct {
		nth                      int
		routed, right, abstained float64
	}{
		"all examples": {1, 80, 99, 85},
		"75 a worker":  {20, 50, 97, 85},
	} {
		t.Run(name, func(t *testing.T) {
			router := conditions.Examples(labelled.text, everyNth(train, want.nth, 0)...)
			routed, right, abstained := score(t, router, validation)
			t.Logf("routed %.1f%%, of which right %.1f%%; abstained on %.1f%% of the others", routed, right, abstained)
			if routed < want.routed || right < want.right || abstained < want.abstained {
				t.Errorf("want at least %v%%, %v%% and %v%%", want.routed, want.right, want.abstained)
			}
		})
	}
}

// score returns percentages: of the lines in scope, of those routed, and of the lines out of scope.
func score(t *testing.T, router graph.Router[labelled], lines []labelled) (routed, right, abstained float64) {
	t.Helper()
	var inScope, outOfScope float64
	for _, line := range lines {
		routes, err := router.Route(t.Context(), line)
		if err != nil && !errors.Is(err, graph.ErrNoRoute) {
			t.Fatal(err)
		}
		if line.Worker == "" {
			outOfScope++
			if err != nil {
				abstained++
			}
			continue
		}
		inScope++
		if err == nil {
			routed++
			if routes[0].To == line.Worker {
				right++
			}
		}
	}
	return 100 * routed / inScope, 100 * right / max(routed, 1), 100 * abstained / outOfScope
}

func BenchmarkExamplesLearn(b *testing.B) {
	choices := everyNth(readCLINC(b, "train"), 1, 0)
	for b.Loop() {
		if _, err := conditions.Examples(labelled.text, choices...).Edges(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkExamplesRoute(b *testing.B) {
	router := conditions.Examples(labelled.text, everyNth(readCLINC(b, "train"), 1, 0)...)
	lines := readCLINC(b, "validation")
	for i := 0; b.Loop(); i++ {
		if _, err := router.Route(b.Context(), lines[i%len(lines)]); err != nil && !errors.Is(err, graph.ErrNoRoute) {
			b.Fatal(err)
		}
	}
}
