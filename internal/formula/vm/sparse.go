package vm

import "slices"

// Compressed rows are padded to whole groups of cells. Their lengths then differ
// little, and the end of each is seldom mispredicted.
const group = 4

// narrow is the width up to which a matrix of ones does without its values. Its padding
// then points past the last column, so each block works on a longer copy of the weights.
const narrow = 1024

// NewSparse returns a matrix of the given width with no rows, and room for some.
func NewSparse(width, rows, cells int) Matrix {
	m := Matrix{Start: make([]int, 1, rows+1), Column: make([]int32, 0, cells), Value: make([]float64, 0, cells)}
	m.Dense.Cols = width
	return m
}

// Append adds a cell to the last row of a sparse matrix.
func (x *Matrix) Append(column int, value float64) {
	if value != 0 {
		x.Column, x.Value = append(x.Column, int32(column)), append(x.Value, value)
	}
}

// EndRow finishes the last row.
func (x *Matrix) EndRow() {
	for len(x.Column)%group != 0 {
		x.Column, x.Value = append(x.Column, int32(len(x.Column)%x.Dense.Cols)), append(x.Value, 0)
	}
	x.Start = append(x.Start, len(x.Column))
}

// Finish drops the values if they are all 1.
func (x *Matrix) Finish() {
	if x.Dense.Cols > narrow || slices.ContainsFunc(x.Value, func(v float64) bool { return v != 0 && v != 1 }) {
		return
	}
	for i, v := range x.Value {
		if v == 0 {
			x.Column[i] = int32(x.Dense.Cols + i%group)
		}
	}
	x.Value = nil
}

// wide has room for any column of a matrix of ones. Its length is a power of two, so that a mask stands in for a bounds check.
type wide [2 * narrow]float64

const wideMask = 2*narrow - 1

func (m *Machine) widened(values []float64) *wide {
	if m.wide == nil {
		m.wide = new(wide)
	}
	clear(m.wide[copy(m.wide[:], values):][:group])
	return m.wide
}

func (m *Machine) sparseDot(dst, weights []float64, x *Matrix) {
	if x.Value == nil {
		w := m.widened(weights)
		for lane := range dst {
			row, sum := m.batch.Row(m.at+lane), 0.0
			for c := x.Column[x.Start[row]:x.Start[row+1]]; len(c) >= group; c = c[group:] {
				sum += (w[c[0]&wideMask] + w[c[1]&wideMask]) + (w[c[2]&wideMask] + w[c[3]&wideMask])
			}
			dst[lane] = sum
		}
		return
	}
	for lane := range dst {
		row, sum := m.batch.Row(m.at+lane), 0.0
		for i, end := x.Start[row], x.Start[row+1]; i < end; i += group {
			c, v := (*[group]int32)(x.Column[i:]), (*[group]float64)(x.Value[i:])
			sum += (v[0]*weights[c[0]] + v[1]*weights[c[1]]) + (v[2]*weights[c[2]] + v[3]*weights[c[3]])
		}
		dst[lane] = sum
	}
}

func (m *Machine) sparseBack(sums, adjoint []float64, x *Matrix) {
	if x.Value == nil {
		w := m.widened(sums)
		for lane, factor := range adjoint {
			row := m.batch.Row(m.at + lane)
			for c := x.Column[x.Start[row]:x.Start[row+1]]; len(c) >= group; c = c[group:] {
				w[c[0]&wideMask] += factor
				w[c[1]&wideMask] += factor
				w[c[2]&wideMask] += factor
				w[c[3]&wideMask] += factor
			}
		}
		copy(sums, w[:])
		return
	}
	for lane, factor := range adjoint {
		row := m.batch.Row(m.at + lane)
		values := x.Value[x.Start[row]:x.Start[row+1]]
		for i, column := range x.Column[x.Start[row]:][:len(values)] {
			sums[column] += factor * values[i]
		}
	}
}
