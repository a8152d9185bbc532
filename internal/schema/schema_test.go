package schema_test

import (
	"encoding/json"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/reeve-go/reeve/internal/schema"
	"github.com/reeve-go/reeve/internal/state"
)

type tree struct {
	At   time.Time `json:"at,omitzero"`
	Kids []tree    `json:"kids"`
	Next *tree     `json:"next,omitempty"`
}

type Audit struct {
	By string `json:"by"`
}

type order struct {
	*Audit
	Cents int             `json:"cents" jsonschema:"Amount, in cents"`
	Small uint8           `json:"small,omitempty"`
	Tags  []string        `json:"tags,omitempty"`
	Bytes []byte          `json:"bytes,omitempty"`
	Due   *time.Time      `json:"due,omitempty"`
	Stock map[int]bool    `json:"stock,omitempty"`
	Pair  [2]float64      `json:"pair,omitzero"`
	Text  int             `json:"text,string,omitempty"`
	Addr  netip.Addr      `json:"addr,omitzero"`
	Huge  *big.Int        `json:"huge,omitempty"`
	Raw   json.RawMessage `json:"raw,omitempty"`
	Any   any             `json:"any,omitempty"`
	Tree  *tree           `json:"tree,omitempty"`
	Skip  func()          `json:"-"`
}

func schemaOf[T any](t *testing.T) json.RawMessage {
	t.Helper()
	s, err := schema.For[T]()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFor(t *testing.T) {
	type args struct {
		Query string `json:"query" jsonschema:"What to find"`
		Limit *uint8 `json:"limit,omitempty"`
	}
	clear(schemaOf[bool](t)) // must not reach the cache
	for want, got := range map[string]json.RawMessage{
		`{"type":"boolean"}`:                                             schemaOf[bool](t),
		`{"type":"string","format":"date-time"}`:                         schemaOf[time.Time](t),
		`{"type":"string","contentEncoding":"base64"}`:                   schemaOf[[]byte](t),
		`{"type":"array","items":{"type":"string"}}`:                     schemaOf[[]netip.Addr](t),
		`{"type":"object","additionalProperties":{"type":"number"}}`:     schemaOf[map[string]float64](t),
		`{"description":"A JSON value."}`:                                schemaOf[any](t),
		`{"type":"object","properties":{},"additionalProperties":false}`: schemaOf[struct{}](t),
		`{"type":"object","properties":{"query":{"type":"string","description":"What to find"},` +
			`"limit":{"type":["null","integer"],"minimum":0,"maximum":255}},"required":["query"],"additionalProperties":false}`: schemaOf[args](t),
	} {
		if string(got) != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	if _, err := schema.For[struct{ F func() }](); err == nil || !strings.Contains(err.Error(), "field F") {
		t.Errorf("a type that cannot be stored gave %v", err)
	}
}

func fitsItsSchema[T any](t *testing.T, values ...T) {
	t.Helper()
	s := schemaOf[T](t)
	plan, _ := state.For[T]()
	for _, v := range append(values, *new(T)) {
		var accepted T
		if err := plan.Accept(&accepted, &v); err != nil {
			t.Fatal(err)
		}
		data, _ := plan.Encode(nil, &accepted)
		if err := schema.Validate(s, data); err != nil {
			t.Errorf("%s against %s: %v", data, s, err)
		}
	}
}

func TestEncodedValuesFit(t *testing.T) {
	type forest []forest
	deep := tree{Kids: []tree{{At: time.Now()}}, Next: &tree{}}
	fitsItsSchema(t, deep)
	fitsItsSchema(t, &deep)
	fitsItsSchema(t, forest{{nil}})
	fitsItsSchema(t, [][2]*tree{{&deep, nil}})
	fitsItsSchema(t, uint64(1<<64-1))
	fitsItsSchema(t, order{&Audit{}, 1<<63 - 1, 255, []string{"a"}, []byte{1}, new(time.Now()), map[int]bool{-1: true}, [2]float64{1, .5},
		7, netip.IPv6Loopback(), new(big.Int).Lsh(big.NewInt(1), 99), json.RawMessage(`[1]`), map[string]int{"a": 1}, &deep, nil})
}

// wantVerdict takes an empty want for a valid value.
func wantVerdict(t *testing.T, s, value, want string) {
	t.Helper()
	err := schema.Validate([]byte(s), []byte(value))
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", value, err, want)
	}
}

func TestValidateSaysWhereAndWhy(t *testing.T) {
	s := string(schemaOf[order](t))
	for value, want := range map[string]string{
		`{"cents":9007199254740993,"small":3.0,"due":null}`: "",
		``:                               "schema: invalid JSON",
		`{"cents":1} x`:                  "schema: invalid JSON",
		`null`:                           "schema: wrong type: got null, want object",
		`{"Cents":1}`:                    `missing required property "cents"; unknown property "Cents" (known: addr, any,`,
		`{"cents":"1"}`:                  "cents: wrong type: got string, want integer",
		`{"cents":9007199254740993.5}`:   "cents: wrong type: got number, want integer",
		`{"cents":9223372036854775808}`:  "cents: 9223372036854775808 does not fit int64",
		`{"cents":1,"cents":2}`:          "cents: the name occurs twice",
		`{"cents":1,"small":256}`:        "small: 256 is more than the maximum of 255",
		`{"cents":1,"small":-1}`:         "small: -1 is less than the minimum of 0",
		`{"cents":1,"tags":["a",2]}`:     "tags[1]: wrong type: got integer, want string",
		`{"cents":1,"tags":["\ud800"]}`:  "tags[0]: the text has half",
		`{"cents":1,"bytes":"!"}`:        `bytes: "!" is not base64`,
		`{"cents":1,"due":"2026-01-02"}`: `due: "2026-01-02" is not an RFC 3339 date-time`,
		`{"cents":1,"pair":[1]}`:         "minItems",
		`{"cents":1,"stock":{"x":true}}`: "pattern",
		`{"cents":1,"tree":{"kids":[{"kids":[],"at":"x"}]}}`: `tree.kids[0].at: "x" is not`,
	} {
		wantVerdict(t, s, value, want)
	}
}

func TestValidateTakesOtherPeoplesSchemas(t *testing.T) {
	wantVerdict(t, `true`, `1`, "")
	wantVerdict(t, `{"$schema":"http://json-schema.org/draft-04/schema#","type":"string"}`, `"a"`, "")
	wantVerdict(t, `{"patternProperties":{"^x":{}},"additionalProperties":false}`, `{"x1":1}`, "")
	wantVerdict(t, `{"enum":["a"]}`, `"b"`, "enum")
	wantVerdict(t, `{"maximum":9007199254740992}`, `9007199254740993`, "maximum")
	wantVerdict(t, `{"$ref":"#"}`, `1`, "cycle")
	wantVerdict(t, `{`, `1`, "the schema is not usable")
	wantVerdict(t, `{"properties":{"a":null}}`, `{"a":1}`, "the schema is not usable")
}

func TestCheck(t *testing.T) {
	if err := schema.Check(schemaOf[order](t)); err != nil {
		t.Error(err)
	}
	if schema.Check([]byte(`{"$ref":"#/$defs/gone"}`)) == nil {
		t.Error("a dangling $ref passed")
	}
}

func TestValidateFetchesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the $ref was fetched") }))
	defer server.Close()
	wantVerdict(t, `{"$ref":"`+server.URL+`/s.json"}`, `1`, "the schema is not usable")
}
