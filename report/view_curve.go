package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

const (
	mostPeaks  = 30
	mostRivals = 3
)

func (v *viewer) axisLabel(column string) string {
	if use := v.result.Schema.Columns[slices.Index(v.result.Columns, column)]; use.Time != nil {
		return fmt.Sprintf("%s (%v)", column, use.Time)
	}
	return column
}

// againstPredictor draws the kth ~ statement along the main predictor, or returns nil if it turns too often to be drawn.
func (v *viewer) againstPredictor(k int, curve fit.Curve, residuals []float64, sets []rowSet) *chart {
	x, label := v.along()
	c := &chart{X: v.XScale.axis(label, 0.025, x)}
	period := v.period(k, x, curve, sets)
	if period > 0 {
		x = folded(x, period)
		c.X = linearAxis(fmt.Sprintf("%s, folded by the period %.6g", c.X.Label, period), 0.025, x)
	}
	x = c.X.place(x)
	var lines []layer
	for i, set := range sets {
		grid, smooth, err := v.trace(k, c.X, x, curve, set, len(sets))
		if err == errAliased {
			return nil
		}
		alone, kind := len(sets) == 1 && !v.detail.bare, v.bandKind()
		if alone && period == 0 {
			lines = v.rivals(k, c.X, grid, set)
		}
		grid = c.X.place(grid)
		if err != nil {
			// The model does not exist between the rows, as with a binomial's count, so the line joins them.
			rows := slices.SortedFunc(slices.Values(set.rows), func(a, b int) int { return cmp.Compare(x[a], x[b]) })
			grid, smooth = pick(x, rows), pickFrom(curve, rows)
			if !v.result.Schema.Joined {
				smooth.PredictionLower, smooth.Population = nil, nil
			}
		}
		if alone {
			fills, outlines := peaks(grid, smooth.Parts)
			c.add(fills...)
			if v.held == nil { // or the noise may differ from row to row
				c.addBand("95% prediction", blue.tint(0.12), grid, smooth.PredictionLower, smooth.PredictionUpper)
			}
			c.addBand("95% "+kind, blue.tint(0.35), grid, smooth.Lower, smooth.Upper)
			lines = append(outlines, lines...)
		} else {
			c.addBand("95% "+kind, hue(i).tint(0.22), grid, smooth.Lower, smooth.Upper)
		}
		if smooth.Population != nil {
			lines = append(lines, layer{Mark: dashes, Label: "Population", Color: ink, X: grid, Y: smooth.Population})
		}
		if smooth.Formula != nil && alone {
			lines = append(lines, layer{Mark: dashes, Label: "Formula", Color: ink, X: grid, Y: smooth.Formula})
		} else if smooth.Formula != nil {
			lines = append(lines, layer{Mark: dashes, Color: hue(i), X: grid, Y: smooth.Formula})
		}
		lines = append(lines, layer{Mark: line, Color: hue(i), X: grid, Y: smooth.Fitted})
		if alone && slices.ContainsFunc(smooth.Fitted, finite) {
			lines[len(lines)-1].Label = "Fit"
			if curve.Meaning != "" {
				lines[len(lines)-1].Label = "Fitted " + curve.Meaning
			}
		}
	}
	v.addDots(c, x, curve, residuals, sets)
	c.add(lines...)
	isAbove0 := func(l layer) bool {
		return l.Mark == dots && slices.ContainsFunc(l.Y, func(y float64) bool { return y > tiny })
	}
	if v.YScale.isLogFor(curve.Observed) && slices.ContainsFunc(c.Layers, isAbove0) {
		c.frameInDecades(curve.Name)
	} else {
		c.frame(curve.Name)
	}
	return c
}

// againstLevel draws the rows in their order, about a curve that is one value.
func (v *viewer) againstLevel(curve fit.Curve, residuals []float64) *chart {
	x, label := v.along()
	c := &chart{X: linearAxis(label, 0.025, x)}
	ends, level := []float64{c.X.Min, c.X.Max}, pickFrom(curve, []int{0, 0})
	c.addBand("95% "+v.bandKind(), grey.tint(0.25), ends, level.Lower, level.Upper)
	v.addDots(c, x, curve, residuals, v.sets)
	c.add(layer{Mark: line, Label: "Fitted " + cmp.Or(curve.Meaning, "mean"), Color: grey, X: ends, Y: level.Fitted})
	c.frame(curve.Name)
	return c
}

