package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

// checkResiduals looks, in up to some thousands of rows, for a pattern in the residuals and for rows that no parameter reaches.
func (s *solution) checkResiduals(r *Result) {
	const runs, length = 128, 128 // neighbours stay together, so that both kinds of pattern show
	n, _ := s.problem.Size()
	rows := langevin.Rows{Count: n}
	for i := 0; n > runs*length && i < runs*length; i++ {
		rows.List = append(rows.List, i/length*(n/runs)+i%length)
	}
	curves := s.problem.Curves(s.X, rows)
	if len(curves) == 0 || slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.Censored || r.Truncated }) {
		return
	}
	if len(curves) == 1 {
		s.checkInertRows(r, curves[0], rows)
	}
	if period, isWithinReach := s.problem.MissedWave(s.X); period > 0 {
		r.warn(MissedWave, nil, "the residuals still have a steady wave, with a period of %.6g along the kernel's axis, or in rows for arma; add it to the mean, as in a*sin(2*pi*t/P + phase)", period)
		if isWithinReach && r.Status == langevin.Confirmed { // and the search has not found it
			r.Status = langevin.Unconfirmed
		}
	}
	var finder patternFinder
	var predictors [][]float64
	orderings, weights := append(r.orderings(s.problem), r.interleavedGroups(s.problem)...), picked(s.problem.Weights(), rows)
	for _, column := range orderings {
		predictors = append(predictors, picked(column.Numbers, rows))
	}
	for _, c := range curves {
		if p := finder.strongest(c, weights, predictors); p.correlation != 0 {
			r.explain(p, s.problem, orderings)
			return
		}
	}
}

// picked returns a column's values in some rows, or nil if it has none.
func picked(column []float64, rows langevin.Rows) (values []float64) {
	for i := 0; column != nil && i < rows.Len(); i++ {
		values = append(values, column[rows.At(i)])
	}
	return values
}

// checkInertRows finds the rows whose expected value stays the same when each parameter changes a little, and greatly.
func (s *solution) checkInertRows(r *Result, at model.Curve, rows langevin.Rows) {
	const mostParameters = 64
	inert := make([]int, rows.Len())
	for i := range inert {
		inert[i] = i
	}
	try := func(x []float64) {
		if len(inert) > 0 {
			moved := s.problem.Curves(x, rows)[0].Expected
			inert = slices.DeleteFunc(inert, func(i int) bool { return moved[i] != at.Expected[i] && !math.IsNaN(moved[i]) })
		}
	}
	x := slices.Clone(s.X)
	for i := range x {
		x[i] = cmp.Or(x[i]*(1.15+0.3*math.Sin(float64(i))), 1)
	}
	try(x)
	for i := range s.X[:min(len(x), mostParameters)] {
		for _, factor := range [...]float64{1e-4, 1e4} {
			copy(x, s.X)
			x[i] *= factor
			try(x)
		}
	}
	if len(inert) == 0 || s.problem.Kind() == model.Likelihood && len(inert) == rows.Len() {
		return
	}
	all, own := residuals(s.problem, at, rows), 0.0
	for _, i := range inert {
		own += all[i] * all[i]
	}
	if !swayError(len(inert), own, len(all), kernel.Dot(all, all)) {
		return
	}
	for k, i := range inert {
		inert[k] = s.problem.Line(rows.At(i))
	}
	r.warn(InertRows, nil, "the model's value on %s depends on no parameter, so %s the residual error but not the fit",
		lines(inert), pick(len(inert), "that row affects", "those rows affect"))
}

// swayError reports whether some rows, with their own squares, change the residual error of all by enough to matter.
// A curve that starts at 0, where the data do too, has one that does not.
func swayError(some int, own float64, rows int, all float64) bool {
	const matters, fewest = 1.25, 3 // a ratio of errors, and rows
	ratio := math.Sqrt(all / float64(rows) / ((all - own) / float64(rows-some)))
	return ratio > matters && all/own < 2 || ratio < 1/matters && some >= fewest
}
