package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func lettering(size vg.Length) text.Style {
	return text.Style{Color: shade(0), Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// shorten makes a user's text one line of printable letters, no wider than room.
func shorten(label string, style text.Style, room vg.Length) string {
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, label))
	letters = letters[:min(len(letters), 200)]
	for label = string(letters); len(letters) > 0 && style.Width(label) > room; label = string(letters) + "…" {
		letters = letters[:len(letters)-1]
	}
	return label
}

// drawChart fills an area with a chart, in letters of the given size.
func drawChart(area draw.Canvas, c *chart, size vg.Length) {
	if c.Title != "" {
		style := lettering(size)
		style.XAlign, style.YAlign = draw.XCenter, draw.YTop
		area.FillText(style, vg.Point{X: area.Center().X + size, Y: area.Max.Y}, shorten(c.Title, style, area.Size().X-2*size))
		area.Max.Y -= 1.4 * size
	}
	if c.Layers == nil {
		return
	}
	top, areas, charts := area, []draw.Canvas{area}, []*chart{c}
	if c.Below != nil {
		split := area.Min.Y + 0.22*area.Size().Y + 2.5*size
		areas, charts = append(areas, area), append(charts, c.Below)
		areas[0].Min.Y, areas[1].Max.Y = split+size/3, split
	}
	var plots []*plot.Plot
	left, right := area.Min.X, area.Max.X
	for i, part := range charts {
		plots = append(plots, newPlot(part, areas[i].Size(), size, i == len(charts)-1))
		inner := plots[i].DataCanvas(areas[i])
		left, right = max(left, inner.Min.X), min(right, inner.Max.X)
	}
	top.Min.X = left
	areas[0].Max.Y -= drawLegend(top, c.legend(), size-1)
	for i, p := range plots {
		inner := p.DataCanvas(areas[i])
		p.Y.Label.Padding += left - inner.Min.X
		p.Draw(draw.Crop(areas[i], 0, right-inner.Max.X, 0, 0))
	}
}

func newPlot(c *chart, room vg.Point, size vg.Length, labelX bool) *plot.Plot {
	p := plot.New()
	p.BackgroundColor, p.X.Tick.Label.YAlign = nil, 1.2*draw.YTop
	setAxis(&p.X, c.X, room.X, size, ticks(c.X, float64(room.X/(7.5*size))))
	setAxis(&p.Y, c.Y, room.Y, size, ticks(c.Y, float64(room.Y/(4*size))))
	if !labelX {
		marks := p.X.Tick.Marker.(plot.ConstantTicks)
		for i := range marks {
			marks[i].Label = strings.Repeat(" ", min(len(marks[i].Label), 1))
		}
		p.X.Label.Text, p.X.Tick.Label.Font.Size = "", 1
	}
	p.Add(marks{c, size / 10})
	return p
}

func setAxis(to *plot.Axis, a axis, room, size vg.Length, marks plot.ConstantTicks) {
	to.Min, to.Max, to.Padding = a.Min, a.Max, 0
	to.Label.TextStyle.Font, to.Tick.Label.Font = lettering(size).Font, lettering(size-1).Font
	to.Label.Text, to.Label.Padding = shorten(a.Label, to.Label.TextStyle, room-2*size), size/2
	to.Width, to.Tick.Width, to.Tick.Length, to.Tick.Marker = 0.6, 0.6, 3.5, marks
	if a.Log {
		to.Scale = plot.LogScale{}
	}
}

// ticks returns about count round values.
func ticks(a axis, count float64) (marks plot.ConstantTicks) {
	count = max(count, 3)
	if a.Log {
		first, last := magnitude(a.Min), magnitude(a.Max)
		every := int(math.Ceil(float64(last-first) / (count + 1)))
		for power := first; power <= last; power++ {
			for multiple := 1.0; multiple < 10; multiple++ {
				switch v := multiple * math.Pow10(power); {
				case v < a.Min || v > a.Max:
				case v == a.Zero:
					marks = append(marks, plot.Tick{Value: v, Label: "0"})
				case v < 10*a.Zero*0.99:
				case multiple == 1 && power%every == 0:
					marks = append(marks, plot.Tick{Value: v, Label: tickText(v, v, v)})
				case multiple == 1 && every < 5 || every == 1:
					marks = append(marks, plot.Tick{Value: v})
				}
			}
		}
		if named := slices.DeleteFunc(slices.Clone(marks), plot.Tick.IsMinor); len(named) > 1 {
			return marks
		}
		marks = nil
	}
	rough := (a.Max - a.Min) / count
	step := math.Pow10(magnitude(rough))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if multiple*step*1.5 >= rough {
			step *= multiple
			break
		}
	}
	if a.Whole {
		step = max(step, 1)
	}
	for k := math.Ceil(a.Min / step); k*step <= a.Max; k++ {
		marks = append(marks, plot.Tick{Value: k * step, Label: tickText(k*step, step, max(-a.Min, a.Max))})
	}
	return marks
}

