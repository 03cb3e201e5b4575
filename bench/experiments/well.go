package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/theory"
)

// A well is ½(x − centre)² + height/(1 + sharpness·(x − bump)²): a bowl that a bump splits in two.
// Unlike a quartic, it meets both of the paper's assumptions everywhere.
type well struct{ centre, bump, height, sharpness float64 }

func (w well) at(x float64) (value, slope float64) {
	u, v := x-w.centre, x-w.bump
	r := 1 / (1 + w.sharpness*v*v)
	return u*u/2 + w.height*r, u - 2*w.height*w.sharpness*v*r*r
}

// ridge returns the well in one dimension. In two, it adds ½(y − x/2)², which bends the valley off the axes.
func (w well) ridge(grad, x []float64) float64 {
	value, slope := w.at(x[0])
	across := 0.0
	if len(x) == 2 {
		across = x[1] - x[0]/2
	}
	if grad != nil {
		copy(grad, []float64{slope - across/2, across})
	}
	return value + across*across/2
}

// constants returns an M, m and b that hold for ridge, by hand. The bowl's curvatures lie between low and high, the bump's
// within ±2·height·sharpness, and the rest of the gradient is no longer than push, so ⟨∇F, x⟩ ≥ low‖x‖² − push‖x‖.
func (w well) constants(dim int) theory.Problem {
	low, high := 1.0, 1.0
	if dim == 2 {
		low, high = (9-math.Sqrt(17))/8, (9+math.Sqrt(17))/8
	}
	push := math.Abs(w.centre) + 0.65*w.height*math.Sqrt(w.sharpness)
	return theory.Problem{N: 1, Dim: dim, Smoothness: high + 2*w.height*w.sharpness, Dissipation: low / 2, Offset: push * push / (2 * low)}
}

// gibbs returns E F under exp(−βF) by the trapezoid rule, which converges geometrically for such an integrand.
func (w well) gibbs(dim int, beta float64) float64 {
	const reach, spacing = 10, 0.025
	var mass, moment float64
	x, least := make([]float64, dim), w.minimum()
	var sweep func(axis int)
	sweep = func(axis int) {
		if axis == dim {
			f := w.ridge(nil, x)
			weight := math.Exp(-beta * (f - least))
			mass, moment = mass+weight, moment+weight*f
			return
		}
		for x[axis] = -reach; x[axis] < reach; x[axis] += spacing {
			sweep(axis + 1)
		}
	}
	sweep(0)
	return moment / mass
}

// minimum is F*, from a fine grid.
func (w well) minimum() float64 {
	least := math.Inf(1)
	for x := -5.0; x < 5; x += 1e-4 {
		value, _ := w.at(x)
		least = min(least, value)
	}
	return least
}

// A wellSum has the terms fᵢ(x) = Σⱼ (1 + aᵢ)·well(xⱼ) + bᵢxⱼ, where a and b have mean 0. So F is the same for every n,
// its Gibbs measure needs one quadrature, and a full gradient is quick to simulate though it counts as n.
type wellSum struct {
	well
	dim  int
	a, b []float64
}

// newWellSum gives a and b the standard deviations 1 and 4.
func newWellSum(w well, n, dim int) wellSum {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	draw := func(sd float64) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		mean, actual := stat.PopMeanStdDev(values, nil)
		for i, v := range values {
			values[i] = (v - mean) * sd / actual
		}
		return values
	}
	return wellSum{w, dim, draw(1), draw(4)}
}

func (s wellSum) Size() (n, dim int) { return len(s.a), s.dim }

func (s wellSum) NewEvaluator() langevin.Evaluator { return &wellBatch{sum: s} }

type wellBatch struct {
	sum  wellSum
	a, b float64 // means over the batch
}

func (e *wellBatch) Select(rows langevin.Rows) {
	e.a, e.b = 0, 0
	if count := rows.Len(); count < len(e.sum.a) {
		for i := range count {
			e.a, e.b = e.a+e.sum.a[rows.At(i)], e.b+e.sum.b[rows.At(i)]
		}
		e.a, e.b = e.a/float64(count), e.b/float64(count)
	}
}

func (e *wellBatch) Eval(grad, x []float64) (total float64, _ error) {
	for j, v := range x {
		value, slope := e.sum.at(v)
		total += (1+e.a)*value + e.b*v
		if grad != nil {
			grad[j] = (1+e.a)*slope + e.b
		}
	}
	return total, nil
}
