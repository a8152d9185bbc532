package checkpoint

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxIDLength is the longest run ID, in bytes.
const MaxIDLength = 1024

// CheckID says why id cannot name a run in every store, or returns nil.
func CheckID(id string) error {
	switch {
	case id == "":
		return errors.New("the run ID is empty")
	case len(id) > MaxIDLength:
		return fmt.Errorf("the run ID has %d bytes; the limit is %d", len(id), MaxIDLength)
	case !utf8.ValidString(id) || strings.ContainsRune(id, 0):
		return fmt.Errorf("the run ID %q must be UTF-8 without NUL bytes", id)
	}
	return nil
}
