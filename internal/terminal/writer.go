package terminal

import (
	"fmt"
	"io"
	"sync"
)

// Writer passes everything through [Text], and keeps the first error so that
// printing needs no checks along the way. It is safe for concurrent use.
type Writer struct {
	mu  sync.Mutex
	to  io.Writer
	err error
}

// NewWriter returns a Writer that writes to w.
func NewWriter(w io.Writer) *Writer { return &Writer{to: w} }

// Write takes whole characters: one that is split between two calls is spelt out.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		_, w.err = io.WriteString(w.to, Text(string(p)))
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(p), nil
}

// Printf is [fmt.Fprintf] on w.
func (w *Writer) Printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

// Err returns the first error of any write.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}
