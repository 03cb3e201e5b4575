package anatomy

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
)

// magnitudesOf goes by the formula, and where that leaves a parameter open, by its bounds.
func (s *analysis) magnitudesOf(r roots) *graph.Magnitudes {
	m := s.g.Magnitudes(s.measure, append(r.laned(), r.prior, r.penalty)...)
	for slot := range s.dim {
		if lower, upper := math.Abs(s.bounds.Lower[slot]), math.Abs(s.bounds.Upper[slot]); kernel.IsFinite(lower + upper) {
			m.Suggest(s.g.Param(slot), cmp.Or(math.Sqrt(lower)*math.Sqrt(upper), (lower+upper)/2))
		}
	}
	return m
}

// measure gives the usual size of some data, where it is neither 0 nor missing, and its range. A response
// counts by its large values; a predictor may be spread over decades, and does its work in the middle of them.
func (s *analysis) measure(id graph.ID) (size, spread float64) {
	const leastOfMean = 1e-3
	values := slices.DeleteFunc(s.Module.Sample(id, &s.sample), func(v float64) bool { return v == 0 || !kernel.IsFinite(v) })
	if len(values) == 0 {
		return 0, 0
	}
	values = withoutSentinels(values)
	count, spread := float64(len(values)), slices.Max(values)-slices.Min(values)
	kernel.Abs(values, values)
	mean := kernel.Sum(values) / count
	if slices.ContainsFunc(s.observations(), func(r lower.Residual) bool { return r.Observed == id }) {
		return mean, spread
	}
	kernel.Log(values, values)
	return max(math.Exp(kernel.Sum(values)/count), leastOfMean*mean), spread
}

// withoutSentinels drops a number such as 1e30 that stands for infinity, far beyond all the others.
func withoutSentinels(values []float64) []float64 {
	const remote = 1e12
	greatest := max(slices.Max(values), -slices.Min(values))
	isUsual := func(v float64) bool { return math.Abs(v) < greatest/remote }
	isBetween := func(v float64) bool { return !isUsual(v) && math.Abs(v) != greatest }
	if !slices.ContainsFunc(values, isUsual) || slices.ContainsFunc(values, isBetween) {
		return values
	}
	return slices.DeleteFunc(values, func(v float64) bool { return !isUsual(v) })
}
