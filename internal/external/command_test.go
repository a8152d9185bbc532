//go:build unix

package external

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reeve-go/reeve/internal/template"
)

func command(args ...string) Command {
	c := Command{Listed: map[string]bool{"listed": true}}
	for _, arg := range args {
		c.Args = append(c.Args, template.Parse(arg))
	}
	return c
}

func TestAValueStaysOneArgument(t *testing.T) {
	for _, text := range []string{"a b", "; echo no", "$(echo no) `echo no` $HOME *", "a\nb", `"'\`, "", "{v} ${HOME}", " -x"} {
		got, err := command("printf", "<%s>", "{v}", "--to={v}", "--skip={absent}").Run(t.Context(), values("v", text))
		if want := "<" + text + "><--to=" + text + ">"; got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestAValueCannotBecomeAFlag(t *testing.T) {
	v := values("v", "--force", "empty", "", "listed", "-l")
	v["n"] = []byte("-9")
	for _, arg := range []string{"{v}", "{empty}{v}", "{v}=x", "{n}", "{empty}-x", "{listed}{v}"} {
		if got, err := command("printf", "%s", "--", arg).Run(t.Context(), v); err == nil || !strings.Contains(err.Error(), "flag") {
			t.Errorf("%s gives %q, %v", arg, got, err)
		}
	}
	if got, err := command("printf", "%s ", "--x={v}", "./{v}", "{listed}").Run(t.Context(), v); got != "--x=--force ./--force -l " {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCheck(t *testing.T) {
	for line, want := range map[string]string{
		"ls|-{v}": "flag", "ls|--co{v}": "flag", "sh|-c|echo {v}": "code", "env|/bin/bash|-o|pipefail|-lc|{v}": "code",
		"python3|-c|print({v})": "code", "node|-e|{v}": "code", "run.BAT|{v}": "code", "ssh|host|{v}": "code",
		"ls|-{listed}": "", "grep|-c|{v}": "", "grep|-e|{v}": "", `sh|-c|echo "$1"|sh|{v}`: "", "python3|tool.py|-c|{v}": "",
	} {
		c := command(strings.Split(line, "|")...)
		if err := c.Check(len(c.Args) - 1); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", line, err, want)
		}
	}
}

func TestInputOutputAndStatus(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "short")
	c := command("sh", "-c", `cat; echo "[$OPENAI_API_KEY$GIVEN]"; echo oops >&2; exit 4`)
	c.Stdin, c.Env = template.Parse("{v}"), map[string]string{"GIVEN": "yes"}
	if got, err := c.Run(t.Context(), values("v", "-in")); got != "-in[yes]\nstderr:\noops\n" || err == nil || err.Error() != "exit status 4" {
		t.Errorf("got %q, %v", got, err)
	}
	got, err := command("sh", "-c", "echo first; yes | head -c 5000000; echo last").Run(t.Context(), nil)
	if len(got) > 2*maxCapture || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last\n") || err != nil {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestCancellingKillsWhatTheProgramStarted(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := command("sh", "-c", `sleep 3600 >"$1" & wait`, "sh", pipe).Run(ctx, nil)
		done <- err
	}()
	f, err := os.Open(pipe) // Returns once the grandchild is there,
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := io.ReadAll(f); err != nil { // and this once it is gone.
		t.Error(err)
	}
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
