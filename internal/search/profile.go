package search

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// Profile finds, on each side of x in each parameter with a positive width, where the least F over the others has
// risen by so much. Widths are first guesses. An end that is never reached is infinite, or the parameter's bound.
func Profile(ctx context.Context, p Problem, workers int, part *checkpoint.Part, x, widths []float64, rise float64) (ends [][2]float64) {
	s := &search{Problem: p, form: p.Plain, rows: engine.Rows{Count: p.N}, units: slices.Clone(widths), size: rise, budget: defaultBudget}
	for i, width := range widths {
		if !(width > 0) {
			s.units[i] = 1
		}
	}
	ends = slices.Repeat([][2]float64{{math.NaN(), math.NaN()}}, p.Dim)
	parallel.For(2*p.Dim, parallel.Workers(workers), func(_, task int) {
		slot, side, part := task/2, task%2, part.Child(strconv.Itoa(task))
		if saved, _ := part.Load(&ends[slot][side]); saved || !(widths[slot] > 0) || ctx.Err() != nil {
			return
		}
		f := s.newFinisher(func() bool { return ctx.Err() != nil }, s.form, s.rows, x, 1)
		ends[slot][side] = f.profileEnd(x, slot, float64(2*side-1)*widths[slot], rise)
		if !kernel.IsFinite(f.value(slices.Clone(x))) {
			engine.Must(errors.New("the objective is not finite at the minimum that was given"))
		}
		if ctx.Err() == nil {
			part.Store(ends[slot][side])
		}
	})
	return ends
}

// profileEnd walks along the valley from x, each point from the last, until it has the level between two points.
func (f *finisher) profileEnd(x []float64, slot int, width, rise float64) float64 {
	const steps, farthest, accuracy = 80, 1e6, 1e-7
	type point struct {
		x      []float64
		height float64 // the root of the rise, over that wanted, which is nearly linear in the parameter
	}
	floor := f.value(slices.Clone(x))
	before, inner, outer := point{x, 0}, point{x, 0}, point{}
	next, slow := x[slot]+width/2, false
	for range steps {
		next = f.Bounds.Clamp(slot, next)
		// The others start where the line through the last two points would put them.
		other := before
		if outer.x != nil && kernel.IsFinite(outer.height) {
			other = outer
		}
		p := point{x: slices.Clone(inner.x)}
		for i := 0; other.x[slot] != inner.x[slot] && i < len(x); i++ {
			p.x[i] += (other.x[i] - inner.x[i]) * (next - inner.x[slot]) / (other.x[slot] - inner.x[slot])
		}
		p.x[slot] = next
		f.Bounds.Project(p.x)
		if p.x[slot] = next; !kernel.IsFinite(f.descent.Value(p.x)) {
			copy(p.x, inner.x)
			p.x[slot] = next
		}
		p.height = math.Sqrt(max(f.settleWith(p.x, 100, slot)-floor, 0) / rise)
		switch {
		case math.Abs(p.height-1) < accuracy:
			return next
		case !(p.height < 1):
			outer = p
		case next == f.Bounds.Clamp(slot, next+width*accuracy):
			return next // the bound
		case math.Abs(next-x[slot]) > farthest*math.Abs(width):
			return math.Copysign(math.Inf(1), width)
		default:
			before, inner = inner, p
		}
		near := inner.x[slot]
		if outer.x == nil {
			stride := near - before.x[slot]
			next = near + stride*min(max((1-inner.height)/math.Abs(inner.height-before.height)*1.05, 0.01), 2)
			continue
		}
		if math.Abs(outer.x[slot]-near) < accuracy*math.Abs(width) {
			return near
		}
		share := (1 - inner.height) / (outer.height - inner.height)
		if slow = !slow && !(share > 0.02 && share < 0.98); slow || !(share > 0) {
			share = 0.5
		}
		next = near + share*(outer.x[slot]-near)
	}
	if outer.x == nil {
		return math.Copysign(math.Inf(1), width)
	}
	return next
}
