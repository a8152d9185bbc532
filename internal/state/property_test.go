package state

import (
	"encoding/json"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

// TestMain fixes the seed. Explore with -rapid.seed=0 -rapid.checks=100000.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A subject does what a Plan does, for a type made at run time.
type subject struct {
	*generator
	n *node
}

func newSubject(t *rapid.T, tidy bool) subject {
	g := &generator{T: t, tidy: tidy}
	typ := g.structType(3)
	if g.upTo(4) == 4 {
		typ = g.typ(3)
	}
	t.Logf("type %v", typ)
	n, err := nodeFor(typ)
	must(t, err)
	return subject{g, n}
}

func (s subject) random() unsafe.Pointer { return s.value(s.n.typ).Addr().UnsafePointer() }

func (s subject) accept(src unsafe.Pointer) unsafe.Pointer {
	dst := s.n.alloc()
	must(s, public(new(acceptor).value(s.n, dst, src, false)))
	return dst
}

func (s subject) encode(p unsafe.Pointer) []byte {
	var e encoder
	must(s, public(e.value(s.n, p)))
	return e.buf
}

func (s subject) wantStored(what string, p unsafe.Pointer, data []byte) {
	s.Helper()
	decoded := s.n.alloc()
	must(s, public(s.n.decode(data, decoded, decodeOptions{})))
	wantEqual(s, what+" against "+string(data), s.n.at(p).Interface(), s.n.at(decoded).Interface())
}

// advance edits a clone of base, and then destroys the clone to show that nothing shares its memory.
func (s subject) advance(base unsafe.Pointer) unsafe.Pointer {
	before, edited, next := s.encode(base), s.n.dup(base), s.n.dup(base)
	s.n.detach(edited)
	s.wantStored("clone", edited, before)
	for range s.upTo(3) {
		s.edit(s.n.at(edited))
	}
	want := s.encode(s.accept(edited))
	must(s, public(new(acceptor).value(s.n, next, edited, true)))
	scribble(s.n.at(edited))
	s.wantStored("base", base, before)
	s.wantStored("next", next, want)
	return next
}

// agrees compares JSON with that of encoding/json, which writes null for empty, and floats in other digits.
func agrees(got, want any) bool {
	switch want := want.(type) {
	case nil:
		return got == nil || got == "" || reflect.DeepEqual(got, []any{}) || reflect.DeepEqual(got, map[string]any{})
	case json.Number:
		got, ok := got.(json.Number)
		return ok && sameScalar(string(got), string(want))
	case string: // with ",string" it holds JSON
		got, ok := got.(string)
		return ok && sameScalar(got, want)
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, agrees)
	case map[string]any:
		got, ok := got.(map[string]any)
		for name := range want {
			value, found := got[name]
			ok = ok && found && agrees(value, want[name])
		}
		return ok && len(got) == len(want)
	}
	return got == want
}

// sameScalar allows other escapes in a string, and other digits for a tiny or huge float.
func sameScalar(a, b string) bool {
	var x, y any
	if json.Unmarshal([]byte(a), &x) != nil || json.Unmarshal([]byte(b), &y) != nil {
		return a == b
	}
	f, isNumber := x.(float64)
	if g, _ := y.(float64); isNumber {
		padded := math.Abs(f) >= exactLimit && strconv.FormatFloat(f, 'f', 0, 64) == a
		return a == b || padded && float32(f) == float32(g) || math.Abs(f) < 1e-5 && f == g
	}
	return reflect.DeepEqual(x, y)
}

func TestPropertyEncodingAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSubject(t, true)
		src := s.n.at(s.random()).Addr()
		want, err := json.Marshal(src.Interface())
		must(t, err)
		value := s.accept(src.UnsafePointer())
		if got := s.encode(value); !agrees(tree(t, got), tree(t, want)) {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	})
}

func TestPropertyAcceptedEqualsReloaded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSubject(t, false)
		src := s.random()
		value := s.accept(src)
		data := s.encode(value)
		scribble(s.n.at(src))
		s.wantStored("accepted", value, data)
		s.wantStored("accepted twice", s.accept(value), data)
	})
}

func patchesReachTarget(t *rapid.T) {
	s := newSubject(t, false)
	live := s.accept(s.random())
	doc, err := Parse(s.encode(live))
	must(t, err)
	for range 4 {
		next := s.advance(live)
		patch, err := s.n.diff(nil, live, next)
		must(t, err)
		t.Logf("patch %s", patch)
		wantEqual(t, "the patch is empty", len(patch) == 0, string(s.encode(live)) == string(s.encode(next)))
		must(t, doc.Apply(patch))
		wantEqual(t, "document", tree(t, doc.Bytes()), tree(t, s.encode(next)))
		s.wantStored("live", next, doc.Bytes())
		live = next
	}
}

