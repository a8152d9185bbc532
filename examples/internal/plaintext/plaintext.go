// Package plaintext reads and shows the text that people give the examples.
package plaintext

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile returns a file as UTF-8 with "\n" for line ends. It reads what editors
// and spreadsheets save: UTF-8, UTF-16 with a byte-order mark, and Windows-1252.
func ReadFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	unmarked := encoding.Nop
	if !utf8.Valid(data) {
		unmarked = charmap.Windows1252
	}
	text, _, err := transform.String(utf.BOMOverride(unmarked.NewDecoder()), string(data))
	if err != nil || strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not plain text; save it as UTF-8", path)
	}
	// Ctrl-Z ends some files from Windows, and joined files have marks inside.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\ufeff", "").Replace(text), nil
}

// Printable replaces the characters that could steer a terminal. It keeps lines and tabs.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// Line is [Printable] on one line, with single spaces.
func Line(text string) string { return Printable(strings.Join(strings.Fields(text), " ")) }
