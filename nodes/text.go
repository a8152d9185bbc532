package nodes

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode"
)

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// sameText ignores case and spacing.
func sameText(a, b string) bool {
	for word := range strings.FieldsSeq(a) {
		b = strings.TrimLeftFunc(b, unicode.IsSpace)
		end := strings.IndexFunc(b, unicode.IsSpace)
		if end < 0 {
			end = len(b)
		}
		if !strings.EqualFold(word, b[:end]) {
			return false
		}
		b = b[end:]
	}
	return blank(b)
}

// encode returns JSON for a model to read, with <, > and & as they are.
func encode(v any) (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// decodeStrict refuses unknown fields and anything after the value, and keeps numbers exact.
func decodeStrict(text string, v any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(v); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is text after the JSON")
	}
	return nil
}

// fence quotes text in a code fence that nothing in it can close.
func fence(text string) string {
	longest, run := 2, 0
	for _, b := range []byte(text) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	mark := strings.Repeat("`", longest+1)
	return mark + "\n" + text + "\n" + mark
}

// unfence returns what is inside a code fence, if that is all the text.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if _, body, ok := strings.Cut(text, "\n"); ok && strings.HasPrefix(text, "```") && strings.HasSuffix(body, "```") {
		return strings.TrimSuffix(body, "```")
	}
	return text
}
