package assess

import (
	"cmp"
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
	completeUnits(problem, units, x, rise)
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

// completeUnits fills in those that are not above 0, and lists the ones whose parameters a bound holds.
// Such a unit is the distance over which the slope would raise F by so much.
func completeUnits(problem engine.Problem, units, x []float64, rise float64) (held []int) {
	if !slices.ContainsFunc(units, func(unit float64) bool { return !(unit > 0) }) {
		return nil
	}
	grad := make([]float64, len(x))
	engine.NewSum(problem.NewEvaluator, engine.Rows{Count: problem.N}, problem.Dim, 1).Eval(grad, x)
	for i, unit := range units {
		switch reach := rise / math.Abs(grad[i]); {
		case unit > 0:
		case (x[i] == problem.Bounds.Lower[i] || x[i] == problem.Bounds.Upper[i]) && reach > 0 && kernel.IsFinite(reach):
			units[i], held = reach, append(held, i)
		default:
			units[i] = cmp.Or(math.Abs(x[i]), 1)
		}
	}
	return held
}

// profileEnd holds one parameter at each value in turn.
func (p *polisher) profileEnd(x []float64, slot int, width, rise float64) float64 {
	const steps, accuracy = 100, 1e-7
	floor := p.value(slices.Clone(x))
	walk := profileWalk{width: width, accuracy: accuracy, confine: func(at float64) float64 { return p.Bounds.Clamp(slot, at) }}
	walk.settle = func(inner, other station, at float64) station {
		point := p.extrapolate(inner.x, other.x, slot, at)
		return station{point, at, at, math.Sqrt(max(p.descendHolding(point, local.To(finest, steps), slot)-floor, 0) / rise)}
	}
	return walk.end(station{x, x[slot], x[slot], 0})
}

// A station is a point on a profile.
type station struct {
	x []float64
	// The quantity was asked to be at one value, and has another if it could not get there.
	at, value float64
	height    float64 // the root of the rise, over that wanted, which is nearly linear in the quantity
}

// A profileWalk goes along the valley from the minimum, each point from the last, until it has the level between two points.
type profileWalk struct {
	width, accuracy float64 // the latter in widths
	confine         func(at float64) float64
	// settle finds the station at a value, from the last one inside the level and another.
	settle func(inner, other station, at float64) station
}

func (w profileWalk) end(minimum station) float64 {
	const (
		stations                  = 80
		farthest, leftBehind      = 1e6, 30 // widths
		overshoot                 = 1.05
		shortStride, longStride   = 0.01, 2 // of the last
		nearInner, nearOuterShare = 0.02, 0.98
	)
	before, inner, outer := minimum, minimum, station{}
	next, bisected, size := minimum.at+w.width/2, false, math.Abs(w.width)
	for range stations {
		next = w.confine(next)
		other := before
		if outer.x != nil && kernel.IsFinite(outer.height) {
			other = outer
		}
		switch s := w.settle(inner, other, next); {
		case math.Abs(s.height-1) < w.accuracy:
			return s.value
		case !(s.height < 1):
			outer = s
		case next == w.confine(next+w.width*w.accuracy), math.Abs(s.at-s.value) > leftBehind*size && math.Abs(s.value-inner.value) < w.accuracy*size:
			return s.value // a bound, or the end of the quantity's range
		case math.Abs(s.value-minimum.value) > farthest*size:
			return math.Copysign(math.Inf(1), w.width)
		default:
			before, inner = inner, s
		}
		if outer.x == nil {
			strides := overshoot * (1 - inner.height) / math.Abs(inner.height-before.height)
			next = inner.at + (inner.at-before.at)*min(max(strides, shortStride), longStride)
			continue
		}
		if math.Abs(outer.at-inner.at) < w.accuracy*size {
			return inner.value
		}
		share := (1 - inner.height) / (outer.height - inner.height)
		bisected = !bisected && !(share > nearInner && share < nearOuterShare)
		if bisected || !(share > 0) {
			share = 0.5
		}
		next = inner.at + share*(outer.at-inner.at)
	}
	if outer.x == nil && math.Abs(inner.at-inner.value) < math.Abs(inner.value-minimum.value) {
		return math.Copysign(math.Inf(1), w.width)
	}
	return inner.value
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
