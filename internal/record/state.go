package record

import (
	"bytes"
	"encoding/json"

	"github.com/reeve-go/reeve/internal/state"
)

// State is a frame's committed state. A replay keeps it as JSON and applies
// changes only when asked for it; a live run keeps it typed.
type State struct {
	// Live, once set, is the state: it follows the checkpoints by itself.
	Live json.Marshaler

	base    []byte
	changes [][]byte
}

func (s *State) change(changes []byte) {
	if s.Live == nil && len(changes) > 0 {
		s.changes = append(s.changes, changes)
	}
}

// MarshalJSON returns the whole state. The caller must not change the bytes.
func (s *State) MarshalJSON() ([]byte, error) {
	if s.Live != nil {
		return s.Live.MarshalJSON()
	}
	if s.base == nil {
		s.base = []byte("null")
	}
	if len(s.changes) > 0 {
		patched, err := Patched(s.base, s.changes...)
		if err != nil {
			return nil, err
		}
		s.base, s.changes = patched, nil
	}
	return s.base, nil
}

// UnmarshalJSON takes the whole state.
func (s *State) UnmarshalJSON(data []byte) error {
	*s = State{base: bytes.Clone(data)}
	return nil
}

// Patched returns a JSON document with the changes applied in order.
func Patched(base []byte, changes ...[]byte) ([]byte, error) {
	doc, err := state.Parse(base)
	if err != nil {
		return nil, err
	}
	for _, patch := range changes {
		if len(patch) == 0 {
			continue
		}
		if err := doc.Apply(patch); err != nil {
			return nil, err
		}
	}
	return doc.Bytes(), nil
}
