// Support is a shop's service desk. A supervisor hands each message to the orders,
// billing and policy workers, and a refund waits for a person's approval.
// It needs no key. Start with team.go.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/examples/internal/plaintext"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/models"
)

const usage = `Usage: support [-dir FOLDER] [-model NAME] ACTION

Actions:
  [-id ID] MESSAGE       handle a message, such as "return order 1042 and refund it"
  -approve ID            approve a run's refunds
  -reject ID [REASON]    refuse them
  -answer ID TEXT        name the workers for a message (orders, billing, policy), or reply to it
  -resume ID             carry on a run that failed or was cut off, and show where it stands
  -inbox FILE            handle one message a line; started again, it carries on
  -list                  list what waits
  -approve-all           approve every refund that waits
  -dot [ID]              print the graph, or the path of one run, for Graphviz

Options:
  -dir FOLDER            where runs and the ledger are kept (default .support)
  -model NAME            a model for what the rules miss, such as openai:gpt-4.1 (default $REEVE_MODEL)

The shop has orders 1001 to 1150.
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "support:", plaintext.Printable(err.Error()))
		os.Exit(1)
	}
}

// command is a command line. The action is a flag's name, or "" for a new message.
type command struct {
	dir, model, id      string
	action, value, text string
}

func parse(args []string) (command, error) {
	var c command
	flags := flag.NewFlagSet("support", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.dir, "dir", ".support", "")
	flags.StringVar(&c.model, "model", os.Getenv("REEVE_MODEL"), "")
	flags.StringVar(&c.id, "id", "", "")
	action := func(name string) func(string) error {
		return func(value string) error {
			if c.action != "" {
				return fmt.Errorf("it does not go with -%s", c.action)
			}
			c.action, c.value = name, value
			return nil
		}
	}
	for _, name := range []string{"approve", "reject", "answer", "resume", "inbox"} {
		flags.Func(name, "", action(name))
	}
	for _, name := range []string{"list", "approve-all", "dot"} {
		flags.BoolFunc(name, "", action(name))
	}
	// Flags may also follow the text.
	for ; len(args) > 0; args = flags.Args()[min(1, flags.NArg()):] {
		if err := flags.Parse(args); err != nil {
			return c, fmt.Errorf("%w; -h lists the flags", err)
		}
		c.text = strings.TrimSpace(c.text + " " + strings.ToValidUTF8(flags.Arg(0), "\uFFFD"))
	}
	needsText := c.action == "" || c.action == "answer"
	switch {
	case needsText && c.text == "":
		return c, fmt.Errorf("there is no text to handle\n\n%s", strings.TrimSpace(usage))
	case !needsText && c.text != "" && c.action != "reject" && c.action != "dot":
		return c, fmt.Errorf("-%s takes no text, but got %q", c.action, c.text)
	case c.action == "approve-all" && c.value != "true":
		return c, errors.New("-approve-all takes no value")
	}
	return c, nil
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	c, err := parse(args)
	if err != nil {
		return err
	}
	var model llms.Model
	if c.model != "" {
		if model, err = models.Open(c.model); err != nil {
			return err
		}
	}
	d, err := openDesk(c.dir, model, out, progress)
	if err != nil {
		return err
	}
	defer d.store.Close()

	switch c.action {
	case "approve", "reject":
		return d.show(d.decide(ctx, c.value, nodes.Approval{Approve: c.action == "approve", Reason: c.text}))
	case "answer":
		return d.show(answer(ctx, d, c.value, nodes.AskPerson, c.text))
	case "resume":
		return d.show(d.graph.Resume(ctx, c.value))
	case "inbox":
		return d.inbox(ctx, c.value)
	case "list":
		return d.list(ctx)
	case "approve-all":
		return d.approveAll(ctx)
	case "dot":
		dot := d.graph.DOT()
		if id := cmp.Or(c.text, c.id); id != "" {
			dot, err = d.graph.Runs().DOT(ctx, id)
		}
		fmt.Fprint(out, dot)
		return err
	}
	id := cmp.Or(c.id, "ticket-"+strings.ToLower(rand.Text()[:6]))
	return d.show(d.graph.Start(ctx, id, ticket{Text: c.text}))
}
