package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/objective"
)

// newArrowLayout places the parameters of a sparse form after the residuals, so that the linear ones are eliminated first.
func newArrowLayout(form *objective.Form, dim int) linalg.Grouped {
	isLinear := make([]bool, dim)
	for _, slot := range form.Linear {
		isLinear[slot] = true
	}
	return linalg.NewGrouped(linalg.NewPartition(form.Sparsity, form.Fitted, dim), isLinear)
}

// sparseEquations are normal equations in which groups of columns meet only through those that they share.
type sparseEquations struct {
	*rowSet
	layout linalg.Grouped
	gram   *linalg.Arrow
	factor *linalg.ArrowFactor
	order  []int32 // the index in gram of each column, and then of the residuals

	squares          []float64 // if set, gets the sum of each group's
	diagonal, vector []float64 // by index in gram
	products         kernel.Matrix
	located          []int32   // the index in gram of each packed column, within a run
	indices          [][]int32 // the same for each row
}

func newSparseEquations(rows *rowSet, layout linalg.Grouped) *sparseEquations {
	size := layout.Size()
	return &sparseEquations{rowSet: rows, layout: layout, gram: layout.Clone(), factor: layout.NewFactor(),
		diagonal: make([]float64, size), vector: make([]float64, size)}
}

func (e *sparseEquations) at(i, j int) *float64 { return e.gram.At(int(e.order[i]), int(e.order[j])) }

func (e *sparseEquations) accumulate(x []float64, slots []int, want objective.Want) (work float64) {
	e.order = e.order[:0]
	for _, slot := range slots {
		e.order = append(e.order, e.layout.Index[slot])
	}
	e.order = append(e.order, 0)
	e.gram.Clear()
	j := e.jacobians[0]
	for at := 0; at < e.rows.Count; at += e.mostHeld {
		if e.rows.Count > e.mostHeld {
			j.Select(e.rows.Part(at, min(e.mostHeld, e.rows.Count-at)))
		}
		p := j.fillPacked(x, slots, want)
		if e.squares != nil {
			e.addSquares(p.cells.Row(0), j)
		}
		if j.length >= longRun*len(j.runs) {
			work += e.addRuns(p, j.place, j.runs)
		} else {
			work += e.addScattered(p, j.place)
		}
	}
	return callCost + work + e.solveCost()
}

func (e *sparseEquations) addSquares(residuals []float64, j *Jacobian) {
	first := 0
	for _, end := range j.runs {
		sum := 0.0
		for _, r := range residuals[first:end] {
			sum += r * r
		}
		for _, members := range j.members {
			if slot := members[first]; slot >= 0 && e.layout.GroupOf[slot] >= 0 {
				e.squares[e.layout.GroupOf[slot]] += sum
				break
			}
		}
		first = end
	}
}

const (
	// longRun is the mean length from which a kernel for each run of a group's rows beats scattering their products.
	longRun = 5
	// Estimated nanoseconds.
	runCost, scatterCost = 20, 1.5
)

// addRuns sums the products of each pair of packed columns, a run of rows at a time.
func (e *sparseEquations) addRuns(p *packedColumns, place []int32, runs []int) (work float64) {
	count, first := 1+len(p.dense)+len(p.indexed), 0
	resize(&e.products, count, count)
	for _, end := range runs {
		e.located = append(e.located[:0], 0)
		for _, slot := range p.dense {
			e.located = append(e.located, e.layout.Index[slot])
		}
		for _, members := range p.indexed {
			e.located = append(e.located, e.indexOf(members[first], place))
		}
		kernel.Gram(e.products, corner(p.cells, 0, first, count, end-first))
		e.gram.AddGram(e.located, e.products)
		first = end
	}
	pairs := float64(count * count)
	return float64(len(runs))*(runCost+scatterCost*pairs) + productCost*pairs*float64(p.cells.Cols)
}

// indexOf returns a member's index in gram, or -1 if it has no place.
func (e *sparseEquations) indexOf(slot int32, place []int32) int32 {
	if slot < 0 || place[slot] < 0 {
		return -1
	}
	return e.layout.Index[slot]
}

// addScattered does as addRuns, for rows in any order.
func (e *sparseEquations) addScattered(p *packedColumns, place []int32) (work float64) {
	dense, length := 1+len(p.dense), p.cells.Cols
	indices := e.locate(p, place)
	resize(&e.products, dense, dense)
	kernel.Gram(e.products, corner(p.cells, 0, 0, dense, length))
	for i, own := range indices {
		for j, other := range indices[:i+1] {
			switch {
			case i < dense:
				*e.gram.At(int(own[0]), int(other[0])) += e.products.Row(i)[j]
				work += productCost
			case i == j:
				e.gram.AddSquares(own, p.cells.Row(i))
				work += scatterCost
			default:
				e.gram.AddProducts(own, other, p.cells.Row(i), p.cells.Row(j))
				work += scatterCost
			}
		}
	}
	return work * float64(length)
}

// locate returns the index in gram of each packed entry.
func (e *sparseEquations) locate(p *packedColumns, place []int32) [][]int32 {
	count, length := 1+len(p.dense)+len(p.indexed), p.cells.Cols
	for len(e.indices) < count {
		e.indices = append(e.indices, nil)
	}
	for i := range count {
		e.indices[i] = slices.Grow(e.indices[i][:0], length)[:length]
	}
	clear(e.indices[0])
	for i, slot := range p.dense {
		indices, index := e.indices[1+i], e.layout.Index[slot]
		for row := range indices {
			indices[row] = index
		}
	}
	for i, members := range p.indexed {
		indices := e.indices[1+len(p.dense)+i]
		for row, slot := range members {
			indices[row] = e.indexOf(slot, place)
		}
	}
	return e.indices[:count]
}

// rescale declines, since one packed column serves many parameters.
func (e *sparseEquations) rescale(int, int) bool { return false }

func (e *sparseEquations) eliminate(diagonal []float64, first int) {
	kernel.Fill(e.diagonal, math.Inf(1))
	e.scatter(e.diagonal, diagonal[:first])
	e.factor.Factorise(e.gram, e.diagonal)
}

// remaining leaves out what shared columns take from a group's, which is little.
func (e *sparseEquations) remaining(j, _ int) float64 { return e.factor.Remaining(int(e.order[j])) }

func (e *sparseEquations) solve(step, diagonal []float64, _ int) float64 {
	e.eliminate(diagonal, len(step))
	product := e.factor.Solve(e.vector)
	e.gather(step)
	return product
}

func (e *sparseEquations) solveCost() float64 { return e.gram.Cost() }

func (e *sparseEquations) weakest() float64 { return e.factor.Weakest }

func (e *sparseEquations) colour(noise []float64) {
	clear(e.vector)
	e.scatter(e.vector, noise)
	e.factor.Substitute(e.vector)
	e.gather(noise)
}

func (e *sparseEquations) advance(step []float64, share float64) {
	clear(e.vector)
	e.scatter(e.vector, step)
	kernel.Affine(e.vector, e.vector, share, 0)
	e.gram.SubtractProduct(e.vector)
}

func (e *sparseEquations) scatter(dst, ordered []float64) {
	for i, v := range ordered {
		dst[e.order[i]] = v
	}
}

func (e *sparseEquations) gather(ordered []float64) {
	for i := range ordered {
		ordered[i] = e.vector[e.order[i]]
	}
}
