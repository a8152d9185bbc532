package state

import (
	"fmt"
	"testing"
)

type small struct {
	Turn, Cents int
	Next, Text  string
	Closed      bool
}

// stepper returns one step of the engine's work on state, always from the same base.
func stepper[T any](t fataler, start T, stored bool, edit func(*T)) func() {
	p, base, edited, next := planOf[T](t), accepted(t, start), new(T), new(T)
	var patch *[]byte
	if stored {
		patch = new([]byte)
	}
	return func() {
		if stored {
			*patch = (*patch)[:0]
		}
		p.Clone(edited, base)
		edit(edited)
		if err := p.Advance(next, base, edited, patch); err != nil {
			t.Fatalf("%v", err)
		}
	}
}

func smallStep(t fataler, stored bool) func() {
	return stepper(t, small{Next: "billing", Text: "Where is my refund?"}, stored, func(s *small) { s.Turn++; s.Next = "orders" })
}

func listStep(t fataler, length, drop int, stored bool) func() {
	added := messages(1, 1023)[0]
	return stepper(t, box[[]message]{messages(length, 1024)}, stored, func(s *box[[]message]) { s.V = append(s.V[drop:], added) })
}

func TestAllocations(t *testing.T) {
	for name, test := range map[string]struct {
		run  func()
		most float64
	}{
		"For":           {func() { planOf[small](t) }, 0},
		"small":         {smallStep(t, false), 0},
		"small, stored": {smallStep(t, true), 0},
		"append":        {listStep(t, 1000, 0, true), 8},
		"window":        {listStep(t, 1000, 1, true), 8},
	} {
		if got := testing.AllocsPerRun(100, test.run); got > test.most {
			t.Errorf("%s: %v allocations, want at most %v", name, got, test.most)
		}
	}
}

func BenchmarkStep(b *testing.B) {
	counts, records := map[string]int{}, map[string]message{}
	for i := range 1000 {
		counts[fmt.Sprint(i)], records[fmt.Sprint(i)] = i, message{}
	}
	for _, stored := range []bool{false, true} {
		for _, test := range []struct {
			name string
			run  func()
		}{
			{"small", smallStep(b, stored)},
			{"append", listStep(b, 1000, 0, stored)},
			{"window", listStep(b, 1000, 1, stored)},
			{"map-of-ints", stepper(b, counts, stored, func(m *map[string]int) { (*m)["7"]++ })},
			{"map-of-structs", stepper(b, records, stored, func(m *map[string]message) { (*m)["7"] = message{Text: "x"} })},
		} {
			b.Run(fmt.Sprintf("%s/patch=%t", test.name, stored), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					test.run()
				}
			})
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	p, v := planOf[[]message](b), accepted(b, messages(1000, 1024))
	data := encoded(b, v)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			data, _ = p.Encode(data[:0], v)
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			must(b, p.Decode(data, v))
		}
	})
}

func BenchmarkReplayAppends(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		patches := make([]string, count)
		for i := range patches {
			patches[i] = fmt.Sprintf(`[["append",["v"],[{"role":"user","text":"%0100d"}]]]`, i)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				patched(b, []byte(`{}`), patches...)
			}
		})
	}
}
