package model

import (
	"slices"

	"github.com/langevin/langevin/internal/anatomy"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/structure"
	"github.com/langevin/langevin/internal/vm"
)

// Structure tells the search about the problem's shape.
func (e *evaluator) Structure(bounds *region.Region) *structure.Model {
	p := e.problem
	s := &structure.Model{Cost: p.f.Cost, Groups: p.binding.Groups(), Spreads: p.binding.Spreads, Residual: p.Kind() == LeastSquares || p.Kind() == Robust}
	if !p.binding.Looped.HasRows {
		return s
	}
	if _, dim := p.Size(); dim <= structure.MaxParameters && !p.hasLargeDot() {
		const mostSteps = 50_000
		if unrolled := p.binding.Unroll(mostSteps); unrolled != nil {
			s.Plain, s.Whitened = anatomy.Analyse(unrolled, p.Kind() == LeastSquares, bounds)
			return s
		}
	}
	s.Plain, s.Whitened = anatomy.Whiten(p.binding.Looped, p.f, bounds)
	return s
}

// hasLargeDot reports whether writing the dots out would cost far more than running them.
func (p *Problem) hasLargeDot() bool {
	const narrow, fewCells, sparseCells, manyCells = 32, 1 << 15, 1 << 18, 1 << 21
	n, dim := p.Size()
	return slices.ContainsFunc(p.binding.Looped.Module.Data.Matrices, func(m vm.Matrix) bool {
		width := m.Dense.Cols
		isOneDot := dim <= 2*width // so that there are no repeated terms to gain by
		return width > narrow && n*width > fewCells || m.Start != nil && n*dim > sparseCells || isOneDot && n*width > manyCells
	})
}
