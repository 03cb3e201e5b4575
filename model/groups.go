package model

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/anatomy"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/objective"
)

// GroupedInverse returns, for package fit, a multiple of the inverse Hessian of F in all parameters but the held ones, and those that F does not determine.
// For least squares the Hessian is Gauss and Newton's. It takes time linear in the groups, and is nil unless those meet only through a few parameters.
func (p *Problem) GroupedInverse(x []float64, held []int, multiple float64) (inverse *linalg.Factored, undetermined []int) {
	const flatOfSquares, flatOfDifferences = 1e-12, 1e-7
	m := p.binding.Looped
	var pooled *graph.Pooled
	var slopes []graph.ID
	m.Module.Inspect(func(g *graph.Graph) {
		isSquares := p.Kind() == LeastSquares && len(m.Residuals) == 1 && g.Is(m.Penalty, 0)
		if !isSquares {
			pooled = g.Pool(anatomy.MaxSteps, m.RowTerm)
		} else if pooled = g.Pool(anatomy.MaxSteps, m.Residuals[0].Difference); pooled != nil && len(pooled.Sources) <= anatomy.MaxParameters {
			_, slopes = g.RowJacobian(pooled, 0, graph.Careful)
		}
	})
	if bounds := p.Bounds(); pooled == nil || len(pooled.Sources) > anatomy.MaxParameters || len(bounds.Simplexes) > 0 {
		return nil, nil
	}
	hessian, members := p.layOutGroups(pooled.Sources, held)
	switch {
	case len(hessian.Shared) > anatomy.MaxParameters:
		return nil, nil
	case slopes != nil:
		n, _ := p.Size()
		addGram(hessian, members, m.Module.Evaluate(x, slopes...))
		return hessian.Inverse(multiple*float64(n)/2, flatOfSquares)
	case !p.differenceByColours(hessian, x):
		return nil, nil
	}
	return hessian.Inverse(multiple, flatOfDifferences)
}

// layOutGroups also returns the parameter that each source stands for in each row.
func (p *Problem) layOutGroups(sources []graph.Source, held []int) (_ linalg.Grouped, members [][]int32) {
	data, dim := p.binding.Looped.Module.Data, len(p.binding.Names)
	var sparsity objective.Sparsity
	for _, source := range sources {
		members = append(members, source.Members(data.Indices, data.Len))
		if source.Index == graph.Plain {
			sparsity.Dense = append(sparsity.Dense, source.Slot(nil, 0))
		} else {
			sparsity.Indexed = append(sparsity.Indexed, members[len(members)-1])
		}
	}
	inRows := make([]bool, dim)
	for _, slot := range slices.Concat(members...) {
		inRows[max(slot, 0)] = inRows[max(slot, 0)] || slot >= 0
	}
	var free []int
	for slot := range dim {
		if _, isHeld := slices.BinarySearch(held, slot); !isHeld {
			free = append(free, slot)
		}
		if !inRows[slot] { // it belongs to a prior, which may join it to any group
			sparsity.Dense = append(sparsity.Dense, slot)
		}
	}
	partition := linalg.NewPartition(&sparsity, free, dim)
	if len(partition.Shared) > anatomy.MaxParameters {
		return linalg.Grouped{Partition: partition}, nil
	}
	return linalg.NewGrouped(partition, make([]bool, dim)), members
}

func addGram(gram linalg.Grouped, members [][]int32, columns [][]float64) {
	for i, own := range members {
		for row, slot := range own {
			if slot >= 0 {
				own[row] = gram.Index[slot]
			}
		}
		gram.AddSquares(own, columns[i])
		for j, other := range members[:i] {
			gram.AddProducts(own, other, columns[i], columns[j])
		}
	}
}

// differenceByColours fills the Hessian from differences of the gradient, in one parameter of every group at once.
// It reports whether that holds along a direction that moves them all, which it does not if a prior joins the groups.
func (p *Problem) differenceByColours(h linalg.Grouped, x []float64) bool {
	const firstStep, ofError, agreement = 1e-6, 1e-3, 1e-3
	n, dim := p.Size()
	e, bounds := p.newEvaluator(), p.Bounds()
	steps, point, ahead, behind := make([]float64, dim), make([]float64, dim), make([]float64, dim), make([]float64, dim)
	// change returns half that in the gradient, over a step each way in some parameters.
	change := func(slots []int) []float64 {
		for side, gradient := range [...][]float64{ahead, behind} {
			copy(point, x)
			for _, slot := range slots {
				point[slot] += float64(1-2*side) * steps[slot]
			}
			e.Eval(gradient, point) // cannot fail on all the rows
		}
		kernel.Combine(ahead, ahead, 0.5, behind, -0.5)
		return ahead
	}
	setStep := func(slot int, step float64) {
		steps[slot] = min(step, (x[slot]-bounds.Lower[slot])/2, (bounds.Upper[slot]-x[slot])/2)
	}
	colours := h.Colours()
	all := slices.Concat(colours...)
	for _, colour := range colours {
		for _, slot := range colour {
			setStep(slot, firstStep*(math.Abs(x[slot])+firstStep))
		}
		rough := change(colour)
		for _, slot := range colour {
			if curvature := float64(n) * rough[slot] / steps[slot]; curvature > 0 {
				setStep(slot, ofError/math.Sqrt(curvature))
			}
		}
		fine := change(colour)
		for _, slot := range colour {
			others := all
			if group := h.GroupOf[slot]; group >= 0 {
				others = h.Groups[group]
			}
			for _, other := range others {
				*h.At(int(h.Index[slot]), int(h.Index[other])) = fine[other] / steps[slot]
			}
		}
	}
	along := make([]float64, h.Size())
	for _, slot := range all {
		steps[slot] *= math.Sin(float64(1 + slot))
		along[h.Index[slot]] = steps[slot]
	}
	residue, found := h.Clone(), change(all)
	residue.SubtractProduct(along)
	var gap, size float64
	for _, slot := range all {
		gap += math.Abs((found[slot] + *residue.At(int(h.Index[slot]), 0)) * steps[slot])
		size += math.Abs(found[slot] * steps[slot])
	}
	return gap <= agreement*size
}
