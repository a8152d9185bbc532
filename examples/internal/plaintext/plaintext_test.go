package plaintext

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReadFile(t *testing.T) {
	for name, tt := range map[string]struct{ saved, want string }{
		"UTF-8":        {"é\n1", "é\n1"},
		"marked, CRLF": {"\ufeffé\r\n1", "é\n1"},
		"Windows-1252": {"\xe9\r1\x1a", "é\n1"},
		"UTF-16LE":     {"\xff\xfe\xe9\x00\n\x001\x00", "é\n1"},
		"UTF-16BE":     {"\xfe\xff\x00\xe9\x00\n\x001", "é\n1"},
		"a workbook":   {"PK\x03\x04\x00\x00", ""},
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(tt.saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(path); got != tt.want || (err != nil) != (tt.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tt.want)
		}
	}
}

func TestLineCannotSteerATerminal(t *testing.T) {
	if got, want := Line("a\x1b[2J\r\n b\u009b\u202e\xff"), "a�[2J b���"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
