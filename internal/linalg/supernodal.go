package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
)

// Supernodal is the shape of a sparse symmetric matrix, and of its Cholesky factor. The indices come in supernodes,
// each of which is dense, and meets some later indices. The cells lie in a slice that the caller keeps,
// and the factor and the inverse each fill one of the same shape.
type Supernodal struct {
	// Size counts the indices, and Cells the length of a slice.
	Size, Cells int
	// Products counts those of a factorisation.
	Products float64
	// Until, unless nil, abandons the work on a large matrix when it ends.
	Until context.Context

	nodes  []supernode
	nodeOf []int32 // by index
}

// A supernode has a row of cells for each of its indices: its own square, of which the lower triangle counts, and then the indices that it meets.
type supernode struct {
	first, size, at, stride int
	near                    []int32 // ascending
	targets                 []target
}

// A target is a later supernode that has the indices near[from:to]. Places has the cell in its rows of each of near[from:].
type target struct {
	node     *supernode
	from, to int
	places   []int32
}

// wideNode is the size from which products of matrices serve a supernode better than its rows one by one.
const wideNode = 6

func (s *supernode) square(cells []float64) kernel.Matrix {
	return kernel.Matrix{Data: cells[s.at:], Rows: s.size, Cols: s.size, Stride: s.stride}
}

func (s *supernode) edge(cells []float64) kernel.Matrix {
	return kernel.Matrix{Data: cells[s.at+s.size:], Rows: s.size, Cols: len(s.near), Stride: s.stride}
}

// place returns where an index comes in a row.
func (s *supernode) place(index int32) int32 {
	if int(index) < s.first+s.size {
		return index - int32(s.first)
	}
	k, _ := slices.BinarySearch(s.near, index)
	return int32(s.size + k)
}

// newSupernodal takes the size of each supernode, and the later indices that it meets, fill included.
func newSupernodal(sizes []int, near [][]int32) *Supernodal {
	m := new(Supernodal)
	for i, size := range sizes {
		s := supernode{first: m.Size, size: size, at: m.Cells, stride: size + len(near[i]), near: near[i]}
		if size > panel { // an odd number of cache lines, so that rows do not collide
			s.stride = (s.stride+7)&^7 | 8
		}
		own, others := float64(size), float64(len(s.near))
		m.Products += own * (own*own/3 + own*others + others*others) / 2
		m.nodes, m.nodeOf = append(m.nodes, s), append(m.nodeOf, slices.Repeat([]int32{int32(i)}, size)...)
		m.Size, m.Cells = m.Size+size, m.Cells+size*s.stride
	}
	for i := range m.nodes {
		m.findTargets(&m.nodes[i])
	}
	return m
}

func (m *Supernodal) findTargets(s *supernode) {
	for from := 0; from < len(s.near); {
		t := target{node: &m.nodes[m.nodeOf[s.near[from]]], from: from, to: from}
		for _, index := range s.near[from:] {
			t.places = append(t.places, t.node.place(index))
			if int(index) < t.node.first+t.node.size {
				t.to++
			}
		}
		s.targets, from = append(s.targets, t), t.to
	}
}

// IsDense reports whether it is one supernode.
func (m *Supernodal) IsDense() bool { return len(m.nodes) == 1 }

// Cell returns the place of an entry, which must be within the shape.
func (m *Supernodal) Cell(i, j int) int {
	low, high := min(i, j), max(i, j)
	s := &m.nodes[m.nodeOf[low]]
	if high < s.first+s.size {
		return s.at + (high-s.first)*s.stride + low - s.first
	}
	return s.at + (low-s.first)*s.stride + int(s.place(int32(high)))
}

// among visits the entries between the indices that a supernode meets, each once. Those of near[p] with near[from:] are at some places in a row.
func (s *supernode) among(cells []float64, visit func(p, from int, row []float64, places []int32)) {
	for _, t := range s.targets {
		for p := t.from; p < t.to; p++ {
			row := cells[t.node.at+int(t.places[p-t.from])*t.node.stride:]
			visit(p, t.from, row, t.places[:p+1-t.from])
			if t.to < len(s.near) {
				visit(p, t.to, row, t.places[t.to-t.from:])
			}
		}
	}
}

// Factor overwrites cells with the Cholesky factor, and returns the logarithm of its determinant, or NaN if there is none.
func (m *Supernodal) Factor(cells []float64) float64 {
	const large = 1e100
	logarithm, product := 0.0, 1.0
	var scratch []float64
	for k := range m.nodes {
		s := &m.nodes[k]
		l := s.square(cells)
		if !CholeskyUntil(m.Until, l) {
			return math.NaN()
		}
		for i := range s.size {
			if product *= l.Data[i*l.Stride+i]; product > large || product < 1/large {
				logarithm, product = logarithm+math.Log(product), 1
			}
		}
		if len(s.near) > 0 {
			forwardRows(s.edge(cells), l)
			m.eliminate(s, cells, &scratch)
		}
	}
	return logarithm + math.Log(product)
}

