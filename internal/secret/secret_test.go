package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
)

const value = `p@ss/w"rd+<0123456789>`

func TestEchoesAreHidden(t *testing.T) {
	t.Setenv("TOKEN", value+"\n")
	s := New("TOKEN", "UNSET")
	inJSON, _ := json.Marshal(value)
	echoes := []string{value, url.QueryEscape(value), url.PathEscape(value), string(inJSON), fmt.Sprintf("%q", value), strings.Join(strings.Split(value, ""), "\x00")}
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		echoes = append(echoes, base64.StdEncoding.EncodeToString([]byte(user+value+"!")))
	}
	for _, echo := range echoes {
		if got := s.Hide("got " + echo); !strings.Contains(got, "${TOKEN}") || strings.Contains(got, "0123") {
			t.Errorf("%q became %q", echo, got)
		}
	}
	err := s.HideError(fmt.Errorf("%s: %w", value, io.EOF))
	if text := fmt.Sprintf("%v %#v", err, err); strings.Contains(text, "0123456789") || !errors.Is(err, io.EOF) || errors.Unwrap(err) != nil {
		t.Errorf("the error is %s", text)
	}
}

func TestWhatCountsAsASecret(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "test")
	t.Setenv("ANTHROPIC_API_KEY", "sk-ant-0123456789")
	t.Setenv("REGION", "eu")
	t.Setenv("SHORT", "abcd")
	t.Setenv("LONG", "abcdefgh")
	t.Setenv("PEM", "first line of the key\nsecond line of the key")
	got := New("REGION", "SHORT", "LONG", "PEM").Hide("test eu sk-ant-0123456789 abcdefgh abcd 2: second line of the key")
	if want := "test eu ${ANTHROPIC_API_KEY} ${LONG} ${SHORT} 2: ${PEM}"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestACutLeavesNoPieceOfASecret(t *testing.T) {
	t.Setenv("TOKEN", "ZZZZZZZZQQQQQQQQ")
	s := New("TOKEN")
	for shift := range 40 {
		b := s.Buffer(400)
		fmt.Fprint(b, strings.Repeat(".", shift))
		for range 100 {
			fmt.Fprint(b, "ZZZZZZZZQQQQQQQQ ")
		}
		fmt.Fprint(b, "end", strings.Repeat(".", shift))
		if got := b.String(); strings.ContainsAny(got, "ZQ") || !strings.Contains(got, "left out") || !strings.Contains(got, "end") {
			t.Fatalf("shifted by %d: %q", shift, got)
		}
	}
}
