package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/region"
)

// Constraints are conditions g(x) ≤ 0, in the coordinates of a descent.
type Constraints interface {
	// Equalities is how many of the first must be exactly 0.
	Equalities() int
	// Values returns every g, until the next call.
	Values(x []float64) []float64
	// Gradient overwrites grad with that of one g, and returns how far below 0 that must be for rounding not to break it.
	Gradient(grad []float64, i int, x []float64) (clearance float64)
}

// SQP is sequential quadratic programming with a dense BFGS metric. Every point at which it evaluates F
// meets the constraints, so it can follow the edge of F's domain. Of many constraints it looks only at those that a step breaks.
type SQP struct {
	Tally
	// Floor and Stop are as those of LBFGS.
	Floor float64
	Stop  func() bool

	eval        func(grad, x []float64) float64
	constraints Constraints
	bounds      *region.Region
	// axes are a root of the inverse Hessian. Steps are worked out as multiples of them, in which distance is Euclidean.
	axes [][]float64
	cuts []*cut
}

// A cut is a constraint or a bound, made linear at the present point.
type cut struct {
	linalg.HalfSpace
	index            int // of the constraint, or −1
	gradient         []float64
	value, clearance float64
}

type unconstrained struct{ Constraints }

func (unconstrained) Equalities() int            { return 0 }
func (unconstrained) Values([]float64) []float64 { return nil }

// NewSQP returns a solver for eval. The constraints may be nil.
func NewSQP(eval func(grad, x []float64) float64, constraints Constraints, bounds *region.Region) *SQP {
	if constraints == nil {
		constraints = unconstrained{}
	}
	return &SQP{eval: eval, constraints: constraints, bounds: bounds}
}

// SetAxes starts the metric afresh, from directions along which F has about unit curvature. It takes them over.
func (d *SQP) SetAxes(axes [][]float64) { d.axes, d.cuts = axes, nil }

// SetUnits starts the metric afresh, from a size for each coordinate's changes.
func (d *SQP) SetUnits(units []float64) {
	d.axes, d.cuts = d.bounds.NewFace().Basis(), nil
	for _, axis := range d.axes {
		unit := 0.0
		for i, v := range axis {
			unit = max(unit, math.Abs(v)*units[i])
		}
		kernel.Affine(axis, axis, unit, 0)
	}
}

// inAxes returns the slope of a gradient along each axis.
func (d *SQP) inAxes(grad []float64) []float64 {
	const callCost, cellCost = 30, 0.3
	slopes := make([]float64, len(d.axes))
	for j, axis := range d.axes {
		slopes[j] = kernel.Dot(axis, grad)
	}
	d.Work += float64(len(slopes)) * (callCost + cellCost*float64(len(grad)))
	return slopes
}

// stepFrom sets point to x plus a step along the axes.
func (d *SQP) stepFrom(point, x, step []float64) {
	clear(point)
	for j, axis := range d.axes {
		kernel.AddScaled(point, axis, step[j], point)
	}
	kernel.Add(point, point, x)
}

func (d *SQP) addCut(c *cut) {
	c.Normal, c.Limit = d.inAxes(c.gradient), c.room()
	d.cuts = append(d.cuts, c)
}

// room is how far a step may raise a cut's value.
func (c *cut) room() float64 {
	if c.Equal {
		return -c.value
	}
	return -c.value - c.clearance
}

func (d *SQP) newCut(i int, x []float64, value float64) *cut {
	c := &cut{index: i, gradient: make([]float64, len(x)), value: value}
	c.Equal, c.clearance = i < d.constraints.Equalities(), d.constraints.Gradient(c.gradient, i, x)
	return c
}

