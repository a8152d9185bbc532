package state

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestExactAfterRestart(t *testing.T) {
	type exact struct {
		Level level
		Unset level `json:",omitzero"`
		At    time.Time
		Bytes []byte
		Big   int64
		Huge  *big.Int
		Raw   json.RawMessage
	}
	at := time.Date(2026, 3, 1, 9, 30, 0, 5, time.FixedZone("IST", 19800))
	v := accepted(t, exact{2, 0, at, []byte{0, 255}, 1<<53 + 1, new(big.Int).Lsh(big.NewInt(1), 70), json.RawMessage(`{"z": 1.0, "a": "<"}`)})
	wantEqual(t, "JSON", string(encoded(t, v)), `{"Level":"high","At":"2026-03-01T09:30:00.000000005+05:30","Bytes":"AP8=",`+
		`"Big":9007199254740993,"Huge":1180591620717411303424,"Raw":{"z":1.0,"a":"<"}}`)

	_, patch := step(t, v, func(v *exact) { v.At = v.At.UTC(); v.Huge.SetInt64(1) })
	wantEqual(t, "patch", patch, `[["set",["At"],"2026-03-01T04:00:00.000000005Z"],["set",["Huge"],1]]`)
	accepted(t, time.Now())
}

func TestNormalForm(t *testing.T) {
	type forms struct {
		List    []int
		Map     map[string]map[int]bool
		Omitted map[string]int `json:",omitzero"`
		Any     any
		Null    **int
		Raw     json.RawMessage
	}
	got := accepted(t, forms{List: []int{}, Map: map[string]map[int]bool{"a": nil}, Null: new(*int), Raw: json.RawMessage("null"),
		Any: []any{1, []string(nil), message{Role: "user"}}})
	wantEqual(t, "accepted", *got, forms{Map: map[string]map[int]bool{"a": {}}, Omitted: map[string]int{},
		Any: []any{1.0, []any{}, map[string]any{"role": "user", "text": ""}}})
}

type (
	panics  struct{}
	drifts  int
	handle  struct{ name *string }
	lenient struct {
		Text string
		Next *lenient
	}
	set map[string]bool // written in any order
)

func (panics) MarshalText() ([]byte, error) { panic("boom") }
func (*panics) UnmarshalText([]byte) error  { return nil }

func (h handle) MarshalText() ([]byte, error)     { return []byte(*h.name), nil }
func (h *handle) UnmarshalText(text []byte) error { h.name = new(string(text)); return nil }

func (d drifts) MarshalJSON() ([]byte, error)     { return json.Marshal(int(d) + 1) }
func (d *drifts) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*int)(d)) }

func (l *lenient) UnmarshalJSON(data []byte) error {
	type plain lenient
	if data[0] == '"' {
		return json.Unmarshal(data, &l.Text)
	}
	return json.Unmarshal(data, (*plain)(l))
}

func (s set) MarshalJSON() ([]byte, error) { return json.Marshal(slices.Collect(maps.Keys(s))) }

func (s *set) UnmarshalJSON(data []byte) error {
	var names []string
	err := json.Unmarshal(data, &names)
	*s = set{}
	for _, name := range names {
		(*s)[name] = true
	}
	return err
}

func TestLeavesWithTheirOwnMethods(t *testing.T) {
	tags, _ := step(t, accepted(t, box[set]{}), func(b *box[set]) {
		for _, name := range strings.Split("abcdefghijklmnop", "") {
			b.V[name] = true
		}
	})
	_, patch := step(t, tags, func(*box[set]) {})
	wantEqual(t, "patch", patch, "")

	var l lenient
	must(t, planOf[lenient](t).Decode([]byte(`"short"`), &l))
	wantEqual(t, "JSON", string(encoded(t, &l)), `{"Text":"short","Next":null}`)
}

// refusal puts v in a field through both Accept and Advance.
func refusal[T any](t *testing.T, v T, parts ...string) {
	t.Helper()
	p, base := planOf[box[*T]](t), accepted(t, box[*T]{})
	var got box[*T]
	patch := []byte("kept")
	wantError(t, p.Accept(&got, &box[*T]{&v}), parts...)
	wantError(t, p.Advance(&got, base, &box[*T]{&v}, &patch), parts...)
	wantEqual(t, "after the error", []any{got.V == nil, base.V == nil, string(patch)}, []any{true, true, "kept"})
}

