package main

import (
	"bytes"
	"math"
	"os"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/brewer"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A panel is one plot, whose y axis is logarithmic.
type panel struct {
	title, x, y string
	linearX     bool
	series      []series
}

type series struct {
	name   string
	colour int
	dashed bool // for what is not measured on Langevin chains
	x, y   []float64
}

// add keeps a point if a logarithmic axis can show it.
func (s *series) add(x, y float64) {
	if y > 0 && !math.IsInf(y, 0) {
		s.x, s.y = append(s.x, x), append(s.y, y)
	}
}

func logs(values []float64) (logs []float64) {
	for _, v := range values {
		logs = append(logs, math.Log(v))
	}
	return logs
}

// exponent fits y = c·xᵖ, and returns p.
func (s series) exponent() float64 {
	_, slope := stat.LinearRegression(logs(s.x), logs(s.y), nil, false)
	return slope
}

// logTicks labels 1, 2 and 5 times the powers of ten, or only the powers if there are many.
func logTicks(low, high float64) (ticks []plot.Tick) {
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, digit := range [...]float64{1, 2, 5} {
			tick := plot.Tick{Value: digit * math.Pow(10, power)}
			if digit == 1 || high/low < 300 {
				tick.Label = strconv.FormatFloat(tick.Value, 'g', 5, 64)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

func (p panel) plot() *plot.Plot {
	colours := must(brewer.GetPalette(brewer.TypeQualitative, "Dark2", 8)).Colors()
	out := plot.New()
	out.Title.Text, out.X.Label.Text, out.Y.Label.Text = p.title, p.x, p.y
	out.Y.Scale, out.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	if !p.linearX {
		out.X.Scale, out.X.Tick.Marker = out.Y.Scale, out.Y.Tick.Marker
	}
	out.Legend.Top, out.Legend.TextStyle.Font.Size = true, 10
	for _, s := range p.series {
		points := make(plotter.XYs, len(s.x))
		for i := range points {
			points[i] = plotter.XY{X: s.x[i], Y: s.y[i]}
		}
		line := must(plotter.NewLine(points))
		line.Color, line.Width = colours[s.colour], 1.5
		if s.dashed {
			line.Dashes = []vg.Length{4, 3}
		} else if len(points) < 12 {
			dots := must(plotter.NewScatter(points))
			dots.Color, dots.Shape = line.Color, draw.CircleGlyph{}
			out.Add(dots)
		}
		out.Add(line)
		out.Legend.Add(s.name, line)
	}
	out.Y.Max *= math.Pow(out.Y.Max/out.Y.Min, 0.085*float64(len(p.series))) // room for the legend
	return out
}

func drawFigure(path, format string, panels []panel) error {
	canvas, err := draw.NewFormattedCanvas(vg.Length(len(panels))*290, 280, format)
	if err != nil {
		return err
	}
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 14, PadLeft: 4, PadRight: 10, PadTop: 4, PadBottom: 4}
	whole := draw.New(canvas)
	whole.SetColor(plot.New().BackgroundColor)
	whole.Fill(whole.Rectangle.Path())
	for i, p := range panels {
		p.plot().Draw(tiles.At(whole, i, 0))
	}
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return err
	}
	return os.WriteFile(path+"."+format, file.Bytes(), 0o666)
}