// linearise makes cuts at x of the bounds, the equalities, and the constraints that held the last step.
// It returns the constraints' values, and what their bending adds to the change in the Lagrangian's gradient.
func (d *SQP) linearise(x []float64) (values, bend []float64) {
	values, bend = slices.Clone(d.constraints.Values(x)), make([]float64, len(x))
	before := d.cuts
	d.cuts = nil
	for i := 0; before == nil && i < d.constraints.Equalities(); i++ {
		d.addCut(d.newCut(i, x, values[i]))
	}
	for _, old := range before {
		if old.index >= 0 && (old.Multiplier > 0 || old.Equal) {
			c := d.newCut(old.index, x, values[old.index])
			d.addCut(c)
			kernel.AddScaled(bend, c.gradient, old.Multiplier, bend)
			kernel.AddScaled(bend, old.gradient, -old.Multiplier, bend)
		}
	}
	bound := func(value float64, rising, falling int) {
		if math.IsInf(value, 0) {
			return
		}
		c := &cut{index: -1, gradient: make([]float64, len(x)), value: value}
		if rising >= 0 {
			c.gradient[rising] = 1
		}
		if falling >= 0 {
			c.gradient[falling] = -1
		}
		d.addCut(c)
	}
	for i, v := range x {
		bound(v-d.bounds.Upper[i], i, -1)
		bound(d.bounds.Lower[i]-v, -1, i)
	}
	for _, pair := range d.bounds.Ordered {
		bound(x[pair[0]]-x[pair[1]], pair[0], pair[1])
	}
	return values, bend
}

// project returns the step nearest to a wanted one that meets the constraints, whose values at x are given, and sets trial to its end.
// Each round adds the one that is most broken, and allows for the bending of those that it has. The step is nil if that fails.
func (d *SQP) project(trial, x, values, wanted []float64) []float64 {
	const spareRounds, cutCost = 12, 300
	for _, c := range d.cuts {
		c.Limit = c.room()
		if c.Equal {
			c.Normal = d.inAxes(c.gradient)
		}
	}
	copy(trial, x)
	lastMiss := math.Inf(1)
	for range spareRounds + 3*len(x) {
		step, spaces := slices.Clone(wanted), make([]*linalg.HalfSpace, len(d.cuts))
		for i, c := range d.cuts {
			spaces[i] = &c.HalfSpace
		}
		d.Work += cutCost * float64(1+len(spaces))
		if !linalg.Nearest(step, spaces) {
			return nil
		}
		d.stepFrom(trial, x, step)
		d.landOnBounds(trial)
		reached := d.constraints.Values(trial)
		worst := d.mostBroken(reached)
		if worst < 0 {
			return step
		}
		if !kernel.IsFinite(reached[worst]) {
			return nil
		}
		if worst < d.constraints.Equalities() {
			const converging = 0.3
			miss := math.Abs(reached[worst])
			if miss >= converging*lastMiss {
				return nil
			}
			lastMiss = miss
		}
		known := false
		for _, c := range d.cuts {
			known = known || c.index == worst
			switch {
			case c.Equal: // there is no going further, so Newton's method has to land on it
				c.Normal = d.inAxes(d.newCut(c.index, trial, 0).gradient)
				c.Limit = kernel.Dot(c.Normal, step) - reached[c.index]
			case c.index >= 0 && reached[c.index] > 0:
				// Going further than is needed ends the rounds, and costs less as the steps shrink.
				const further = 1.1
				c.Limit = kernel.Dot(c.Normal, step) - further*reached[c.index] - c.clearance
			}
		}
		if !known {
			d.addCut(d.newCut(worst, x, values[worst]))
		}
	}
	return nil
}

// landOnBounds puts x exactly on the bounds that held its step.
func (d *SQP) landOnBounds(x []float64) {
	for _, c := range d.cuts {
		if c.index >= 0 || c.Multiplier <= 0 {
			continue
		}
		switch rising, falling := slices.Index(c.gradient, 1), slices.Index(c.gradient, -1); {
		case falling < 0:
			x[rising] = d.bounds.Upper[rising]
		case rising < 0:
			x[falling] = d.bounds.Lower[falling]
		default:
			x[rising] = x[falling]
		}
	}
	d.bounds.Project(x)
}

// mostBroken returns the place of the value that is furthest out, or of a NaN, or else −1.
func (d *SQP) mostBroken(values []float64) int {
	worst, largest, equalities := -1, 0.0, d.constraints.Equalities()
	for i, v := range values {
		if math.IsNaN(v) {
			return i
		}
		if i < equalities {
			v = math.Abs(v)
		}
		if v > largest {
			worst, largest = i, v
		}
	}
	return worst
}

// Admits reports whether x meets the constraints.
func (d *SQP) Admits(x []float64) bool { return d.mostBroken(d.constraints.Values(x)) < 0 }

