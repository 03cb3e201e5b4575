package fit

import (
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
)

// Under correlated noise, a parameter of the mean is as sure as the noise is weak at the frequencies which that parameter acts on.
// Far fewer rows tell of that than of the noise as a whole, so the nearest linear model has few.

// allowingForCorrelation replaces the calibration of the mean's parameters, if there is one statement with correlated noise.
func (s *solution) allowingForCorrelation(otherwise func(*quantity) calibration) func(*quantity) calibration {
	const mostParameters, step = 40, 1e-3 // the second in standard errors
	if len(s.responses) != 1 || !s.responses[0].IsCorrelated || s.responses[0].LogWidth == nil || len(s.X) > mostParameters {
		return otherwise
	}
	n, _ := s.problem.Size()
	all := langevin.Rows{Count: n}
	stderrs, isOfNoise := make([]float64, len(s.X)), make([]bool, len(s.X))
	for _, q := range s.quantities {
		if q.slot < len(s.X) {
			stderrs[q.slot] = float64(q.Stderr)
		}
	}
	widths, means := s.responses[0].LogWidth.At(s.X, all), 0.0
	for slot, stderr := range stderrs {
		x := slices.Clone(s.X)
		x[slot] += step * stderr
		if isOfNoise[slot] = !slices.Equal(widths, s.responses[0].LogWidth.At(x, all)); !isOfNoise[slot] && stderr > 0 {
			means++
		}
	}
	// moved shifts the parameters of the noise, or else the others, a step along some axes.
	moved := func(x, amounts []float64, ofNoise bool) []float64 {
		x = slices.Clone(x)
		for k, axis := range s.axes {
			for slot, part := range axis {
				if isOfNoise[slot] == ofNoise {
					x[slot] += step * amounts[k] / kernel.Norm(amounts) * part / math.Sqrt(float64(n))
				}
			}
		}
		return x
	}
	logError := func(x, root []float64) float64 {
		change, spreads := s.problem.Curves(moved(x, root, false), all)[0].Expected, s.responses[0].LogWidth.At(x, all)
		kernel.Sub(change, change, s.problem.Curves(x, all)[0].Expected)
		kernel.Exp(spreads, spreads, 1)
		kernel.Div(change, change, spreads)
		return -math.Log(kernel.Norm(change))
	}
	return func(q *quantity) calibration {
		if q.slot >= len(s.X) || isOfNoise[q.slot] {
			return otherwise(q)
		}
		centre, variance := logError(s.X, q.root), 0.0
		for k := range s.axes {
			unit := make([]float64, len(s.axes))
			unit[k] = 1
			variance += math.Pow((logError(moved(s.X, unit, true), q.root)-centre)/step, 2)
		}
		const fewestRows = 6 // below which the profile itself has the most to say
		if rows := 1 / (2 * variance); kernel.IsFinite(rows) {
			rows = max(min(rows, float64(n)), fewestRows)
			return calibration{rows: rows, dof: max(rows-means, rows*2/3)}
		}
		return otherwise(q)
	}
}
