package terminal

import (
	"fmt"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Command joins words into a line that a shell splits into the same words:
// PowerShell on Windows, and elsewhere sh, bash or zsh.
func Command(words ...string) string {
	quote := quotePOSIX
	if runtime.GOOS == "windows" {
		quote = quotePowerShell
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func isBare(word, punctuation string) bool {
	return word != "" && word[0] != '=' && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

func quotePOSIX(word string) string {
	switch {
	case isBare(word, "-_./:=@,+"):
		return word
	case utf8.ValidString(word) && !strings.ContainsFunc(word, steers):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// The quote is spelt in octal too, so that a shell without $'...' still sees one harmless word.
	special := func(r rune) bool { return r == '\'' || r == '\\' || steers(r) }
	return "$'" + replace(word, special, func(character string) string {
		var octal strings.Builder
		for _, b := range []byte(character) {
			fmt.Fprintf(&octal, `\%03o`, b)
		}
		return octal.String()
	}) + "'"
}

func quotePowerShell(word string) string {
	if isBare(word, `-_./:=\`) {
		return word
	}
	// PowerShell takes curly quotes for straight ones.
	special := func(r rune) bool { return strings.ContainsRune("\"$`“”„", r) || steers(r) }
	return `"` + replace(strings.ToValidUTF8(word, "\uFFFD"), special, func(character string) string {
		if r, _ := utf8.DecodeRuneInString(character); steers(r) {
			return fmt.Sprintf("$([char]%#x)", r)
		}
		return "`" + character
	}) + `"`
}
