package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/fit"
)

// A projection is one coordinate of a complex number.
type projection func(re, im float64) float64

func (p projection) of(re, im []float64) (values series) {
	for i := range re {
		values = append(values, p(re[i], im[i]))
	}
	return values
}

// complexCharts returns the Nyquist plot of a complex response, and then its two Bode plots, or nil for any other.
func (v *viewer) complexCharts(curves []fit.Curve) []*chart {
	if len(curves) != 2 || curves[0].Observed == nil || v.main == "" || len(v.sets) > mostSeries {
		return nil
	}
	name, isReal := strings.CutPrefix(curves[0].Name, "re(")
	if !isReal || curves[1].Name != "im("+name {
		return nil
	}
	var (
		realPart  projection = func(re, _ float64) float64 { return re }
		downward  projection = func(_, im float64) float64 { return -im }
		magnitude projection = math.Hypot
		phase     projection = func(re, im float64) float64 { return math.Atan2(im, re) * 180 / math.Pi }
	)
	x := v.numbers(v.main)
	along := v.XScale.axis(v.axisLabel(v.main), 0.025, x)
	nyquist, gain, lag := &chart{}, &chart{X: along}, &chart{X: along}
	var reals []float64
	draw := func(style layer, x, re, im []float64) {
		add := func(c *chart, x, y series) {
			style.X, style.Y = x, y
			c.add(style)
		}
		add(nyquist, realPart.of(re, im), downward.of(re, im))
		add(gain, along.place(x), magnitude.of(re, im))
		add(lag, along.place(x), phase.of(re, im))
		reals = append(reals, re...)
	}
	for i, set := range v.sets {
		rows := slices.SortedFunc(slices.Values(set.rows), func(a, b int) int { return cmp.Compare(x[a], x[b]) })
		data, fitted := layer{Mark: dots, Label: "Data", Color: ink}, layer{Mark: line, Label: "Fit", Color: hue(i)}
		if len(v.sets) > 1 {
			data.Label, data.Color, fitted.Label = set.name(), hue(i), ""
		}
		for _, row := range rows {
			data.Lines = append(data.Lines, v.rows.Line(row))
		}
		draw(data, pick(x, rows), pick(curves[0].Observed, rows), pick(curves[1].Observed, rows))
		grid := along.grid(x[rows[0]], x[rows[len(rows)-1]], max(v.detail.grid/len(v.sets), 2))
		re, reErr := v.onGrid(v.result, 0, grid, set)
		im, imErr := v.onGrid(v.result, 1, grid, set)
		if cmp.Or(reErr, imErr) != nil {
			grid, re.Fitted, im.Fitted = pick(x, rows), pick(curves[0].Fitted, rows), pick(curves[1].Fitted, rows)
		}
		draw(fitted, grid, re.Fitted, im.Fitted)
	}
	nyquist.X = linearAxis("Real part", 0.04, reals)
	nyquist.frame("− Imaginary part")
	gain.frameInDecades("Magnitude")
	lag.frame("Phase (degrees)")
	return []*chart{nyquist, gain, lag}
}
