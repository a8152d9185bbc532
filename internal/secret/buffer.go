package secret

import (
	"fmt"
	"sync"

	"github.com/reeve-go/reeve/internal/clip"
)

// Buffer keeps both ends of what is written to it, however much that is. It is
// safe for concurrent use.
type Buffer struct {
	set  *Set
	half int

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

// Buffer returns a buffer that keeps about size bytes.
func (s *Set) Buffer(size int) *Buffer { return &Buffer{set: s, half: size / 2} }

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += int64(len(p))
	n := min(len(p), b.half-len(b.head))
	b.head, b.tail = append(b.head, p[:n]...), append(b.tail, p[n:]...)
	if len(b.tail) > 2*b.half {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-b.half:]...)
	}
	return len(p), nil
}

// String returns the text with its secrets hidden, and a line in place of what was dropped.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.total == int64(len(b.head)+len(b.tail)) {
		return b.set.Hide(string(b.head) + string(b.tail))
	}
	// A secret that the cut went through is not recognised, so both edges go too.
	margin := 0
	if b.set != nil {
		margin = b.set.longest
	}
	head, tail := b.set.Hide(string(b.head)), b.set.Hide(string(b.tail))
	head, tail = clip.Head(head, max(len(head)-margin, 0)), tail[len(clip.Head(tail, margin)):]
	return fmt.Sprintf("%s\n[the middle of %d bytes is left out]\n%s", head, b.total, tail)
}
