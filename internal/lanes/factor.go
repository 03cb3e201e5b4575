package lanes

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A triangle is the lower half of a symmetric matrix, row by row.
type triangle [][]graph.ID

func (t triangle) packed() []graph.ID { return slices.Concat(t...) }

func unpack(packed []graph.ID) (t triangle) {
	for len(packed) > 0 {
		length := len(t) + 1
		t, packed = append(t, packed[:length]), packed[length:]
	}
	return t
}

// Packed returns the place of an entry in a symmetric matrix that is stored as its lower half.
func Packed(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }

// An ldl is the factors L·D·Lᵀ of a matrix, as nodes of a graph.
type ldl struct {
	g       *graph.Graph
	lower   triangle
	inverse []graph.ID // of D
}

// The least pivot is a share of the diagonal entry, and never 0.
const (
	leastPivotShare = 1e-14
	leastPivot      = 1e-300
)

// factor takes a matrix with something added to its diagonal. Adding +Inf holds that coordinate still.
func factor(g *graph.Graph, matrix triangle, added []graph.ID) ldl {
	f := ldl{g: g}
	for i, row := range matrix {
		scaled, lower := slices.Clone(row[:i]), make([]graph.ID, i)
		pivot := g.Add(row[i], added[i])
		for j := range i {
			for k := range j {
				scaled[j] = g.Sub(scaled[j], g.Mul(scaled[k], f.lower[j][k]))
			}
			lower[j] = g.Mul(scaled[j], f.inverse[j])
			pivot = g.Sub(pivot, g.Mul(scaled[j], lower[j]))
		}
		pivot = g.Apply(graph.Max, pivot, g.Shift(leastPivot, g.Scale(leastPivotShare, row[i])))
		f.lower, f.inverse = append(f.lower, lower), append(f.inverse, g.Apply(graph.Recip, pivot))
	}
	return f
}

// hold returns what factor must add to keep a coordinate still where a condition is met.
func hold(g *graph.Graph, condition graph.ID) graph.ID {
	return g.Apply(graph.Select, condition, g.Const(math.Inf(1)), g.Const(0))
}

func zeros(g *graph.Graph, count int) []graph.ID { return slices.Repeat([]graph.ID{g.Const(0)}, count) }

// solve returns the inverse of the matrix times v, and the inner product of that with v.
func (f ldl) solve(v []graph.ID) (x []graph.ID, product graph.ID) {
	g, y := f.g, slices.Clone(v)
	x, product = make([]graph.ID, len(v)), g.Const(0)
	for i := range y {
		for j, l := range f.lower[i] {
			y[i] = g.Sub(y[i], g.Mul(l, y[j]))
		}
		x[i] = g.Mul(y[i], f.inverse[i])
		product = g.Add(product, g.Mul(x[i], y[i]))
	}
	for i := len(x) - 1; i >= 0; i-- {
		for j := i + 1; j < len(x); j++ {
			x[i] = g.Sub(x[i], g.Mul(f.lower[j][i], x[j]))
		}
	}
	return x, product
}

// invert returns the inverse of the matrix.
func (f ldl) invert() triangle {
	inverse := make(triangle, len(f.inverse))
	for j := range inverse {
		unit := zeros(f.g, len(inverse))
		unit[j] = f.g.Const(1)
		column, _ := f.solve(unit)
		for i := j; i < len(inverse); i++ {
			inverse[i] = append(inverse[i], column[i])
		}
	}
	return inverse
}

// quadratic returns vᵀ·t·v.
func (t triangle) quadratic(g *graph.Graph, v []graph.ID) graph.ID {
	sum := g.Const(0)
	for i, row := range t {
		along := g.Add(g.Scale(2, g.InnerProduct(row[:i], v)), g.Mul(row[i], v[i]))
		sum = g.Add(sum, g.Mul(v[i], along))
	}
	return sum
}
