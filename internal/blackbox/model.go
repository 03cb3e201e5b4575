package blackbox

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A quadratic is g·u + uᵀHu/2.
type quadratic struct {
	g []float64
	h *mat.SymDense
}

func newQuadratic(dim int) quadratic {
	return quadratic{make([]float64, dim), mat.NewSymDense(dim, nil)}
}

func asVector(v []float64) *mat.VecDense { return mat.NewVecDense(len(v), v) }

func (q quadratic) at(u []float64) float64 {
	return floats.Dot(q.g, u) + mat.Inner(asVector(u), q.h, asVector(u))/2
}

// An interpolation gives the quadratic through some points whose Hessian changes least, as in Powell's NEWUOA (2006).
type interpolation struct {
	// offsets are from the centre, in radii.
	offsets [][]float64
	system  mat.Dense
	factor  mat.LU
}

// basis returns the row that a point at u would have in the system.
func (in *interpolation) basis(u []float64) []float64 {
	row := make([]float64, 0, len(in.offsets)+1+len(u))
	for _, offset := range in.offsets {
		product := floats.Dot(offset, u)
		row = append(row, product*product/2)
	}
	return append(append(row, 1), u...)
}

func (in *interpolation) prepare(offsets [][]float64) {
	const ridge = 1e-14 // for points that nearly coincide, or all lie on one bound
	in.offsets = offsets
	size := len(offsets) + 1 + len(offsets[0])
	in.system.Reset()
	in.system.ReuseAs(size, size)
	for i, offset := range offsets {
		row := in.basis(offset)
		row[i] += ridge * (1 + row[i])
		in.system.SetRow(i, row)
		in.system.SetCol(i, row)
	}
	for i := len(offsets) + 1; i < size; i++ {
		in.system.Set(i, i, -ridge)
	}
	in.factor.Reset()
	in.factor.Factorize(&in.system)
}

func (in *interpolation) solve(right []float64) []float64 {
	solution := make([]float64, len(right))
	_ = in.factor.SolveVecTo(asVector(solution), false, asVector(right)) // a poor condition shows as a poor step
	return solution
}

// through returns the quadratic that has the values, but for a constant, and whose Hessian is nearest to that of another.
func (in *interpolation) through(values []float64, old quadratic) quadratic {
	count, q := len(values), newQuadratic(len(old.g))
	q.h.CopySym(old.h)
	gaps := make([]float64, count+1+len(q.g))
	for i, offset := range in.offsets {
		gaps[i] = values[i] - q.at(offset)
	}
	solution := in.solve(gaps)
	for i, offset := range in.offsets {
		q.h.SymRankOne(q.h, solution[i], asVector(offset))
	}
	q.g = solution[count+1:]
	return q
}

// minimum is Steihaug's step within the unit ball. A coordinate that meets one of its limits stays there.
func (q quadratic) minimum(lower, upper []float64) []float64 {
	const settled = 1e-20 // of the gradient's square
	dim := len(q.g)
	u, slope, direction, bend := make([]float64, dim), slices.Clone(q.g), make([]float64, dim), make([]float64, dim)
	free := slices.Repeat([]float64{1}, dim)
	for first, last, turn := 0.0, 0.0, 0; turn < 4*dim; turn++ {
		floats.Mul(slope, free)
		square := floats.Dot(slope, slope)
		if first = max(first, square); !(square > settled*first) {
			break
		}
		floats.Scale(square/last, direction)
		if last == 0 {
			clear(direction)
		}
		floats.Sub(direction, slope)
		asVector(bend).MulVec(q.h, asVector(direction))
		length, isLast, blocker := toSphere(u, direction), true, -1
		if curvature := floats.Dot(direction, bend); square < length*curvature {
			length, isLast = square/curvature, false
		}
		for i, d := range direction {
			if room := max((lower[i]-u[i])/d, (upper[i]-u[i])/d); d != 0 && room < length {
				length, isLast, blocker = room, false, i
			}
		}
		floats.AddScaled(u, length, direction)
		floats.AddScaled(slope, length, bend)
		last = square
		if blocker >= 0 {
			free[blocker], last = 0, 0
		} else if isLast {
			break
		}
	}
	return u
}

// toSphere is the multiple of a direction that takes u to the unit sphere.
func toSphere(u, direction []float64) float64 {
	along, square := floats.Dot(u, direction), floats.Dot(direction, direction)
	return (math.Sqrt(along*along+square*max(1-floats.Dot(u, u), 0)) - along) / square
}
