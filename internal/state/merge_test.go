package state

import (
	"errors"
	"math"
	"testing"
)

type tally struct {
	Hits int `json:"hits" merge:"sum"`
}

type board struct {
	*Extra
	N       int                        `json:"n"`
	List    []int                      `json:"list"`
	Log     []string                   `json:"log" merge:"append"`
	Small   uint8                      `json:"small" merge:"sum"`
	Cost    float64                    `json:"cost" merge:"sum"`
	Last    message                    `json:"last" merge:"last"`
	Owner   *message                   `json:"owner"`
	ByName  map[string]message         `json:"by_name"`
	Nested  map[string]map[string]bool `json:"nested"`
	Tallies map[string]tally           `json:"tallies"`
	Any     any                        `json:"any"`
}

type edits []func(*board)

func newBoard(t *testing.T) *board {
	return accepted(t, board{Extra: &Extra{Tag: "t"}, List: []int{1, 2}, Log: []string{"start"}, Small: 100,
		ByName: map[string]message{"old": {}}, Any: map[string]any{"k": 1}})
}

func (e edits) run(t *testing.T, base *board) (results []*board) {
	for _, edit := range e {
		next, _ := step(t, base, edit)
		results = append(results, next)
	}
	return results
}

func logs(text string) func(*board) { return func(b *board) { b.Log = append(b.Log, text) } }

// Each case must give what running its edits one after another gives.
func TestMerge(t *testing.T) {
	hit := func(b *board) { b.Tallies["x"] = tally{b.Tallies["x"].Hits + 1} }
	owner := func(b *board) *message {
		if b.Owner == nil {
			b.Owner = &message{}
		}
		return b.Owner
	}
	nest := func(key string) func(*board) {
		return func(b *board) {
			if b.Nested["x"] == nil {
				b.Nested["x"] = map[string]bool{}
			}
			b.Nested["x"][key] = true
		}
	}
	for name, test := range map[string]edits{
		"none":        {},
		"fields":      {func(b *board) { b.N++ }, func(b *board) { b.List = nil }},
		"append":      {logs("a"), func(*board) {}, logs("b"), logs("a")},
		"one rewrite": {func(b *board) { b.Log = nil }, func(b *board) { b.N++ }},
		"sum":         {func(b *board) { b.Small += 150; b.Cost += .5 }, func(b *board) { b.Small += 100 }, func(b *board) { b.Small -= 100; b.Cost += 2 }},
		"last":        {func(b *board) { b.Last = message{Role: "a"} }, func(b *board) { b.Last = message{Text: "b"} }, func(*board) {}},
		"keys":        {func(b *board) { b.ByName["a"] = message{} }, func(b *board) { delete(b.ByName, "old") }},
		"new pointer": {func(b *board) { owner(b).Role = "a" }, func(b *board) { owner(b).Text = "b" }},
		"new tally":   {hit, hit, hit},
		"new map":     {nest("a"), nest("b")},
		"any":         {func(b *board) { b.Any.(map[string]any)["a"] = 1 }, func(b *board) { b.Any.(map[string]any)["k"] = 2 }},
		"embedded":    {func(b *board) { b.Mark = 1 }, func(b *board) { b.Tag = "" }},
	} {
		t.Run(name, func(t *testing.T) {
			base, want := newBoard(t), newBoard(t)
			for _, edit := range test {
				want, _ = step(t, want, edit)
			}
			var got board
			must(t, planOf[board](t).Merge(&got, base, test.run(t, base)))
			wantEqual(t, "merged", &got, want)
			wantEqual(t, "base", base, newBoard(t))
		})
	}
}

func TestMergeConflicts(t *testing.T) {
	same := func(edit func(*board)) edits { return edits{edit, edit} }
	for want, test := range map[ConflictError]edits{
		{"n", 1, 3}:           {logs("a"), func(b *board) { b.N++ }, func(b *board) { b.N = 0 }, func(b *board) { b.N++ }},
		{"list", 0, 1}:        {func(b *board) { b.List[0]++ }, func(b *board) { b.List[1]++ }},
		{"log", 0, 2}:         {logs("a"), logs("b"), func(b *board) { b.Log[0] = "x" }},
		{"log", 0, 1}:         {func(b *board) { b.Log = nil }, logs("b")},
		{"owner.role", 0, 1}:  same(func(b *board) { b.Owner = &message{Role: "a"} }),
		{"by_name.new", 0, 1}: {func(b *board) { b.ByName["new"] = message{Role: "a"} }, func(b *board) { b.ByName["new"] = message{Text: "b"} }},
		{"by_name.old", 0, 1}: {func(b *board) { b.ByName["old"] = message{Role: "a"} }, func(b *board) { clear(b.ByName) }},
		{"any", 0, 1}:         {func(b *board) { b.Any = 1 }, func(b *board) { b.Any = map[string]any{} }},
		{"mark", 0, 1}:        same(func(b *board) { b.Mark++ }),
	} {
		base := newBoard(t)
		got, _ := errors.AsType[*ConflictError](planOf[board](t).Merge(new(board), base, test.run(t, base)))
		wantEqual(t, "conflict", got, &want)
	}
	for want, test := range map[string]edits{
		"small: the sum 300 overflows uint8":  same(func(b *board) { b.Small += 100 }),
		"small: the sum -100 overflows uint8": same(func(b *board) { b.Small = 0 }),
		"cost: the sum overflows float64":     same(func(b *board) { b.Cost = math.MaxFloat64 }),
	} {
		base := newBoard(t)
		wantError(t, planOf[board](t).Merge(new(board), base, test.run(t, base)), want)
	}
}

func TestRebase(t *testing.T) {
	p, base := planOf[board](t), newBoard(t)
	update := func(b *board) { b.Log, b.Small, b.Last.Role, b.N = nil, 10, "person", 1 }
	task := func(b *board) { b.Log, b.Last = append(b.Log, "task"), message{Text: "task"}; b.Small += 5 }
	results := edits{update, task, func(b *board) { b.N = 1 }, func(b *board) { b.Log[0] = "x" }}.run(t, base)
	want, _ := step(t, results[0], task)

	var got board
	must(t, p.Rebase(&got, base, results[0], results[1]))
	wantEqual(t, "rebased", &got, want)
	wantError(t, p.Rebase(&got, base, results[0], results[2]), "both changed n")
	wantError(t, p.Rebase(&got, base, results[0], results[3]), "both changed log")
}