func TestRefusedValuesNameTheirPath(t *testing.T) {
	refusal(t, []float64{1, math.NaN()}, "state: v[1]: JSON cannot hold NaN")
	refusal(t, map[string]float32{"two words": float32(math.Inf(1))}, `v["two words"]: JSON cannot hold +Inf`)
	refusal(t, []message{{Text: "\xff"}}, "v[0].text", "UTF-8")
	refusal(t, map[string]int{"\xff": 1}, `v["\xff"]`, "UTF-8")
	refusal(t, map[string]string{"k": "\xff"}, "v.k", "UTF-8")
	refusal(t, map[string]float64{"k": math.NaN()}, "v.k", "NaN")
	refusal[any](t, map[string]any{"id": 1<<53 + 1}, "v.id", "round the integer 9007199254740993")
	refusal[any](t, box[uint64]{1152921504606847000}, "v.v", "round")
	refusal[any](t, json.Number("9007199254740993"), "round")
	refusal[any](t, []any{errors.New("x")}, "v[0]", "*errors.errorString", "unexported")
	refusal(t, json.RawMessage(`{`), "v: invalid JSON")
	refusal(t, json.Number("1x"), "not a number")
	refusal(t, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), "year 10000")
	refusal(t, time.Unix(0, 0).In(time.FixedZone("", 1172)), "1172 seconds")
	refusal(t, level(9), "v: marshalling state.level: no level 9")
	refusal(t, level(0), "no level 0", "omitzero")
	refusal(t, panics{}, "panic: boom", "accept_test.go")
	refusal(t, drifts(1), "changes each time")
	refusal(t, lenient{Text: "\xff"}, "v.Text", "UTF-8")
	refusal(t, map[handle]int{{new("a")}: 1}, "v.a", "not == to itself")
	zone := func() *time.Location { return time.FixedZone("", 60) }
	refusal(t, map[time.Time]int{time.Unix(0, 0).In(zone()): 1, time.Unix(0, 0).In(zone()): 2}, "occurs twice")
}

func TestCycles(t *testing.T) {
	c, l, object, list := &chain{}, &lenient{}, map[string]any{}, make([]any, 1)
	var self any
	c.Next, l.Next, object["self"], list[0], self = c, l, object, list, &self
	refusal(t, c, "v.next.next", "cycle")
	refusal(t, l, "v.Next", "cycle")
	refusal(t, object, "v.self", "cycle")
	refusal(t, list, "v[0]", "cycle")
	refusal(t, self, "cycle")

	shared := &chain{N: 1}
	got := *accepted(t, []*chain{shared, shared})
	wantEqual(t, "one pointer used twice becomes two", got[0] != got[1], true)
}

func TestDepthLimit(t *testing.T) {
	var c *chain
	for range MaxDepth {
		c = &chain{Next: c}
	}
	data := encoded(t, accepted(t, c))
	refusal(t, c, "v.next", "too deep")
	refusal(t, json.RawMessage(data), "too deep")
	wantError(t, planOf[chain](t).Decode([]byte(`{"next":`+string(data)+`}`), new(chain)), "too deep")
}

func TestDecodeIsStrict(t *testing.T) {
	type order struct {
		Notes []message `json:"notes"`
		Small int8      `json:"small"`
		Pair  [2]int    `json:"pair"`
		At    time.Time `json:"at"`
		Any   any       `json:"any"`
		Count map[int]int
	}
	p := planOf[order](t)
	var got order
	for data, want := range map[string]string{
		``:                         "invalid JSON",
		`{} {}`:                    "invalid JSON",
		`null`:                     "got null, want an object",
		`{"notes":[{"text":1}]}`:   "notes[0].text: got a number, want a string",
		`{"notes":[{"Text":""}]}`:  `unknown field notes[0].Text; did you mean "text"?`,
		`{"small":128}`:            "small: 128 does not fit int8",
		`{"small":1.5}`:            "small: 1.5 does not fit int8",
		`{"small":1,"small":2}`:    "small: the name occurs twice",
		`{"Count":{"1":1,"01":2}}`: "occurs twice",
		`{"pair":[1]}`:             "pair: got 1 elements, want 2",
		`{"pair":[1,2,3]}`:         "pair: got more than 2",
		`{"at":"today"}`:           `at: "today" is not an RFC 3339`,
		`{"any":9007199254740993}`: "any: an `any` holds",
		`{"any":"\ud800"}`:         "any: the text has half",
		"{\"any\":\"\xff\"}":       "any: the text is not valid UTF-8",
	} {
		wantError(t, p.Decode([]byte(data), &got), want)
	}

	data := []byte(` { "gone" : [ {"x":"]"} ] , "small" : 1.20e1 , "notes" : null } `)
	unknown, _ := errors.AsType[*UnknownFieldError](p.Decode(data, &got))
	wantEqual(t, "error", unknown, &UnknownFieldError{Path: "gone"})
	must(t, p.DecodeKnown(data, &got))
	wantEqual(t, "known fields", got, order{Small: 12, Count: map[int]int{}})
}
