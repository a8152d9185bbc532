// Command bench measures Reeve beside its peers and beside the floor that the
// machine sets, checks every result, and prints one table of medians.
//
// It exits with 1 if an engine fails or gives a wrong result. A missed target
// is only marked in the table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	var err error
	if job := os.Getenv(workerVariable); job != "" {
		err = beWorker(ctx, job)
	} else {
		err = run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	h := harness{progress: stderr}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	rowNames := flags.String("rows", "", "rows to run, by prefix, as in `W1,W5,P,S` (default all)")
	engines := flags.String("engines", "", "engines to run, by prefix, as in `reeve,floor,eino,dbos,langgraph` (default all)")
	size := flags.Float64("size", 1, "multiply the size of all work; the targets are for 1")
	profile := flags.String("cpuprofile", "", "write a CPU profile to `file`; pick one row and engine with it")
	flags.IntVar(&h.rounds, "rounds", 9, "the most samples of each engine; a slow one gets fewer")
	flags.StringVar(&h.dir, "dir", ".", "`directory` for the stores, on the disk to be measured")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 || *size <= 0 || h.rounds < 1 {
		return errors.New("-size and -rounds must be positive, and there are no other arguments; see -h")
	}
	rows, err := pick(allRows(scale(*size)), *rowNames, *engines)
	if err != nil {
		return err
	}
	if *profile != "" {
		file, createErr := os.Create(*profile)
		if createErr != nil {
			return createErr
		}
		defer closeInto(&err, file)
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	err = h.measure(ctx, rows)
	return errors.Join(err, printTable(stdout, describeMachine(h.dir, rows), rows, scale(*size)))
}

// pick keeps the rows and engines that start with one of the comma-separated prefixes.
func pick(all []row, rowNames, engines string) ([]row, error) {
	var rows []row
	for _, r := range all {
		r.entries = slices.DeleteFunc(r.entries, func(e *entry) bool { return !hasAnyPrefix(e.name, engines) })
		if hasAnyPrefix(r.name, rowNames) && len(r.entries) > 0 {
			rows = append(rows, r)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("nothing matches -rows %q and -engines %q; see -h", rowNames, engines)
	}
	return rows, nil
}

func hasAnyPrefix(name, prefixes string) bool {
	return slices.ContainsFunc(strings.Split(prefixes, ","), func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix))
	})
}

func closeInto(err *error, c io.Closer) {
	*err = errors.Join(*err, c.Close())
}
