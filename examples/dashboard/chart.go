package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/reeve-go/reeve/nodes"
)

const (
	width, height, margin vg.Length = 720, 400, 12

	maxSeries = 7 // As many as there are colours.
	maxBars   = 60
	maxLabels = 100
)

// style is the chart worker's output, so a revision starts from the last one.
type style struct {
	Legend  bool `json:"legend"`
	Slanted bool `json:"slanted"`
	// Skip is the number of labels left out after each one shown.
	Skip int `json:"skip"`
}

func (s *style) revise(feedback string, rows int) {
	s.Legend = s.Legend || strings.Contains(feedback, addLegend)
	if strings.Contains(feedback, spreadLabels) {
		if s.Slanted {
			s.Skip = max(2*s.Skip+1, rows/25)
		}
		s.Slanted = true
	}
}

// chart is the chart worker. Beside the PNG it hands over every text that was drawn on it.
func chart(_ context.Context, b nodes.Brief) (nodes.Report, error) {
	t, err := tableIn(b)
	if err != nil {
		return nodes.Report{}, err
	}
	if len(t.series) > maxSeries {
		return nodes.Report{}, fmt.Errorf("%d series are too many to tell apart; pick up to %d with -column", len(t.series), maxSeries)
	}
	s := style{Skip: len(t.labels) / maxLabels}
	if b.Previous != "" {
		if err := json.Unmarshal([]byte(b.Previous), &s); err != nil {
			return nodes.Report{}, err
		}
		s.revise(b.Feedback, len(t.labels))
	}

	image, calls := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144)), new(recorder.Canvas)
	if err := s.draw(t, draw.NewCanvas(vg.MultiCanvas(image, calls), width, height)); err != nil {
		return nodes.Report{}, err
	}
	var png bytes.Buffer
	_, pngErr := vgimg.PngCanvas{Canvas: image}.WriteTo(&png)
	drawn := textsOf(calls)
	texts, textsErr := json.Marshal(drawn)
	output, outputErr := json.Marshal(s)
	return nodes.Report{
		Summary:  "Drew the chart.",
		Output:   string(output),
		Evidence: missingLetters(drawn),
		Files:    []nodes.File{{Name: chartFile, Data: png.Bytes()}, {Name: textsFile, Data: texts}},
	}, errors.Join(pngErr, textsErr, outputErr)
}

func (s style) draw(t table, c draw.Canvas) error {
	p, legend := plot.New(), plot.NewLegend()
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	p.Add(grid)
	for i, series := range t.series {
		mark, err := t.mark(i)
		if err != nil {
			return err
		}
		p.Add(mark)
		legend.Add(short(series.name), mark)
	}
	var ticks plot.ConstantTicks
	for i := 0; i < len(t.labels); i += s.Skip + 1 {
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: short(t.labels[i])})
	}
	p.X.Tick.Marker, p.X.Label.Text = ticks, short(t.labelName)
	p.X.Min, p.X.Max = -0.5, float64(len(t.labels))-0.5
	p.Y.Tick.Marker = plot.TickerFunc(plainTicks)
	if s.Slanted {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YTop
	}
	if len(t.series) == 1 {
		p.Y.Label.Text = short(t.series[0].name)
	}

	c = draw.Crop(c, margin, -margin, margin, -margin)
	if s.Legend { // Beside the plot, where it covers no data.
		legend.Top, legend.Padding = true, 4
		legend.Draw(c)
		c = draw.Crop(c, 0, -min(legend.Rectangle(c).Size().X+margin, width/2), 0, 0)
	}
	p.Draw(c)
	return nil
}

// plainTicks writes 2500 and 4000000 where the default has 2500.00 and 4e+06.
func plainTicks(low, high float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(low, high)
	for i, tick := range ticks {
		if !tick.IsMinor() {
			ticks[i].Label = fmt.Sprintf("%.12g", tick.Value)
		}
	}
	return ticks
}

type mark interface {
	plot.Plotter
	plot.Thumbnailer
}

// mark returns a series as bars, or as a line if bars would be too thin.
func (t table) mark(i int) (mark, error) {
	heights, points := make(plotter.Values, len(t.labels)), plotter.XYs{}
	for x, y := range t.series[i].values {
		if !math.IsNaN(y) {
			heights[x], points = y, append(points, plotter.XY{X: float64(x), Y: y})
		}
	}
	count := len(t.labels) * len(t.series)
	if count > maxBars {
		line, err := plotter.NewLine(points)
		if err == nil {
			line.Color, line.Width = plotutil.DarkColors[i], 1.5
		}
		return line, err
	}
	bars, err := plotter.NewBarChart(heights, width/2/vg.Length(count))
	if err == nil {
		bars.Color, bars.LineStyle.Width = plotutil.DarkColors[i], 0
		bars.Offset = bars.Width * (vg.Length(i) - vg.Length(len(t.series)-1)/2)
	}
	return bars, err
}

func short(label string) string {
	if letters := []rune(label); len(letters) > 28 {
		return string(letters[:16]) + "…" + string(letters[len(letters)-11:])
	}
	return label
}