// Restore moves x to a point nearby that meets the constraints, and reports whether it found one.
func (d *SQP) Restore(x []float64) bool {
	const rounds = 20
	trial := make([]float64, len(x))
	for range rounds {
		values, _ := d.linearise(x)
		if d.mostBroken(values) < 0 {
			return true
		}
		d.project(trial, x, values, make([]float64, len(d.axes)))
		if slices.Equal(trial, x) || !kernel.IsFinite(kernel.Sum(trial)) {
			return false
		}
		copy(x, trial)
	}
	return false
}

// Descend descends from x, in place, and leaves the gradient there in grad.
func (d *SQP) Descend(x, grad []float64, goal Goal) Outcome {
	const (
		tries, shrink, decrease = 25, 0.25, 1e-4
		calmSteps               = 2
		window, hope            = 5, 3
		ragged                  = 4 * window // tries in a window, which show that F has jumps
	)
	f := d.eval(grad, x)
	if !kernel.IsFinite(f) {
		return failed
	}
	trial, change := make([]float64, len(x)), make([]float64, len(x))
	values, _ := d.linearise(x)
	calm, earlier, tried := 0, f, 0
	for count := 1; count <= goal.Steps && (d.Stop == nil || !d.Stop()); count++ {
		d.Steps++
		worthwhile := goal.Tolerance * max(math.Abs(f), d.Floor)
		slopes, wanted := d.inAxes(grad), make([]float64, len(d.axes))
		var step []float64
		next, length, promised := f, 1.0, math.Inf(1)
		for try := 0; ; try, length = try+1, length*shrink {
			if try == tries {
				return Outcome{F: f, Converged: calm > 0}
			}
			kernel.Affine(wanted, slopes, -length, 0)
			step = d.project(trial, x, values, wanted)
			if step == nil {
				continue
			}
			gain := -kernel.Dot(slopes, step)
			if math.IsInf(promised, 1) && gain > -d.blur(length) {
				promised = gain / length
			}
			next, tried = d.eval(change, trial), tried+1
			if next < f-decrease*max(gain, 0) && kernel.IsFinite(next+kernel.Sum(change)) {
				break
			}
			if math.Abs(promised) <= max(worthwhile, d.blur(length)) {
				return Outcome{F: f, Converged: true}
			}
		}
		calm++
		if max(f-next, promised) > worthwhile {
			calm = 0
		}
		f = next
		copy(x, trial)
		kernel.Sub(trial, change, grad)
		copy(grad, change)
		if calm >= calmSteps {
			return Outcome{F: f, Converged: true}
		}
		var bend []float64
		values, bend = d.linearise(x)
		kernel.AddScaled(change, bend, 1/length, trial)
		d.update(step, d.inAxes(change))
		if count%window == 0 {
			if f-hope*(earlier-f) > goal.Beat || tried > ragged && f > goal.Beat {
				return Outcome{F: f, Abandoned: true}
			}
			earlier, tried = f, 0
		}
	}
	return Outcome{F: f}
}

// blur is what keeping clear of the constraints costs in F, by the multipliers of a step of some length.
func (d *SQP) blur(length float64) (cost float64) {
	const safety = 4
	for _, c := range d.cuts {
		cost += math.Abs(c.Multiplier) * c.clearance
	}
	return safety * cost / length
}

// update is that of BFGS in product form, with Powell's damping, for a step and the change in the slopes over it.
func (d *SQP) update(step, change []float64) {
	const leastKept = 0.2
	square, curvature := kernel.Dot(step, step), kernel.Dot(step, change)
	if curvature < leastKept*square {
		share := (1 - leastKept) * square / (square - curvature)
		kernel.Combine(change, change, share, step, 1-share)
		curvature = leastKept * square
	}
	kernel.Combine(change, step, 1/math.Sqrt(curvature*square), change, -1/curvature)
	if !kernel.IsFinite(kernel.Sum(change)) {
		return
	}
	moved := make([]float64, len(d.bounds.Lower))
	d.stepFrom(moved, make([]float64, len(moved)), step)
	for j, axis := range d.axes {
		kernel.AddScaled(axis, moved, change[j], axis)
	}
	for _, c := range d.cuts {
		c.Normal = d.inAxes(c.gradient)
	}
}
