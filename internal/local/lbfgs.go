package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/region"
)

// LBFGS minimises any function with a gradient by limited-memory BFGS, within bounds.
// It learns a scale for each coordinate as it goes (Gilbert and Lemaréchal, 1989), and
// keeps that from one descent to the next. Its memory and work are linear in the dimension.
type LBFGS struct {
	Tally
	// Floor is the size of F below which Goal.Tolerance is no longer relative.
	Floor float64
	// Stop, if set, is asked before each step.
	Stop func() bool

	// Watch, if set, is told the point and F after each step.
	Watch func(x []float64, f float64)
	// Journal may be nil.
	Journal Journal

	eval   func(grad, x []float64) float64
	bounds *region.Region
	face   *region.Face
	units  []float64
	// metric estimates the diagonal of the inverse Hessian, once learnt is set.
	metric []float64
	learnt bool

	pairs []pair // oldest first
	count int

	grad, direction, trial, trialGrad, scratch []float64
}

// A pair is a step, and the change in the gradient over it.
type pair struct {
	step, change   []float64
	inverse, along float64 // 1/(step·change), and scratch
}

// NewLBFGS returns a solver for eval, in which units is a sensible size for each coordinate's changes.
func NewLBFGS(eval func(grad, x []float64) float64, bounds *region.Region, units []float64, history int) *LBFGS {
	vector := func() []float64 { return memory.Aligned(len(units)) }
	d := &LBFGS{eval: eval, bounds: bounds, face: bounds.NewFace(), units: units, metric: vector(),
		grad: vector(), direction: vector(), trial: vector(), trialGrad: vector(), scratch: vector()}
	for range history + 1 {
		d.pairs = append(d.pairs, pair{step: vector(), change: vector()})
	}
	d.Forget()
	return d
}

// Forget returns the metric to the units.
func (d *LBFGS) Forget() {
	kernel.Mul(d.metric, d.units, d.units)
	d.learnt = false
}

// SetUnits forgets the metric if they are new.
func (d *LBFGS) SetUnits(units []float64) {
	if !slices.Equal(units, d.units) {
		d.units = units
		d.Forget()
	}
}

// Metric returns the estimate of the diagonal of the inverse Hessian, which the caller may replace in place.
func (d *LBFGS) Metric() []float64 { return d.metric }

// LearntMetric returns the metric if a descent has measured it, or else nil.
func (d *LBFGS) LearntMetric() []float64 {
	if !d.learnt {
		return nil
	}
	return d.metric
}

// SetMetric takes up what LearntMetric returned.
func (d *LBFGS) SetMetric(metric []float64) { d.learnt = copy(d.metric, metric) > 0 }

// Gradient returns the gradient where the last descent ended.
func (d *LBFGS) Gradient() []float64 { return d.grad }

// Value returns F, or +Inf.
func (d *LBFGS) Value(x []float64) float64 {
	if f := d.eval(nil, x); !math.IsNaN(f) && !math.IsInf(f, -1) {
		return f
	}
	return math.Inf(1)
}

func (d *LBFGS) evaluate(grad, x []float64) float64 {
	f := d.eval(grad, x)
	if !kernel.IsFinite(f) {
		return math.Inf(1)
	}
	if !kernel.IsFinite(kernel.Sum(grad)) {
		// A slope may be infinite on a bound, as that of a root is at 0.
		for i, g := range grad {
			if math.IsInf(g, 0) && x[i] == d.bounds.Clamp(i, -g) {
				grad[i] = 0
			} else if !kernel.IsFinite(g) {
				return math.Inf(1)
			}
		}
	}
	return f
}

// begin evaluates the start of a descent, or skips to its bookmark.
func (d *LBFGS) begin(x []float64) Course {
	if d.Journal != nil {
		if b := d.Journal.Open(); d.skipTo(b, x) {
			return b.Course
		}
	}
	f := d.evaluate(d.grad, x)
	d.count = 0
	return Course{Step: 1, F: f, Earlier: f, Fresh: !d.learnt}
}