// tickText writes v to the digit of step, with an exponent if the largest tick needs one.
func tickText(v, step, largest float64) string {
	if v == 0 {
		return "0"
	}
	label := strconv.FormatFloat(v, 'f', max(-magnitude(step), 0), 64)
	if largest < 1e-3 || step >= 1e5 {
		label = strconv.FormatFloat(v, 'e', max(magnitude(v)-magnitude(step), 0), 64)
		label = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(label)
	}
	return strings.ReplaceAll(label, "-", "−")
}

// drawLegend sets entries in rows along the top, where they hide no data, and returns the height that they took.
func drawLegend(area draw.Canvas, entries []layer, size vg.Length) vg.Length {
	if len(entries) == 0 {
		return 0
	}
	style := lettering(size)
	style.YAlign = draw.YCenter
	at, key := vg.Point{X: area.Min.X, Y: area.Max.Y - size/2}, 1.3*size
	for _, l := range entries {
		label := shorten(l.Label, style, area.Size().X/2)
		width := key + size/2 + style.Width(label)
		if at.X+width > area.Max.X {
			at = vg.Point{X: area.Min.X, Y: at.Y - 1.3*size}
		}
		box := area
		box.Min, box.Max = vg.Point{X: at.X, Y: at.Y - size/2}, vg.Point{X: at.X + key, Y: at.Y + size/4}
		l.X, l.Y, l.Top = (series{0, 1}), (series{0.5, 0.5}), (series{1, 1})
		switch l.Mark {
		case dots:
			l.X, l.Y = series{0.5}, series{0.5}
		case band:
			l.Y = series{0, 0}
		}
		marks{&chart{X: axis{Max: 1}, Y: axis{Max: 1}, Layers: []layer{l}}, size / 10}.Plot(box, nil)
		area.FillText(style, vg.Point{X: at.X + key + size/2, Y: at.Y}, label)
		at.X += width + size
	}
	return area.Max.Y - at.Y + 1.2*size
}

// marks is a plot.Plotter of a chart's layers. Unlike those of package plotter, it leaves gaps at NaN.
type marks struct {
	*chart
	pen vg.Length
}

func (m marks) Plot(area draw.Canvas, _ *plot.Plot) {
	at := func(x, y float64) vg.Point {
		// Clipping loses its precision on points that are very far out.
		return vg.Point{X: area.X(m.X.share(x)), Y: area.Y(min(max(m.Y.share(y), -100), 100))}
	}
	for _, l := range m.Layers {
		style := draw.LineStyle{Color: l.Color, Width: 0.7 * m.pen}
		switch l.Mark {
		case line:
			style.Width = 1.4 * m.pen
		case dashes:
			style.Dashes = []vg.Length{3 * m.pen, 2 * m.pen}
		}
		radius := m.pen * vg.Length(min(max(9/math.Pow(float64(len(l.X)), 1.0/3), 0.75), 2.2))
		for _, run := range l.runs() {
			var points []vg.Point
			for i := run[0]; i < run[1]; i++ {
				points = append(points, at(l.X[i], l.Y[i]))
			}
			switch l.Mark {
			case dots:
				for _, p := range points {
					area.DrawGlyph(draw.GlyphStyle{Color: l.Color, Radius: radius, Shape: draw.CircleGlyph{}}, p)
				}
			case whiskers:
				for i, p := range points {
					area.StrokeLines(style, area.ClipLinesY([]vg.Point{p, at(l.X[run[0]+i], l.Top[run[0]+i])})...)
				}
			case band:
				for i := run[1] - 1; i >= run[0]; i-- {
					points = append(points, at(l.X[i], l.Top[i]))
				}
				area.FillPolygon(l.Color, area.ClipPolygonY(points))
			default:
				area.StrokeLines(style, area.ClipLinesY(points)...)
			}
		}
	}
}

// runs returns the start and end of each stretch that has no gap.
func (l layer) runs() (runs [][2]int) {
	start := 0
	for i := range len(l.X) + 1 {
		if i == len(l.X) || !finite(l.X[i]) || !finite(l.Y[i]) || l.Top != nil && !finite(l.Top[i]) {
			if i > start {
				runs = append(runs, [2]int{start, i})
			}
			start = i + 1
		}
	}
	return runs
}
