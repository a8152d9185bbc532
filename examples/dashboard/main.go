// Dashboard charts a CSV file with a team that needs no model. One worker cleans
// the data, one draws it, and a checker sends the chart back until it can be read.
// Start with team.go.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/reeve-go/reeve/examples/internal/plaintext"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
)

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "dashboard:", plaintext.Printable(err.Error()))
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var c cleaner
	flags := flag.NewFlagSet("dashboard", flag.ExitOnError)
	flags.StringVar(&c.decimal, "decimal", "", "the decimal `mark`, . or , for a file that leaves it open")
	flags.Func("column", "chart the column with this `name`; repeat it for more (default: all that hold numbers)", func(name string) error {
		c.only = append(c.only, name)
		return nil
	})
	dir := flags.String("out", "dashboard-out", "the `folder` for "+chartFile+" and "+cleanFile)
	dot := flags.Bool("dot", false, "print the graph for Graphviz")
	if err := flags.Parse(args); err != nil {
		return err
	}
	g, err := newTeam(c).Compile(graph.Config{})
	switch {
	case err != nil:
		return err
	case *dot:
		_, err := fmt.Fprint(out, g.DOT())
		return err
	case flags.NArg() != 1:
		return errors.New("usage: dashboard [flags] FILE.csv; -h lists the flags")
	case c.decimal != "" && c.decimal != "." && c.decimal != ",":
		return errors.New("-decimal must be a point or a comma")
	case sameFile(flags.Arg(0), filepath.Join(*dir, cleanFile)):
		return errors.New("the cleaned copy would replace your file; choose another folder with -out")
	}

	ctx = graph.Observe(ctx, func(e graph.Event) {
		var verdict struct{ Feedback string }
		if e.Kind == graph.NoteEvent && e.Name == "gate" && json.Unmarshal(e.Data, &verdict) == nil && verdict.Feedback != "" {
			fmt.Fprintf(out, "The checker sends the chart back:\n%s\n\n", plaintext.Printable(verdict.Feedback))
		}
	})
	result, err := g.Start(ctx, "dashboard", nodes.State{Request: flags.Arg(0)})
	if err != nil {
		return err
	}
	for _, sub := range result.State.Current() {
		if sub.Status != nodes.Done {
			return errors.New(sub.Error)
		}
	}
	fmt.Fprintln(out, plaintext.Printable(result.State.Answer))
	return save(result.State.Files(), *dir, out)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func save(files []nodes.File, dir string, out io.Writer) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, f := range files {
		if f.Name == textsFile {
			continue
		}
		path := filepath.Join(dir, f.Name)
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			return err
		}
		fmt.Fprintln(out, "Wrote", plaintext.Line(path))
	}
	return nil
}