// eliminate takes the product of a supernode's edge with itself from the later entries.
func (m *Supernodal) eliminate(s *supernode, cells []float64, scratch *[]float64) {
	edge := s.edge(cells)
	if s.size < wideNode {
		for i := range s.size {
			v := edge.Row(i)
			s.among(cells, func(p, from int, row []float64, places []int32) { subtractAt(row, places, v[from:], v[p]) })
		}
		return
	}
	halt.Check(m.Until)
	width := len(s.near)
	room := zeros(scratch, width*(width+s.size))
	columns, products := packed(room, width, s.size), packed(room[width*s.size:], width, width)
	kernel.Transpose(columns, edge, nil)
	kernel.Dots(products, columns, columns)
	s.among(cells, func(p, from int, row []float64, places []int32) { subtractAt(row, places, products.Row(p)[from:], 1) })
}

func subtractAt(dst []float64, places []int32, v []float64, scale float64) {
	v = v[:len(places)]
	for k, place := range places {
		dst[place] -= scale * v[k]
	}
}

// Solve overwrites v with the inverse times v.
func (m *Supernodal) Solve(factor, v []float64) {
	for k := range m.nodes {
		s := &m.nodes[k]
		own := v[s.first:][:s.size]
		Forward(own, s.square(factor))
		for i := 0; i < s.size && len(s.near) > 0; i++ {
			subtractAt(v, s.near, s.edge(factor).Row(i), own[i])
		}
	}
	m.Colour(factor, v)
}

// Colour overwrites v with L⁻ᵀv, which turns standard normal numbers into ones whose covariance is the inverse.
func (m *Supernodal) Colour(factor, v []float64) {
	for k := len(m.nodes) - 1; k >= 0; k-- {
		s := &m.nodes[k]
		own := v[s.first:][:s.size]
		for i := 0; i < s.size && len(s.near) > 0; i++ {
			for p, entry := range s.edge(factor).Row(i) {
				own[i] -= entry * v[s.near[p]]
			}
		}
		Backward(own, s.square(factor))
	}
}

// Invert fills in the entries of the inverse that are within the shape, by Takahashi's recurrence. Scratch grows as it needs to.
func (m *Supernodal) Invert(inverse, factor []float64, scratch *[]float64) {
	for k := len(m.nodes) - 1; k >= 0; k-- {
		s := &m.nodes[k]
		l, own := s.square(factor), s.square(inverse)
		invert(m.Until, own, l, scratch)
		if len(s.near) == 0 {
			continue
		}
		// Each row of gains is how one index follows those that it meets.
		width, edge := len(s.near), s.edge(inverse)
		room := zeros(scratch, s.size*(width+s.size)+s.wide(width*width))
		gains, rest := packed(room, s.size, width), packed(room[s.size*width:], s.size, s.size)
		for i := range s.size {
			kernel.Affine(gains.Row(i), s.edge(factor).Row(i), -1, 0)
		}
		backwardRows(gains, l)
		s.multiplyLater(edge, gains, inverse, room[s.size*(width+s.size):])
		kernel.Dots(rest, edge, gains)
		for i := range s.size {
			subtractScaled(own.Row(i)[:i+1], rest.Row(i), -1)
		}
	}
}

// wide returns a count if the supernode is so, and else 0.
func (s *supernode) wide(count int) int {
	if s.size < wideNode {
		return 0
	}
	return count
}

// multiplyLater sets dst to some rows times the entries between the indices that a supernode meets. A wide one gathers those in room.
func (s *supernode) multiplyLater(dst, rows kernel.Matrix, cells, room []float64) {
	if s.size >= wideNode {
		later := packed(room, len(s.near), len(s.near))
		s.among(cells, func(p, from int, row []float64, places []int32) {
			for k, place := range places {
				later.Row(p)[from+k], later.Row(from + k)[p] = row[place], row[place]
			}
		})
		kernel.Product(dst, rows, later, nil)
		return
	}
	for i := range s.size {
		sums, v := dst.Row(i), rows.Row(i)
		clear(sums)
		s.among(cells, func(p, from int, row []float64, places []int32) {
			others, values, own, sum := sums[from:][:len(places)], v[from:][:len(places)], v[p], 0.0
			for k, place := range places {
				sum += row[place] * values[k]
				others[k] += row[place] * own
			}
			if last := len(places) - 1; from+last == p { // the diagonal has been counted twice
				sum -= row[places[last]] * own
			}
			sums[p] += sum
		})
	}
}
