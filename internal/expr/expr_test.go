package expr

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type (
	status string
	level  uint8
	nested []nested
	line   struct {
		SKU  string   `json:"sku"`
		Tags []string `json:"tags"`
		Next *line    `json:"next"`
	}
	box[T any] struct {
		Item T `json:"item"`
	}
	Audit struct {
		By string `json:"by"`
	}
	explosive struct{}
)

func (l *level) MarshalText() ([]byte, error)  { return []byte([]string{"low", "high"}[*l]), nil }
func (explosive) MarshalJSON() ([]byte, error) { panic("boom") }

type order struct {
	*Audit
	Text     string               `json:"text"`
	Cents    int                  `json:"cents"`
	Customer int                  `json:"cid"`
	Count    uint                 `json:"count"`
	Huge     uint64               `json:"huge"`
	Score    float64              `json:"score"`
	Ratio    float32              `json:"ratio"`
	Status   status               `json:"status"`
	Level    level                `json:"level"`
	Levels   []level              `json:"levels"`
	Plain    string               `json:",omitempty"`
	Dashed   int                  `json:"a-b"`
	Hidden   string               `json:"-"`
	Note     *string              `json:"note"`
	Flag     *bool                `json:"flag"`
	Limit    *int                 `json:"limit"`
	First    *line                `json:"first"`
	Last     *line                `json:"last"`
	Blank    line                 `json:"blank"`
	Lines    []line               `json:"lines"`
	Numbers  []int                `json:"numbers"`
	Pair     [2]byte              `json:"pair"`
	Data     []byte               `json:"data"`
	Extra    map[string]any       `json:"extra"`
	ByStatus map[status]line      `json:"by_status"`
	ByNumber map[uint16]string    `json:"by_number"`
	ByAddr   map[netip.Addr]int   `json:"by_addr"`
	Any      any                  `json:"any"`
	Raw      json.RawMessage      `json:"raw"`
	NoRaw    json.RawMessage      `json:"no_raw"`
	Big      *big.Int             `json:"big"`
	At       time.Time            `json:"at"`
	Never    time.Time            `json:"never"`
	Due      *time.Time           `json:"due"`
	Wait     time.Duration        `json:"wait"`
	Inline   struct{ Depth int8 } `json:"inline"`
	Box      box[string]          `json:"box"`
	Nested   nested               `json:"nested"`
	Bomb     explosive            `json:"bomb"`
}

func sample() *order {
	return &order{
		Text: " Refund Me ", Cents: 1200, Huge: math.MaxUint64, Score: 0.5, Ratio: 0.1, Status: "open",
		Level: 1, Levels: []level{0}, Plain: "p", Dashed: 3, Limit: new(0),
		First: &line{SKU: "a"}, Blank: line{Tags: []string{}}, Lines: []line{{SKU: "a", Tags: []string{}}, {SKU: "b"}},
		Pair: [2]byte{1, 2}, Data: []byte("hi"),
		Extra:    map[string]any{"n": 2.0, "list": []any{"x", nil}, "none": nil},
		ByStatus: map[status]line{"open": {SKU: "c"}}, ByNumber: map[uint16]string{7: "seven"},
		ByAddr: map[netip.Addr]int{netip.IPv6Loopback(): 1}, Any: line{SKU: "d"},
		Raw: json.RawMessage(`{"id": 9007199254740993, "n": 3}`), Big: big.NewInt(5),
		At: time.Date(2026, 1, 2, 3, 0, 0, 0, time.FixedZone("", 3600)), Wait: time.Minute,
		Box: box[string]{"boxed"}, Nested: nested{{}, {{}}},
	}
}

func eval[T any](ctx context.Context, source string, v T) (bool, error) {
	p, err := Compile[T]("state", source)
	if err != nil {
		return false, err
	}
	return p.Eval(ctx, &v)
}

// holds also checks the negation, so that "always true" cannot pass.
func holds[T any](t *testing.T, v T, sources ...string) {
	t.Helper()
	for _, source := range sources {
		for source, want := range map[string]bool{source: true, "!(" + source + ")": false} {
			if got, err := eval(t.Context(), source, v); err != nil || got != want {
				t.Errorf("%s = %v, %v; want %v", source, got, err, want)
			}
		}
	}
}

