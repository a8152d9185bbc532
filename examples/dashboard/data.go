package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/examples/internal/plaintext"
	"github.com/reeve-go/reeve/nodes"
)

// cleaner is the data worker, with the user's choices.
type cleaner struct {
	decimal string
	only    []string
}

func (c cleaner) work(_ context.Context, b nodes.Brief) (nodes.Report, error) {
	text, err := plaintext.ReadFile(b.Goal)
	if err != nil {
		return nodes.Report{}, err
	}
	t, notes, err := c.clean(text)
	if err != nil {
		return nodes.Report{}, fmt.Errorf("%s: %w", b.Goal, err)
	}
	file, err := t.file()
	summary := fmt.Sprintf("Read %d rows of %d series, labelled by the first column, %q.", len(t.labels), len(t.series), t.labelName)
	return nodes.Report{Summary: summary, Output: summary, Evidence: notes, Files: []nodes.File{file}}, err
}

// clean takes the first column for labels and those of numbers for series. The notes say what it left out.
func (c cleaner) clean(text string) (table, []string, error) {
	s, err := readSheet(text)
	if err != nil {
		return table{}, nil, err
	}
	t, notes := table{labelName: s.header[0], labels: s.column(0)}, s.skipped
	for _, name := range c.only {
		if !slices.Contains(s.header[1:], name) {
			return t, nil, fmt.Errorf("no column is named %q; there are %q", name, s.header[1:])
		}
	}
	var numeric []int
	var numbers []string
	for i := 1; i < len(s.header); i++ {
		s.header[i] = cmp.Or(s.header[i], fmt.Sprint("Column ", i+1))
		cells := slices.DeleteFunc(s.column(i), isBlank)
		words := slices.DeleteFunc(slices.Clone(cells), isNumber)
		if len(cells) > 0 && 2*len(words) <= len(cells) {
			numeric, numbers = append(numeric, i), append(numbers, cells...)
		} else {
			notes = append(notes, fmt.Sprintf("Left out the column %q, which does not hold numbers.", s.header[i]))
		}
	}
	fileDecimal := decimalOf(numbers)
	for _, i := range numeric {
		if len(c.only) > 0 && !slices.Contains(c.only, s.header[i]) {
			continue
		}
		values, err := s.numbers(i, cmp.Or(c.decimal, decimalOf(s.column(i)), fileDecimal))
		if err != nil {
			return t, nil, err
		}
		t.series = append(t.series, series{s.header[i], values})
	}
	if len(t.series) == 0 {
		return t, nil, errors.New("no column of numbers follows the labels in the first column")
	}
	return t, notes, nil
}

func (s sheet) column(i int) []string {
	cells := make([]string, len(s.rows))
	for n, r := range s.rows {
		cells[n] = r.cell(i)
	}
	return cells
}

// numbers reads a column. Without a decimal mark it refuses to guess at a cell such as 1.234.
func (s sheet) numbers(i int, decimal string) ([]float64, error) {
	values := make([]float64, len(s.rows))
	for n, r := range s.rows {
		cell := r.cell(i)
		value, ok := parseNumber(cell, cmp.Or(decimal, "."))
		switch {
		case decimal == "" && isNumber(cell) && strings.ContainsAny(cell, ".,"):
			return nil, fmt.Errorf("line %d, column %q: is the mark in %q for decimals or thousands? Name the decimal mark with -decimal", r.line, s.header[i], cell)
		case !ok && !isBlank(cell):
			return nil, fmt.Errorf("line %d, column %q: %q is not a number like the others; correct or empty the cell", r.line, s.header[i], cell)
		}
		values[n] = value
	}
	return values, nil
}