// stops reports whether the descent should end before its next step.
func (d *LBFGS) stops(c Course, x []float64) bool {
	stop := d.Stop != nil && d.Stop()
	if d.Journal != nil && c.Step > 1 {
		d.Journal.Mark(func() *Bookmark { return d.bookmark(c, x) }, stop)
	}
	return stop
}

// Descend descends from x, in place.
func (d *LBFGS) Descend(x []float64, goal Goal) Outcome {
	c := d.begin(x)
	if !kernel.IsFinite(c.F) {
		return failed
	}
	const (
		window, hope = 5, 1.5 // steps over which the pace is judged, and windows that it may last
		calmSteps    = 3      // in a row that gain nothing worthwhile, which end the descent
		slopeSlack   = 4      // how much more than that a calm step may have promised
	)
	for ; c.Step <= goal.Steps && !d.stops(c, x); c.Step++ {
		d.Steps++
		d.Work += d.stepCost()
		worthwhile := goal.Tolerance * max(math.Abs(c.F), d.Floor)
		slope := d.findDirection(x)
		next := c.F
		if slope < 0 {
			next = d.lineSearch(x, c.F, slope)
		}
		if !(next < c.F) {
			if d.count > 0 && -slope <= worthwhile || slope == 0 {
				return Outcome{F: c.F, Converged: true}
			}
			if d.count == 0 && c.Fresh {
				// No step gains. That is a minimum if a move of one unit along the gradient would gain next to nothing.
				isFlat := d.squaredSlope() <= worthwhile*max(math.Abs(c.F), d.Floor)
				return Outcome{F: c.F, Converged: c.Calm > 0 || isFlat}
			}
			if d.count == 0 {
				d.Forget()
				c.Fresh = true
			}
			d.count = 0
			continue
		}
		d.update(x)
		copy(x, d.trial)
		d.grad, d.trialGrad = d.trialGrad, d.grad
		if d.Watch != nil {
			d.Watch(x, next)
		}
		c.Calm++
		if c.F-next > worthwhile || -slope > slopeSlack*worthwhile {
			c.Calm = 0
		}
		c.F = next
		if c.Calm >= calmSteps {
			return Outcome{F: c.F, Converged: true}
		}
		if c.Step%window == 0 {
			if c.F-hope*(c.Earlier-c.F) > goal.Beat {
				return Outcome{F: c.F, Abandoned: true}
			}
			c.Earlier = c.F
		}
	}
	return Outcome{F: c.F}
}

// stepCost estimates the nanoseconds of a step, besides those of evaluation.
func (d *LBFGS) stepCost() float64 {
	const otherPasses, passCost, coordinateCost = 4, 40, 0.15
	return callCost + float64(d.count+otherPasses)*(passCost+coordinateCost*float64(len(d.units)))
}

// squaredSlope returns the square of the gradient's length along the face, in units.
func (d *LBFGS) squaredSlope() float64 {
	kernel.Mul(d.scratch, d.grad, d.units)
	d.face.Restrict(d.scratch)
	return kernel.Dot(d.scratch, d.scratch)
}

// findDirection sets the direction by the two-loop recursion, on the face of the bounds, and returns the slope along it.
func (d *LBFGS) findDirection(x []float64) float64 {
	v, pairs := d.direction, d.pairs[:d.count]
	d.face.Find(x, d.grad)
	kernel.Affine(v, d.grad, -1, 0)
	d.face.Restrict(v)
	for i := len(pairs) - 1; i >= 0; i-- {
		p := &pairs[i]
		p.along = p.inverse * kernel.Dot(p.step, v)
		kernel.AddScaled(v, p.change, -p.along, v)
	}
	kernel.Mul(v, v, d.metric)
	for i := range pairs {
		p := &pairs[i]
		kernel.AddScaled(v, p.step, p.along-p.inverse*kernel.Dot(p.change, v), v)
	}
	d.face.Restrict(v)
	if d.count == 0 {
		// With no curvature measured here, the first step must not throw the point far.
		const stride = 0.1
		kernel.Div(d.scratch, v, d.units)
		if length := math.Sqrt(kernel.Dot(d.scratch, d.scratch)); length > stride || !d.learnt && length > 0 {
			kernel.Affine(v, v, stride/length, 0)
		}
	}
	return kernel.Dot(d.grad, v)
}

