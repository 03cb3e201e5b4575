package landscape

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// A denseDescent serves a nested objective, which spares no work of its own to save an evaluation.
type denseDescent struct {
	*local.SQP
	*objective.Nested
	bounds *region.Region
	axes   [][]float64 // that it sets out with, unless the objective has better ones
	// A chain comes back to where it last came to rest, and to the lowest such place.
	last, lowest rest
}

type rest struct {
	x []float64
	local.Outcome
}

func (l *Landscape) newDenseDescent(d *LBFGS, form *objective.Form, units []float64) *denseDescent {
	dense := &denseDescent{Nested: form.Nested, bounds: l.Bounds, axes: l.Bounds.NewFace().Basis()}
	dense.SQP = local.NewSQP(d.Eval, nil, l.Bounds)
	if d.Edge != nil {
		dense.SQP = local.NewSQP(d.Eval, d.Edge, l.Bounds)
	}
	for _, axis := range dense.axes {
		kernel.Affine(axis, axis, units[Involved(axis)[0]]/math.Sqrt(l.Size), 0)
	}
	return dense
}

// descendDensely goes on until the objective knows of no way out. Its accuracy is the objective's, whatever the goal.
func (d *LBFGS) descendDensely(x []float64, goal local.Goal) local.Outcome {
	const rounds, slack, absolute = 6, 10, 1e30 // the last is a floor above any F
	dense, grad := d.dense, d.Gradient()
	for _, known := range [...]rest{dense.last, dense.lowest} {
		if slices.Equal(x, known.x) && !known.Abandoned {
			d.Eval(grad, x)
			return known.Outcome
		}
	}
	dense.Stop, dense.Floor, goal.Tolerance = d.Stop, absolute, dense.Accuracy/absolute
	descend := func(x []float64, axes [][]float64) local.Outcome {
		if d.Edge != nil {
			d.Edge.Restore(x)
		}
		if axes == nil {
			axes = Normalised(d.Eval, dense.axes, x, dense.bounds)
		}
		dense.SetAxes(cloned(axes))
		return dense.Descend(x, grad, goal)
	}
	outcome := descend(x, dense.Axes)
	for round := 0; round < rounds && kernel.IsFinite(outcome.F) && !outcome.Abandoned && (d.Stop == nil || !d.Stop()); round++ {
		trial := slices.Clone(x)
		if !d.Sum.Unstick(trial) && outcome.Converged {
			break
		}
		if !outcome.Converged { // rounding along a constraint can keep it from the finest accuracy
			const negligible = 1e-5 // in the sum
			goal.Tolerance = max(dense.Accuracy, negligible/float64(d.Sum.Rows().Count)) / absolute
		}
		unstuck := slices.Clone(trial)
		next := descend(trial, nil)
		if next.F < outcome.F-slack*dense.Accuracy {
			copy(x, trial)
			outcome = next
			continue
		}
		// It is all one minimum. A point that was put on a bound stays there, from which a descent may drift.
		if level := outcome.F + slack*dense.Accuracy; d.Eval(nil, unstuck) <= level {
			copy(x, unstuck)
		} else if next.F <= level {
			copy(x, trial)
		}
		outcome.F, outcome.Converged = d.Eval(grad, x), outcome.Converged || next.Converged
		break
	}
	d.Evaluations.Add(dense.Tally)
	dense.Tally, dense.last = (local.Tally{}), (rest{slices.Clone(x), outcome})
	if dense.lowest.x == nil || outcome.F < dense.lowest.F {
		dense.lowest = dense.last
	}
	if d.Watch != nil {
		d.Watch(x, outcome.F)
	}
	return outcome
}

func cloned(axes [][]float64) (copies [][]float64) {
	for _, axis := range axes {
		copies = append(copies, slices.Clone(axis))
	}
	return copies
}

// Normalised returns some directions, stretched so that the curvature of f along each is about 1 at x.
func Normalised(f func(grad, x []float64) float64, directions [][]float64, x []float64, bounds *region.Region) (axes [][]float64) {
	const tries, slack, mostChange, mostGrowth, probe = 5, 3, 100, 1e3, 0.02
	centre, grad, point := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	axes = cloned(directions)
	if !kernel.IsFinite(f(centre, x)) {
		return axes
	}
	// curvature looks to either side, since a bound or a constraint may close one.
	curvature := func(axis []float64) float64 {
		downhill := math.Copysign(probe, -kernel.Dot(axis, centre))
		for _, step := range [...]float64{downhill, -downhill} {
			kernel.AddScaled(point, axis, step, x)
			if bounds.Outside(point) < 0 && kernel.IsFinite(f(grad, point)+kernel.Sum(grad)) {
				return math.Abs((kernel.Dot(grad, axis) - kernel.Dot(centre, axis)) / step)
			}
		}
		return math.Inf(1)
	}
	for k, axis := range axes {
		growth := 1.0
		for try := range tries {
			found := curvature(axis)
			if found == 0 || math.IsInf(found, 1) && try == tries-1 { // as where it leaves an equation
				copy(axis, directions[k])
				break
			}
			stretch := min(max(1/math.Sqrt(found), 1.0/mostChange), mostChange, mostGrowth/growth)
			growth *= stretch
			kernel.Affine(axis, axis, stretch, 0)
			if stretch < slack && stretch > 1.0/slack {
				break
			}
		}
	}
	return axes
}
