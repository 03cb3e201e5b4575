package assess

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// Profile finds, on each side of x in each parameter with a positive width, where the least F over the others has
// risen by so much. Widths are first guesses. An end that is never reached is infinite, or the parameter's bound.
func Profile(problem engine.Problem, x, widths []float64, rise float64, c Control, part *checkpoint.Part) (ends [][2]float64) {
	units := slices.Clone(widths)
	for i, width := range widths {
		if !(width > 0) {
			units[i] = 1
		}
	}
	l := landscape.New(problem, units, rise)
	ends = slices.Repeat([][2]float64{{math.NaN(), math.NaN()}}, l.Dim)
	parallel.For(2*l.Dim, c.Workers, func(_, task int) {
		slot, side, part := task/2, task%2, part.Child(strconv.Itoa(task))
		if saved, _ := part.Load(&ends[slot][side]); saved || !(widths[slot] > 0) || c.Stop() {
			return
		}
		p := newPolisher(l, Control{Workers: 1, Stop: c.Stop}, l.Form, l.Rows, x)
		ends[slot][side] = p.profileEnd(x, slot, float64(2*side-1)*widths[slot], rise)
		if !kernel.IsFinite(p.value(slices.Clone(x))) {
			engine.Must(errors.New("the objective is not finite at the minimum that was given"))
		}
		if !c.Stop() {
			part.Store(ends[slot][side])
		}
	})
	return ends
}

// A station is a point on a profile.
type station struct {
	x      []float64
	height float64 // the root of the rise, over that wanted, which is nearly linear in the parameter
}

// profileEnd walks along the valley from x, each point from the last, until it has the level between two points.
func (p *polisher) profileEnd(x []float64, slot int, width, rise float64) float64 {
	const (
		stations, steps           = 80, 100
		farthest, accuracy        = 1e6, 1e-7 // widths
		overshoot                 = 1.05
		shortStride, longStride   = 0.01, 2 // of the last
		nearInner, nearOuterShare = 0.02, 0.98
	)
	floor := p.value(slices.Clone(x))
	before, inner, outer := station{x, 0}, station{x, 0}, station{}
	next, bisected := x[slot]+width/2, false
	for range stations {
		next = p.Bounds.Clamp(slot, next)
		other := before
		if outer.x != nil && kernel.IsFinite(outer.height) {
			other = outer
		}
		s := station{x: p.extrapolate(inner.x, other.x, slot, next)}
		s.height = math.Sqrt(max(p.descendHolding(s.x, local.To(finest, steps), slot)-floor, 0) / rise)
		switch {
		case math.Abs(s.height-1) < accuracy:
			return next
		case !(s.height < 1):
			outer = s
		case next == p.Bounds.Clamp(slot, next+width*accuracy):
			return next // the bound
		case math.Abs(next-x[slot]) > farthest*math.Abs(width):
			return math.Copysign(math.Inf(1), width)
		default:
			before, inner = inner, s
		}
		near := inner.x[slot]
		if outer.x == nil {
			strides := overshoot * (1 - inner.height) / math.Abs(inner.height-before.height)
			next = near + (near-before.x[slot])*min(max(strides, shortStride), longStride)
			continue
		}
		if math.Abs(outer.x[slot]-near) < accuracy*math.Abs(width) {
			return near
		}
		share := (1 - inner.height) / (outer.height - inner.height)
		bisected = !bisected && !(share > nearInner && share < nearOuterShare)
		if bisected || !(share > 0) {
			share = 0.5
		}
		next = near + share*(outer.x[slot]-near)
	}
	if outer.x == nil {
		return math.Copysign(math.Inf(1), width)
	}
	return next
}

// extrapolate returns a start with one parameter at a value, and the others on the line through two points, if F is finite there.
func (p *polisher) extrapolate(from, other []float64, slot int, value float64) []float64 {
	x := slices.Clone(from)
	if other[slot] != from[slot] {
		for i := range x {
			x[i] += (other[i] - from[i]) * (value - from[slot]) / (other[slot] - from[slot])
		}
	}
	x[slot] = value
	p.Bounds.Project(x)
	x[slot] = value
	if !kernel.IsFinite(p.slope.Value(x)) {
		copy(x, from)
		x[slot] = value
	}
	return x
}
