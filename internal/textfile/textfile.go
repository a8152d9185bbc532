// Package textfile reads text as people's editors save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Error says where and why bytes are not text.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// ErrTooLarge is wrapped by the error of a [Read] past its limit.
var ErrTooLarge = errors.New("the file is too large")

// Read returns all of r, if that is at most limit bytes.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, limit>>20)
	}
	return data, err
}

// Decode returns UTF-8, UTF-16 or UTF-32 as UTF-8 with no byte order mark and
// with \n ending its lines. Anything else is an *[Error].
func Decode(data []byte) (string, error) {
	if wide, unit := wideEncoding(data); wide != nil {
		decoded, err := wide.NewDecoder().Bytes(data)
		if err != nil || len(data)%unit != 0 {
			text := tidy(string(decoded))
			return "", errorAt(text, len(text), fmt.Sprintf("the UTF-%d text ends in the middle of a character; save the file again as UTF-8", 8*unit))
		}
		data = decoded
	}
	text := tidy(string(data))
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", errorAt(text, i, "there is a NUL byte, so this is not a text file; save it as plain text in UTF-8")
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return "", errorAt(text, i, fmt.Sprintf("byte 0x%02X is not UTF-8; the file has a legacy encoding such as Windows-1252, so save it as UTF-8", text[i]))
		}
	}
	return text, nil
}

// Guess is [Decode] that also takes what looks like Windows-1252, and reports that it did.
func Guess(data []byte) (text string, guessed bool, err error) {
	if text, err = Decode(data); err == nil || !looksWestern(data) {
		return text, false, err
	}
	decoded, err := charmap.Windows1252.NewDecoder().Bytes(data)
	return tidy(string(decoded)), true, err
}

// looksWestern reports whether the high bytes are scattered among ASCII, as accents are.
// Other scripts come in runs, and damaged UTF-8 still has whole characters.
func looksWestern(data []byte) bool {
	run := 0
	for i, b := range data {
		if run++; b < utf8.RuneSelf {
			run = 0
		}
		if _, size := utf8.DecodeRune(data[i:]); b == 0 || run > 3 || size > 2 {
			return false
		}
	}
	return true
}

// wideEncoding goes by the byte order mark, or else by the zero bytes of an ASCII first character.
func wideEncoding(data []byte) (e encoding.Encoding, unit int) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	var zeros []byte
	for _, b := range data[:min(len(data), 4)] {
		zeros = append(zeros, '0'+min(b, 1))
	}
	switch pattern := string(zeros); {
	case starts("\xff\xfe\x00\x00"), pattern == "1000":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4
	case starts("\x00\x00\xfe\xff"), pattern == "0001":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4
	case starts("\xff\xfe"), pattern == "1010":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2
	case starts("\xfe\xff"), pattern == "0101":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2
	}
	return nil, 1
}

func tidy(text string) string {
	text = strings.TrimSuffix(strings.TrimLeft(text, "\uFEFF"), "\x1a") // DOS ended a file with Ctrl-Z.
	// A file that was converted to CRLF twice has \r\r\n.
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
}

func errorAt(text string, offset int, message string) *Error {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, message}
}
