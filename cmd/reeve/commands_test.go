package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reeve-go/reeve/internal/pgtest"
)

// patience is only ever used up by a test that is failing.
const patience = 2 * time.Minute

func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, do := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "json": checkJSON, "capture": capture, "paste": paste, "harmless": harmless, "calls": calls,
		"start": start, "await": await, "signal": sendSignal, "reap": reap, "database": database, "spoil": spoil,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			do(ts, args)
		}
	}
	return commands
}

// exits CODE PROGRAM ARGS... is exec with an exact exit code.
func exits(ts *testscript.TestScript, args []string) {
	checkCode(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func checkCode(ts *testscript.TestScript, want string, err error) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("the exit code is %d, want %s", code, want)
	}
}

// json [PATH PATTERN]... checks that stdout is one document, and the values at paths such as runs.0.id.
func checkJSON(ts *testscript.TestScript, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	for ; len(args) > 0; args = args[2:] {
		value := document
		for key := range strings.SplitSeq(args[0], ".") {
			value = member(value, key)
		}
		if text := fmt.Sprint(value); !regexp.MustCompile("(?s)^(" + args[1] + ")$").MatchString(text) {
			ts.Fatalf("%s is %q, want %s", args[0], text, args[1])
		}
	}
}

// member takes "length" for that of a list.
func member(value any, key string) any {
	if object, ok := value.(map[string]any); ok {
		return object[key]
	}
	list, isList := value.([]any)
	if i, err := strconv.Atoi(key); err == nil && i < len(list) {
		return list[i]
	}
	if isList && key == "length" {
		return len(list)
	}
	return nil
}

// capture VARIABLE FILE PATTERN sets the variable to the pattern's first group.
func capture(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], firstGroup(ts, args[1], args[2]))
}

func firstGroup(ts *testscript.TestScript, file, pattern string) string {
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(ts.ReadFile(file))
	if match == nil {
		ts.Fatalf("%s has no match for %s", file, pattern)
	}
	return match[1]
}

// paste CODE FILE PATTERN has a shell run the first printed command that matches, as a person would.
func paste(ts *testscript.TestScript, args []string) {
	exits(ts, []string{args[0], "bash", "-c", firstGroup(ts, args[1], `^ +(reeve .*`+args[2]+`.*)$`)})
}

// harmless checks that neither stream holds a character that could steer a terminal.
func harmless(ts *testscript.TestScript, _ []string) {
	steering := regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{202e}]`)
	if found := steering.FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr")); found != "" {
		ts.Fatalf("the output holds %q", found)
	}
}

// calls N TEXT checks how often a worker's model was given that brief.
func calls(ts *testscript.TestScript, args []string) {
	n := 0
	for _, request := range worldOf(ts).model.Requests() {
		if !request.HasTool("delegate") && request.Last().Text == args[1] {
			n++
		}
	}
	if strconv.Itoa(n) != args[0] {
		ts.Fatalf("%q was asked %d times, want %s", args[1], n, args[0])
	}
}

type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// start NAME ARGS... runs reeve in the background, with its streams in NAME.out and NAME.err.
func start(ts *testscript.TestScript, args []string) {
	w, name := worldOf(ts), args[0]
	p := &process{cmd: exec.Command("reeve", args[1:]...), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = ts.MkAbs("."), append([]string{"REEVE_TOKEN=" + ts.Getenv("REEVE_TOKEN")}, w.env...)
	stdout, errOut := os.Create(ts.MkAbs(name + ".out"))
	stderr, errErr := os.Create(ts.MkAbs(name + ".err"))
	ts.Check(errors.Join(errOut, errErr))
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	ts.Check(errors.Join(p.cmd.Start(), stdout.Close(), stderr.Close()))
	go func() {
		p.err = p.cmd.Wait()
		close(p.done)
	}()
	w.processes[name] = p
	ts.Defer(func() {
		_ = p.cmd.Process.Kill() // It has usually ended by now.
		<-p.done
	})
}

// await FILE PATTERN waits until the file matches.
func await(ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		text, _ := os.ReadFile(ts.MkAbs(args[0])) // It may not be there yet.
		if pattern.Match(text) {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%s never matched %s:\n%s", args[0], args[1], text)
		}
	}
}

// signal NAME INT|TERM|KILL
func sendSignal(ts *testscript.TestScript, args []string) {
	signals := map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM, "KILL": os.Kill}
	ts.Check(worldOf(ts).processes[args[0]].cmd.Process.Signal(signals[args[1]]))
}

// reap NAME CODE waits for a process, and makes its streams stdout and stderr. A signal's code is -1.
func reap(ts *testscript.TestScript, args []string) {
	p := worldOf(ts).processes[args[0]]
	select {
	case <-p.done:
	case <-time.After(patience):
		ts.Fatalf("%s has not ended", args[0])
	}
	fmt.Fprint(ts.Stdout(), ts.ReadFile(args[0]+".out"))
	fmt.Fprint(ts.Stderr(), ts.ReadFile(args[0]+".err"))
	checkCode(ts, args[1], p.err)
}

// database sets PG to the URL of an empty database, and PGPASSWORD to the password in it.
func database(ts *testscript.TestScript, _ []string) {
	u, err := url.Parse(pgtest.Database(worldOf(ts).t))
	ts.Check(err)
	password, ok := u.User.Password()
	if !ok {
		password = "not-for-printing"
		u.User = url.UserPassword(u.User.Username(), password)
	}
	ts.Setenv("PG", u.String())
	ts.Setenv("PGPASSWORD", password)
	ts.Setenv("CREDENTIALS", u.User.String())
}

// spoil FILE OLD NEW changes bytes in place, as a bad disk would.
func spoil(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o600))
}
