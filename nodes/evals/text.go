package evals

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/reeve-go/reeve/internal/clip"
)

const (
	maxListed = 20
	// maxColumns is where a confusion table gives way to a list.
	maxColumns = 16
)

// quote makes any text one short line that cannot steer a terminal.
func quote(text string) string { return strconv.Quote(clip.End(text, 240)) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// String is the report for a terminal. Text from cases and models is quoted and
// cut short, and only the first failures are listed; the JSON has all of both.
func (r *Report) String() string {
	var b strings.Builder
	for _, section := range []func(io.Writer){r.writeScores, r.writeConfusion, r.writeRouters, r.writeBaseline, r.writeFailures, r.writeVerdict} {
		before := b.Len()
		table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		section(table)
		_ = table.Flush() // A Builder takes every write.
		if b.Len() > before {
			b.WriteByte('\n')
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (s Score) cells() string {
	if s.Total == 0 {
		return "-\t-"
	}
	return fmt.Sprintf("%d/%d\t%s", s.Correct, s.Total, percent(s.Accuracy))
}

func (u Usage) text() string {
	text := fmt.Sprintf("%d tokens (%d in, %d out) in %d model calls", u.InputTokens+u.OutputTokens, u.InputTokens, u.OutputTokens, u.Calls)
	if u.Estimated {
		text += ", partly estimated"
	}
	if u.Cost > 0 {
		text += fmt.Sprintf(", cost %.4f", u.Cost)
	}
	return text
}

func (r *Report) writeScores(w io.Writer) {
	fmt.Fprintln(w, "Scored\tcorrect\taccuracy")
	for _, s := range r.scores() {
		fmt.Fprintf(w, "%s\t%s\n", s.name, s.cells())
	}
}

func (r *Report) writeConfusion(w io.Writer) {
	if len(r.Confusion) == 0 {
		return
	}
	rows := slices.Sorted(maps.Keys(r.Confusion))
	columns := slices.Clone(rows)
	for _, got := range r.Confusion {
		columns = slices.AppendSeq(columns, maps.Keys(got))
	}
	if columns = sortedSet(columns); len(columns) > maxColumns {
		fmt.Fprintln(w, "Confusion: expected\tgot\trequests")
		for _, expected := range rows {
			for _, got := range slices.Sorted(maps.Keys(r.Confusion[expected])) {
				fmt.Fprintf(w, "%s\t%s\t%d\n", expected, got, r.Confusion[expected][got])
			}
		}
		return
	}
	fmt.Fprintf(w, "Confusion (a row for each expected worker)\n\t%s\n", strings.Join(columns, "\t"))
	for _, expected := range rows {
		fmt.Fprint(w, expected)
		for _, got := range columns {
			fmt.Fprintf(w, "\t%d", r.Confusion[expected][got])
		}
		fmt.Fprintln(w)
	}
}

func (r *Report) writeRouters(w io.Writer) {
	if len(r.Routers) > 0 {
		fmt.Fprintln(w, "Decided by\tcorrect\taccuracy")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Routers)) {
		fmt.Fprintf(w, "%s\t%s\n", name, r.Routers[name].cells())
	}
}

func (r *Report) writeBaseline(w io.Writer) {
	b := r.Baseline
	if b == nil {
		return
	}
	fmt.Fprintln(w, "Baseline\tcorrect\taccuracy\terrors\tused")
	for i, side := range []Side{b.Team, b.Agent} {
		broken := slices.DeleteFunc(slices.Clone(side.Results), func(r Result) bool { return r.Error == "" })
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", []string{"whole team", "one agent"}[i], side.cells(), len(broken), side.Usage.text())
	}
	if slices.ContainsFunc(b.Agent.Results, func(r Result) bool { return r.Unscored }) {
		fmt.Fprintln(w, `The team has no tools, so only requests with "contains" or "excludes" are scored here.`)
	}
}

func (r *Report) writeFailures(w io.Writer) {
	listed := 0
	for _, result := range r.Results {
		if result.Passed {
			continue
		}
		if listed++; listed > maxListed {
			fmt.Fprintf(w, "and %d more\n", r.Total-r.Correct-maxListed)
			return
		}
		why := slices.Clone(result.Problems)
		if result.Error != "" {
			why = append(why, "error: "+quote(result.Error))
		}
		if result.Question != "" {
			why = append(why, "asked a person: "+quote(result.Question))
		}
		fmt.Fprintf(w, "%s: %s: %s\n", caseName(result.Case, result.Line, result.ID), quote(result.Request+result.Brief), strings.Join(why, "; "))
	}
}

func (r *Report) writeVerdict(w io.Writer) {
	results := r.Results
	if r.Baseline != nil {
		results = slices.Concat(results, r.Baseline.Team.Results, r.Baseline.Agent.Results)
	}
	var approved, refused []string
	for _, result := range results {
		approved, refused = append(approved, result.Approved...), append(refused, result.Refused...)
	}
	if len(approved) > 0 {
		fmt.Fprintf(w, "Approved, as the cases say: %s.\n", strings.Join(sortedSet(approved), ", "))
	}
	if len(refused) > 0 {
		fmt.Fprintf(w, "Refused, for lack of \"approve\" in the case: %s.\n", strings.Join(sortedSet(refused), ", "))
	}
	besides := ""
	if r.Baseline != nil {
		besides = ", besides the baseline"
	}
	fmt.Fprintf(w, "Used %s%s.\n", r.Usage.text(), besides)
	fmt.Fprintf(w, "%d of %d cases are right, and %d broke down.\n", r.Correct, r.Total, r.Errors)
	if err := r.Err(); err != nil {
		fmt.Fprintf(w, "FAIL: %s\n", strings.TrimPrefix(err.Error(), "evals: "))
	} else if r.Threshold > 0 {
		fmt.Fprintf(w, "PASS: the threshold is %s\n", percent(r.Threshold))
	}
}
