package suggest

import (
	"slices"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	valid := []string{"text", "cents", "notes", "votes", "id", "n", "billing_agent", "größe"}
	for name, want := range map[string]string{
		"cents":                    "cents",
		"cnets":                    "cents",
		"CENTS":                    "cents",
		"cent":                     "cents",
		"txet":                     "text",
		"di":                       "id",
		"N":                        "n",
		"BillingAgent":             "billing_agent",
		"grösse":                   "größe",
		"motes":                    "notes", // a tie goes to the first in the alphabet
		"x":                        "",
		"":                         "",
		"weather":                  "",
		strings.Repeat("a", 1<<20): "",
	} {
		for range 2 {
			slices.Reverse(valid)
			if got, ok := Nearest(name, valid); got != want || ok != (want != "") {
				t.Errorf("Nearest(%.20q) = %q, %v; want %q", name, got, ok, want)
			}
		}
	}
}

func TestHint(t *testing.T) {
	if got, want := Hint("cnets", []string{"cents"}), `; did you mean "cents"?`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Hint("cents", nil); got != "" {
		t.Errorf("got %q with no valid names", got)
	}
}
