package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// detail limits how much is drawn.
type detail struct {
	dots, grid int
	// bare leaves out all but the dots, the curve and its confidence band.
	bare bool
	// single asks for one chart, and no panels.
	single bool
}

var fullDetail = detail{dots: 4000, grid: 1500}

const (
	mostCurves   = 4 // ~ statements
	mostSeries   = 8 // combinations of labels, each with a colour
	mostWhiskers = 300
)

// A view is how a result meets its data.
type view struct {
	charts []*chart
	// checks show the distribution of the residuals.
	checks []*chart
	note   string
}

// A viewer holds the rows that are drawn.
type viewer struct {
	Options
	roles  // in the curve that is being drawn
	ctx    context.Context
	result *fit.Result
	detail detail
	rows   *table.Table
	// typical lists the rows that are a fair sample, and were not kept for being extreme.
	typical []int
	// numeric and labelled name the predictors.
	numeric, labelled []string
	// amounts name the columns that only jumps read.
	amounts []string
}

// viewFit has no charts if the model has no data, or its parameters have no values, as with an improper posterior.
func (o Options) viewFit(ctx context.Context, r *fit.Result, t *table.Table, d detail) (view, error) {
	valueless := slices.ContainsFunc(r.Parameters, func(p fit.Parameter) bool { return !p.Value.Exists() })
	if t == nil || len(r.Schema.Columns) == 0 || valueless {
		return view{}, nil
	}
	used, err := r.Used(t)
	if err != nil {
		return view{}, err
	}
	v := &viewer{Options: o, ctx: ctx, result: r, detail: d, rows: used}
	var responses []string
	for i, use := range r.Schema.Columns {
		switch name := r.Columns[i]; {
		case use.Amount:
			v.amounts = append(v.amounts, name)
		case use.Predictor && use.Labels != nil:
			v.labelled = append(v.labelled, name)
		case use.Predictor:
			v.numeric = append(v.numeric, name)
		case use.Response && use.Labels == nil:
			responses = append(responses, name)
		}
	}
	if err := v.checkMain(); err != nil {
		return view{}, err
	}
	seen, err := v.draw(responses)
	for _, c := range seen.charts {
		o.label(c)
	}
	return seen, err
}

func (v *viewer) draw(responses []string) (view, error) {
	r := v.result
	if v.numeric == nil && v.labelled == nil && !v.needsAllRows() && len(responses) == 1 && r.Options.Sigma == "" && !strings.Contains(r.Schema.Response, ";") {
		return v.density(responses[0])
	}
	v.detail.dots /= min(max(len(responses), 1), mostCurves)
	v.detail.grid /= min(max(len(responses), 1), mostCurves)
	groups := v.keepFirstGroups()
	used := v.rows
	v.thin(responses)
	seen, err := v.curves()
	seen.note = strings.TrimSpace(groups + " " + seen.note)
	if v.rows.Len() < used.Len() {
		extremes := ""
		if len(seen.charts) > 0 && seen.charts[0].Below != nil {
			extremes = fmt.Sprintf(", and %d of the most extreme", v.rows.Len()-len(v.typical))
		}
		seen.note = fmt.Sprintf("Of %d rows, a random %d are drawn%s. %s", used.Len(), len(v.typical), extremes, seen.note)
	}
	return seen, err
}

// numbers returns a column that the model reads as numbers, or nil if there is none of that name.
func (v *viewer) numbers(name string) []float64 {
	values, _ := v.rows.Numbers(slices.Index(v.rows.Names(), name))
	return values
}

// weights returns each row's, or nil if they count alike.
func (v *viewer) weights() []float64 {
	weights, _ := model.Options(v.result.Options).RowWeights(v.rows) // the fit has read them
	return weights
}

// spread returns up to count of n rows, one at random from each stretch, so that no period in the file is picked out.
func spread(n, count int) []int {
	rows, random := make([]int, min(n, count)), rand.New(rand.NewPCG(1, 1))
	for i := range rows {
		first, end := i*n/len(rows), (i+1)*n/len(rows)
		rows[i] = first + random.IntN(end-first)
	}
	return rows
}

// needsAllRows reports whether the model's value in one row depends on others.
func (v *viewer) needsAllRows() bool { return v.result.Schema.Joined || v.amounts != nil }