func TestGoValuesReadAsUsersExpect(t *testing.T) {
	holds(t, *sample(),
		`state.cents == 1200 && state.cents > 0.5 && state.score > 0`,
		`state.count == 0 && state.huge > 9223372036854775807`,
		`state.ratio == 0.1`,
		`state.status in ["open", "new"] && state.level == "high" && state.levels == ["low"]`,
		"state.Plain == 'p' && state.`a-b` == 3",
		`state.text.trim().lowerAscii().startsWith("refund") && state.text.matches("(?i)ME")`,
		`state.note == null && !has(state.note) && state.?note.orValue("none") == "none"`,
		`state.limit != null && has(state.limit) && state.limit + 1 == 1`,
		`state.last == null && state.first != null && state.first.sku == "a" && !has(state.last.sku)`,
		`state.?first.?next.?sku.orValue("none") == "none"`,
		`has(state.cents) && !has(state.count) && !has(state.blank) && !has(state.blank.tags)`,
		`state.by == "" && !has(state.by)`,
		`state.lines.exists(l, l.sku == "b") && state.lines[0].sku == "a" && state.lines.last().value().sku == "b"`,
		`state.lines.map(l, l.sku).join("+") == "a+b" && state.lines.all(state, state.sku != "")`,
		`state.lines[0] == state.first && state.lines[1] != state.first && state.first in state.lines`,
		`(state.cents > 0 ? state.first : state.blank).sku == "a"`,
		`size(state.numbers) == 0 && state.pair == [1, 2] && state.data == b"hi"`,
		`state.extra.n == 2 && state.extra.list[1] == null && state.extra.none == null && !has(state.extra.x)`,
		`state.extra[?"x"].orValue(4) == 4`,
		`state.by_status.open.sku == "c" && state.by_status.all(k, k == "open")`,
		`state.by_number[7] == "seven" && !(70000 in state.by_number) && state.by_addr["::1"] == 1`,
		`state.any.sku == "d" && has(state.any.sku) && !has(state.any.nothing)`,
		`state.raw.id == 9007199254740993 && state.raw.id != 9007199254740992 && state.raw.n * 0.5 == 1.5`,
		`state.no_raw == null && state.big == 5`,
		`state.at == timestamp("2026-01-02T02:00:00Z") && state.wait > duration("59s")`,
		`state.never == timestamp("0001-01-01T00:00:00Z") && !has(state.never) && state.due == null`,
		`state.inline.Depth == 0 && state.box.item == "boxed" && size(state.nested[1]) == 1`,
		`type(state.cents) == int && type(state.extra.list) == list && type(state.first) == type(state.blank)`,
		`"%s:%d".format([state.status, state.cents]) == "open:1200"`,
	)
}

func TestVariableNeedNotBeAStruct(t *testing.T) {
	args := map[string]any{"cents": 250.0, "to": map[string]any{"id": "7"}}
	const source = `state.cents > 100 && state.to.id == "7" && !has(state.x) && "to" in state`
	holds(t, args, source)
	holds[any](t, args, source)
	holds(t, json.RawMessage(`{"cents": 250, "to": {"id": "7"}}`), source)
	holds[any](t, nil, `state == null`)
	holds(t, sample(), `state.cents == 1200`)
	holds(t, (*order)(nil), `state == null && !has(state.cents)`)
	holds(t, "text", `state.contains("ex")`)
	holds(t, []int{1, 2}, `2 in state`)
}

func TestTypesThatPrintAlikeStayApart(t *testing.T) {
	type outer = line
	type line struct{ N int }
	holds(t, struct {
		A outer
		B line
	}{outer{SKU: "a"}, line{2}}, `state.A.sku == "a" && state.B.N == 2`)
}

func TestFieldNamesAreThoseOfEncodingJSON(t *testing.T) {
	type deep struct{ Deep, Shadowed int }
	type left struct {
		deep
		Tie    int
		Tagged int `json:"Won"`
	}
	type right struct{ Tie, Won, Only int }
	type named struct{ Inner int }
	type Self struct {
		*Self
		Own int
	}
	// Built by reflection, as vet refuses to see such tags in source.
	odd := reflect.StructOf([]reflect.StructField{
		{Name: "A", Type: reflect.TypeFor[int](), Tag: `json:"same"`},
		{Name: "B", Type: reflect.TypeFor[int](), Tag: `json:"same"`},
		{Name: "C", Type: reflect.TypeFor[int](), Tag: `json:"bad\\name"`},
		{Name: "D", Type: reflect.TypeFor[int](), Tag: `json:"-,"`},
	})
	type all struct {
		left
		*right
		named `json:"named"`
		Self
		status
		Shadowed string
		Skipped  int `json:"-"`
	}
	value := all{left: left{Tagged: 1}, right: &right{Won: 2}, named: named{3}, status: "hidden", Shadowed: "outer"}
	for _, v := range []any{value, reflect.Zero(odd).Interface()} {
		data, err := json.Marshal(v)
		var keys map[string]any
		if err := errors.Join(err, json.Unmarshal(data, &keys)); err != nil {
			t.Fatal(err)
		}
		got := new(provider).structOf(reflect.TypeOf(v)).names()
		slices.Sort(got)
		if diff := cmp.Diff(slices.Sorted(maps.Keys(keys)), got); diff != "" {
			t.Error(diff)
		}
	}
	holds(t, value, `state.Won == 1 && state.Shadowed == "outer" && state.named.Inner == 3`)
}

