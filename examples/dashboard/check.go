package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/reeve-go/reeve/nodes"
)

// What the checker can ask for.
const addLegend, spreadLabels = "Add a legend", "Give the labels more room"

// check is the checker. It judges what was drawn, and never sees the style.
func check(_ context.Context, b nodes.Brief) (nodes.Report, error) {
	t, err := tableIn(b)
	if err != nil {
		return nodes.Report{}, err
	}
	picture, _ := b.File(chartFile)
	if _, err := png.Decode(bytes.NewReader(picture.Data)); err != nil {
		return nodes.Report{}, fmt.Errorf("%s: %w", chartFile, err)
	}
	var texts []text
	drawn, _ := b.File(textsFile)
	if err := json.Unmarshal(drawn.Data, &texts); err != nil {
		return nodes.Report{}, fmt.Errorf("%s: %w", textsFile, err)
	}

	var fixes []string
	// A name among the labels at the bottom is no legend.
	unnamed := slices.IndexFunc(t.series, func(s series) bool {
		return !slices.ContainsFunc(texts, func(t text) bool {
			return t.Text == short(s.name) && (t.Angle > 1 || t.Angle == 0 && t.At.Y > height/2)
		})
	})
	if unnamed >= 0 {
		fixes = append(fixes, fmt.Sprintf("%s: nothing says which colour is %q.", addLegend, t.series[unnamed].name))
	}
	if a, b, found := firstOverlap(texts); found {
		fixes = append(fixes, fmt.Sprintf("%s: %q runs into %q.", spreadLabels, a.Text, b.Text))
	}
	return nodes.Report{Output: cmp.Or(strings.Join(fixes, "\n"), nodes.Pass)}, nil
}

// text is a string as it was drawn: at a point of a canvas that is turned by Angle.
type text struct {
	Text  string    `json:"text"`
	At    vg.Point  `json:"at"`
	Size  vg.Length `json:"size"`
	Angle float64   `json:"angle"`
}

func textsOf(calls *recorder.Canvas) []text {
	var texts []text
	var angle float64
	for _, action := range calls.Actions {
		switch a := action.(type) {
		case *recorder.Rotate:
			angle = a.Angle
		case *recorder.Pop:
			angle = 0
		case *recorder.FillString:
			texts = append(texts, text{a.String, a.Point, a.Size, angle})
		}
	}
	return texts
}

// box is the room that a text needs, measured in the chart's font, with a space after it.
func (t text) box() vg.Rectangle {
	face := font.DefaultCache.Lookup(plot.DefaultFont, t.Size)
	return vg.Rectangle{Min: t.At, Max: t.At.Add(vg.Point{X: face.Width(t.Text + " "), Y: t.Size})}
}

// firstOverlap compares the texts that share an angle, whose boxes share their axes.
func firstOverlap(texts []text) (a, b text, found bool) {
	for i, a := range texts {
		p := a.box()
		for _, b := range texts[i+1:] {
			if q := b.box(); a.Angle == b.Angle && p.Min.X < q.Max.X && q.Min.X < p.Max.X && p.Min.Y < q.Max.Y && q.Min.Y < p.Max.Y {
				return a, b, true
			}
		}
	}
	return a, b, false
}

// missingLetters warns of the first text that the font cannot show, which no revision would mend.
func missingLetters(texts []text) []string {
	face := font.DefaultCache.Lookup(plot.DefaultFont, 10).Face
	for _, t := range texts {
		for _, letter := range t.Text {
			if glyph, err := face.GlyphIndex(nil, letter); err != nil || glyph == 0 {
				return []string{fmt.Sprintf("The chart's font lacks letters of %q, so they are missing from it.", t.Text)}
			}
		}
	}
	return nil
}
