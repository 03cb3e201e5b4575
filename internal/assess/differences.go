package assess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
)

// A Gradient fills grad at x, and reports whether it could.
type Gradient func(grad, x []float64) bool

// OfGradient takes central differences of a gradient along basis, by steps that change F by about rise.
// The result is nil if the gradient cannot be evaluated on either side.
func OfGradient(gradient Gradient, x []float64, basis [][]float64, units []float64, rise float64) *Curvature {
	const slack, longest = 30, 1e3
	c, _ := newDifferencer(gradient, x, units).hessian(basis, stride{rise, slack, longest})
	return c
}

// OfKinkedGradient is OfGradient for an F that may have a kink at x, as a sum of absolute values
// has at its minimum. Short steps would find any curvature at all there, so it then takes steps
// that change F by wide, which average over many kinks; or, if wide is 0, returns nil.
func OfKinkedGradient(gradient Gradient, x []float64, basis [][]float64, units []float64, rise, wide float64) *Curvature {
	const tested = 8 // directions
	d, short := newDifferencer(gradient, x, units), stride{rise, 30, 1e3}
	kinked := slices.ContainsFunc(basis[:min(len(basis), tested)], func(direction []float64) bool {
		step := d.fit(direction, short)
		near := kernel.Dot(d.change, direction)
		return near*step*step > rise/1e3 && d.difference(direction, 4*step) && kernel.Dot(d.change, direction) < near/2
	})
	if !kinked {
		if c, isBroken := d.hessian(basis, short); !isBroken || wide == 0 {
			return c
		}
	}
	if wide == 0 {
		return nil
	}
	return acrossKinks(gradient, x, basis, units, wide)
}

// wideMargins is the usual rise of acrossKinks.
const wideMargins = 6

// acrossKinks takes differences by steps that change F by about a rise, which is so large that they average over many kinks.
// Along a direction that has none, such as a scale's, a step so long would overstate the curvature, and it takes a short one.
func acrossKinks(gradient Gradient, x []float64, basis [][]float64, units []float64, rise float64) *Curvature {
	d := newDifferencer(gradient, x, units)
	d.shortensIfSmooth = true
	c, _ := d.hessian(basis, stride{rise, 1.2, 1e6})
	return c
}

// FirstStep is the share of a unit that a difference tries first.
const FirstStep = 1e-5

// A stride is a step that changes F by rise, within a factor slack, but is at most longest times the first.
type stride struct{ rise, slack, longest float64 }

type differencer struct {
	gradient                     Gradient
	x, units                     []float64
	point, centre, change, other []float64
	defined, shortensIfSmooth    bool
}

func newDifferencer(gradient Gradient, x, units []float64) *differencer {
	vector := func() []float64 { return make([]float64, len(x)) }
	d := &differencer{gradient, x, units, vector(), vector(), vector(), vector(), false, false}
	d.defined = gradient(d.centre, x)
	return d
}

// difference sets change to the gradient's slope along a direction, from one side if the other is out of bounds.
func (d *differencer) difference(direction []float64, step float64) bool {
	span := 0.0
	for i, side := range [...][]float64{d.change, d.other} {
		kernel.AddScaled(d.point, direction, float64(1-2*i)*step, d.x)
		if d.gradient(side, d.point) {
			span += step
		} else {
			copy(side, d.centre)
		}
	}
	kernel.Combine(d.change, d.change, 1/span, d.other, -1/span)
	return d.defined && span > 0
}

// fit leaves the difference over a stride, and returns its length, or 0.
func (d *differencer) fit(direction []float64, s stride) float64 {
	const tries = 24
	var square, distance float64 // of the direction, and of x along it, in units
	for i, part := range direction {
		if part != 0 {
			square += part / d.units[i] * part / d.units[i]
			distance += math.Abs(part / d.units[i] * d.x[i] / d.units[i])
		}
	}
	step := FirstStep / math.Sqrt(square)
	least, most := 1e-11*distance/square, max(s.longest*step, s.longest*FirstStep*distance/square)
	for try := range tries {
		if !d.difference(direction, step) {
			step /= 100
			continue
		}
		better := min(max(math.Sqrt(s.rise/math.Abs(kernel.Dot(d.change, direction))), least), most)
		if try >= tries/2 || better > step/s.slack && better < step*s.slack {
			return step
		}
		step = better
	}
	return 0
}

func (d *differencer) hessian(basis [][]float64, s stride) (_ *Curvature, isBroken bool) {
	hessian := mat.NewDense(len(basis), len(basis), nil)
	const unfelt = 1e-12 // of the rise. Scaled up, the rounding along such a direction would pass for a kink.
	for j, direction := range basis {
		step := d.fit(direction, s)
		if step == 0 {
			return nil, false
		}
		if math.Abs(kernel.Dot(d.change, direction))*step*step < unfelt*s.rise {
			continue
		}
		if d.shortensIfSmooth {
			d.shortenIfSmooth(direction, step)
		}
		for i, other := range basis {
			hessian.Set(i, j, kernel.Dot(d.change, other))
		}
	}
	return ofMatrix(hessian, basis)
}

// shortenIfSmooth replaces the difference over a step by one over a far shorter step, if the curvature settles as the step shrinks.
func (d *differencer) shortenIfSmooth(direction []float64, step float64) {
	const (
		shorter   = 32
		agreement = 0.01
		unkinked  = 0.8 // the share of the curvature over a middling step that the short one must show
	)
	wide := slices.Clone(d.change)
	along := func(step float64) float64 {
		if !d.difference(direction, step) {
			return math.NaN()
		}
		return kernel.Dot(d.change, direction)
	}
	middling, shortest, short := along(step/4), along(step/shorter/shorter), along(step/shorter)
	if isSmooth := math.Abs(shortest-short) < agreement*short && short > unkinked*middling; !isSmooth {
		copy(d.change, wide)
	}
}

// alongOwnAxes measures a curvature again along its principal axes, if some of those seem flat. Between parameters that are
// correlated to six digits, as a line's are on calendar years, only that tells a long valley from a level one.
func alongOwnAxes(c *Curvature, gradient Gradient, x, units []float64, rise float64) *Curvature {
	const (
		leastValue = 1e-8 // that is not the bend of a level valley
		agreement  = 0.1
		longer     = 3
	)
	if c == nil || c.Rank() == len(c.Axes) {
		return c
	}
	d := newDifferencer(gradient, x, units)
	for k, axis := range c.Axes {
		if c.Values[k] > 0 {
			continue
		}
		step := d.fit(axis, stride{rise, longer, 1 / leastValue})
		value := kernel.Dot(d.change, axis)
		if !(value > leastValue) || !d.difference(axis, longer*step) || !(math.Abs(kernel.Dot(d.change, axis)-value) < agreement*value) {
			return c
		}
	}
	if again, _ := d.hessian(c.Axes, stride{rise, longer, 1 / leastValue}); again != nil && again.Rank() > c.Rank() {
		return again
	}
	return c
}
