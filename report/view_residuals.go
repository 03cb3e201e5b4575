package report

import (
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

func (v *viewer) residuals(c fit.Curve) (residuals series, label string) {
	weights := v.weights()
	if c.Limited {
		return slices.Repeat(series{math.NaN()}, len(c.Observed)), ""
	}
	switch {
	case c.Whitened != nil:
		return c.Whitened, "Whitened"
	case v.result.Options.Covariance != nil:
		return v.ownResiduals(), "Whitened"
	case v.result.Options.SigmaX != nil:
		return v.ownResiduals(), "Distance / σ"
	}
	if low, high := extent(c.Spread); weights == nil && low < high {
		for i, observed := range c.Observed {
			residuals = append(residuals, (observed-c.Fitted[i])/c.Spread[i])
		}
		return residuals, "Residual / SD"
	}
	for i, observed := range c.Observed {
		residuals = append(residuals, observed-c.Fitted[i])
		if weights != nil {
			residuals[i] *= math.Sqrt(weights[i])
		}
	}
	switch {
	case weights == nil:
		return residuals, "Residual"
	case v.result.Options.Sigma != "":
		return residuals, "Residual / σ"
	}
	return residuals, "Residual × √w"
}

// ownResiduals returns those that a fit squares, under a covariance or errors in its predictors; or NaN where they cannot be had.
func (v *viewer) ownResiduals() series {
	r, distances := v.result, slices.Repeat(series{math.NaN()}, v.rows.Len())
	m, err := model.Compile(r.Model, new(model.Options(r.Options)))
	if err != nil {
		return distances
	}
	p, err := m.Bind(v.rows)
	if err != nil || p.Table().Len() != len(distances) {
		return distances
	}
	var x []float64
	for _, name := range p.Parameters() {
		fitted, _ := r.Parameter(name) // these rows are among the fit's
		x = append(x, float64(fitted.Value))
	}
	for row, excess := range p.Responses()[0].Residual.At(x, langevin.Rows{Count: len(distances)}) {
		distances[row] = -excess
	}
	return distances
}

// quantileChart sets residuals against the quantiles of a normal distribution, with a line through the quartiles.
func quantileChart(label string, residuals []float64) *chart {
	const quartile, mostInMiddle = 0.6744897501960817, 400
	sorted := sortedFinite(residuals)
	n := len(sorted)
	l := layer{Mark: dots, Color: ink}
	for i, value := range sorted {
		if min(i, n-1-i) < 50 || i%(n/mostInMiddle+1) == 0 {
			l.X, l.Y = append(l.X, math.Sqrt2*math.Erfinv((2*float64(i)+1)/float64(n)-1)), append(l.Y, value)
		}
	}
	c := &chart{X: linearAxis("Normal quantile", 0.04, l.X), Y: linearAxis(label, 0.06, l.Y), Layers: []layer{l}}
	if n > 3 {
		middle, slope := (sorted[n/4]+sorted[n-1-n/4])/2, (sorted[n-1-n/4]-sorted[n/4])/(2*quartile)
		c.add(layer{Mark: hairline, Color: blue, X: series{c.X.Min, c.X.Max}, Y: series{middle + slope*c.X.Min, middle + slope*c.X.Max}})
	}
	return c
}
