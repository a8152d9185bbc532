package state

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

type writeOnly struct{}

func (writeOnly) MarshalJSON() ([]byte, error) { return []byte("1"), nil }

type (
	hidden struct{ Name string }
	Loop   struct{ *Loop }
	ring   *ring
)

func TestForReportsEveryProblem(t *testing.T) {
	type inner struct{ secret int }
	type stamped struct {
		time.Time
		Note string
	}
	type bad struct {
		hidden
		Name    string
		One     inner `json:"one"`
		Many    []inner
		F, G    func()
		Ch      map[string]chan int
		C       complex128
		Err     error
		Keys    map[float64]int
		W       writeOnly
		Stamped stamped
		Tag     int   `merge:"max"`
		Append  int   `merge:"append"`
		Sum     []int `merge:"sum"`
		Enum    level `merge:"sum"`
		Odd     int   `json:"a€"`
		Ptr     struct{ *hidden }
		Loop    Loop
		Ring    ring
	}
	_, err := For[bad]()
	want := []string{
		`field Name: duplicate JSON name "Name"`, "field One.secret (one.secret in JSON): it is unexported",
		"field Many[].secret: it is unexported", "field F: func()", "field G: func()", "field Ch[]: chan int",
		"field C: complex128", "field Err: the interface error", "field Keys: float64 cannot be a map key",
		"field W: state.writeOnly has a marshal method but no unmarshal", "field Stamped: state.stamped takes its JSON",
		`field Tag: unknown merge tag "max"`, `field Append: merge:"append" needs`, `field Sum: merge:"sum" needs`,
		`field Enum: merge:"sum" needs`, "field Odd", "field Ptr.hidden", "embeds itself", "field Ring: state.ring points only",
	}
	wantError(t, err, want...)
	wantEqual(t, "problems", strings.Count(fmt.Sprint(err), "\n")+1, len(want))
	_ = inner{}.secret

	_, err = For[chan int]()
	wantError(t, err, "state: type chan int")
}

// span embeds a type with JSON methods, but has its own.
type span struct {
	time.Time
	Days int
}

func (s span) MarshalJSON() ([]byte, error) { return json.Marshal([]any{s.Time, s.Days}) }

func (s *span) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&s.Time, &s.Days})
}

func TestForTakesWhatSurvives(t *testing.T) {
	type forest []forest
	type good struct {
		hidden
		_       struct{}
		Scratch func() `json:"-"`
		scratch int    `json:"-"`
		Forest  forest
		Span    span
		Wrapped struct{ time.Time }
	}
	v := accepted(t, good{hidden: hidden{"x"}, Scratch: func() {}, scratch: 1, Forest: forest{{nil}}, Span: span{Days: 2}})
	wantEqual(t, "JSON", string(encoded(t, v)),
		`{"Name":"x","Forest":[[[]]],"Span":["0001-01-01T00:00:00Z",2],"Wrapped":"0001-01-01T00:00:00Z"}`)
	wantEqual(t, "scratch is dropped", v.Scratch == nil && v.scratch == 0, true)
	wantEqual(t, "the plan is cached", planOf[good](t) == planOf[good](t), true) //nolint:staticcheck // two calls
}
