package model

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/anatomy"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/native"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Describe tells the search and the sampler all that the formula shows.
func (p *Problem) Describe() objective.Description {
	kinds := map[Kind]objective.Kind{LeastSquares: objective.Residual, Robust: objective.Residual, Likelihood: objective.Likelihood}
	return p.describePosterior(p.describeDomain(objective.Description{
		Of:         p,
		Parameters: p.Parameters(),
		Term:       p.termName,
		Kind:       kinds[p.Kind()],
		Cost:       p.f.Cost,
		Share:      p.share,
		IsFlat:     p.flatness(),
		Coupled:    p.model.source.JoinsRows(),
		Groups:     p.binding.Groups(),
		Scales:     p.binding.Spreads,
		Forms:      p.forms,
		Until:      p.within,
		Whole:      p.describeWhole(),
		Abridged:   p.abridged,
	}))
}

func (p *Problem) forms(limits objective.Bounds) (plain, whitened *objective.Form) {
	_, dim := p.Size()
	bounds, err := region.New(limits, dim)
	if err != nil || !p.binding.Looped.HasRows {
		return nil, nil
	}
	if p.isVast() {
		if plain, whitened = anatomy.Weigh(p.binding.Looped, bounds); plain != nil {
			return plain, whitened
		}
	}
	if p.hasLargeDot() || p.isGeneralisedLinear() {
		return anatomy.Whiten(p.binding.Looped, bounds)
	}
	squares := p.Kind() == LeastSquares && p.model.options.SigmaX == nil
	grouped := anatomy.NewGrouped(p.binding.Looped, squares, bounds)
	if dim <= anatomy.MaxParameters {
		if grouped != nil && grouped.BeatsUnrolling() {
			return grouped.Forms()
		}
		if unrolled := p.binding.Unroll(anatomy.MaxSteps); unrolled != nil {
			plain, whitened = anatomy.Analyse(unrolled, squares, bounds)
			plain.NewAbreast = p.abreast(plain, bounds)
			whitened.NewAbreast = plain.NewAbreast
			return plain, whitened
		}
	}
	if grouped != nil && grouped.BeatsGradients() {
		return grouped.Forms()
	}
	return anatomy.Whiten(p.binding.Looped, bounds)
}

func (p *Problem) isVast() bool {
	return landscape.IsVast(p.Size()) && !p.model.source.JoinsRows() && !p.isGeneralisedLinear() && !p.isLinear()
}

// HidesJacobian reports whether the search may see a curved mean only through F, as it does where dots are large.
// The curvature that it finds is then not that of Gauss and Newton.
func (p *Problem) HidesJacobian() bool {
	hasDots := len(p.binding.Looped.Module.Data.Matrices) > 0
	return hasDots && (p.isVast() || p.hasLargeDot() && !p.model.source.JoinsRows() && !p.isLinear())
}

// isLinear reports whether the rows meet the parameters only in means that are sums of them times data.
func (p *Problem) isLinear() bool {
	m := p.binding.Looped
	var means []graph.ID
	for _, r := range slices.Concat(m.Residuals, m.Centres) {
		means = append(means, r.Expected)
	}
	return len(means) > 0 && (p.Kind() == LeastSquares || len(m.Responses) == len(means) && m.Responses[0].Scatter != graph.None) && p.areLinear(means...)
}

var linearOps = []graph.Op{graph.Param, graph.Add, graph.Dot, graph.Take, graph.Put, graph.Gather}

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
	linked, periodic := len(m.Centres) == 0, false
	m.Module.Inspect(func(g *graph.Graph) {
		for _, id := range g.Reach(nil, m.RowTerm) {
			count[g.At(id).Op] += g.At(id).Size
			periodic = periodic || g.At(id).Op.Is(graph.Periodic)
		}
		for _, centre := range m.Centres {
			linked = linked || slices.ContainsFunc(g.Reach(nil, centre.Expected), func(id graph.ID) bool { return g.At(id).Op.Is(graph.Transcendental) && g.At(id).Varies })
		}
	})
	responses := 1
	if p.weights != nil {
		responses++
	}
	return linked && count[graph.Dot] == 1 && count[graph.Column] <= responses && !periodic
}

// withDotsByColumn writes a narrow dot out, if its columns stay in the cache. Value and gradient are then one pass of machine code
// down the columns, where a matrix takes two across its short rows. It returns nil otherwise.
func (p *Problem) withDotsByColumn() *lower.Lowered {
	const narrow, fewestCells, mostCells = 24, 1 << 11, 1 << 17
	data := p.binding.Looped.Module.Data
	if len(data.Matrices) != 1 || data.Matrices[0].Start != nil || len(data.Indices) > 0 || !native.Available() {
		return nil
	}
	n, dim := p.Size()
	if width := data.Matrices[0].Dense.Cols; width > narrow || dim >= 2*width || n*width < fewestCells || n*width > mostCells {
		return nil
	}
	return p.binding.Unroll(anatomy.MaxSteps)
}
