package main

import (
	"fmt"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotutil"
)

func chartOf(t *testing.T, csv string) (output, dir string, err error) {
	t.Helper()
	dir = t.TempDir()
	path := filepath.Join(dir, "in.csv")
	if err := os.WriteFile(path, []byte(csv), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = run(t.Context(), []string{"-out", dir, path}, &out)
	return out.String(), dir, err
}

func TestSampleIsSentBackAndThenDrawn(t *testing.T) {
	sample, err := os.ReadFile("sales.csv")
	if err != nil {
		t.Fatal(err)
	}
	out, dir, err := chartOf(t, string(sample))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{addLegend, spreadLabels, "12 rows of 3 series", "Left out line 16: Total"} {
		if strings.Count(out, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, out)
		}
	}
	file, err := os.Open(filepath.Join(dir, chartFile))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	image, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	// Only the legend reaches the right edge.
	bounds, colours := image.Bounds(), map[color.Color]bool{}
	for y := range bounds.Dy() {
		colours[color.RGBAModel.Convert(image.At(bounds.Dx()-30, y))] = true
	}
	for i, colour := range plotutil.DarkColors[:3] {
		if !colours[colour] {
			t.Errorf("the legend lacks the colour of series %d", i)
		}
	}
}

func TestCheckerAsksOnlyForWhatIsWrong(t *testing.T) {
	rows := func(n int, label string) string {
		csv := "Day,Visits\n"
		for i := range n {
			csv += fmt.Sprintf("%s%d,%d\n", label, i, i%7)
		}
		return csv
	}
	for name, tt := range map[string]struct {
		csv             string
		legends, spread int
	}{
		"one series":          {rows(3, "day "), 0, 0},
		"two series":          {"Day,In,Out\nIn,1,2\nOut,3,\n", 1, 0},
		"narrow letters":      {rows(10, "iiiiiiiiiiii"), 0, 0},
		"as many wide ones":   {rows(10, "WWWWWWWWWWWW"), 0, 1},
		"too many to slant":   {rows(400, "day "), 0, 2},
		"a single equal cell": {"Day,Visits\nMonday,0\n", 0, 0},
	} {
		out, _, err := chartOf(t, tt.csv)
		if err != nil || strings.Count(out, addLegend) != tt.legends || strings.Count(out, spreadLabels) != tt.spread {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

func TestCleansWhatSpreadsheetsSave(t *testing.T) {
	const want = "Shop,In,Out\nA,1234.5,-2\nB,,3\n"
	for name, csv := range map[string]string{
		"clean":            want,
		"decimal commas":   "Shop;In;Out\nA;1.234,5;-2\nB;;3\n",
		"tabs and spaces":  "Shop\tIn\tOut\nA\t1\u00a0234,50 €\t−2\nB\t\t3\n",
		"accounting":       "Shop,In,Out\nA,\"$1,234.50\",(2)\nB,n/a,3.0\n",
		"title and totals": "sep=;\nSales, by shop;;\nMade:;today\n;;\nShop;In;Out\nA;1234,5;-2\n\nB;-;3\nTotal;1234,5;1\nSource: tills;;\n",
		"margins and text": ",Shop,In,Town,Out,\n,A,1234.5,Ely,-2,\n,Shop,In,Town,Out,\n,B,,Rye,3,\n",
	} {
		table, _, err := cleaner{}.clean(csv)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if file, err := table.file(); err != nil || string(file.Data) != want {
			t.Errorf("%s: got %q, %v", name, file.Data, err)
		}
	}
}

func TestRefusesRatherThanGuesses(t *testing.T) {
	for want, csv := range map[string]string{
		"found no table":                     "",
		"no column of numbers":               "Shop,Town\nA,Ely\n",
		`line 2, column "In": is the mark`:   "Shop;In\nA;1.234\n",
		`line 3, column "In": "lots" is not`: "Shop,In\nA,1\nB,lots\nC,3\n",
		"line 3 has 3 cells":                 "Shop,In\nA,1\nB,2,5\nC,3\n",
		"too many to tell apart":             "x,a,b,c,d,e,f,g,h\nA,1,2,3,4,5,6,7,8\n",
	} {
		if _, _, err := chartOf(t, csv); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFlagsSettleTheMarkAndTheColumns(t *testing.T) {
	table, _, err := cleaner{decimal: ",", only: []string{"Out"}}.clean("Shop;In;Out\nA;7;1.234\n")
	if got := fmt.Sprint(table.series); err != nil || got != "[{Out [1234]}]" {
		t.Errorf("got %s, %v", got, err)
	}
}
