// Package suggest finds the name that someone probably meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// maxEdits is the most slips that still look like a typo.
	maxEdits = 3
	// maxRunes bounds the work on text that is not a name at all.
	maxRunes = 128
)

// Nearest returns the valid name closest to name, or false when none is near.
// Case is ignored, and swapping two neighbouring letters counts as one slip.
// The order of valid does not matter.
func Nearest(name string, valid []string) (string, bool) {
	size := utf8.RuneCountInString(name)
	if size == 0 || size > maxRunes {
		return "", false
	}
	// One slip in three letters, and never all of them.
	allowed := min(max(size/3, 1), maxEdits, size-1)
	spellings := swaps(strings.ToLower(name))
	best, least := "", allowed+1
	for _, candidate := range valid {
		if candidate == name {
			return name, true
		}
		if gap := utf8.RuneCountInString(candidate) - size; max(gap, -gap) > allowed {
			continue
		}
		lower := strings.ToLower(candidate)
		slips := levenshtein.ComputeDistance(spellings[0], lower)
		for _, swapped := range spellings[1:] {
			slips = min(slips, 1+levenshtein.ComputeDistance(swapped, lower))
		}
		if slips < least || slips == least && candidate < best {
			best, least = candidate, slips
		}
	}
	return best, least <= allowed
}

// Hint returns `; did you mean "x"?` to end an error with, or "" when no valid
// name is near.
func Hint(name string, valid []string) string {
	nearest, ok := Nearest(name, valid)
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// swaps returns s, then s with each pair of neighbours swapped.
func swaps(s string) []string {
	runes := []rune(s)
	all := []string{s}
	for i := 1; i < len(runes); i++ {
		runes[i-1], runes[i] = runes[i], runes[i-1]
		all = append(all, string(runes))
		runes[i-1], runes[i] = runes[i], runes[i-1]
	}
	return all
}
