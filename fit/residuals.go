package fit

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// checkResiduals looks, in up to some thousands of rows, for a pattern in the residuals and for rows that no parameter reaches.
func (s *solution) checkResiduals(r *Result) {
	const runs, length = 128, 128 // neighbours stay together, so that both kinds of pattern show
	rows := langevin.Rows{Count: r.Rows}
	for i := 0; r.Rows > runs*length && i < runs*length; i++ {
		rows.List = append(rows.List, i/length*(r.Rows/runs)+i%length)
	}
	curves := s.problem.Curves(s.X, rows)
	if len(curves) == 0 || slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.Censored || r.Truncated }) {
		return
	}
	if len(curves) == 1 {
		s.checkInertRows(r, curves[0], rows)
	}
	// A response is a predictor too where its own past is used.
	predictors := slices.DeleteFunc(r.Predictors(), func(name string) bool { return r.Schema.Columns[slices.Index(r.Columns, name)].Response })
	for _, c := range curves {
		if correlation, order := s.strongestPattern(c, rows, predictors); order != "" {
			r.warn(CorrelatedResiduals, nil, "neighbouring residuals are alike (correlation %.2f in order of %s), so the model misses something "+
				"or the noise is not independent; the standard errors are too small, perhaps %.1f times", correlation, order, math.Sqrt((1+correlation)/(1-correlation)))
			return
		}
	}
}

// strongestPattern returns the highest significant correlation between neighbours, in file order or along a column.
func (s *solution) strongestPattern(c model.Curve, rows langevin.Rows, predictors []string) (correlation float64, order string) {
	const significant, matters, mostColumns = 3.2, 0.15, 6
	const rounding, clip = 1e-20, 5 // a share of the sum of squares, and a multiple of the median residual
	r := residuals(s.problem, c, rows)
	plain := slices.Clone(c.Observed)
	kernel.Sub(plain, plain, c.Expected)
	if !(kernel.Dot(plain, plain) > rounding*kernel.Dot(c.Observed, c.Observed)) {
		return 0, "" // rounding has patterns of its own
	}
	// Clipping keeps a few outliers from making a pattern, or from hiding one.
	limit := clip * medianSize(r)
	for i := range r {
		r[i] = min(max(r[i], -limit), limit)
	}
	kernel.Affine(r, r, 1, -kernel.Sum(r)/float64(len(r)))
	correlation = max(significant/math.Sqrt(float64(len(r))), matters)
	try := func(r []float64, name string) {
		if found := kernel.Dot(r[1:], r[:len(r)-1]) / kernel.Dot(r, r); found > correlation {
			correlation, order = found, name
		}
	}
	columns := slices.DeleteFunc(numericColumns(s.problem), func(c table.Column) bool { return !slices.Contains(predictors, c.Name) })
	var sorter rank.Sorter
	keys := make([]float64, len(r))
	for _, column := range columns[:min(len(columns), mostColumns)] {
		for i := range keys {
			keys[i] = column.Numbers[rows.At(i)]
		}
		for k, e := range sorter.Sort(keys) {
			keys[k] = r[e.Index]
		}
		try(keys, model.Quote(column.Name))
	}
	if !isMonotone(c.Observed) { // in order of the response itself, residuals always look alike
		try(r, "the rows")
	}
	return correlation, order
}

func isMonotone(values []float64) bool {
	return slices.IsSorted(values) || slices.IsSortedFunc(values, func(a, b float64) int { return cmp.Compare(b, a) })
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
	if len(inert) == 0 || s.problem.Kind() == model.Likelihood && len(inert) == rows.Len() || !s.swayError(at, rows, inert) {
		return
	}
	for k, i := range inert {
		inert[k] = s.problem.Line(rows.At(i))
	}
	r.warn(InertRows, nil, "the model's value on %s depends on no parameter, so %s the residual error but not the fit",
		lines(inert), pick(len(inert), "that row affects", "those rows affect"))
}

// swayError reports whether some rows change the residual error by enough to matter. A curve that starts at 0, where the data do too, has one that does not.
func (s *solution) swayError(c model.Curve, rows langevin.Rows, some []int) bool {
	const matters, fewest = 1.25, 3 // a ratio of errors, and rows
	r := residuals(s.problem, c, rows)
	all, own := kernel.Dot(r, r), 0.0
	for _, i := range some {
		own += r[i] * r[i]
	}
	left := float64(len(r) - len(some))
	ratio := math.Sqrt(all / float64(len(r)) / ((all - own) / left))
	return ratio > matters && all/own < 2 || ratio < 1/matters && len(some) >= fewest
}
