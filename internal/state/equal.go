package state

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"time"
	"unsafe"
)

// equal compares the accepted value a with b. It is exact if b is accepted too. Otherwise true means that b would be
// accepted as a, and the walk ends even if b has a cycle, because a has none.
func (n *node) equal(a, b unsafe.Pointer) bool {
	switch n.kind {
	case kindBool, kindInt, kindUint, kindFloat:
		return memory(a, n.size) == memory(b, n.size)
	case kindString, kindNumber:
		return *(*string)(a) == *(*string)(b)
	case kindTime:
		return sameTime(*(*time.Time)(a), *(*time.Time)(b))
	case kindBytes, kindRaw:
		return bytes.Equal(*(*[]byte)(a), *(*[]byte)(b))
	case kindLeaf:
		return n.equalLeaf(a, b)
	case kindAny:
		return equalAny(*(*any)(a), *(*any)(b))
	case kindPointer:
		a, b = deref(a), deref(b)
		return a == b || a != nil && b != nil && n.elem.equal(a, b)
	case kindSlice, kindArray:
		x, y := n.items(a), n.items(b)
		return x.len == y.len && n.matching(x, 0, y, 0) == x.len
	case kindMap:
		return deref(a) == deref(b) || n.equalMap(a, b)
	}
	for i := range n.fields {
		if f := &n.fields[i]; !f.equal(f.in(a), f.in(b)) {
			return false
		}
	}
	return true
}

// matching counts the equal elements from a[i] and b[j] on.
func (n *node) matching(a header, i int, b header, j int) int {
	// The same bits are the same value, and a clone keeps the bits of all that is flat: try a block at a time.
	const block = 32
	limit := min(a.len-i, b.len-j)
	for done := 0; done < limit; {
		count := min(block, limit-done)
		size := uintptr(count) * n.elem.size
		if memory(n.item(a, i+done), size) == memory(n.item(b, j+done), size) {
			done += count
			continue
		}
		for end := done + count; done < end; done++ {
			if !n.elem.equal(n.item(a, i+done), n.item(b, j+done)) {
				return done
			}
		}
	}
	return limit
}

func (n *node) equalMap(a, b unsafe.Pointer) bool {
	if n.fast != nil {
		return n.fast.equal(a, b)
	}
	size := n.at(a).Len()
	if size != n.at(b).Len() {
		return false
	}
	if size == 0 {
		return true
	}
	inB := n.finder(b)
	return n.entries(a, func(key, value unsafe.Pointer) bool {
		other := inB(key)
		return other != nil && n.elem.equal(value, other)
	})
}

func equalAny(a, b any) bool {
	switch a := a.(type) {
	case float64:
		b, ok := b.(float64)
		return ok && sameFloat(a, b)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equalAny)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equalAny)
	}
	return a == b
}

// sameFloat tells 0 from -0, as JSON does.
func sameFloat(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
