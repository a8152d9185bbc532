package state

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type Extra struct {
	Tag  string `json:"tag,omitempty"`
	Mark int    `json:"mark,omitempty"`
}

type talk struct {
	*Extra
	Notes []message      `json:"notes"`
	Draft string         `json:"draft"`
	Count int            `json:"count,omitempty,string"`
	Seen  map[level]int  `json:"seen"`
	Meta  map[string]any `json:"meta"`
	Grid  [2]int         `json:"grid"`
}

func TestPatches(t *testing.T) {
	base := accepted(t, talk{Notes: messages(1000, 20), Draft: strings.Repeat("x", 100), Count: 1,
		Seen: map[level]int{1: 1}, Meta: map[string]any{"list": []any{1}}})
	added := message{"bot", "hi"}
	const list = `[{"role":"bot","text":"hi"}]`
	for _, test := range []struct {
		edit func(*talk)
		want string
	}{
		{func(s *talk) { s.Count, s.Meta["list"], s.Extra = 1, []int{1}, &Extra{} }, ``},
		{func(s *talk) { s.Notes = append(s.Notes, added) }, `[["append",["notes"],` + list + `]]`},
		{func(s *talk) { s.Notes[3].Role = "x" }, `[["set",["notes",3,"role"],"x"]]`},
		{func(s *talk) { s.Notes = append(s.Notes[2:], added) }, `[["splice",["notes"],0,2,[]],["append",["notes"],` + list + `]]`},
		{func(s *talk) { s.Notes = slices.Replace(s.Notes, 1, 900, added) }, `[["splice",["notes"],1,899,` + list + `]]`},
		{func(s *talk) { s.Notes = slices.Insert(s.Notes, 0, added) }, `[["splice",["notes"],0,0,` + list + `]]`},
		{func(s *talk) { s.Notes = nil }, `[["splice",["notes"],0,1000,[]]]`},
		{func(s *talk) { s.Draft += "é" }, `[["extend",["draft"],"é"]]`},
		{func(s *talk) { s.Count = 2 }, `[["set",["count"],"2"]]`},
		{func(s *talk) { s.Count = 0 }, `[["delete",["count"]]]`},
		{func(s *talk) { s.Extra = &Extra{Tag: "t"} }, `[["set",["tag"],"t"]]`},
		{func(s *talk) { s.Seen = map[level]int{2: 5} }, `[["set",["seen","high"],5],["delete",["seen","low"]]]`},
		{func(s *talk) { s.Meta["list"] = append(s.Meta["list"].([]any), 2) }, `[["append",["meta","list"],[2]]]`},
	} {
		_, patch := step(t, base, test.edit)
		wantEqual(t, "patch", patch, test.want)
	}
}

func TestPatchSizeFollowsTheChange(t *testing.T) {
	base := accepted(t, messages(1000, 200))
	_, patch := step(t, base, func(s *[]message) {
		*s = slices.DeleteFunc(*s, func(m message) bool { return strings.HasSuffix(m.Text, "3") })
	})
	if strings.Contains(patch, "text") {
		t.Errorf("a filter stored elements again: %.200s", patch)
	}
	_, patch = step(t, base, func(s *[]message) {
		for i := range *s {
			(*s)[i].Role = "read"
		}
	})
	if strings.Contains(patch, "text") {
		t.Errorf("marking each element stored its text again: %.200s", patch)
	}

	random, digits := rand.New(rand.NewPCG(1, 2)), make([]int, 10000)
	for i := range digits {
		digits[i] = random.IntN(3)
	}
	for _, drop := range []int{1, 7, 500} {
		if _, patch := step(t, &digits, func(s *[]int) { *s = append((*s)[drop:], 1, 2) }); len(patch) > 100 {
			t.Errorf("a window over repeated values that drops %d stored %d bytes", drop, len(patch))
		}
	}
}

func TestAdvanceSharesWhatDidNotChange(t *testing.T) {
	base := accepted(t, []*message{{Text: "a"}, {Text: "b"}})
	next, _ := step(t, base, func(s *[]*message) { *s = append((*s)[1:], &message{}) })
	wantEqual(t, "shared", (*next)[0] == (*base)[1], true)
}

func TestPatchFitsADocumentFromBeforeAFieldWasAdded(t *testing.T) {
	p, old := planOf[box[talk]](t), []byte(`{}`)
	var base, reloaded box[talk]
	must(t, p.Decode(old, &base))
	next, patch := step(t, &base, func(s *box[talk]) { s.V.Notes, s.V.Grid[1], s.V.Seen[1] = messages(1, 1), 5, 1 })
	must(t, p.Decode(patched(t, old, patch), &reloaded))
	wantEqual(t, "reloaded", &reloaded, next)
}

func TestDocument(t *testing.T) {
	got := patched(t, []byte(`{"z": 9007199254740993, "a": [1.0, 2, 3, 4], "n": null}`), "",
		`[["splice",["a"],1,2,["x"]],["extend",["a",1],"\n"],["extend",["a",1],"y"],["append",["n"],[1e999]],["set",["b","c"],1]]`)
	wantEqual(t, "document", string(got), `{"z":9007199254740993,"a":[1.0,"x\ny",4],"n":[1e999],"b":{"c":1}}`)
	wantEqual(t, "replaced", string(patched(t, got, string(Replace([]byte(`[1]`))))), `[1]`)

	for patch, want := range map[string]string{
		`[`:                         "invalid JSON",
		`{}`:                        "want a list",
		`[1]`:                       "change 0",
		`[["move",[]]]`:             `unknown operation "move"`,
		`[["delete",[]]]`:           "wrong arguments",
		`[["set",[-1],1]]`:          "neither a name nor an index",
		`[["set",["a",3],1]]`:       `"a[3]": index 3 is outside a list of 3`,
		`[["splice",["a"],4,0,[]]]`: "outside a list of 3",
		`[["append",["z"],[1]]]`:    "found a number, want a list",
		`[["extend",["b"],"x"]]`:    "found an object, want a string",
	} {
		doc, err := Parse(got)
		must(t, err)
		wantError(t, doc.Apply([]byte(patch)), want)
	}
}

func TestOps(t *testing.T) {
	ops, err := Ops([]byte(`[["set",["notes",3,"text"],"x"],["delete",["m","a.b"]],["splice",["l"],1,2,[7]]]`))
	must(t, err)
	wantEqual(t, "ops", ops, []Op{
		{"notes[3].text", "set", json.RawMessage(`"x"`)},
		{`m["a.b"]`, "delete", nil},
		{"l[1:3]", "splice", json.RawMessage(`[7]`)},
	})
}
