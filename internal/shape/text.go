package shape

import (
	"strconv"
	"strings"
	"unicode"
)

const (
	lineWidth = 36 // in runes
	mostLines = 12
)

// display turns texts into the lines of a label, each passed through escape.
func display(escape func(string) string, texts ...string) []string {
	var lines []string
	for _, text := range texts {
		for _, line := range wrap(text) {
			lines = append(lines, escape(line))
		}
	}
	return lines
}

// wrap breaks text into short lines, at spaces where it can.
func wrap(text string) []string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		rest := []rune(visible(line))
		for len(rest) > lineWidth {
			end, next := lineWidth, lineWidth
			for i := lineWidth; i > 0; i-- {
				if rest[i] == ' ' {
					end, next = i, i+1
					break
				}
			}
			lines, rest = append(lines, string(rest[:end])), rest[next:]
		}
		lines = append(lines, string(rest))
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], "…")
	}
	return lines
}

// visible spells out the characters that cannot be drawn, as Go would.
func visible(text string) string {
	var b strings.Builder
	for _, r := range text {
		// Joiners are part of the spelling of some scripts and emoji.
		if unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
