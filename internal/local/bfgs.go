package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// DescendDense descends from x, in place, by BFGS with the whole inverse Hessian. Unlike a limited memory, that
// learns the directions across kinks, and converges on a minimum that lies on them (Lewis and Overton, 2013).
// It must not start on one. Size is that of a change in F over one unit.
func (d *LBFGS) DescendDense(x []float64, size float64, goal Goal) Outcome {
	const calmSteps, perCoordinate = 6, 2 // in a row that together gain nothing worthwhile, which end the descent
	f := d.evaluate(d.grad, x)
	if !kernel.IsFinite(f) {
		return failed
	}
	inverse := make([][]float64, len(x))
	for i, unit := range d.units {
		inverse[i] = make([]float64, len(x))
		inverse[i][i] = unit * unit / size
	}
	change, earlier, calm := make([]float64, len(x)), f, 0
	for step := 0; step < goal.Steps && (d.Stop == nil || !d.Stop()); step++ {
		d.Steps++
		d.Work += denseStepCost(len(x))
		d.face.Find(x, d.grad)
		kernel.Affine(d.scratch, d.grad, -1, 0)
		d.face.Restrict(d.scratch)
		multiply(d.direction, inverse, d.scratch)
		d.face.Restrict(d.direction)
		next := d.bisect(x, f)
		if !(next < f) {
			return Outcome{F: f, Converged: true}
		}
		kernel.Sub(d.direction, d.trial, x)
		kernel.Sub(change, d.trialGrad, d.grad)
		d.face.Restrict(change)
		updateInverse(inverse, d.direction, change, d.scratch)
		copy(x, d.trial)
		d.grad, d.trialGrad, f = d.trialGrad, d.grad, next
		calm++
		if earlier-f > goal.Tolerance*max(math.Abs(f), d.Floor) {
			earlier, calm = f, 0
		}
		if calm >= calmSteps+perCoordinate*len(x) {
			return Outcome{F: f, Converged: true}
		}
	}
	return Outcome{F: f}
}

// denseStepCost estimates the nanoseconds of a step, besides those of evaluation.
func denseStepCost(dim int) float64 {
	const passes, perRow, perCell = 4, 10, 0.15
	return callCost + passes*float64(dim)*(perRow+perCell*float64(dim))
}

// bisect is lineSearch for kinks, where a parabola misleads and the bracket must be free to close.
func (d *LBFGS) bisect(x []float64, f float64) float64 {
	const (
		tries, halvings     = 60, 4 // after which it shrinks faster
		decrease, curvature = 1e-4, 0.5
		growth, fastShrink  = 2, 0.125
		invisible           = 1e-17 // a gain, as a share of F
	)
	at := func(length float64) float64 {
		kernel.AddScaled(d.trial, d.direction, length, x)
		d.bounds.Project(d.trial)
		return d.evaluate(d.trialGrad, d.trial)
	}
	slope := kernel.Dot(d.grad, d.direction)
	short, long, length := 0.0, math.Inf(1), 1.0
	for try := 0; try < tries && -(long-short)*slope > invisible*math.Abs(f); try++ {
		next := at(length)
		kernel.Sub(d.scratch, d.trial, x)
		expected := min(kernel.Dot(d.grad, d.scratch), 0)
		switch {
		case !(next < f+decrease*expected):
			long = length
		case kernel.Dot(d.trialGrad, d.scratch) < curvature*expected && expected < 0.5*length*slope:
			short = length
		default:
			return next
		}
		switch {
		case math.IsInf(long, 1):
			length *= growth
		case short == 0 && try >= halvings:
			length *= fastShrink
		default:
			length = (short + long) / 2
		}
		if slices.Equal(d.trial, x) || d.Stop != nil && d.Stop() {
			break
		}
	}
	if short > 0 {
		return at(short)
	}
	return f
}

func multiply(dst []float64, matrix [][]float64, v []float64) {
	for i, row := range matrix {
		dst[i] = kernel.Dot(row, v)
	}
}

// updateInverse makes the inverse Hessian take a change in the gradient to its step.
func updateInverse(inverse [][]float64, step, change, image []float64) {
	curvature := kernel.Dot(step, change)
	multiply(image, inverse, change)
	along := (1 + kernel.Dot(change, image)/curvature) / curvature
	if !(curvature > 0) || !kernel.IsFinite(along) {
		return
	}
	for i, row := range inverse {
		kernel.AddScaled(row, step, along*step[i]-image[i]/curvature, row)
		kernel.AddScaled(row, image, -step[i]/curvature, row)
	}
}
