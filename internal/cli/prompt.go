package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/terminal"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// interruptible gives up on a read when ctx ends. The read stays blocked until the process exits.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// prompter puts questions to the person at the terminal.
type prompter struct {
	in  *bufio.Reader
	out *terminal.Writer
}

func (a *app) newPrompter() prompter {
	p := prompter{in: bufio.NewReader(os.Stdin), out: a.log}
	if !isTerminal(os.Stderr) {
		// With the log in a file, the question has to reach the terminal that answers it.
		p.out = terminal.NewWriter(io.MultiWriter(a.log, bestEffort{os.Stdin}))
	}
	return p
}

type bestEffort struct{ io.Writer }

func (w bestEffort) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

var errLater = errors.New("the question is left open")

// askAll returns the answers given, and whether the person is still there.
func (p prompter) askAll(ctx context.Context, questions []graph.OpenQuestion) (answers []graph.Answer, present bool) {
	for _, q := range questions {
		p.out.Printf("\n%s\n", describeQuestion(q))
		value, err := p.ask(ctx, q)
		if err != nil {
			p.out.Printf("\n")
			if ctx.Err() != nil {
				return nil, false
			}
			return answers, false
		}
		answers = append(answers, graph.Answer{ID: q.ID, Value: value, By: userName()})
	}
	return answers, true
}

// ask insists on a clear answer: an empty line is never a yes.
func (p prompter) ask(ctx context.Context, q graph.OpenQuestion) (json.RawMessage, error) {
	form, prompt := formOf(q), "Your answer (Ctrl-D for later): "
	if form.isYesOrNo() {
		prompt = "Approve? [y]es, [n]o or [l]ater: "
	}
	for {
		line, err := p.readLine(ctx, prompt)
		if err != nil {
			return nil, err
		}
		if form.isYesOrNo() && !strings.HasPrefix(line, "{") {
			switch strings.ToLower(line) {
			case "y", "yes":
				return verdict(q, true, ""), nil
			case "n", "no":
				return p.refuse(ctx, q)
			case "l", "later":
				return nil, errLater
			}
			continue
		}
		value, err := parseAnswer(q, line)
		if err == nil {
			return value, nil
		}
		p.out.Printf("The answer %v.\n", err)
	}
}

func (p prompter) refuse(ctx context.Context, q graph.OpenQuestion) (json.RawMessage, error) {
	if formOf(q) == boolean {
		return verdict(q, false, ""), nil
	}
	reason, _ := p.readLine(ctx, "Why not? ") // The no stands without a reason.
	return verdict(q, false, reason), ctx.Err()
}

func (p prompter) readLine(ctx context.Context, prompt string) (string, error) {
	p.out.Printf("%s", prompt)
	line, err := interruptible(ctx, func() (string, error) { return p.in.ReadString('\n') })
	return strings.TrimSpace(line), err
}
