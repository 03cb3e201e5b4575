package cooling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// mostPolished is the most parameters for which a Hessian is worth forming.
const mostPolished = 400

// Polish descends on all the rows from where Cool ended, at F = f. It does so along the axes of
// a sample's Hessian, and so needs few passes unless the minimum is one of countless that are alike.
func (c *Chain) Polish(x []float64, f float64) local.Outcome {
	const rounds = 4 // each with fresh axes
	outcome := c.descend(x, f)
	for round := 1; round < rounds && !c.Redundant && f-outcome.F > c.MarginOn(c.N, f)*float64(c.Dim); round++ {
		f = outcome.F
		outcome = c.descend(x, f)
	}
	return outcome
}

func (c *Chain) descend(x []float64, f float64) local.Outcome {
	const (
		steps    = 30
		ofMargin = 1e-4 // the gain that is not worth a step
	)
	if c.Dim > mostPolished || c.Stop() || !kernel.IsFinite(f) {
		return local.Outcome{F: f}
	}
	axes := c.axesAt(x)
	if axes.Rows == 0 {
		return local.Outcome{F: f}
	}
	from, slope, margin := slices.Clone(x), make([]float64, c.Dim), c.MarginOn(c.N, f)
	place := func(u []float64) {
		copy(x, from)
		for j, along := range u {
			kernel.AddScaled(x, axes.Row(j), along, x)
		}
		c.Bounds.Project(x)
	}
	eval := func(grad, u []float64) float64 {
		place(u)
		if grad == nil {
			return c.eval(c.all, nil, x)
		}
		value := c.eval(c.all, slope, x)
		c.release(slope, x)
		kernel.RowDots(grad, axes, nil, slope)
		return value
	}
	everywhere, _ := region.New(objective.Bounds{}, axes.Rows) // which cannot be at odds
	u := make([]float64, axes.Rows)
	descent := local.NewLBFGS(eval, everywhere, slices.Repeat([]float64{1}, axes.Rows), steps)
	descent.Stop, descent.Floor = c.Stop, margin
	outcome := descent.Descend(u, local.To(ofMargin*margin/max(math.Abs(f), margin), steps))
	place(u)
	return outcome
}

// release clears the slopes that press a coordinate against its bound.
func (c *Chain) release(slope, x []float64) {
	for i, v := range x {
		if v <= c.Bounds.Lower[i] && slope[i] > 0 || v >= c.Bounds.Upper[i] && slope[i] < 0 {
			slope[i] = 0
		}
	}
}

// axesAt returns, in its rows, directions within the bounds along which a sample's curvature is about 1. It has none if that is not finite.
func (c *Chain) axesAt(x []float64) (axes kernel.Matrix) {
	const (
		nudge     = 1e-5 // of a unit
		leastUnit = 1e-3 // of a value
		flatten   = 1e-6 // of the greatest curvature, below which no axis is stretched
	)
	face := c.Bounds.NewFace()
	face.Find(x, make([]float64, c.Dim))
	basis := face.Basis()
	if len(basis) == 0 {
		return axes
	}
	rows := c.sum.Pick(c.Rows)
	centre, point, change := make([]float64, c.Dim), make([]float64, c.Dim), make([]float64, c.Dim)
	c.evalBy(rows.Eval, c.Rows.Count, centre, x)
	for _, direction := range basis {
		first := slices.IndexFunc(direction, func(v float64) bool { return v != 0 })
		kernel.Affine(direction, direction, max(c.Units[first], leastUnit*math.Abs(x[first])), 0)
	}
	hessian := mat.NewSymDense(len(basis), nil)
	for j, direction := range basis {
		kernel.AddScaled(point, direction, nudge, x)
		if !kernel.IsFinite(c.evalBy(rows.Eval, c.Rows.Count, change, point)+kernel.Sum(change)) || c.Stop() {
			return axes
		}
		kernel.Combine(change, change, 1/nudge, centre, -1/nudge)
		for i, other := range basis[:j+1] {
			hessian.SetSym(i, j, kernel.Dot(change, other))
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(hessian, true) {
		return axes
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	// Chance bends a sample either way, so its most negative curvature shows how little can be trusted.
	least := max(flatten*values[len(values)-1], -values[0])
	axes = kernel.Matrix{Data: make([]float64, len(basis)*c.Dim), Rows: len(basis), Cols: c.Dim, Stride: c.Dim}
	for k, value := range values {
		for j, direction := range basis {
			kernel.AddScaled(axes.Row(k), direction, vectors.At(j, k)/math.Sqrt(max(value, least)), axes.Row(k))
		}
	}
	return axes
}
