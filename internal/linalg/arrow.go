package linalg

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Dependent is the share of a column's square below which rounding hides whether it is new.
const Dependent = 3e-15

// An Arrow is a symmetric matrix that is block diagonal but for a border, which comes first.
// Index 0 is the right-hand side. Its memory and work are linear in the number of blocks.
type Arrow struct {
	border int
	// Row p of the lower triangle lies from start[p] to start[p+1]: the border, and then its block as far as the diagonal.
	start  []int
	column []int32 // of each index, within a row
	cells  []float64
}

// NewArrow returns a matrix of zeros. The border counts the right-hand side.
func NewArrow(border int, blocks []int) *Arrow {
	a := &Arrow{border: border, start: []int{0}}
	addRows := func(first, count int) {
		for c := first; c < first+count; c++ {
			a.start = append(a.start, a.start[len(a.column)]+c+1)
			a.column = append(a.column, int32(c))
		}
	}
	addRows(0, border)
	for _, size := range blocks {
		addRows(border, size)
	}
	a.cells = make([]float64, a.start[a.Size()])
	return a
}

// Clone returns a copy.
func (a *Arrow) Clone() *Arrow {
	c := *a
	c.cells = slices.Clone(a.cells)
	return &c
}

// Size returns the number of rows.
func (a *Arrow) Size() int { return len(a.column) }

// Clear sets every entry to 0.
func (a *Arrow) Clear() { clear(a.cells) }

// CopyRows takes those from first up to end from a matrix of the same shape.
func (a *Arrow) CopyRows(from *Arrow, first, end int) {
	copy(a.cells[a.start[first]:a.start[end]], from.cells[a.start[first]:])
}

// At returns an entry, which must not join two blocks.
func (a *Arrow) At(p, q int) *float64 { return &a.cells[a.start[max(p, q)]+int(a.column[min(p, q)])] }

func (a *Arrow) row(p int) []float64 { return a.cells[a.start[p]:a.start[p+1]] }

// index returns the index that a column of row p belongs to.
func (a *Arrow) index(p, column int) int {
	if column < a.border {
		return column
	}
	return p - int(a.column[p]) + column
}

// AddSquares adds u[i]² to the diagonal at p[i]. Here and below a negative index is skipped.
func (a *Arrow) AddSquares(p []int32, u []float64) {
	for i, p := range p {
		if p >= 0 {
			a.cells[a.start[p+1]-1] += u[i] * u[i]
		}
	}
}

// AddProducts adds u[i]·v[i] at (p[i], q[i]), and at (q[i], p[i]).
func (a *Arrow) AddProducts(p, q []int32, u, v []float64) {
	start, column, cells := a.start, a.column, a.cells
	q, u, v = q[:len(p)], u[:len(p)], v[:len(p)]
	for i := range p {
		low, high, product := min(p[i], q[i]), max(p[i], q[i]), u[i]*v[i]
		if low == high {
			product *= 2
		}
		if low >= 0 {
			cells[start[high]+int(column[low])] += product
		}
	}
}

// AddGram adds a symmetric matrix, of which it reads the lower triangle, at some indices.
func (a *Arrow) AddGram(indices []int32, gram kernel.Matrix) {
	for i, p := range indices {
		if p < 0 {
			continue
		}
		row := gram.Data[i*gram.Stride:][:i+1]
		a.cells[a.start[p+1]-1] += row[i]
		for j, q := range indices[:i] {
			if q == p {
				a.cells[a.start[p+1]-1] += 2 * row[j]
			} else if q >= 0 {
				*a.At(int(p), int(q)) += row[j]
			}
		}
	}
}

// SubtractProduct takes the matrix times v from the right-hand side.
func (a *Arrow) SubtractProduct(v []float64) {
	for p := 1; p < a.Size(); p++ {
		row := a.row(p)
		for c := 1; c < len(row); c++ {
			q := a.index(p, c)
			row[0] -= row[c] * v[q]
			if q != p {
				a.cells[a.start[q]] -= row[c] * v[p]
			}
		}
	}
}

// Cost estimates the nanoseconds of a factorisation and a solution.
func (a *Arrow) Cost() float64 {
	const perRow, perCell, perProduct = 20, 4, 0.15
	cells, rows := float64(len(a.cells)), float64(a.Size())
	return perRow*rows + cells*(perCell+perProduct*cells/rows)
}

