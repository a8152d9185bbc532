package models

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/reeve-go/reeve/internal/chat"
)

// apiKey is hidden however short it is. Package secret is for tools' output, where that would wreck the text.
type apiKey string

// hide replaces the key, as it is and as JSON or a URL would spell it.
func (k apiKey) hide(text string) string {
	const placeholder, shortKey = "[key]", 8
	key := string(k)
	if key == "" {
		return text
	}
	if len(key) < shortKey { // A stand-in such as "x" is hidden only as a word, or no message would be legible.
		return regexp.MustCompile(`(^|\W|\b)`+regexp.QuoteMeta(key)+`(\b|\W|$)`).ReplaceAllString(text, "${1}"+placeholder+"${2}")
	}
	quoted, _ := json.Marshal(key)
	for _, form := range []string{key, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(key, "/", `\/`), url.QueryEscape(key)} {
		text = strings.ReplaceAll(text, form, placeholder)
	}
	return text
}

// printable makes a server's text one short line without the key or terminal escapes.
func (k apiKey) printable(text string) string {
	const maxRunes = 600
	words := strings.FieldsFunc(k.hide(chat.Clean(text)), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := strings.Join(words, " ")
	if short := fmt.Sprintf("%.*s", maxRunes, line); short != line {
		return short + "…"
	}
	return line
}
