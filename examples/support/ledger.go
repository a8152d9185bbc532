package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
)

var errRefunded = errors.New("the order was already refunded")

// ledger stands where a payment service would: a file with a line of JSON for
// each refund. Like such a service, it knows a repeated call by its key.
type ledger struct {
	path string
	mu   sync.Mutex
	keys map[int]string // by order
	size int64          // of the whole entries; anything after them is torn
}

type entry struct {
	Order    int    `json:"order"`
	Customer int    `json:"customer"`
	Cents    cents  `json:"cents"`
	Key      string `json:"key"`
}

func openLedger(path string) (*ledger, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	l := &ledger{path: path, keys: map[int]string{}}
	lines := bytes.Split(data, []byte("\n"))
	offset := 0
	for i, line := range lines {
		var e entry
		if err := json.Unmarshal(line, &e); err == nil {
			l.keys[e.Order], l.size = e.Key, int64(offset+len(line))
		} else if i < len(lines)-1 && len(bytes.TrimSpace(line)) > 0 { // A crash can tear only the last line.
			return nil, fmt.Errorf("%s, line %d is damaged; repair it before any more refunds: %w", path, i+1, err)
		}
		offset += len(line) + 1
	}
	return l, nil
}

func (l *ledger) has(order int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.keys[order]
	return ok
}

// add puts e on disk, unless its order is there: under the same key that is
// success, and under another it is errRefunded.
func (l *ledger) add(e entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if key, ok := l.keys[e.Order]; ok && key == e.Key {
		return nil
	} else if ok {
		return errRefunded
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if l.size > 0 {
		line = append([]byte("\n"), line...)
	}
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Truncate(l.size); err != nil {
		return err
	}
	_, err = f.WriteAt(append(line, '\n'), l.size)
	if err := errors.Join(err, f.Sync()); err != nil {
		return err
	}
	l.keys[e.Order], l.size = e.Key, l.size+int64(len(line))
	return nil
}
