package linalg

import (
	"github.com/langevin/langevin/internal/kernel"
)

// Abreast factors many small dense matrices of one size, with one in each lane of a vector.
// The caller's matrices and vectors lie one after another. Those of a matrix that is not positive definite come out NaN.
type Abreast struct {
	size, count int
	// Each row of these is one entry, of all the matrices.
	factor, inverse, vectors kernel.Matrix
	pivots                   kernel.Matrix // the reciprocals of the factor's diagonal
	term, scratch            []float64
}

// Resize readies it for so many matrices.
func (a *Abreast) Resize(size, count int) {
	if size == a.size && count == a.count {
		return
	}
	room := zeros(&a.scratch, count*(2*size*size+2*size+1))
	take := func(rows int) kernel.Matrix {
		m := packed(room, rows, count)
		room = room[rows*count:]
		return m
	}
	a.size, a.count = size, count
	a.factor, a.inverse, a.vectors, a.pivots, a.term = take(size*size), take(size*size), take(size), take(size), take(1).Row(0)
}

func (a *Abreast) at(i, j int) []float64 { return a.factor.Row(i*a.size + j) }

func (a *Abreast) subtractProduct(dst, x, y []float64) {
	kernel.Mul(a.term, x, y)
	kernel.Sub(dst, dst, a.term)
}

// Factor sets the Cholesky factors of some matrices, and the logarithm of each factor's determinant.
func (a *Abreast) Factor(factors, logRoots, matrices []float64) {
	kernel.Transpose(a.factor, packed(matrices, a.count, a.size*a.size), nil)
	clear(logRoots)
	for i := range a.size {
		for j := range i + 1 {
			entry := a.at(i, j)
			for k := range j {
				a.subtractProduct(entry, a.at(i, k), a.at(j, k))
			}
			if j < i {
				kernel.Mul(entry, entry, a.pivots.Row(j))
			}
		}
		kernel.Sqrt(a.at(i, i), a.at(i, i))
		kernel.Recip(a.pivots.Row(i), a.at(i, i), 1)
		kernel.Log(a.term, a.at(i, i))
		kernel.Add(logRoots, logRoots, a.term)
	}
	kernel.Transpose(packed(factors, a.count, a.size*a.size), a.factor, nil)
}

// Solve sets each vector of dst to the inverse of its matrix, as that was last factored, times that of v.
func (a *Abreast) Solve(dst, v []float64) {
	kernel.Transpose(a.vectors, packed(v, a.count, a.size), nil)
	a.solve(a.vectors, 0)
	kernel.Transpose(packed(dst, a.count, a.size), a.vectors, nil)
}

// solve takes the entries before the first to be 0, and leaves them so.
func (a *Abreast) solve(v kernel.Matrix, first int) {
	for i := first; i < a.size; i++ {
		for k := first; k < i; k++ {
			a.subtractProduct(v.Row(i), a.at(i, k), v.Row(k))
		}
		kernel.Mul(v.Row(i), v.Row(i), a.pivots.Row(i))
	}
	for i := a.size - 1; i >= first; i-- {
		for k := i + 1; k < a.size; k++ {
			a.subtractProduct(v.Row(i), a.at(k, i), v.Row(k))
		}
		kernel.Mul(v.Row(i), v.Row(i), a.pivots.Row(i))
	}
}

// Invert sets the lower triangles of the inverses.
func (a *Abreast) Invert(inverses []float64) {
	clear(a.inverse.Data[:a.inverse.Rows*a.count])
	for j := range a.size {
		column := kernel.Matrix{Data: a.inverse.Data[j*a.count:], Rows: a.size, Cols: a.count, Stride: a.size * a.count}
		kernel.Fill(column.Row(j), 1)
		a.solve(column, j)
	}
	kernel.Transpose(packed(inverses, a.count, a.size*a.size), a.inverse, nil)
}
