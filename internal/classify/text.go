package classify

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxBytes is how much of a text is read.
const maxBytes = 4096

// words splits text into words that differ in more than case or encoding.
// Decomposing spells Hangul in letters and sets accents apart from theirs.
func words(text string) []string {
	text = norm.NFKD.String(text[:min(len(text), maxBytes)])
	var spaced strings.Builder
	spaced.Grow(len(text))
	for _, r := range text {
		switch {
		case r == '\'' || r == '’' || isInvisible(r):
		case r > unicode.MaxLatin1 && r != unicode.ReplacementChar && unicode.In(r, unicode.Han, unicode.So):
			// An ideograph or an emoji means something by itself.
			spaced.WriteByte(' ')
			spaced.WriteRune(r)
			spaced.WriteByte(' ')
		case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r):
			spaced.WriteRune(unicode.ToLower(unicode.ToUpper(r))) // both, for the likes of ς and σ
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

func isInvisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector)
}

// gram is the hash of a word, a pair of words or a run of characters.
type gram uint64

// Each kind of gram starts from its own seed.
const (
	wordSeed gram = 0xcbf29ce484222325 + iota<<32
	runSeed
)

// with is a step of FNV-1a, taken a character at a time.
func (g gram) with(r rune) gram { return (g ^ gram(r)) * 0x100000001b3 }

func (g gram) withWord(word string) gram {
	for _, r := range word {
		g = g.with(r)
	}
	return g.with(' ')
}

// Runs of characters match across inflections and typos, and stand in for words
// in scripts that are written without spaces.
const minRun, maxRun = 2, 4

// grams returns each word, pair of neighbouring words and run of characters, once.
func grams(words []string) []gram {
	var all []gram
	var padded []rune
	for i, word := range words {
		all = append(all, wordSeed.withWord(word))
		if i > 0 {
			all = append(all, wordSeed.withWord(words[i-1]).withWord(word))
		}
		padded = append(append(append(padded[:0], ' '), []rune(word)...), ' ')
		for start := range padded {
			g := runSeed
			for n, r := range padded[start:min(start+maxRun, len(padded))] {
				if g = g.with(r); n+1 < minRun {
					continue
				}
				all = append(all, g)
				if isKana(r) {
					break
				}
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// isKana reports whether r is a Japanese syllable. Two span as much as the
// longest run of letters; longer runs would let endings outweigh the ideographs.
func isKana(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Hiragana, unicode.Katakana)
}
