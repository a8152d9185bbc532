package terminal

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTextAndLineSpellOutWhatSteers(t *testing.T) {
	for _, c := range []struct{ in, text, line string }{
		{"plain «ü» 日本 \u200fשלום", "plain «ü» 日本 \u200fשלום", "plain «ü» 日本 \u200fשלום"},
		{"a\r\n\tb\rc", "a\n\tb\\rc", `a\r\n\tb\rc`},
		{"\x1b[2J\x7f\u009b\u202e\x9b", `\x1b[2J\x7f\u009b\u202e\x9b`, `\x1b[2J\x7f\u009b\u202e\x9b`},
	} {
		if text, line := Text(c.in), Line(c.in); text != c.text || line != c.line {
			t.Errorf("%q gives %q and %q, want %q and %q", c.in, text, line, c.text, c.line)
		}
	}
}

func FuzzNothingSteersAndJSONKeepsItsMeaning(f *testing.F) {
	f.Add("\x1b]0;x\x07\u009b\u2066\r\n\xff\\\x7f")
	f.Fuzz(func(t *testing.T, in string) {
		document, _ := json.Marshal(in)
		for _, out := range []string{Text(in), Line(in), JSON(string(document)), quotePOSIX(in), quotePowerShell(in)} {
			if !utf8.ValidString(out) || strings.ContainsFunc(out, steersText) {
				t.Errorf("%q is shown as %q", in, out)
			}
		}
		var before, after string
		if err := errors.Join(json.Unmarshal(document, &before), json.Unmarshal([]byte(JSON(string(document))), &after)); err != nil || before != after {
			t.Errorf("%q became %q: %v", before, after, err)
		}
	})
}

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	words := []string{"", "plain", "two words", "it's", `$(echo x) "y" \z`, "*", "~", "{a,b}", "!!", "#", "=ls", "a\nb'\\\x1b7", "\xff日本"}
	script := `printf '%s\0'`
	for _, word := range words {
		script += " " + quotePOSIX(word)
	}
	out, err := exec.Command("bash", "-c", script).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("%s gave %q, want %q: %v", script, out, want, err)
	}
}

func TestPowerShellQuotes(t *testing.T) {
	for word, want := range map[string]string{`C:\runs.db`: `C:\runs.db`, "a $b”\x1b": "\"a `$b`”$([char]0x1b)\""} {
		if got := quotePowerShell(word); got != want {
			t.Errorf("%q is quoted as %s, want %s", word, got, want)
		}
	}
}
