package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/internal/terminal"
)

// print gives the command's result: value with --json, and otherwise what text prints.
func (a *app) print(value any, text func()) {
	if !a.json {
		text()
		return
	}
	var document strings.Builder
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		a.atExit(func() error { return fmt.Errorf("cannot encode the result: %w", err) })
		return
	}
	a.out.Printf("%s", terminal.JSON(document.String()))
	a.printed = true
}

// printBeside is print for work that may have been done in part, beside an error.
func (a *app) printBeside(err error, fields map[string]any, text func()) {
	if err != nil {
		fields["error"], fields["exit_code"] = hideSecrets(err.Error()), exitCode(err)
	}
	a.print(fields, text)
}

// table aligns rows of cells. Call Flush after the last.
type table struct {
	*tabwriter.Writer
	margin string
}

func newTable(w io.Writer, margin string) table {
	return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), margin}
}

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = terminal.Line(fmt.Sprint(cell))
	}
	fmt.Fprintln(t, t.margin+strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// summary fits any text on a part of one line.
func summary(text string) string {
	const width = 100
	return terminal.Line(clip.End(strings.Join(strings.Fields(text), " "), width))
}

// indent sets text off from the command's own words, so that it cannot pass for them.
func indent(text string) string {
	const margin = "    "
	return margin + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+margin)
}

// jsonText undoes the escapes for HTML that JSON picks up on its way through a server.
func jsonText(raw []byte) string {
	return strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(raw))
}

func prettyJSON(raw json.RawMessage) string {
	var pretty bytes.Buffer
	if json.Indent(&pretty, raw, "", "  ") != nil {
		return string(raw)
	}
	return terminal.JSON(jsonText(pretty.Bytes()))
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// decode reads JSON that is only to be shown, and reports whether it had the expected form.
func decode[T any](raw json.RawMessage) (value T, ok bool) {
	ok = json.Unmarshal(raw, &value) == nil
	return value, ok
}

// decodeExactly is decode for JSON that must lose no field, since a program may use any name for anything.
func decodeExactly[T any](raw json.RawMessage) (T, bool) {
	var value, zero T
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&value) != nil {
		return zero, false
	}
	return value, true
}