func TestPropertyPatchesReachTarget(t *testing.T) { rapid.Check(t, patchesReachTarget) }

func FuzzGeneratedTypes(f *testing.F) {
	seed := make([]byte, 1<<15) // rapid skips an input that runs out
	_, _ = rand.NewChaCha8([32]byte{}).Read(seed)
	f.Add(seed)
	f.Fuzz(rapid.MakeFuzz(patchesReachTarget))
}

func TestPropertyMergeKeepsBothChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSubject(t, false)
		base := s.accept(s.random())
		a, b := s.advance(base), s.advance(base)
		before := [][]byte{s.encode(base), s.encode(a), s.encode(b)}
		merged, swapped := s.n.dup(base), s.n.dup(base)
		err := public(merger{}.root(s.n, merged, []edit{{0, a}, {1, b}}))
		errSwapped := merger{}.root(s.n, swapped, []edit{{0, b}, {1, a}})
		for i, p := range []unsafe.Pointer{base, a, b} {
			s.wantStored("input", p, before[i])
		}
		wantEqual(t, "fails in either order", err != nil, errSwapped != nil)
		bothChanged := !s.n.equal(base, a) && !s.n.equal(base, b)
		if _, ok := errors.AsType[*ConflictError](err); ok && bothChanged {
			return
		}
		must(t, err)
		s.wantStored("merged", merged, s.encode(swapped))
		wantKept(t, tree(t, s.encode(merged)), tree(t, before[0]), tree(t, before[1]), tree(t, before[2]))
	})
}

// wantKept checks on plain JSON that where one edit left a value alone, the result is the other's.
func wantKept(t *rapid.T, merged, base, a, b any) {
	switch {
	case reflect.DeepEqual(base, a):
		wantEqual(t, "merged", merged, b)
	case reflect.DeepEqual(base, b):
		wantEqual(t, "merged", merged, a)
	default:
		objects := make([]map[string]any, 4)
		for i, v := range []any{merged, base, a, b} {
			object, ok := v.(map[string]any)
			if objects[i] = object; !ok && v != nil {
				t.Fatalf("both changed %v, to %v and %v, without a conflict", base, a, b)
			}
		}
		// Omitted fields have values that plain JSON cannot show, so follow only names that all have.
		for name, old := range objects[1] {
			x, inA := objects[2][name]
			y, inB := objects[3][name]
			if got, inMerged := objects[0][name]; inA && inB && inMerged {
				wantKept(t, got, old, x, y)
			}
		}
	}
}

func FuzzDiff(f *testing.F) {
	f.Add([]byte(`{"a":[1,2,3,4],"b":"x"}`), []byte(`{"a":[2,3,{"c":4},5],"d":null}`))
	f.Add([]byte(`[[1,1,2],"\ud83d\ude00"]`), []byte(`[0,[1,2,1e300]]`))
	f.Fuzz(func(t *testing.T, from, to []byte) {
		var base, target, reference any
		if p := planOf[any](t); p.Decode(from, &base) != nil || p.Decode(to, &target) != nil {
			return
		}
		must(t, json.Unmarshal(to, &reference))
		next, _ := step(t, &base, func(v *any) { *v = target })
		wantEqual(t, "against encoding/json", *next, reference)
	})
}

func FuzzListDiff(f *testing.F) {
	f.Add([]byte("the quick brown fox jumps over the lazy dog"), []byte("quick red fox jumps over the dog again"))
	f.Fuzz(func(t *testing.T, from, to []byte) {
		step(t, accepted(t, []rune(string(from))), func(v *[]rune) { *v = []rune(string(to)) })
	})
}

func FuzzDocumentApply(f *testing.F) {
	f.Add([]byte(`{"a":[1,2,3],"s":"x"}`), []byte(`[["splice",["a"],0,2,[7]],["extend",["s"],"y"],["delete",["b","c"]]]`))
	f.Add([]byte(`null`), []byte(`[["append",["a","b"],[{}]],["set",["a","b",0,"c"],1e999]]`))
	f.Fuzz(func(t *testing.T, data, patch []byte) {
		doc, err := Parse(data)
		if err != nil {
			return
		}
		_, errOps := Ops(patch)
		if err := doc.Apply(patch); err == nil && errOps != nil {
			t.Fatalf("applied a patch that Ops refuses: %v", errOps)
		}
		if out := doc.Bytes(); len(data)+len(patch) < MaxDepth && !json.Valid(out) {
			t.Fatalf("the document became %q", out)
		}
	})
}
