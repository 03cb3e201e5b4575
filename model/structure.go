package model

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/anatomy"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/internal/structure"
)

// Structure tells the search about the problem's shape.
func (e *evaluator) Structure(bounds *region.Region) *structure.Model {
	p := e.problem
	s := &structure.Model{Cost: p.f.Cost, Groups: p.binding.Groups(), Spreads: p.binding.Spreads, Residual: p.Kind() == LeastSquares || p.Kind() == Robust,
		Likelihood: p.Kind() == Likelihood}
	if !p.binding.Looped.HasRows {
		return s
	}
	if _, dim := p.Size(); dim <= structure.MaxParameters && !p.hasLargeDot() && !p.isGeneralisedLinear() {
		const mostSteps = 50_000
		if unrolled := p.binding.Unroll(mostSteps); unrolled != nil {
			s.Plain, s.Whitened = anatomy.Analyse(unrolled, p.f, p.Kind() == LeastSquares, bounds)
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

// isGeneralisedLinear reports whether a likelihood sees its predictors only through a link of one dot, of some width.
// Whitening then leaves no scale to guess, and there are no terms to place, so taking the formula apart would only cost time.
func (p *Problem) isGeneralisedLinear() bool {
	const narrow = 5
	m, count := p.binding.Looped, map[graph.Op]int{}
	if p.Kind() != Likelihood || len(m.Module.Data.Matrices) != 1 || m.Module.Data.Matrices[0].Dense.Cols < narrow {
		return false
	}
	linked := len(m.Centres) == 0
	m.Module.Inspect(func(g *graph.Graph) {
		for _, id := range g.Reach(nil, m.RowTerm) {
			count[g.At(id).Op] += g.At(id).Size
		}
		for _, centre := range m.Centres {
			linked = linked || slices.ContainsFunc(g.Reach(nil, centre.Expected), func(id graph.ID) bool { return g.At(id).Op >= graph.Exp && g.At(id).Varies })
		}
	})
	responses := 1
	if p.weights != nil {
		responses++
	}
	return linked && count[graph.Dot] == 1 && count[graph.Column] <= responses && count[graph.Sin]+count[graph.Cos]+count[graph.Tan]+count[graph.Kepler] == 0
}