func TestCompileErrorsSayWhereAndWhatToDo(t *testing.T) {
	for source, want := range map[string]string{
		`state.cnets > 0`:                          "`state.cnets > 0`: 1:6: undefined field 'cnets'; did you mean \"cents\"?",
		"true &&\n state.first.sk == ''":           `2:13: undefined field 'sk'; did you mean "sku"?`,
		`state.lines.all(l, l.tgas == [])`:         `did you mean "tags"?`,
		`state.fext == state.first.fext`:           `did you mean "text"?; also 1:26: undefined field 'fext'; did you mean "next"?`,
		`state.Customer == 1`:                      `did you mean "cid"?`,
		`state.first.colour == ""`:                 "the fields are sku, tags, next",
		`state.Hidden == ""`:                       "undefined field 'Hidden'",
		`cents > 0`:                                `did you mean "state.cents"?`,
		`request.cents > 0`:                        `the only variable is "state"`,
		`state.text.startswith("a")`:               `did you mean "startsWith"?`,
		`len(state.lines) > 0`:                     "common functions are size,",
		`state.lines == null`:                      "test for empty with has()",
		`state.score == 1`:                         "write 1.0 for 1",
		`state.cents == "1"`:                       "1:13: found no matching overload",
		`state["a-b"] > 0`:                         "follows a dot: write .`a-b`",
		"'é' != '' &&\n'é' == state.first['sku']":  "follows a dot: write .sku",
		`state["größe"] > 0`:                       `no rule can spell "größe"`,
		"state.`größe` > 0":                        "Syntax error",
		`state[state.text] > 0`:                    "only a map or a list takes brackets",
		`state.a-b > 0`:                            "undefined field 'a'; write .`a-b`",
		`state.Dashed > 0`:                         "did you mean \"`a-b`\"?",
		`"text" in state`:                          "with has()",
		`"a" in state.text`:                        "text.contains(part)",
		`state.numbers.contains(1)`:                "item in list",
		`state.lines.length > 0`:                   "write .size()",
		`not state.flag`:                           "the operators are ==",
		`state.flag == True`:                       "write true",
		`state.note == None`:                       "write null",
		`state.text == billing`:                    "text needs quotes",
		`state.lines`:                              "test size() > 0",
		`state.cents = 1`:                          "the operators are ==",
		`state.cents > 1 and true`:                 "the operators are ==",
		`state.cents`:                              "gives int, not true or false",
		`state.text.matches("(")`:                  "1:20: invalid matches argument",
		`state.wait > duration("2 days")`:          "invalid duration argument",
		" \n":                                      "empty",
		strings.Repeat("(", 1000) + "true":         "recursion limit",
		strings.Repeat("true && ", 1<<17) + "true": "exceeds limit",
	} {
		_, err := Compile[order]("state", source)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%.40s: got %.1100v, want %s", source, err, want)
		}
	}
}

func TestWhatCannotBeEvaluatedIsAnErrorNotFalse(t *testing.T) {
	for source, want := range map[string]string{
		`state.extra.x == 1`:        "1:12: no such key: x; test for it first",
		`state.last.sku == ""`:      `cannot read "sku" of null`,
		`state.last.next.sku == ""`: "of null",
		`state.lines[5].sku == ""`:  "index out of bounds: 5; test size() first",
		`state.lines[-1].sku == ""`: "list[size(list) - 1]",
		`state.extra.n + 1 > 0`:     "is a double",
		`state.extra.n`:             "gives double, not true or false",
		`state.flag`:                "gives null_type, not true or false",
		`state.any.skew == ""`:      "undefined field 'skew'",
		`state.bomb == 1`:           "boom",
	} {
		if got, err := eval(t.Context(), source, *sample()); got || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %v, %v; want %s", source, got, err, want)
		}
	}
}

func TestLoopsStopAtTheLimitOrWithTheContext(t *testing.T) {
	p, err := Compile[[]int]("state", `state.all(a, state.all(b, state.all(c, a + b + c == 0)))`)
	if err != nil {
		t.Fatal(err)
	}
	long := make([]int, 100_000)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Eval(ctx, &long); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	if p.limit != TimeLimit {
		t.Fatalf("the limit is %v", p.limit)
	}
	p.limit = time.Millisecond
	if _, err := p.Eval(t.Context(), &long); !errors.Is(err, ErrTimeLimit) {
		t.Errorf("got %v, want the time limit", err)
	}
}

func TestEvalIsSafeForConcurrentUse(t *testing.T) {
	p, err := Compile[any]("state", `state.exists(b, b.item == 3)`)
	if err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for n := range 16 {
		wg.Go(func() {
			var v any = []any{box[string]{}, box[int]{n}}
			if got, err := p.Eval(t.Context(), &v); err != nil || got != (n == 3) {
				t.Errorf("%d: got %v, %v", n, got, err)
			}
		})
	}
	wg.Wait()
}
