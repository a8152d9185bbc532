package expr

import (
	"encoding/json"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type inner struct {
	N  int8 `json:"n"`
	On bool `json:"on"`
}

type mixed struct {
	*Audit
	inner
	Big    int64         `json:"big"`
	Text   string        `json:"text"`
	Status status        `json:"status"`
	In     inner         `json:"in_"`
	Ptr    *inner        `json:"ptr"`
	Count  uint          `json:"count"`
	Level  level         `json:"level"`
	Number json.Number   `json:"number"`
	Wait   time.Duration `json:"wait"`
}

func drawTest(t *rapid.T, depth int) string {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
	compare := func(operands ...string) string {
		return pick(operands...) + pick("==", "!=", "<", "<=", ">", ">=") + pick(operands...)
	}
	switch rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "form") {
	case 0:
		return compare("state.n", "state.big", "state.in_.n", "0", "1", "-1", "state.count", "state.ptr.n", "state.number")
	case 1:
		return compare("state.text", "state.status", `""`, `"é"`, `"low"`, "state.level", "state.by", "state.number")
	case 2:
		return pick("state.on", "state.in_.on", "true", "has(state.on)", "has(state.n)", "state.ptr.on",
			"state.wait > state.wait", "state.n < 0.5", "state.on == state.in_.on")
	case 3:
		return "!(" + drawTest(t, depth-1) + ")"
	default:
		return "(" + drawTest(t, depth-1) + pick("&&", "||") + drawTest(t, depth-1) + ")"
	}
}

func TestDirectTestsAgreeWithTheInterpreter(t *testing.T) {
	planned := 0
	rapid.Check(t, func(t *rapid.T) {
		number, text := rapid.Int8Range(-1, 1), rapid.SampledFrom([]string{"", "é", "low", "z"})
		drawInner := func() inner { return inner{number.Draw(t, "n"), rapid.Bool().Draw(t, "on")} }
		for range 10 {
			source := drawTest(t, 2)
			p, err := Compile[mixed]("state", source)
			if err != nil {
				t.Fatal(err)
			}
			if p.direct == nil {
				continue
			}
			planned++
			v := mixed{inner: drawInner(), In: drawInner(), Big: int64(number.Draw(t, "big")),
				Text: text.Draw(t, "text"), Status: status(text.Draw(t, "status")), Number: "1"}
			got, _ := p.Eval(t.Context(), &v)
			p.direct = nil
			if want, err := p.Eval(t.Context(), &v); err != nil || got != want {
				t.Fatalf("%s on %+v: direct %v, interpreted %v, %v", source, v, got, want, err)
			}
		}
	})
	if planned == 0 {
		t.Error("no expression was planned")
	}
}
