// Package assess judges a minimum: its curvature, its profiles, its symmetries, and whether it is one at all.
package assess

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
)

// Curvature is the Hessian of F along the directions in which x is free, by its principal axes.
type Curvature struct {
	// Axes have unit length once each free direction is scaled to unit curvature.
	Axes [][]float64
	// Values is the curvature along each; 0 where it is lost in rounding.
	Values []float64
}

// Triangle reduces tall columns, given a part at a time, to the triangle R with the same Gram matrix, but without squaring their condition.
type Triangle struct {
	r    [][]float64 // by column
	work [][]float64
}

// Add takes in more rows, given as one row of part for each column.
func (t *Triangle) Add(part [][]float64) {
	k := len(part)
	for len(t.r) < k {
		t.r, t.work = append(t.r, make([]float64, k)), append(t.work, nil)
	}
	for j, column := range part {
		t.work[j] = append(append(t.work[j][:0], column...), t.r[j]...)
	}
	for j, column := range t.work {
		clear(t.r[j])
		linalg.Orthogonalise(column, t.work[:j], 1, t.r[j])
		length := kernel.Norm(column)
		t.r[j][j] = length
		if length > 0 {
			kernel.Affine(column, column, 1/length, 0)
		}
	}
}

// Columns returns R.
func (t *Triangle) Columns() [][]float64 { return t.r }

// OfResiduals returns weight·JᵀJ, given any columns with the Gram matrix of J's along basis. It returns nil if they are not finite.
func OfResiduals(columns, basis [][]float64, weight float64) *Curvature {
	// Columns of the Jacobian are exact to a few roundings, more after cancellation.
	const flat = 1e-11
	k := len(basis)
	scales, scaled := make([]float64, k), mat.NewDense(k, k, nil)
	for j, column := range columns {
		length := kernel.Norm(column)
		if length-length != 0 {
			return nil
		}
		scales[j] = 1
		if length > 0 {
			scales[j] = 1 / (length * math.Sqrt(weight))
			for i, entry := range column {
				scaled.Set(i, j, entry/length)
			}
		}
	}
	var svd mat.SVD
	var vectors mat.Dense
	if !svd.Factorize(scaled, mat.SVDThinV) {
		return nil
	}
	svd.VTo(&vectors)
	values := svd.Values(nil)
	for i, v := range values {
		values[i] = v * v
		if v < flat {
			values[i] = 0
		}
	}
	return assemble(values, &vectors, basis, scales)
}

// ofMatrix also reports whether F seems to fall steeply along some axis. At a minimum it does so only if differences have straddled a kink.
func ofMatrix(hessian *mat.Dense, basis [][]float64) (_ *Curvature, isBroken bool) {
	const steepFall = -0.01
	k := len(basis)
	scales, scaled := make([]float64, k), mat.NewSymDense(k, nil)
	for i := range scales {
		if scales[i] = 1 / math.Sqrt(hessian.At(i, i)); scales[i]-scales[i] != 0 {
			scales[i] = 1
		}
	}
	// The two halves differ by the error of the differences, which is what a curvature must stand out from.
	flat := 1e-9
	for i := range k {
		for j := i; j < k; j++ {
			upper, lower := hessian.At(i, j)*scales[i]*scales[j], hessian.At(j, i)*scales[i]*scales[j]
			if hessian.At(i, i) > 0 && hessian.At(j, j) > 0 {
				scaled.SetSym(i, j, (upper+lower)/2)
				flat = max(flat, min(10*math.Abs(upper-lower), 1e-5))
			}
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(scaled, true) {
		return nil, false
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	isBroken = values[0] < steepFall
	flat = max(flat, -3*values[0]) // what is left of the gradient bends a flat valley either way
	for i, v := range values {
		if v < min(flat, 1e-3) {
			values[i] = 0
		}
	}
	return assemble(values, &vectors, basis, scales), isBroken
}

func assemble(values []float64, vectors *mat.Dense, basis [][]float64, scales []float64) *Curvature {
	c := &Curvature{Values: values}
	for i := range values {
		axis := make([]float64, len(basis[0]))
		for j, direction := range basis {
			kernel.AddScaled(axis, direction, vectors.At(j, i)*scales[j], axis)
		}
		c.Axes = append(c.Axes, axis)
	}
	return c
}

// Rank counts the axes that are not flat.
func (c *Curvature) Rank() (rank int) {
	for _, value := range c.Values {
		if value > 0 {
			rank++
		}
	}
	return rank
}

// Solve sets dst to the inverse Hessian times v, leaving out the flat axes.
func (c *Curvature) Solve(dst, v []float64) {
	clear(dst)
	for i, axis := range c.Axes {
		if c.Values[i] > 0 {
			kernel.AddScaled(dst, axis, kernel.Dot(axis, v)/c.Values[i], dst)
		}
	}
}

// Root returns u with u·u equal to gᵀH⁻¹g, and reports whether the quantity whose gradient is g stays still along the flat axes.
func (c *Curvature) Root(g []float64) (u []float64, determined bool) {
	const still = 1e-4
	u = make([]float64, len(c.Axes))
	var flat, gross float64
	sparse := linalg.Sparsen(g)
	for i, axis := range c.Axes {
		for k, j := range sparse.Slots {
			u[i] += sparse.Slopes[k] * axis[j]
			gross = max(gross, math.Abs(sparse.Slopes[k]*axis[j]))
		}
		if c.Values[i] > 0 {
			u[i] /= math.Sqrt(c.Values[i])
		} else {
			flat, u[i] = max(flat, math.Abs(u[i])), 0
		}
	}
	return u, flat <= still*gross
}
