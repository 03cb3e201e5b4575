package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Bordered is the shape of a symmetric matrix: small blocks along the diagonal, each of which meets a few indices
// of a dense tail. Unlike an Arrow's border, the tail may be long, as it is where two groupings cross.
// The cells lie in a slice that the caller keeps, and the factor and the inverse each fill one of the same shape.
type Bordered struct {
	// Size counts the indices, Tail those of them that come last, and Cells the length of a slice.
	Size, Tail, Cells int
	// Until, unless nil, abandons the work on a large tail when it ends.
	Until context.Context

	blocks  []block
	blockOf []int32 // by index
	tailAt  int
}

// A block has a row of cells for each of its indices: its own square, and then the indices of the tail that it meets.
type block struct {
	first, size, at int
	near            []int32 // from the start of the tail, ascending
}

func (b *block) of(cells []float64) kernel.Matrix {
	return kernel.Matrix{Data: cells[b.at:], Rows: b.size, Cols: b.size, Stride: b.size + len(b.near)}
}

func (b *block) edge(cells []float64, i int) []float64 {
	return cells[b.at+i*(b.size+len(b.near))+b.size:][:len(b.near)]
}

// newBordered takes the size of each block, and the indices of the tail that it meets.
func newBordered(sizes []int, near [][]int32, tail int) *Bordered {
	m := &Bordered{Tail: tail}
	for i, size := range sizes {
		m.blocks = append(m.blocks, block{m.Size, size, m.Cells, near[i]})
		m.blockOf = append(m.blockOf, slices.Repeat([]int32{int32(i)}, size)...)
		m.Size, m.Cells = m.Size+size, m.Cells+size*(size+len(near[i]))
	}
	m.tailAt = m.Cells
	m.Size, m.Cells = m.Size+tail, m.Cells+tail*m.stride()
	return m
}

// stride is an odd number of cache lines, so that rows do not collide.
func (m *Bordered) stride() int { return (m.Tail+7)&^7 | 8 }

func (m *Bordered) tail(cells []float64) kernel.Matrix {
	return kernel.Matrix{Data: cells[m.tailAt:m.Cells], Rows: m.Tail, Cols: m.Tail, Stride: m.stride()}
}

// Cell returns the place of an entry, which must be within the shape.
func (m *Bordered) Cell(i, j int) int {
	low, high, head := min(i, j), max(i, j), m.Size-m.Tail
	if low >= head {
		return m.tailAt + (high-head)*m.stride() + low - head
	}
	b := &m.blocks[m.blockOf[low]]
	width := b.size + len(b.near)
	if high < head {
		return b.at + (high-b.first)*width + low - b.first
	}
	k, _ := slices.BinarySearch(b.near, int32(high-head))
	return b.at + (low-b.first)*width + b.size + k
}

// Factor overwrites cells with the Cholesky factor, and returns the logarithm of its determinant, or NaN if there is none.
func (m *Bordered) Factor(cells []float64) float64 {
	logarithm, product, tail := 0.0, 1.0, m.tail(cells)
	multiply := func(l kernel.Matrix) {
		const large = 1e100
		for i := range l.Rows {
			if product *= l.Data[i*l.Stride+i]; product > large || product < 1/large {
				logarithm, product = logarithm+math.Log(product), 1
			}
		}
	}
	for k := range m.blocks {
		b := &m.blocks[k]
		l := b.of(cells)
		if !Cholesky(l) {
			return math.NaN()
		}
		multiply(l)
		for i := 0; i < b.size && len(b.near) > 0; i++ {
			edge, pivots := b.edge(cells, i), l.Row(i)
			for j := range i {
				subtractScaled(edge, b.edge(cells, j), pivots[j])
			}
			kernel.Affine(edge, edge, 1/pivots[i], 0)
			for p, index := range b.near {
				row, scale := tail.Row(int(index)), edge[p]
				for q, other := range b.near[:p+1] {
					row[other] -= scale * edge[q]
				}
			}
		}
	}
	if !cholesky(m.Until, tail) {
		return math.NaN()
	}
	multiply(tail)
	return logarithm + math.Log(product)
}

// Solve overwrites v with the inverse times v.
func (m *Bordered) Solve(factor, v []float64) {
	rest, tail := v[m.Size-m.Tail:m.Size], m.tail(factor)
	for k := range m.blocks {
		b := &m.blocks[k]
		own := v[b.first:][:b.size]
		forward(own, b.of(factor), 0)
		for i, y := range own {
			for p, entry := range b.edge(factor, i) {
				rest[b.near[p]] -= entry * y
			}
		}
	}
	for i := range rest {
		rest[i] = (rest[i] - kernel.Dot(tail.Row(i)[:i], rest[:i])) / tail.Row(i)[i]
	}
	m.Colour(factor, v)
}

// Colour overwrites v with L⁻ᵀv, which turns standard normal numbers into ones whose covariance is the inverse.
func (m *Bordered) Colour(factor, v []float64) {
	rest := v[m.Size-m.Tail : m.Size]
	backward(rest, m.tail(factor))
	for k := range m.blocks {
		b := &m.blocks[k]
		own := v[b.first:][:b.size]
		for i := range own {
			for p, entry := range b.edge(factor, i) {
				own[i] -= entry * rest[b.near[p]]
			}
		}
		backward(own, b.of(factor))
	}
}

// Invert fills in the entries of the inverse that are within the shape. Scratch grows as it needs to.
func (m *Bordered) Invert(inverse, factor []float64, scratch *[]float64) {
	room := func(count int) []float64 {
		*scratch = slices.Grow((*scratch)[:0], count)[:count]
		clear(*scratch)
		return *scratch
	}
	tail := m.tail(inverse)
	if m.Tail > 0 {
		upper := tail
		upper.Data = room(len(tail.Data))
		invert(m.Until, tail, m.tail(factor), upper)
	}
	for k := range m.blocks {
		b := &m.blocks[k]
		l, own, width := b.of(factor), b.of(inverse), b.size+len(b.near)
		// Each row of gains is one of L⁻ᵀ, and then of that times the edge: how the index follows those of the tail.
		gains := kernel.Matrix{Data: room(b.size * width), Rows: b.size, Cols: width, Stride: width}
		for i := range b.size {
			gain, edge := gains.Row(i), b.edge(inverse, i)
			gain[i] = 1
			forward(gain[i:b.size], l, i)
			for j := i; j < b.size; j++ {
				subtractScaled(gain[b.size:], b.edge(factor, j), gain[j])
			}
			multiplySymmetric(edge, tail, b.near, gain[b.size:])
			for j := range i + 1 {
				sum, other := 0.0, gains.Row(j)
				for c := i; c < b.size; c++ {
					sum += gain[c] * other[c]
				}
				for p, entry := range edge {
					sum += entry * other[b.size+p]
				}
				own.Row(i)[j] = sum
			}
		}
	}
}

// multiplySymmetric sets dst to v times some rows and columns of a matrix, of which it reads the lower triangle.
func multiplySymmetric(dst []float64, m kernel.Matrix, pick []int32, v []float64) {
	for p, index := range pick {
		row := m.Row(int(index))
		sum := row[index] * v[p]
		for q, other := range pick[:p] {
			sum += row[other] * v[q]
			dst[q] += row[other] * v[p]
		}
		dst[p] = sum
	}
}
