package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// target bounds an entry's median, or its ratio to another entry's.
type target struct {
	entry   string
	metric  metric
	bound   bound
	limit   float64
	against string // empty for a bound on the figure itself
}

type bound string

const (
	atLeast bound = "at least"
	atMost  bound = "at most"
)

func printTable(w io.Writer, machine string, rows []row, size scale) error {
	fmt.Fprintln(w, machine)
	if size != 1 {
		fmt.Fprintf(w, "The work is %g times the size that the targets are for.\n", size)
	}
	fmt.Fprintln(w)
	table := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	line := func(cells ...string) { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	line("Work", "Engine", "Median", "Samples", "Target")
	line("---", "---", "---", "---", "---")
	for _, r := range rows {
		work := r.name + ". " + r.title
		for _, e := range r.entries {
			verdicts := append(r.verdicts(e), "")
			line(work, e.name, r.figures(e), fmt.Sprint(len(e.samples)), verdicts[0])
			for _, verdict := range verdicts[1:max(1, len(verdicts)-1)] {
				line("", "", "", "", verdict)
			}
			work = ""
		}
	}
	return table.Flush()
}

func (r row) figures(e *entry) string {
	if errors.Is(e.err, errUnavailable) {
		return e.err.Error()
	} else if e.err != nil {
		return "FAILED"
	}
	var figures []string
	for _, m := range r.metrics {
		if v, ok := e.median(m); ok {
			figures = append(figures, number(v)+" "+string(m))
		}
	}
	return strings.Join(figures, ", ")
}

// verdicts judges those of e's targets for which both sides were measured.
func (r row) verdicts(e *entry) []string {
	var verdicts []string
	for _, t := range r.targets {
		got, ok := e.median(t.metric)
		if t.entry != e.name || !ok {
			continue
		}
		text := fmt.Sprintf("%s %s", number(got), t.metric)
		if t.against != "" {
			other, ok := r.median(t.against, t.metric)
			if !ok {
				continue
			}
			got /= other
			text = fmt.Sprintf("%s × the %s of %s", number(got), t.metric, t.against)
		}
		verdict := "MISSED"
		if t.bound == atLeast && got >= t.limit || t.bound == atMost && got <= t.limit {
			verdict = "met"
		}
		verdicts = append(verdicts, fmt.Sprintf("%s: %s (%s %s)", verdict, text, t.bound, number(t.limit)))
	}
	return verdicts
}

func (r row) median(name string, m metric) (float64, bool) {
	for _, e := range r.entries {
		if e.name == name {
			return e.median(m)
		}
	}
	return 0, false
}

// number writes at least three significant digits.
func number(v float64) string {
	if math.Abs(v) < 100 {
		return fmt.Sprintf("%.3g", v)
	}
	return message.NewPrinter(language.English).Sprintf("%.0f", v)
}