func (v *viewer) bandKind() string {
	if hasDraws(v.result) {
		return "credible"
	}
	return "confidence"
}

var (
	errAliased = errors.New("the curve turns too often to be drawn")
	errJoined  = errors.New("the model exists only at its rows")
)

// trace evaluates the kth curve across one of so many sets, on the usual grid or else on the finest.
func (v *viewer) trace(k int, along axis, x []float64, curve fit.Curve, set rowSet, sets int) (grid []float64, smooth fit.Curve, err error) {
	own, finest := pick(x, set.rows), max(v.detail.grid/sets, 2)
	low, high := extent(own)
	for _, count := range slices.Compact([]int{min(max(2*len(x), 300), finest), finest}) {
		grid = along.grid(low, high, count)
		if low == along.Zero {
			grid[0] = 0
		}
		smooth, err = v.onGrid(v.result, k, grid, set)
		hasJumps := v.amounts != nil // at which no line meets the rows
		if err != nil || hasJumps && count == finest || passesThrough(along.place(grid), smooth.Fitted, own, pick(curve.Fitted, set.rows)) {
			return grid, smooth, err
		}
	}
	return nil, fit.Curve{}, errAliased
}

func (c *chart) addBand(label string, color shade, x, lower, upper []float64) {
	if slices.ContainsFunc(lower, finite) {
		c.add(layer{Mark: band, Label: label, Color: color, X: x, Y: lower, Top: upper})
	}
}

// onGrid evaluates the kth ~ statement at new values of the predictor, with a set's other values.
func (v *viewer) onGrid(r *fit.Result, k int, grid []float64, set rowSet) (fit.Curve, error) {
	if r.Schema.Joined {
		return fit.Curve{}, errJoined
	}
	grid, amounts, places := v.withJumps(grid, set)
	columns := append(amounts, table.Column{Name: v.main, Numbers: grid})
	for _, c := range slices.Concat(set.columns, v.held) {
		if c.Labels != nil {
			c.Labels = slices.Repeat(c.Labels, len(grid))
		} else {
			c.Numbers = slices.Repeat(c.Numbers, len(grid))
		}
		columns = append(columns, c)
	}
	at, err := v.predict(r, columns...)
	if err != nil {
		return fit.Curve{}, err
	}
	if places != nil {
		return pickFrom(at.Curves[k], places), nil
	}
	return at.Curves[k], nil
}

// pickFrom returns a curve's lines and bands at some of its places.
func pickFrom(c fit.Curve, places []int) fit.Curve {
	c.Parts = nil
	for _, values := range [...]*[]float64{&c.Fitted, &c.Lower, &c.Upper, &c.PredictionLower, &c.PredictionUpper, &c.Population, &c.Formula} {
		if *values != nil {
			*values = pick(*values, places)
		}
	}
	return c
}

// withJumps puts a set's rows, with their amounts, before a grid, and returns the places that the grid then has.
func (v *viewer) withJumps(grid []float64, set rowSet) (times []float64, amounts []table.Column, places []int) {
	if v.amounts == nil {
		return grid, nil, nil
	}
	none := slices.Repeat([]float64{math.NaN()}, len(grid))
	for _, name := range v.amounts {
		amounts = append(amounts, table.Column{Name: name, Numbers: slices.Concat(pick(v.numbers(name), set.rows), none)})
	}
	for i := range grid {
		places = append(places, len(set.rows)+i)
	}
	return slices.Concat(pick(v.numbers(v.main), set.rows), grid), amounts, places
}

func (v *viewer) predict(r *fit.Result, columns ...table.Column) (*fit.Prediction, error) {
	t, err := table.New(columns...)
	if err != nil {
		return nil, err
	}
	return v.evaluate(r, t)
}

func (v *viewer) rivals(k int, along axis, grid []float64, set rowSet) (layers []layer) {
	for i, rival := range v.result.Rivals[:min(len(v.result.Rivals), mostRivals)] {
		other := *v.result
		other.Covariance, other.Factored, other.Effects, other.Parameters = nil, nil, nil, slices.Clone(other.Parameters)
		for j, value := range rival.Values {
			other.Parameters[j].Value = value
		}
		if curve, err := v.onGrid(&other, k, grid, set); err == nil {
			layers = append(layers, layer{Mark: dashes, Label: fmt.Sprint("Rival ", i+1), Color: hue(3 + i), X: along.place(grid), Y: curve.Fitted})
		}
	}
	return layers
}

