// Package clip shortens text without splitting a character.
package clip

import (
	"fmt"
	"unicode/utf8"
)

// Head returns the longest start of text that fits in size bytes.
func Head(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size = max(size, 0); size > 0 && !utf8.RuneStart(text[size]); {
		size--
	}
	return text[:size]
}

func tail(text string, size int) string {
	from := len(text) - size
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return text[from:]
}

// End fits text in size bytes by replacing its end with an ellipsis.
func End(text string, size int) string {
	const ellipsis = "…"
	if len(text) <= size {
		return text
	}
	if size < len(ellipsis) {
		return ""
	}
	return Head(text, size-len(ellipsis)) + ellipsis
}

// Middle fits text in size bytes by replacing its middle with a line that says
// how much is missing. Both ends stay, since logs put their verdict last.
func Middle(text string, size int) string {
	const marker = "\n[cut: %d of %d bytes left out]\n"
	if len(text) <= size {
		return text
	}
	room := size - len(fmt.Sprintf(marker, len(text), len(text)))
	if room <= 0 {
		return End(text, size)
	}
	start, end := Head(text, room-room/4), tail(text, room/4)
	return start + fmt.Sprintf(marker, len(text)-len(start)-len(end), len(text)) + end
}
