package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math"
	"strconv"

	"github.com/reeve-go/reeve/nodes"
)

// table is clean data: a label for each row, and series of numbers.
type table struct {
	labelName string
	labels    []string
	series    []series
}

type series struct {
	name   string
	values []float64 // NaN where a cell is empty
}

func (t table) file() (nodes.File, error) {
	rows := [][]string{{t.labelName}}
	for _, label := range t.labels {
		rows = append(rows, []string{label})
	}
	for _, s := range t.series {
		rows[0] = append(rows[0], s.name)
		for i, v := range s.values {
			cell := ""
			if !math.IsNaN(v) {
				cell = strconv.FormatFloat(v, 'f', -1, 64)
			}
			rows[i+1] = append(rows[i+1], cell)
		}
	}
	var data bytes.Buffer
	err := csv.NewWriter(&data).WriteAll(rows)
	return nodes.File{Name: cleanFile, MediaType: "text/csv", Data: data.Bytes()}, err
}

// tableIn reads back the file that [table.file] made.
func tableIn(b nodes.Brief) (table, error) {
	f, _ := b.File(cleanFile)
	rows, err := csv.NewReader(bytes.NewReader(f.Data)).ReadAll()
	if err != nil || len(rows) == 0 {
		return table{}, errors.Join(errors.New("the brief has no table"), err)
	}
	t := table{labelName: rows[0][0]}
	for _, name := range rows[0][1:] {
		t.series = append(t.series, series{name: name})
	}
	for _, row := range rows[1:] {
		t.labels = append(t.labels, row[0])
		for i, cell := range row[1:] {
			v, _ := parseNumber(cell, ".")
			t.series[i].values = append(t.series[i].values, v)
		}
	}
	return t, nil
}
