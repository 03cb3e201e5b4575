package anatomy

import (
	"cmp"
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// magnitudesOf goes by the formula, and where that leaves a parameter open, by its bounds.
func (s *specimen) magnitudesOf(r roots) *graph.Magnitudes {
	m := s.g.Magnitudes(s.meanSize, append(r.laned(), r.prior, r.penalty)...)
	for slot := range s.dim {
		if lower, upper := math.Abs(s.bounds.Lower[slot]), math.Abs(s.bounds.Upper[slot]); kernel.IsFinite(lower + upper) {
			m.Suggest(s.g.Param(slot), cmp.Or(math.Sqrt(lower)*math.Sqrt(upper), (lower+upper)/2))
		}
	}
	return m
}

// meanSize is that of some data, where it is neither 0 nor missing.
func (s *specimen) meanSize(id graph.ID) float64 {
	var sum, count float64
	for _, v := range s.Module.Sample(id, &s.sample) {
		if v != 0 && kernel.IsFinite(v) {
			sum, count = sum+math.Abs(v), count+1
		}
	}
	return sum / count
}
