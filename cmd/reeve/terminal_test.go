//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// console is reeve with a pseudo-terminal for all three streams.
type console struct {
	t      *testing.T
	cmd    *exec.Cmd
	tty    *os.File
	unread string
}

func openConsole(t *testing.T, args ...string) *console {
	t.Parallel()
	c := &console{t: t, cmd: exec.Command("reeve", args...)}
	c.cmd.Dir = t.TempDir()
	c.cmd.Env = newWorld(t, c.cmd.Dir).env
	var err error
	if c.tty, err = pty.Start(c.cmd); err != nil {
		t.Fatal(err)
	}
	kill := func() { _ = c.cmd.Process.Kill() } // It has usually ended by then.
	watchdog := time.AfterFunc(patience, kill)
	t.Cleanup(func() {
		watchdog.Stop()
		kill()
		c.tty.Close()
	})
	return c
}

// on waits for text to be shown, and then types keys.
func (c *console) on(text, keys string) {
	c.t.Helper()
	buffer := make([]byte, 4096)
	for !strings.Contains(c.unread, text) {
		n, err := c.tty.Read(buffer)
		if c.unread += string(buffer[:n]); err != nil {
			c.t.Fatalf("%q was never shown; the screen ends with:\n%s", text, c.unread)
		}
	}
	_, c.unread, _ = strings.Cut(c.unread, text)
	if keys == "" {
		return
	}
	if _, err := io.WriteString(c.tty, keys); err != nil {
		c.t.Fatal(err)
	}
}

func (c *console) ends(text string, code int) {
	c.t.Helper()
	c.on(text, "")
	_, _ = io.Copy(io.Discard, c.tty) // It ends in an error when the other side closes.
	if err := c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != code {
		c.t.Fatalf("reeve ended with %v, want exit code %d", err, code)
	}
}

func TestQuestionsAreAskedInPlace(t *testing.T) {
	c := openConsole(t, "run", "desk.yaml", "billing: refund 1; billing: refund 2; billing: refund 3")
	c.on(`"order": "1"`, "")
	c.on("Approve?", "\n")
	c.on("Approve?", "maybe\n")
	c.on("Approve?", "y\n")
	c.on("Approve?", "n\n")
	c.on("Why not?", "too late\n")
	c.on("Approve?", `{"approve": true, "arguments": {"order": "4"}}`+"\n")
	c.on("refunded 1 + ", "")
	c.on("too late", "")
	c.ends("refunded 4", 0)
}

func TestQuestionInWordsIsAskedInPlace(t *testing.T) {
	c := openConsole(t, "run", "desk.yaml")
	c.on("Type the request", "ask\n\x04")
	c.on("Which order?", "")
	c.on("Your answer", "1042\n")
	c.ends(`heard "1042"`, 0)
}

func TestLeavingAQuestionPausesTheRun(t *testing.T) {
	for name, keys := range map[string]string{"later": "l\n", "Ctrl-C": "\x03", "Ctrl-D": "\x04"} {
		t.Run(name, func(t *testing.T) {
			c := openConsole(t, "run", "desk.yaml", "billing: refund 1", "--id", "t1")
			c.on("Approve?", keys)
			c.ends("reeve resume t1 --approve", 3)
		})
	}
}

func TestNothingIsAskedInPlaceOnRequest(t *testing.T) {
	for _, flag := range []string{"--no-input", "--json"} {
		t.Run(flag, func(t *testing.T) {
			openConsole(t, "run", "desk.yaml", "billing: refund 1", "--id", "t1", flag).ends("reeve resume t1 --approve", 3)
		})
	}
}

func TestClosedOutputEndsNothingEarly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := newWorld(t, dir).env
	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closed.Close()
	reeve := func(stdout, stderr io.Writer, args ...string) int {
		cmd := exec.Command("reeve", args...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, stdout, stderr
		_ = cmd.Run() // The code says more.
		return cmd.ProcessState.ExitCode()
	}
	if code := reeve(closed, closed, "run", "desk.yaml", "orders: track 7", "--id", "t1"); code != 0 {
		t.Fatalf("run exited with %d", code)
	}
	var shown strings.Builder
	if reeve(&shown, nil, "show", "t1"); !strings.Contains(shown.String(), "Answer:\n    did track 7") {
		t.Errorf("the run did not finish:\n%s", &shown)
	}
	for command, want := range map[string]int{"history t1": 0, "runs --json": 0, "help": 0, "export": 1} {
		var complaint strings.Builder
		if code := reeve(closed, &complaint, strings.Fields(command)...); code != want || complaint.Len() > 0 {
			t.Errorf("%s exited with %d, want %d, and said %q", command, code, want, &complaint)
		}
	}
}