// An ArrowFactor is the lower triangle L for which LᵀL is an Arrow. It is made from the last
// index to the first, so each block leaves its Schur complement in the border, and nothing fills in.
type ArrowFactor struct {
	l       *Arrow
	inverse []float64 // of the diagonal; 0 where a row is dropped
	// Weakest is the least share of a kept column's square that was new.
	Weakest float64
	// Dependent is the share below which a column is dropped.
	Dependent float64
}

// NewFactor returns room for the factor of a.
func (a *Arrow) NewFactor() *ArrowFactor {
	return &ArrowFactor{l: a.Clone(), inverse: make([]float64, a.Size()), Dependent: Dependent}
}

// Factorise factors a plus a diagonal. It drops an index whose entry in that is infinite, or that adds nothing new.
func (f *ArrowFactor) Factorise(a *Arrow, diagonal []float64) {
	l := f.l
	copy(l.cells, a.cells)
	f.Weakest = 1
	for p := l.Size() - 1; p > 0; p-- {
		last := l.start[p+1] - 1
		whole, pivot := a.cells[last], l.cells[last]+diagonal[p]
		if !(pivot > f.Dependent*whole) || math.IsInf(pivot, 0) {
			f.inverse[p] = 0
			continue
		}
		inverse := 1 / math.Sqrt(pivot)
		f.inverse[p] = inverse
		if pivot < f.Weakest*whole {
			f.Weakest = pivot / whole
		}
		row := l.cells[l.start[p]:last]
		for c := range row {
			row[c] *= inverse
			if c > 0 && row[c] != 0 {
				subtractScaled(l.row(l.index(p, c)), row, row[c])
			}
		}
	}
}

// shortRow is the length below which a loop costs less than a call to a kernel.
const shortRow = 12

func subtractScaled(dst, v []float64, scale float64) {
	if len(dst) >= shortRow {
		kernel.AddScaled(dst, v, -scale, dst)
		return
	}
	for i, entry := range v[:len(dst)] {
		dst[i] -= scale * entry
	}
}

// Remaining returns what the indices after p left of its diagonal.
func (f *ArrowFactor) Remaining(p int) float64 { return *f.l.At(p, p) }

// Solve sets x to the solution for the right-hand side b, and returns b·x.
func (f *ArrowFactor) Solve(x []float64) (product float64) {
	for p := 1; p < len(x); p++ {
		x[p] = 0
		if f.inverse[p] != 0 {
			x[p] = f.l.cells[f.l.start[p]]
			product += x[p] * x[p]
		}
	}
	f.Substitute(x)
	return product
}

// Substitute overwrites y with L⁻¹y.
func (f *ArrowFactor) Substitute(y []float64) {
	for p := 1; p < len(y); p++ {
		if f.inverse[p] == 0 {
			y[p] = 0
			continue
		}
		row, sum := f.l.row(p), y[p]
		for c := 1; c < len(row)-1; c++ {
			sum -= row[c] * y[f.l.index(p, c)]
		}
		y[p] = sum * f.inverse[p]
	}
}

// An ArrowQR reduces sparse rows, by Givens rotations, to a triangle with the same Gram matrix, without squaring their condition.
type ArrowQR struct {
	l   *Arrow
	row []float64
}

// NewQR returns an empty triangle of the shape of a.
func (a *Arrow) NewQR() *ArrowQR {
	qr := &ArrowQR{l: a.Clone(), row: make([]float64, slices.Max(a.column)+1)}
	qr.l.Clear()
	return qr
}

// Add takes in a row with the given entries, which add up where an index is repeated.
func (qr *ArrowQR) Add(indices []int32, values []float64) {
	if len(indices) == 0 {
		return
	}
	l, last := qr.l, int(slices.Max(indices))
	row := qr.row[:l.column[last]+1]
	clear(row)
	for i, p := range indices {
		row[l.column[p]] += values[i]
	}
	for c := len(row) - 1; c >= 0; c-- {
		if row[c] == 0 {
			continue
		}
		pivot := l.row(l.index(last, c))
		length := math.Hypot(pivot[c], row[c])
		cos, sin := pivot[c]/length, row[c]/length
		for i, entry := range pivot {
			pivot[i], row[i] = cos*entry+sin*row[i], cos*row[i]-sin*entry
		}
	}
}

// Columns returns the triangle, written out in full.
func (qr *ArrowQR) Columns() [][]float64 {
	columns := make([][]float64, qr.l.Size())
	for p := range columns {
		columns[p] = make([]float64, len(columns))
		for c, entry := range qr.l.row(p) {
			columns[qr.l.index(p, c)][p] = entry
		}
	}
	return columns
}
