package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/examples/internal/plaintext"
)

// sheet is the table inside a CSV file, without the titles, totals and notes around it.
type sheet struct {
	header  []string
	rows    []row
	skipped []string
}

type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// width is the number of cells up to the last that is filled.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r row) hasNumber() bool { return slices.ContainsFunc(r.cells[1:], isNumber) }

var (
	totalLabel = regexp.MustCompile(`(?i)^(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale):?$`)
	year       = regexp.MustCompile(`^(?:19|20)\d\d$`)
)

func readSheet(text string) (sheet, error) {
	rows, width := splitBest(text)
	// The header is the first row as wide as the table, or the last such row of words only.
	start := slices.IndexFunc(rows, func(r row) bool { return r.width() >= width && !strings.HasPrefix(r.cells[0], "#") })
	if width < 2 || start < 0 {
		return sheet{}, errors.New("found no table; it needs a column of labels and a column of numbers")
	}
	for start+1 < len(rows) && rows[start+1].width() >= width && !rows[start+1].hasNumber() && !slices.ContainsFunc(rows[start+1].cells[1:width], isBlank) {
		start++
	}
	header := rows[start]
	s := sheet{header: slices.Clone(header.cells[:header.width()])}
	if slices.ContainsFunc(s.header[1:], func(cell string) bool { return isNumber(cell) && !year.MatchString(cell) }) {
		start, header = start-1, row{} // There is no header: this is data.
		clear(s.header)
	}
	for i, r := range rows {
		isNote := r.width() == 1 && (len(r.cells) == 1 || !slices.ContainsFunc(rows[i:], row.hasNumber))
		switch {
		case i == start && header.line > 0:
		case i <= start, isNote, totalLabel.MatchString(r.cells[0]), slices.Equal(r.cells, header.cells):
			s.skipped = append(s.skipped, fmt.Sprintf("Left out line %d: %s", r.line, strings.Join(r.cells[:r.width()], " | ")))
		case r.width() > len(s.header):
			return s, fmt.Errorf("line %d has %d cells, but the table has %d columns; put quotes around a cell that holds the separator", r.line, r.width(), len(s.header))
		case strings.Count(strings.Join(r.cells, ""), `"`)%2 == 1 && len(r.cells) < len(s.header):
			return s, fmt.Errorf("line %d has a quote that is not closed", r.line)
		default:
			s.rows = append(s.rows, r)
		}
	}
	return s, nil
}

// splitBest splits the text at the separator that gives the most rows of one width, and returns that width.
func splitBest(text string) (best []row, width int) {
	most := 0
	for _, separator := range "\t;|," { // A comma comes last, because decimal commas fake a regular table.
		rows, counts := split(text, separator), map[int]int{}
		for _, r := range rows {
			n := r.width()
			if counts[n]++; n > 1 && counts[n] > most {
				best, width, most = rows, n, counts[n]
			}
		}
		if 2*most > len(rows) {
			break
		}
	}
	// Empty cells make rows narrower than their header, so trust a wider row that others match.
	seen := map[int]bool{}
	for _, r := range best {
		if n := r.width(); seen[n] && n > width {
			width = n
		}
		seen[r.width()] = true
	}
	return best, width
}

// split returns the rows that are not empty, without an empty first column.
func split(text string, separator rune) []row {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	var rows []row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) { // With lazy quotes and any width, it is the only error.
			break
		}
		for i := range cells {
			cells[i] = plaintext.Line(cells[i])
		}
		line, _ := reader.FieldPos(0)
		if r := (row{line, cells}); r.width() > 0 {
			rows = append(rows, r)
		}
	}
	for len(rows) > 0 && !slices.ContainsFunc(rows, func(r row) bool { return r.cells[0] != "" }) {
		for i := range rows {
			rows[i].cells = rows[i].cells[1:]
		}
	}
	return rows
}
