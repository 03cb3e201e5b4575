package model

import (
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// HasShapes reports whether the curve of a single statement is more than a function of one linear predictor.
// Where its data are level, some of its parameters then have no meaning.
func (p *Problem) HasShapes() (has bool) {
	m := p.binding.Looped
	curves := slices.Concat(m.Residuals, m.Centres)
	if len(curves) != 1 {
		return false
	}
	m.Module.Inspect(func(g *graph.Graph) { has = !g.IsLinked(curves[0].Expected) })
	return has
}

// LacksSignal reports, for package fit, whether a constant fits as well as x does.
// It is false unless there is one statement, of least squares or of an exponential family.
func (p *Problem) LacksSignal(x []float64) bool {
	responses := p.Responses()
	if len(responses) != 1 || p.Kind() == Robust || p.model.options.SigmaX != nil {
		return false
	}
	n, dim := p.Size()
	r, rows := responses[0], langevin.Rows{Count: n}
	s := assess.Signal{Rows: float64(n), Parameters: dim, HasShapes: p.HasShapes()}
	if r.Residual == nil {
		s.Rows = kernel.Sum(r.Weight.At(x, rows))
	}
	switch {
	case r.nullTerm != nil:
		s.IsLikelihood, s.Fit, s.Null = true, 2*p.RowSum(x), 2*kernel.Sum(r.nullTerm.At(x, rows))
	case r.Residual != nil:
		s.Fit, s.Null = p.Curves(x, rows)[0].scatters(r.Weight.At(x, rows))
	case r.information != nil:
		curve := p.Curves(x, rows)[0]
		s.Parameters = p.centreParameters()
		s.Fit, s.Null = curve.scatters(r.Weight.At(x, rows))
		s = s.Weighed(curve.scatters(r.information.At(x, rows)))
		if r.nullGain != nil {
			s = s.Gaining(kernel.Sum(r.nullGain.At(x, rows)))
		}
	default:
		return false
	}
	return s.IsAbsent()
}

// scatters returns the weighted squares of the residuals, and those about the best constant.
func (c Curve) scatters(weights []float64) (fit, null float64) {
	mean := 0.0 // is measured from the first value, so that level data leave exactly nothing
	for i, y := range c.Observed {
		mean += weights[i] * (y - c.Observed[0])
	}
	mean = c.Observed[0] + mean/kernel.Sum(weights)
	for i, y := range c.Observed {
		fit += weights[i] * (y - c.Expected[i]) * (y - c.Expected[i])
		null += weights[i] * (y - mean) * (y - mean)
	}
	return fit, null
}

// centreParameters counts those that the centre of a single likelihood depends on.
func (p *Problem) centreParameters() (count int) {
	m := p.binding.Looped
	m.Module.Inspect(func(g *graph.Graph) {
		for _, id := range g.Reach(nil, m.Centres[0].Expected) {
			if n := g.At(id); n.Op == graph.Param {
				count += n.Size
			}
		}
	})
	return count
}

// EndingIfFlat returns, for package fit, the problem whose search is given up if its first chains find no signal.
func (p *Problem) EndingIfFlat() *Problem {
	other := *p
	other.endsIfFlat = !p.model.options.Posterior && p.binding.Looped.Levels == nil && p.HasShapes()
	return &other
}

func (p *Problem) flatness() func(x []float64) bool {
	if !p.endsIfFlat {
		return nil
	}
	return p.LacksSignal
}
