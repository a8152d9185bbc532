package external

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/secret"
	"github.com/reeve-go/reeve/internal/template"
)

// Command is a program as a tool.
type Command struct {
	// Args starts with the program.
	Args  []template.Template
	Stdin template.Template
	Dir   string
	Env   map[string]string
	// Listed names the parameters whose every value the file's author has listed. They may be flags.
	Listed  map[string]bool
	Secrets *secret.Set
}

// codeFlags gives, for programs that run an argument as code, the flag that marks it.
var codeFlags = []struct{ program, flag *regexp.Regexp }{
	{regexp.MustCompile(`^(ba|da|z|k|a|c|tc|fi)?sh$`), regexp.MustCompile(`^-[a-z]*c[a-z]*$`)},
	{regexp.MustCompile(`^python[\d.]*$`), regexp.MustCompile(`^-[A-Za-z]*c$`)},
	{regexp.MustCompile(`^(node|perl|ruby|php)$`), regexp.MustCompile(`^(-[a-z]*[eEr]|-p|--eval|--print)$`)},
}

// rereads matches what joins its arguments into one line and reads that as code.
var rereads = regexp.MustCompile(`^(cmd|powershell|pwsh|ssh|.*\.bat|.*\.cmd)$`)

// Check reports why the argument at index i could be more than a value.
func (c Command) Check(i int) error {
	if !c.isFree(c.Args[i]) {
		return nil
	}
	if i == 0 {
		return errors.New("the program cannot be a parameter")
	}
	if prefix := c.fixedStart(c.Args[i], nil); strings.HasPrefix(prefix, "-") && !strings.Contains(prefix, "=") {
		return errors.New("a value here could change which flag this is; write --flag={name}, or make it an argument of its own")
	}
	program := func(i int) string {
		return strings.TrimSuffix(strings.ToLower(filepath.Base(c.Args[i].String())), ".exe")
	}
	if rereads.MatchString(program(0)) {
		return fmt.Errorf("%s reads its arguments as code; pass the value on stdin", program(0))
	}
	for j := range i - 1 { // Any of them may be the program, as after env or timeout.
		for _, code := range codeFlags {
			if code.program.MatchString(program(j)) && code.flag.MatchString(c.Args[i-1].String()) && c.onlyFlags(j+1, i) {
				return fmt.Errorf(`%s would run the value as code; pass it on stdin or as a later argument, as in [sh, -c, 'echo "$1"', sh, "{name}"]`, program(j))
			}
		}
	}
	return nil
}

// onlyFlags reports whether no script is named among Args[from:to].
func (c Command) onlyFlags(from, to int) bool {
	return !slices.ContainsFunc(c.Args[from:to], func(arg template.Template) bool {
		return !strings.HasPrefix(arg.String(), "-") && arg.String() != "pipefail"
	})
}

// isFree reports whether a model can put text of its own in arg.
func (c Command) isFree(arg template.Template) bool { return slices.ContainsFunc(arg, c.isFreePart) }

func (c Command) isFreePart(p template.Part) bool { return p.Parameter != "" && !c.Listed[p.Parameter] }

// fixedStart returns what comes before the model's own text.
func (c Command) fixedStart(arg template.Template, values template.Values) string {
	start := arg[:slices.IndexFunc(arg, c.isFreePart)]
	if text, ok := start.Fill(values); ok {
		return text
	}
	text, _ := start.Prefix()
	return text
}

// Run returns what the program wrote. An exit status other than 0 is an error as well.
func (c Command) Run(ctx context.Context, values template.Values) (string, error) {
	var args []string
	for _, t := range c.Args {
		arg, given := t.Fill(values)
		switch {
		case !given:
			continue
		case strings.ContainsRune(arg, 0):
			return "", errors.New("a value cannot hold a NUL character")
		case strings.HasPrefix(arg, "-") && c.isFree(t) && !strings.Contains(c.fixedStart(t, values), "="):
			return "", fmt.Errorf(`%s must not start with "-": the program would take it for a flag`, t)
		}
		args = append(args, arg)
	}
	env := map[string]string{"REEVE_IDEMPOTENCY_KEY": graph.IdempotencyKey(ctx)}
	maps.Copy(env, c.Env)
	cmd := Process(ctx, args, c.Dir, env)
	if stdin, _ := c.Stdin.Fill(values); stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	stdout, stderr := c.Secrets.Buffer(maxCapture), c.Secrets.Buffer(maxCapture)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := cmd.Run()
	switch {
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	}
	output := stdout.String()
	if text := stderr.String(); strings.TrimSpace(text) != "" {
		output = strings.TrimPrefix(strings.TrimSuffix(output, "\n")+"\nstderr:\n"+text, "\n")
	}
	return output, c.Secrets.HideError(err)
}
