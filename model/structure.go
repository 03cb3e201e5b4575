package model

import (
	"github.com/langevin/langevin/internal/anatomy"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/structure"
)

// Structure is how the problem tells langevin.Minimize about its shape. It is not for other callers.
func (p *Problem) Structure(bounds *region.Region) *structure.Model {
	s := &structure.Model{Cost: p.f.Cost, Groups: p.binding.Groups(), Spreads: p.binding.Spreads}
	if _, dim := p.Size(); dim > structure.MaxParameters || !p.binding.Looped.HasRows || p.isWideAndSparse() {
		return s
	}
	const mostSteps = 50_000
	if unrolled := p.binding.Unroll(mostSteps); unrolled != nil {
		s.Plain, s.Whitened = anatomy.Analyse(unrolled, p.Kind() == LeastSquares, bounds)
	}
	return s
}

// isWideAndSparse reports whether writing the dots out would cost far more than running them.
func (p *Problem) isWideAndSparse() bool {
	const denseCells = 1 << 18
	n, dim := p.Size()
	return p.table.Sparse() != nil && n*dim > denseCells
}
