package state

// A gap is where two lists differ: removed elements of the old one give way to added elements of the new one.
type gap struct{ from, removed, to, added int }

// An aligner walks the gaps between two lists in order. All that lies between gaps is kept.
// It does not look for the shortest edit, only for a short one in linear time.
type aligner struct {
	n        *node
	old, now header
	i, j     int // positions in old and now
	effort   int // comparisons left for searching
}

const (
	effortPerItem = 16
	convincing    = 16 // this many equal elements in a row are no accident
)

func (n *node) align(old, now header) aligner {
	return aligner{n: n, old: old, now: now, effort: effortPerItem * (old.len + now.len)}
}

func (a *aligner) next() (gap, bool) {
	kept := a.n.matching(a.old, a.i, a.now, a.j)
	a.i, a.j = a.i+kept, a.j+kept
	g := gap{from: a.i, to: a.j}
	for {
		if a.i == a.old.len || a.j == a.now.len {
			a.i, a.j = a.old.len, a.now.len
			break
		}
		if a.search() {
			break
		}
		a.i, a.j = a.i+1, a.j+1
		if a.run(a.i, a.j) > 0 {
			break
		}
	}
	g.removed, g.added = a.i-g.from, a.j-g.to
	return g, g.removed+g.added > 0
}

// run counts the equal elements from old[i] and now[j] on, up to a convincing number.
func (a *aligner) run(i, j int) int {
	old := a.old
	old.len = min(old.len, i+convincing)
	return max(0, a.n.matching(old, i, a.now, j))
}

// search moves to where the lists agree again after an edit, a removal or an insertion.
// The first searches try every distance. Later ones take a match nearby, and in the end it gives up.
func (a *aligner) search() bool {
	hurried := a.effort < effortPerItem*(a.old.len+a.now.len)/2
	var best struct{ i, j, run, score, distance int }
	for d := 1; d < max(a.old.len-a.i, a.now.len-a.j) && a.effort > 0; d++ {
		for _, skip := range [...][2]int{{d, d}, {d, 0}, {0, d}} {
			i, j := a.i+skip[0], a.j+skip[1]
			run := a.run(i, j)
			a.effort -= 1 + run/4
			// What is skipped in the new list has to be stored.
			if score := run - skip[1]; run > 0 && (best.run == 0 || score > best.score) {
				best.i, best.j, best.run, best.score, best.distance = i, j, run, score, d
			}
		}
		if best.run == convincing || best.run > 0 && hurried && d > best.distance {
			break
		}
	}
	if best.run > 0 {
		a.i, a.j = best.i, best.j
	}
	return best.run > 0
}
