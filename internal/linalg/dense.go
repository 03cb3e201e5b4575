package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
)

// panel is how many columns are eliminated one by one, between products of matrices.
const panel = 32

// Corner returns a part of a matrix.
func Corner(m kernel.Matrix, row, col, rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: m.Data[row*m.Stride+col:], Rows: rows, Cols: cols, Stride: m.Stride}
}

// subtractDots takes from c the products of the rows of a with those of b.
func subtractDots(c, a, b kernel.Matrix, scratch []float64) {
	products := kernel.Matrix{Data: scratch, Rows: c.Rows, Cols: c.Cols, Stride: panel}
	kernel.Dots(products, a, b)
	for i := range c.Rows {
		kernel.Sub(c.Row(i), c.Row(i), products.Row(i))
	}
}

// forward overwrites a stretch of a row with L⁻¹ times it, for the square of L that starts at first.
func forward(row []float64, l kernel.Matrix, first int) {
	for j := range row {
		pivots, sum := l.Data[(first+j)*l.Stride+first:][:j+1], row[j]
		for k, v := range pivots[:j] {
			sum -= v * row[k]
		}
		row[j] = sum / pivots[j]
	}
}

// forwardAll is forward for every row of a panel. It multiplies by the inverse of the square, which is far faster.
func forwardAll(rows, l kernel.Matrix, first int, scratch []float64) {
	var cells [panel * panel]float64
	inverse := kernel.Matrix{Data: cells[:], Rows: rows.Cols, Cols: rows.Cols, Stride: panel}
	for j := range rows.Cols {
		inverse.Row(j)[j] = 1
		forward(inverse.Row(j)[j:], l, first+j)
	}
	product := kernel.Matrix{Data: scratch, Rows: rows.Rows, Cols: rows.Cols, Stride: panel}
	kernel.Product(product, rows, inverse, nil)
	for i := range rows.Rows {
		copy(rows.Row(i), product.Row(i))
	}
}

// Cholesky overwrites the lower triangle of a with L, where a = LLᵀ, and reports whether a was positive definite.
func Cholesky(a kernel.Matrix) bool { return CholeskyUntil(context.Background(), a) }

// CholeskyUntil is Cholesky, abandoned when a context ends.
func CholeskyUntil(until context.Context, a kernel.Matrix) bool {
	n := a.Rows
	var scratch []float64
	if n > panel {
		scratch = make([]float64, n*panel)
	}
	for first := 0; first < n; first += panel {
		width := min(panel, n-first)
		if first > 0 {
			halt.Check(until)
			subtractDots(Corner(a, first, first, n-first, width), Corner(a, first, 0, n-first, first), Corner(a, first, 0, width, first), scratch)
		}
		for i := range width {
			row := a.Data[(first+i)*a.Stride+first:][:i+1]
			forward(row[:i], a, first)
			square := row[i]
			for _, v := range row[:i] {
				square -= v * v
			}
			if !(square > 0) || math.IsInf(square, 0) {
				return false
			}
			row[i] = math.Sqrt(square)
		}
		if below := first + width; below < n {
			forwardAll(Corner(a, below, first, n-below, width), a, first, scratch)
		}
	}
	return true
}

// Backward overwrites v with L⁻ᵀv.
func Backward(v []float64, l kernel.Matrix) {
	for j := len(v) - 1; j >= 0; j-- {
		row := l.Data[j*l.Stride:][:j+1]
		v[j] /= row[j]
		subtractScaled(v[:j], row, v[j])
	}
}

// Forward overwrites v with L⁻¹v.
func Forward(v []float64, l kernel.Matrix) {
	if len(v) <= panel {
		forward(v, l, 0)
		return
	}
	for i := range v {
		v[i] = (v[i] - kernel.Dot(l.Row(i)[:i], v[:i])) / l.Row(i)[i]
	}
}

// forwardRows overwrites b with L⁻¹b.
func forwardRows(b, l kernel.Matrix) {
	for i := range b.Rows {
		row, pivots := b.Row(i), l.Row(i)
		for j := range i {
			subtractScaled(row, b.Row(j), pivots[j])
		}
		kernel.Affine(row, row, 1/pivots[i], 0)
	}
}

// backwardRows overwrites b with L⁻ᵀb.
func backwardRows(b, l kernel.Matrix) {
	for i := b.Rows - 1; i >= 0; i-- {
		row, pivots := b.Row(i), l.Row(i)
		kernel.Affine(row, row, 1/pivots[i], 0)
		for j := range i {
			subtractScaled(b.Row(j), row, pivots[j])
		}
	}
}

func packed(cells []float64, rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: cells, Rows: rows, Cols: cols, Stride: cols}
}

// zeros returns so many, in a scratch slice that grows as it needs to.
func zeros(scratch *[]float64, count int) []float64 {
	*scratch = slices.Grow((*scratch)[:0], count)[:count]
	clear(*scratch)
	return *scratch
}

// invert sets the lower triangle of inverse to that of (LLᵀ)⁻¹, by way of L⁻ᵀ.
func invert(until context.Context, inverse, l kernel.Matrix, room *[]float64) {
	const small = 8 // below which a product of matrices costs more to set up than to do
	if n := l.Rows; n < small {
		upper := zeros(room, n*n)
		for i := range n {
			row := upper[i*n+i : (i+1)*n]
			row[0] = 1
			forward(row, l, i)
			for j := range i + 1 {
				sum := 0.0
				for c, v := range row {
					sum += v * upper[j*n+i+c]
				}
				inverse.Row(i)[j] = sum
			}
		}
		return
	}
	stride := (l.Rows+7)&^7 | 8
	*room = slices.Grow((*room)[:0], l.Rows*stride)
	upper := kernel.Matrix{Data: (*room)[:l.Rows*stride], Rows: l.Rows, Cols: l.Rows, Stride: stride}
	InvertFactor(until, upper, l)
	SquareUpper(until, inverse, upper)
}

// InvertFactor sets upper to L⁻ᵀ.
func InvertFactor(until context.Context, upper, l kernel.Matrix) {
	const band = 4 * panel // rows of L⁻ᵀ that are taken to start in one column
	n := l.Rows
	for i := range n {
		clear(upper.Row(i))
		upper.Row(i)[i] = 1
	}
	scratch := make([]float64, n*panel)
	for first := 0; first < n; first += panel {
		width := min(panel, n-first)
		halt.Check(until)
		for top := 0; top < first; top += band {
			rows := min(band, first-top)
			subtractDots(Corner(upper, top, first, rows, width), Corner(upper, top, top, rows, first-top), Corner(l, first, top, width, first-top), scratch)
		}
		forwardAll(Corner(upper, 0, first, first+width, width), l, first, scratch)
	}
}

// SquareUpper sets the lower triangle of dst to that of an upper triangle times its transpose.
func SquareUpper(until context.Context, dst, upper kernel.Matrix) {
	n := upper.Rows
	for top := 0; top < n; top += panel {
		halt.Check(until)
		rows := min(panel, n-top)
		kernel.Dots(Corner(dst, top, 0, rows, top+rows), Corner(upper, top, top, rows, n-top), Corner(upper, 0, top, top+rows, n-top))
	}
}
