package clip_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/reeve-go/reeve/internal/clip"
)

func TestEverySizeIsKeptAndNoCharacterIsSplit(t *testing.T) {
	text := strings.Repeat("aé世🙂", 20)
	for name, fit := range map[string]func(string, int) string{"Head": clip.Head, "End": clip.End, "Middle": clip.Middle} {
		for size := -1; size <= len(text); size++ {
			got := fit(text, size)
			if len(got) > max(size, 0) || !utf8.ValidString(got) || (got == text) != (size == len(text)) {
				t.Fatalf("%s to %d bytes gave %q", name, size, got)
			}
		}
	}
}

func TestMiddleSaysWhatIsMissing(t *testing.T) {
	got := clip.Middle("first"+strings.Repeat(".", 991)+"last", 60)
	if want := "first" + strings.Repeat(".", 13) + "\n[cut: 976 of 1000 bytes left out]\n..last"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
