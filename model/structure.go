package model

import (
	"github.com/langevin/langevin/internal/anatomy"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/structure"
)

// Structure is how the problem tells langevin.Minimize about its shape. It is not for other callers.
func (p *Problem) Structure(bounds *region.Region) *structure.Model {
	s := &structure.Model{Cost: p.f.Cost, Groups: p.binding.Groups(), Spreads: p.binding.Spreads}
	if _, dim := p.Size(); dim > anatomy.MaxParameters || !p.binding.Looped.HasRows || p.isWideAndSparse() {
		return s
	}
	const mostSteps = 50_000
	if unrolled := p.binding.Unroll(mostSteps); unrolled != nil {
		s.Plain, s.Whitened = anatomy.Analyse(unrolled, p.isLeastSquares(), bounds)
	}
	return s
}

// isWideAndSparse reports whether writing the dots out would cost far more than running them.
func (p *Problem) isWideAndSparse() bool {
	const denseCells = 1 << 18
	n, dim := p.Size()
	return p.table.Sparse() != nil && n*dim > denseCells
}

// isLeastSquares reports whether each row's term is a sum of squared residuals and nothing else.
func (p *Problem) isLeastSquares() bool {
	looped := p.binding.Looped
	return len(looped.Residuals) > 0 && looped.Likelihoods == 0 && !looped.RowsBare && p.model.options.Loss == Squares
}
