package knowledge

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// terms returns what a text is indexed and searched by, repeats included.
func terms(text string) []string {
	var found []string
	var run []rune
	var unspaced bool
	flush := func() {
		if unspaced {
			found = appendPairs(found, run)
		} else if len(run) > 0 {
			found = append(found, string(run), "~"+stem(string(run)))
		}
		run = run[:0]
	}
	for _, r := range fold(text) {
		if !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) {
			flush()
			continue
		}
		if isUnspaced(r) != unspaced {
			flush()
			unspaced = !unspaced
		}
		run = append(run, r)
	}
	flush()
	return found
}

// fold drops the differences that people do not type: case, width, accents and vowel points.
func fold(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
		case r >= 0x300 && r <= 0x36f, r >= 0x590 && r <= 0x6ff && unicode.IsMark(r), r == 'ـ', unicode.Is(unicode.Cf, r):
			return -1
		case r == 'ı':
			return 'i'
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}

// isUnspaced reports whether r's script has no spaces between words or, like Korean, glues endings on.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// appendPairs stands in for splitting a run into words.
func appendPairs(found []string, run []rune) []string {
	for i, r := range run {
		if len(run) == 1 || unicode.Is(unicode.Han, r) {
			found = append(found, string(r))
		}
		if i > 0 {
			found = append(found, string(run[i-1:i+1]))
		}
	}
	return found
}

// stem lets a word match its other forms. Keeping its first five letters is
// crude, but needs no list for each language; an exact match still counts twice.
func stem(word string) string {
	if strings.ContainsFunc(word, unicode.IsNumber) {
		return word
	}
	word = strings.TrimPrefix(word, "ال") // Arabic joins its article to the noun.
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if base, ok := strings.CutSuffix(word, ending); ok && len(base) >= 3 {
			if last := len(base) - 1; last > 2 && base[last] < unicode.MaxASCII && base[last] == base[last-1] {
				base = base[:last] // shipping, shipped
			}
			word = base
			break
		}
	}
	letters := []rune(word)
	return string(letters[:min(len(letters), 5)])
}
