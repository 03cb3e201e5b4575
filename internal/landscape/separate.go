package landscape

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/objective"
)

// separatingRows returns up to so many rows for each combination of linear parameters that hardly any row feels at some plain points,
// as where two flags nearly always agree. It goes by the residuals, since a robust loss has no slope in a row that is far off.
func (l *Landscape) separatingRows(points [][]float64, each int) (rows []int) {
	const mostLinear, stretch, unfelt = 64, 1024, 1e-7
	form := l.Plain
	if form.Statements != 1 || form.Sparsity != nil || len(form.Linear) == 0 || len(form.Linear) > mostLinear || l.Coupled || l.Iterates {
		return nil
	}
	jacobian := l.Jacobians.Take(form, l.Dim)
	defer l.Jacobians.Return(jacobian)
	jacobian.Select(engine.Stratified(engine.Rows{Count: l.N}, stretch, rand.New(rand.NewPCG(1, 1))))
	columns := make([][]float64, len(form.Linear))
	for _, x := range points {
		cells := jacobian.Fill(x, form.Linear, objective.LinearColumns)
		for j := range columns {
			columns[j] = append(columns[j], cells.Row(j)[:stretch]...)
		}
	}
	combinations := vanishingCombinations(columns)
	wanted, felt, size := slices.Repeat([]int{each}, len(combinations)), make([]float64, stretch), make([]float64, stretch)
	for first := 0; first < l.N && slices.ContainsFunc(wanted, func(count int) bool { return count > 0 }); first += stretch {
		count := min(stretch, l.N-first)
		jacobian.Select(engine.Rows{First: first, Count: count})
		cells := jacobian.Fill(points[0], form.Linear, objective.LinearColumns)
		for k, weights := range combinations {
			clear(felt)
			clear(size)
			for j, weight := range weights {
				for i, cell := range cells.Row(j)[:count] {
					felt[i], size[i] = felt[i]+weight*cell, size[i]+math.Abs(weight*cell)
				}
			}
			for i := 0; i < count && wanted[k] > 0; i++ {
				if math.Abs(felt[i]) > unfelt*size[i] {
					rows, wanted[k] = append(rows, first+i), wanted[k]-1
				}
			}
		}
	}
	return rows
}

// vanishingCombinations returns the weights of those of some columns that are 0. It takes the columns over.
func vanishingCombinations(columns [][]float64) (combinations [][]float64) {
	const rounding = 1e-11
	var basis, recipes [][]float64 // a recipe gives a vector of the basis from the columns
	lengths := make([]float64, len(columns))
	for j, column := range columns {
		if lengths[j] = kernel.Norm(column); !kernel.IsFinite(lengths[j]) {
			return nil
		}
		parts, recipe := make([]float64, len(basis)), make([]float64, len(columns))
		linalg.Orthogonalise(column, basis, 1, parts)
		recipe[j] = 1
		for k, part := range parts {
			kernel.AddScaled(recipe, recipes[k], -part, recipe)
		}
		if left := kernel.Norm(column); left > rounding*lengths[j] {
			kernel.Affine(column, column, 1/left, 0)
			kernel.Affine(recipe, recipe, 1/left, 0)
			basis, recipes = append(basis, column), append(recipes, recipe)
			continue
		}
		for k := range j {
			if math.Abs(recipe[k])*lengths[k] <= rounding*lengths[j] {
				recipe[k] = 0
			}
		}
		combinations = append(combinations, recipe)
	}
	return combinations
}