// thin keeps a fair sample of the rows, and those where a response or the one predictor is highest or lowest in its stretch of the x axis.
func (v *viewer) thin(responses []string) {
	n := v.rows.Len()
	v.typical = spread(n, v.detail.dots)
	if n <= v.detail.dots || v.needsAllRows() {
		return
	}
	kept, share := slices.Clone(v.typical), func(row int) float64 { return float64(row) / float64(n) }
	if len(v.numeric) == 1 {
		x := v.numbers(v.numeric[0])
		kept = append(kept, floats.MinIdx(x), floats.MaxIdx(x))
		along := naturalAxis("", 0, pick(x, kept))
		share = func(row int) float64 { return along.share(x[row]) }
	}
	stretches := max(v.detail.dots/40, 1)
	for _, name := range responses[:min(len(responses), mostCurves)] {
		y, extremes := v.numbers(name), slices.Repeat([]int{-1}, 2*stretches)
		for row, value := range y {
			pair := extremes[2*min(max(int(share(row)*float64(stretches)), 0), stretches-1):]
			if pair[0] < 0 || value < y[pair[0]] {
				pair[0] = row
			}
			if pair[1] < 0 || value > y[pair[1]] {
				pair[1] = row
			}
		}
		kept = append(kept, slices.DeleteFunc(extremes, func(row int) bool { return row < 0 })...)
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	for i, row := range v.typical {
		v.typical[i], _ = slices.BinarySearch(kept, row)
	}
	v.rows = v.rows.Subset(kept)
}

// evaluate is fit.Predict with curves named as the file spells them, and with one for a yes-or-no response.
func (v *viewer) evaluate(r *fit.Result, t *table.Table) (*fit.Prediction, error) {
	at, err := fit.Predict(v.ctx, r, t)
	if err != nil {
		return nil, err
	}
	if classes := at.Classes; len(at.Curves) == 0 && classes != nil && slices.Equal(classes.Values, []float64{0, 1}) && classes.Probabilities != nil {
		response := slices.IndexFunc(r.Schema.Columns, func(use fit.ColumnUse) bool { return use.Classes != nil })
		unknown := slices.Repeat([]float64{math.NaN()}, len(at.Rows))
		at.Curves = []fit.Curve{{Name: r.Columns[response], Observed: classes.Observed, Fitted: classes.Probabilities[1], Lower: unknown, Upper: unknown}}
	}
	for i, curve := range at.Curves {
		if place, err := model.FindColumn(v.rows.Names(), curve.Name); err == nil {
			at.Curves[i].Name = v.rows.Names()[place]
		}
	}
	return at, nil
}

// curves draws each ~ statement, or else the rows' terms.
func (v *viewer) curves() (seen view, err error) {
	at, err := v.evaluate(v.result, v.rows)
	if err != nil {
		return seen, err
	}
	for k, curve := range at.Curves[:min(len(at.Curves), mostCurves)] {
		if curve.Observed == nil {
			continue
		}
		residuals, label := v.residuals(curve)
		v.roles = v.findRoles(k, curve)
		if len(v.sets) > mostSeries && len(at.Curves) == 1 && !v.detail.single {
			seen.charts = v.panels(k, curve, residuals)
		}
		if len(seen.charts) <= k {
			seen.charts = append(seen.charts, v.withResiduals(k, curve, residuals, label))
		}
		if v.detail.single {
			break
		}
		if low, high := extent(residuals); low > high || at.Classes != nil && len(at.Classes.Values) <= 2 {
			continue
		}
		if len(at.Curves) > 1 {
			label += " of " + curve.Name
		}
		typical := pick(residuals, v.typical)
		seen.checks = append(seen.checks, densityChart(label, histogram(typical, nil, blue.tint(0.45))), quantileChart(label, typical))
	}
	if nyquist := v.complexCharts(at.Curves); nyquist != nil {
		seen.charts = nyquist
	}
	if seen.charts == nil {
		seen.charts = []*chart{densityChart("Each row's term", histogram(pick(at.Terms, v.typical), nil, blue.tint(0.45)))}
	}
	seen.note = firstOf(mostCurves, len(at.Curves), "response")
	return seen, v.ctx.Err()
}

// withResiduals draws a curve along its main predictor if it can, and else against the observed values.
func (v *viewer) withResiduals(k int, curve fit.Curve, residuals []float64, label string) (c *chart) {
	if v.isLevel {
		c = v.againstLevel(curve, residuals)
	} else if (v.main != "" || v.byRow) && len(v.sets) <= mostSeries {
		c = v.againstPredictor(k, v.divided(curve), residuals, v.sets)
	}
	if c == nil {
		c = v.againstFitted(curve, residuals, v.split(v.labelled, mostSeries))
	}
	c.Below.X = c.X
	c.Below.Layers = slices.Insert(c.Below.Layers, 0, layer{Mark: hairline, Color: grey, X: series{c.X.Min, c.X.Max}, Y: series{0, 0}})
	low, high := extent(residuals)
	c.Below.Y = linearAxis(label, 0.06, []float64{low, high, -low, -high})
	if low > high {
		c.Below = nil
	}
	return c
}

// panels draws each set by itself, on common axes. It returns nil if one cannot be drawn.
func (v *viewer) panels(k int, curve fit.Curve, residuals []float64) (charts []*chart) {
	bare := *v
	bare.detail = detail{grid: 200, bare: true}
	for _, set := range v.sets {
		c := bare.againstPredictor(k, v.divided(curve), residuals, []rowSet{set})
		if c == nil {
			return nil
		}
		charts = append(charts, c.asPanel(set.name()))
	}
	common := charts[0].Y
	for _, c := range charts {
		common.Min, common.Max, common.Zero = min(common.Min, c.Y.Min), max(common.Max, c.Y.Max), max(common.Zero, c.Y.Zero)
	}
	for _, c := range charts {
		if common.Zero == 0 { // each has put its zeros in a place of its own
			c.Y = common
		}
	}
	return charts
}

// addDots adds each set's rows to a chart, and their residuals to a strip below it.
func (v *viewer) addDots(c *chart, x []float64, curve fit.Curve, residuals []float64, sets []rowSet) {
	y, sigma := curve.Observed, v.errorBars(curve)
	c.Below = &chart{}
	for i, set := range sets {
		l := layer{Mark: dots, Label: "Data", Color: ink, X: pick(x, set.rows), Y: pick(y, set.rows)}
		for _, row := range set.rows {
			l.Lines = append(l.Lines, v.rows.Line(row))
		}
		if len(sets) > 1 {
			l.Label, l.Color = set.name(), hue(i)
		}
		if len(x) > mostWhiskers {
			l.Color = l.Color.tint(0.6)
		} else if sigma != nil {
			bars := layer{Mark: whiskers, Color: l.Color.tint(0.7), X: l.X}
			for _, row := range set.rows {
				bars.Y, bars.Top = append(bars.Y, y[row]-sigma[row]), append(bars.Top, y[row]+sigma[row])
			}
			c.add(bars)
		}
		c.add(l)
		c.Below.add(layer{Mark: dots, Color: l.Color, X: l.X, Y: pick(residuals, set.rows), Lines: l.Lines})
	}
}

// errorBars returns each row's standard deviation, if the data state it.
func (v *viewer) errorBars(curve fit.Curve) []float64 {
	if v.per != "" {
		return nil
	}
	if v.result.Options.Sigma != "" {
		sigmas := slices.Clone(v.weights())
		for i, weight := range sigmas {
			sigmas[i] = 1 / math.Sqrt(weight)
		}
		return sigmas
	}
	for _, c := range v.held {
		if slices.Equal(v.numbers(c.Name), curve.Spread) {
			return curve.Spread
		}
	}
	return nil
}

func (v *viewer) againstFitted(curve fit.Curve, residuals []float64, sets []rowSet) *chart {
	c := &chart{X: linearAxis("Fitted "+curve.Name, 0.03, curve.Fitted)}
	if curve.Meaning != "" {
		c.X.Label += ": the " + curve.Meaning
	}
	if sets == nil {
		sets = []rowSet{{rows: spread(len(residuals), len(residuals))}}
	}
	v.addDots(c, curve.Fitted, curve, residuals, sets)
	c.add(layer{Mark: line, Label: "Observed = fitted", Color: blue, X: series{c.X.Min, c.X.Max}, Y: series{c.X.Min, c.X.Max}})
	if len(sets) > 1 {
		c.Layers[len(c.Layers)-1].Color = grey
	}
	if levels := slices.Compact(sortedFinite(curve.Observed)); len(levels) == 2 && len(v.typical) >= 50 {
		c.add(calibration(curve, v.typical))
	}
	c.frame("Observed " + curve.Name)
	return c
}

// calibration averages a yes-or-no response in tenths of its fitted value, since the dots alone say little.
func calibration(curve fit.Curve, rows []int) layer {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(curve.Fitted[a], curve.Fitted[b]) })
	l := layer{Mark: dots, Label: "Mean of each tenth", Color: red}
	for part := range slices.Chunk(rows, (len(rows)+9)/10) {
		l.X, l.Y = append(l.X, stat.Mean(pick(curve.Fitted, part), nil)), append(l.Y, stat.Mean(pick(curve.Observed, part), nil))
	}
	return l
}
