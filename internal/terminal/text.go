// Package terminal makes text that nobody vouches for safe to show, and to paste into a shell.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// steers reports a character that moves the cursor, begins an escape sequence or
// reorders what follows it. The marks that right-to-left prose needs are harmless.
func steers(r rune) bool {
	return unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

func steersText(r rune) bool { return r != '\n' && r != '\t' && steers(r) }

// Text spells out, as in \x1b, whatever could steer a terminal. It keeps lines and tabs.
func Text(text string) string {
	return replace(strings.ReplaceAll(text, "\r\n", "\n"), steersText, spell)
}

// Line is [Text] for a name or a cell of a table: it spells out line ends and tabs too.
func Line(text string) string { return replace(text, steers, spell) }

// JSON escapes the characters that an encoder leaves as they are and that could
// steer a terminal. The document means the same afterwards.
func JSON(document string) string {
	return replace(document, steersText, func(character string) string {
		r, _ := utf8.DecodeRuneInString(character)
		return fmt.Sprintf(`\u%04x`, r)
	})
}

func spell(character string) string { return strings.Trim(strconv.QuoteToASCII(character), `"`) }

// replace rewrites each unsafe character, and each byte that is not UTF-8.
func replace(text string, unsafe func(rune) bool, with func(character string) string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		if unsafe(r) || r == utf8.RuneError && size == 1 {
			character = with(character)
		}
		safe.WriteString(character)
		text = text[size:]
	}
	return safe.String()
}