// peaks draws each part that is a peak or a dip, standing on the sum of the other parts.
func peaks(x []float64, parts [][]float64) (fills, outlines []layer) {
	var humps [][]float64
	baseline := make(series, len(x))
	for _, part := range parts {
		if isHump(part) {
			humps = append(humps, part)
		} else {
			floats.Add(baseline, part)
		}
	}
	if len(humps) == 0 || len(humps) > mostPeaks || len(parts) == 1 {
		return nil, nil
	}
	each, rest := "Peaks", "Baseline"
	if slices.ContainsFunc(humps, func(hump []float64) bool { return !isPeak(hump) }) {
		each, rest = "Terms", "Other terms"
	}
	if len(humps) < len(parts) {
		outlines = append(outlines, layer{Mark: dashes, Label: rest, Color: ink, X: x, Y: baseline})
	}
	if len(humps) == 1 {
		return nil, outlines
	}
	for _, hump := range humps {
		fill, height := layer{Mark: band, Color: red.tint(0.1)}, floats.Norm(hump, math.Inf(1))
		for i := 0; i < len(x); i += 1 + len(x)*len(humps)/15000 {
			if math.Abs(hump[i]) > height/500 {
				fill.X, fill.Y, fill.Top = append(fill.X, x[i]), append(fill.Y, baseline[i]), append(fill.Top, baseline[i]+hump[i])
			}
		}
		fills, outlines = append(fills, fill), append(outlines, layer{Mark: hairline, Label: each, Color: red, X: fill.X, Y: fill.Top})
	}
	return fills, outlines
}

// isPeak reports whether a hump points up, and has tails: it curves upward on both sides, as an arch or a rise and decay do not.
func isPeak(hump []float64) bool {
	top, n := floats.MaxIdx(hump), len(hump)
	hasTail := func(end, inward int) bool {
		stride := (top - end) / 8
		return stride*inward > 0 && hump[end]+hump[end+2*stride] > 2*hump[end+stride]-1e-9*hump[top]
	}
	return hump[top] > 0 && hasTail(0, 1) && hasTail(n-1, -1)
}

// isHump reports whether values keep their sign, rise once, and fall once.
func isHump(values []float64) bool {
	low, high := extent(values)
	if low < 0 && high > 0 || !(low < high) {
		return false
	}
	height, travel := max(high, -low), 0.0
	for i, v := range values[1:] {
		travel += math.Abs(v - values[i])
	}
	first, last := math.Abs(values[0]), math.Abs(values[len(values)-1])
	return max(first, last) < 0.98*height && travel < 1.01*(2*height-first-last)
}

// density draws a likelihood of one column over that column's histogram.
func (v *viewer) density(column string) (view, error) {
	const mostRows = 100_000
	seen, n := view{}, v.rows.Len()
	if n > mostRows {
		v.rows = v.rows.Subset(spread(n, mostRows))
		seen.note = fmt.Sprintf("The histogram is of a random %d of %d rows.", mostRows, n)
	}
	values := v.numbers(column)
	low, high := extent(values)
	grid := naturalAxis("", 0, values)
	grid.Log = grid.Log && low > 0
	points := grid.grid(low, high, min(v.detail.grid, 600))
	if allWhole(values) {
		for i := range points {
			points[i] = math.Round(points[i])
		}
		points = slices.Compact(points)
	}
	at, err := v.predict(v.result, table.Column{Name: column, Numbers: points})
	if err != nil {
		return seen, err
	}
	// The density is that of the left side, which may be a function of the column. A mixture has no Curve to give it, so one is added.
	probe, fields := *v.result, strings.Split(v.result.Schema.Response, " ")
	probe.Covariance, probe.Factored, probe.Sampling.Draws = nil, nil, nil
	probe.Model += "\n" + strings.Join(fields[:max(len(fields)-2, 1)], " ") + " ~ normal(centre_of_probe, 1)"
	both, err := v.predict(&probe, table.Column{Name: column, Numbers: slices.Concat(points, values)})
	if err != nil {
		return seen, err
	}
	left := both.Curves[len(both.Curves)-1]
	bars := histogram(left.Observed[len(points):], v.weights(), grey.tint(0.45))
	curve := layer{Mark: line, Label: "Fit", Color: blue, X: left.Observed[:len(points)]}
	for _, term := range at.Terms {
		curve.Y = append(curve.Y, math.Exp(-term))
	}
	bars.Label = "Data"
	seen.charts = []*chart{densityChart(left.Name, bars, curve)}
	return seen, nil
}
