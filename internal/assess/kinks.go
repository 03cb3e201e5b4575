package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// Refine goes on from where a descent on F has stalled, at a kink or a jump. It changes z in place.
func Refine(l *landscape.Landscape, z []float64, stalled local.Outcome, stop func() bool) (local.Outcome, local.Tally) {
	p := newPolisher(l, Control{Workers: 1, Stop: stop}, l.Form, l.Rows, z)
	return p.refine(z, stalled), p.spent()
}

// refine converges on a minimum at which F is not smooth. It leaves x alone if the gradient vanishes there.
func (p *polisher) refine(x []float64, stalled local.Outcome) local.Outcome {
	const (
		rounds                     = 3
		fewestSteps, perCoordinate = 100, 60
		ofBudget, leastAffordable  = 0.003, 20 // the latter in steps for each coordinate
		worthwhile                 = 1e-12     // of F
	)
	steps := min(fewestSteps+perCoordinate*p.Dim, int(ofBudget*p.Budget/(p.slope.Cost+float64(p.Dim*p.Dim))))
	if steps < leastAffordable*p.Dim || p.form.Nested != nil || !kernel.IsFinite(stalled.F) || p.Stop() || p.steepest(x, stalled.F) == nil {
		return stalled
	}
	best := stalled
	keep := func(point []float64, f float64) {
		if f < best.F {
			copy(x, point)
			best.F = f
		}
	}
	for range rounds {
		before, point := best.F, p.nudged(x)
		across := p.slope.DescendDense(point, p.sizeNear(best.F), local.To(finest, steps))
		keep(point, across.F)
		best.Converged = across.Converged || stalled.Converged
		if !across.Converged {
			break
		}
		// Gradients say nothing of a jump, so what presses on one is held while the rest settle.
		if held := p.blocked(x, best.F); held != nil {
			copy(point, x)
			keep(point, p.descendHolding(point, local.To(finest, p.steps()/4), held...))
		}
		if before-best.F <= worthwhile*math.Abs(best.F) {
			break
		}
	}
	return best
}

// sizeNear is that of a change in F near a minimum of height f.
func (p *polisher) sizeNear(f float64) float64 {
	if p.form.Exact {
		return f + p.Resolution(f)
	}
	return p.Size
}

// steepest lists the coordinates in which F, which is f at x, still has a slope that no bound explains, the steepest first.
func (p *polisher) steepest(x []float64, f float64) (slots []int) {
	const level = 10 // resolutions over a unit
	grad, face := make([]float64, p.Dim), p.Bounds.NewFace()
	p.slope.Eval(grad, x)
	face.Find(x, grad)
	face.Restrict(grad)
	for i, slope := range grad {
		grad[i] = math.Abs(slope) * p.reach(x, i)
		if !(grad[i] <= level*p.Resolution(f)) {
			slots = append(slots, i)
		}
	}
	slices.SortStableFunc(slots, func(i, j int) int { return cmp.Compare(grad[j], grad[i]) })
	return slots
}

// reach is the size against which a step in a coordinate is small.
func (p *polisher) reach(x []float64, i int) float64 {
	const ofValue = 1e-3
	return max(p.units[i], ofValue*math.Abs(x[i]))
}

// nudged returns a point near x that lies on none of its kinks.
func (p *polisher) nudged(x []float64) []float64 {
	const distance = 1e-6
	point := slices.Clone(x)
	for i := range point {
		point[i] += distance * p.reach(x, i) * scatter(i)
	}
	p.Bounds.Project(point)
	return point
}

// scatter is a sequence in (−1, 1) with no pattern that a model could share.
func scatter(i int) float64 { return math.Sin(float64((i + 1) * (i + 1))) }

// blocked lists the coordinates in which F jumps up, or ceases to be finite, a short way down its slope.
func (p *polisher) blocked(x []float64, f float64) (slots []int) {
	const short, abrupt = 1e-8, 100
	grad := make([]float64, p.Dim)
	p.slope.Eval(grad, x)
	for _, i := range p.steepest(x, f) {
		point, step := slices.Clone(x), short*p.reach(x, i)
		point[i] -= math.Copysign(step, grad[i])
		if p.Bounds.Outside(point) < 0 && p.slope.Value(point)-f > max(abrupt*math.Abs(grad[i])*step, p.Resolution(f)) {
			slots = append(slots, i)
		}
	}
	return slots
}
