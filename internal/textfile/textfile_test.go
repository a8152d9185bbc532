package textfile

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func saved(t *testing.T, e encoding.Encoding, text string) []byte {
	data, err := e.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestUnicodeReadsTheSame(t *testing.T) {
	const want = "a: é\n日本 😀\n"
	for _, e := range append(unicode.All, append(utf32.All, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), utf32.UTF32(utf32.LittleEndian, utf32.UseBOM))...) {
		for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			if got, err := Decode(saved(t, e, strings.ReplaceAll(want, "\n", end))); got != want || err != nil {
				t.Errorf("%v, %q: %q, %v", e, end, got, err)
			}
		}
	}
}

func TestOtherBytesAreRefusedWithTheirPlace(t *testing.T) {
	for data, want := range map[string]Error{
		"é: 1\r\nb: caf\xe9":   {2, 7, "Windows-1252"},
		"PK\x03\x04\x00":       {1, 5, "NUL"},
		"\xff\xfea\x00\n\x00b": {2, 2, "UTF-16"},
	} {
		_, err := Decode([]byte(data))
		if got, ok := errors.AsType[*Error](err); !ok || got.Line != want.Line || got.Column != want.Column || !strings.Contains(got.Message, want.Message) {
			t.Errorf("%q: %#v", data, err)
		}
	}
}

func TestGuessTakesOnlyWesternText(t *testing.T) {
	const western = "Größe: 5 €, “déjà”"
	if got, guessed, err := Guess(saved(t, charmap.Windows1252, western)); got != western || !guessed || err != nil {
		t.Errorf("got %q, %v, %v", got, guessed, err)
	}
	for _, data := range [][]byte{saved(t, charmap.Windows1251, "Возврат денег"), saved(t, japanese.ShiftJIS, "返金について"), []byte("日 \xff")} {
		if got, _, err := Guess(data); err == nil {
			t.Errorf("%q was read as %q", data, got)
		}
	}
}