// lineSearch looks along the direction for a point that meets the weak Wolfe conditions,
// which also serve at kinks. It leaves that in trial, and returns its value, or else f.
func (d *LBFGS) lineSearch(x []float64, f, slope float64) float64 {
	const (
		tries                   = 30
		decrease, curvature     = 1e-4, 0.9 // Wolfe's two constants
		growth                  = 4
		leastShrink, mostShrink = 0.5, 0.1
		invisible               = 1e-17 // a gain, as a share of F
		narrowest               = 0.99  // the ratio of a bracket's ends
	)
	at := func(length float64) float64 {
		kernel.AddScaled(d.trial, d.direction, length, x)
		d.bounds.Project(d.trial)
		return d.evaluate(d.trialGrad, d.trial)
	}
	short, long, length, reached := 0.0, math.Inf(1), 1.0, f
	for range tries {
		next := at(length)
		kernel.Sub(d.scratch, d.trial, x)
		expected := min(kernel.Dot(d.grad, d.scratch), 0)
		switch {
		case !(next < reached) || next > f+decrease*expected:
			long = length
		case kernel.Dot(d.trialGrad, d.scratch) < curvature*expected && expected < 0.5*length*slope:
			short, reached = length, next
		default:
			return next
		}
		switch {
		case math.IsInf(long, 1):
			length *= growth
		case short > 0:
			length = (short + long) / 2
		default: // the minimum of a parabola, within reason
			length *= min(max(-0.5*length*slope/(next-f-length*slope), mostShrink), leastShrink)
		}
		if -length*slope < invisible*math.Abs(f) || short > narrowest*long {
			break
		}
	}
	if short > 0 {
		return at(short)
	}
	return f
}

// update adds the step from x to trial to the pairs and to the metric.
func (d *LBFGS) update(x []float64) {
	p := d.pairs[d.count]
	kernel.Sub(p.step, d.trial, x)
	kernel.Sub(p.change, d.trialGrad, d.grad)
	d.face.Restrict(p.change)
	curvature := kernel.Dot(p.step, p.change)
	kernel.Mul(d.scratch, p.change, d.metric)
	scale := curvature / kernel.Dot(d.scratch, p.change)
	if !(curvature > 0) || !kernel.IsFinite(scale) || !kernel.IsFinite(1/curvature) {
		return
	}
	d.pairs[d.count].inverse = 1 / curvature
	d.count++
	if d.count == len(d.pairs) {
		oldest := d.pairs[0]
		d.count = copy(d.pairs, d.pairs[1:])
		d.pairs[d.count] = oldest
	}

	// The diagonal of the BFGS update of the Hessian, scaled first to fit this pair.
	const leastKept = 1e-3 // of the old stiffness, so that it stays positive
	stiffness, pushed := d.metric, d.scratch
	kernel.Recip(stiffness, d.metric, 1/scale)
	kernel.Mul(pushed, stiffness, p.step)
	kernel.SquareAffine(pushed, pushed, -(1-leastKept)/kernel.Dot(pushed, p.step), 0)
	kernel.Add(stiffness, stiffness, pushed)
	kernel.SquareAffine(pushed, p.change, 1/curvature, 0)
	kernel.Add(stiffness, stiffness, pushed)
	kernel.Recip(d.metric, stiffness, 1)
	d.learnt = true
	if !kernel.IsFinite(kernel.Sum(d.metric)) {
		d.Forget()
	}
}
