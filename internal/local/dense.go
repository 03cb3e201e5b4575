package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/objective"
)

// denseEquations are normal equations in which any two columns may meet.
type denseEquations struct {
	*rowSet
	size   int
	gram   kernel.Matrix // the lower triangle
	factor *cholesky
	pieces []kernel.Matrix
	unit   []float64
}

func newDenseEquations(rows *rowSet, unit []float64) *denseEquations {
	return &denseEquations{rowSet: rows, gram: newSquare(len(unit) + 1), factor: newCholesky(len(unit)), unit: unit}
}

func (e *denseEquations) at(i, j int) *float64 {
	return &e.gram.Data[max(i, j)*e.gram.Stride+min(i, j)]
}

// Estimated nanoseconds.
const (
	callCost    = 100
	columnCost  = 15
	pivotCost   = 40
	productCost = 0.02
)

func (e *denseEquations) accumulate(x []float64, slots []int, want objective.Want) (work float64) {
	e.size = len(slots)
	if e.rows.Count <= e.mostHeld {
		e.gramOf(e.gram, e.jacobians[0], x, slots, want)
	} else {
		e.accumulateInPieces(x, slots, want)
	}
	return callCost + float64(e.size)*(columnCost+productCost*float64((e.size+4)*e.rows.Count))
}

func (e *denseEquations) gramOf(gram kernel.Matrix, j *Jacobian, x []float64, slots []int, want objective.Want) {
	cells := j.Fill(x, slots, want)
	for i, slot := range slots {
		if e.unit[slot] != 1 {
			kernel.Affine(cells.Row(i), cells.Row(i), e.unit[slot], 0)
		}
	}
	kernel.Gram(corner(gram, 0, 0, cells.Rows, cells.Rows), cells)
}

// accumulateInPieces adds up a long run of rows in fixed pieces, so that the sum does not depend on the workers.
func (e *denseEquations) accumulateInPieces(x []float64, slots []int, want objective.Want) {
	const pieces = 16
	for len(e.pieces) < pieces+len(e.jacobians) {
		e.pieces = append(e.pieces, newSquare(e.gram.Rows))
	}
	used, length := (len(slots)+1)*e.gram.Stride, (e.rows.Count/pieces+chunk)/chunk*chunk
	parallel.For(pieces, len(e.jacobians), func(worker, piece int) {
		sum, one := e.pieces[piece].Data[:used], e.pieces[pieces+worker]
		clear(sum)
		for at := piece * length; at < min((piece+1)*length, e.rows.Count); at += chunk {
			e.jacobians[worker].Select(e.rows.Part(at, min(chunk, e.rows.Count-at)))
			e.gramOf(one, e.jacobians[worker], x, slots, want)
			kernel.Add(sum, sum, one.Data)
		}
	})
	clear(e.gram.Data)
	for _, piece := range e.pieces[:pieces] {
		kernel.Add(e.gram.Data[:used], e.gram.Data, piece.Data)
	}
}

func (e *denseEquations) rescale(i, slot int) bool {
	const negligible, small, large = 1e-300, 1e-100, 1e100
	column, old := e.jacobians[0].cells.Row(i), e.unit[slot]
	largest := max(slices.Max(column), -slices.Min(column)) / old
	isExtreme := negligible < largest && largest < small || large < largest && kernel.IsFinite(largest)
	e.unit[slot] = 1
	if isExtreme {
		e.unit[slot] = math.Ldexp(1, -math.Ilogb(largest))
	}
	return e.unit[slot] != old
}

func (e *denseEquations) eliminate(diagonal []float64, first int) {
	e.factor.compute(e.gram, e.size, diagonal, 0, first)
}

func (e *denseEquations) remaining(j, first int) float64 {
	square := *e.at(j, j)
	for p := range first {
		along := e.factor.u.Data[p*e.factor.u.Stride+j]
		square -= along * along
	}
	return square
}

func (e *denseEquations) solve(step, diagonal []float64, first int) float64 {
	e.factor.compute(e.gram, e.size, diagonal, first, e.size)
	return e.factor.solve(step)
}

func (e *denseEquations) solveCost() float64 {
	return float64(e.size) * (pivotCost + productCost*float64(e.size*e.size))
}

func (e *denseEquations) weakest() float64 { return e.factor.weakest }

func (e *denseEquations) colour(noise []float64) { e.factor.backward(noise) }

func (e *denseEquations) advance(step []float64, share float64) {
	for i := range step {
		for j := range step {
			*e.at(e.size, i) -= share * step[j] * *e.at(i, j)
		}
	}
}
