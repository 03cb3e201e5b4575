package ode

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// An elimination is a plan for factoring I − cJ, for a sparse J. It pivots on the diagonal, in Markowitz's order.
type elimination struct {
	order   []int32
	cells   int
	entries []int32 // the cell of each of the Jacobian's; that of a diagonal is its state
	steps   []pivotStep
	// The entries below and above the diagonal, in the order in which a solution takes them.
	lower, upper triangle
}

// A pivotStep divides a cell by a pivot, and takes that multiple of the pivot's row from its own.
type pivotStep struct {
	cell, pivot int32
	updates     [][2]int32
}

type triangle struct{ rows, cols, cells []int32 }

func (t *triangle) add(row, col, cell int32) {
	t.rows, t.cols, t.cells = append(t.rows, row), append(t.cols, col), append(t.cells, cell)
}

func newElimination(states int, jacobian []Entry) *elimination {
	e, places := &elimination{cells: states}, map[Entry]int32{}
	inRow, inColumn := make([][]int32, states), make([][]int32, states) // what is left, off the diagonal
	cell := func(row, col int32) int32 {
		place, known := places[Entry{row, col}]
		if row == col {
			return row
		} else if !known {
			place, e.cells = int32(e.cells), e.cells+1
			places[Entry{row, col}], inRow[row], inColumn[col] = place, append(inRow[row], col), append(inColumn[col], row)
		}
		return place
	}
	for _, entry := range jacobian {
		e.entries = append(e.entries, cell(entry.Row, entry.Column))
	}
	var left []int32
	for state := range int32(states) {
		left = append(left, state)
	}
	for len(left) > 0 {
		pivot := slices.MinFunc(left, func(a, b int32) int { return len(inRow[a])*len(inColumn[a]) - len(inRow[b])*len(inColumn[b]) })
		isPivot := func(state int32) bool { return state == pivot }
		left, e.order = slices.DeleteFunc(left, isPivot), append(e.order, pivot)
		for _, row := range inColumn[pivot] {
			step := pivotStep{cell: cell(row, pivot), pivot: pivot}
			for _, col := range inRow[pivot] {
				step.updates = append(step.updates, [2]int32{cell(row, col), cell(pivot, col)})
			}
			e.lower.add(row, pivot, step.cell)
			e.steps, inRow[row] = append(e.steps, step), slices.DeleteFunc(inRow[row], isPivot)
		}
		for _, col := range inRow[pivot] {
			e.upper.add(pivot, col, cell(pivot, col))
			inColumn[col] = slices.DeleteFunc(inColumn[col], isPivot)
		}
	}
	slices.Reverse(e.upper.rows)
	slices.Reverse(e.upper.cols)
	slices.Reverse(e.upper.cells)
	return e
}

// A factor is that of one matrix.
type factor struct {
	*elimination
	values, below, above []float64
}

func (e *elimination) newFactor() *factor {
	return &factor{e, make([]float64, e.cells), make([]float64, len(e.lower.cells)), make([]float64, len(e.upper.cells))}
}

// compute reports whether the pivots are fit to use. If not, a shorter step brings them nearer 1.
func (f *factor) compute(jacobian []float64, c float64) bool {
	const leastPivot = 1e-9
	v, states := f.values, len(f.order)
	clear(v[states:])
	for i := range states {
		v[i] = 1
	}
	for k, cell := range f.entries {
		v[cell] -= c * jacobian[k]
	}
	for k := range f.steps {
		step := &f.steps[k]
		multiple := -v[step.cell] / v[step.pivot]
		for _, u := range step.updates {
			v[u[0]] += multiple * v[u[1]]
		}
		f.below[k] = multiple
	}
	for i, pivot := range v[:states] {
		if !(math.Abs(pivot) > leastPivot) {
			return false
		}
		v[i] = 1 / pivot
	}
	// The upper triangle is scaled by its columns, so that a solution divides once, at its end.
	for k, cell := range f.upper.cells {
		f.above[k] = -v[cell] * v[f.upper.cols[k]]
	}
	return true
}

// solve overwrites each column of b, a matrix of some width, with the inverse times it.
func (f *factor) solve(b []float64, width int) {
	addRows(b, f.lower.rows, f.below, b, f.lower.cols, width)
	addRows(b, f.upper.rows, f.above, b, f.upper.cols, width)
	inverses := f.values[:len(f.order)]
	if width == 1 {
		for i, inverse := range inverses {
			b[i] *= inverse
		}
		return
	}
	for i, inverse := range inverses {
		row := b[i*width:][:width]
		kernel.Affine(row, row, inverse, 0)
	}
}

// isStable reports whether the determinant is above 0. Over a long step it is not, at a saddle with one direction that grows.
func (f *factor) isStable() bool {
	isPositive := true
	for _, inverse := range f.values[:len(f.order)] {
		isPositive = isPositive == (inverse > 0)
	}
	return isPositive
}
