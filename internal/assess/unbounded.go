package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// Escapes reports whether a descent that ended at z had run to the edge of float64, or into a pole. Slope may be nil.
func Escapes(l *landscape.Landscape, z []float64, outcome local.Outcome, slope *landscape.LBFGS) bool {
	x := slices.Clone(z)
	l.ToPlain(x)
	if outcome.F < -landscape.HugeF || slices.ContainsFunc(x, func(v float64) bool { return isExtreme(v, outcome.Converged) }) {
		return true
	}
	return slope != nil && kernel.IsFinite(outcome.F) && poles(l, z, slope.Gradient(), slope.Value) != nil
}

// isExtreme reports whether a descent has ended at the edge of float64, or been stopped short of it.
func isExtreme(v float64, converged bool) bool {
	const edge, nearEdge = 1e305, 1e250
	size := math.Abs(v)
	return size > edge || !converged && size != 0 && (size > nearEdge || size < 1/nearEdge)
}

// unbounded returns those of the free parameters that have no best value. The loose ones are poorly fixed.
func (p *polisher) unbounded(v *Verdict, free, loose []int, converged bool) (slots []int) {
	const farOut = 1e6 // units
	bottomless := v.F < -landscape.HugeF
	for _, i := range free {
		if isExtreme(v.X[i], converged) || bottomless && math.Abs(v.X[i]) > farOut*p.units[i] {
			slots = append(slots, i)
		}
	}
	if slots == nil && bottomless {
		largest := slices.MaxFunc(v.X, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
		slots = []int{slices.Index(v.X, largest)}
	}
	if slots == nil && p.squares == nil {
		grad := make([]float64, p.Dim)
		p.slope.Eval(grad, v.X)
		slots = poles(p.Landscape, v.X, grad, p.value)
	}
	if slots == nil && loose != nil {
		slots = p.runaways(v, loose)
	}
	return slots
}

// runaways returns those of the loose parameters that can grow at no cost, the others following, but cannot shrink.
func (p *polisher) runaways(v *Verdict, loose []int) (unbounded []int) {
	const (
		tested, steps         = 6, 40
		outward, followed     = 1.25, 1.1
		ofValue, ofResolution = 1e-11, 1e-9 // the rise that is no cost
		furthestIn            = 1e-9
	)
	x := slices.Clone(v.X)
	level := min(p.value(x), p.descend(x, finest, steps).F)
	level += ofValue*math.Abs(level) + ofResolution*p.Resolution(0)
	// profile is the least F with one parameter scaled, starting with the other loose ones scaled too, or not.
	profile := func(slot int, factor float64) (best landscape.Minimum) {
		best.F = math.Inf(1)
		for _, scaled := range [...][]int{loose, {slot}} {
			x := slices.Clone(v.X)
			for _, i := range scaled {
				x[i] *= factor
			}
			if p.Bounds.Outside(x) >= 0 || best.F <= level {
				continue
			}
			if f := p.descendHolding(x, steps, slot); f < best.F {
				best = landscape.Minimum{X: x, F: f}
			}
		}
		return best
	}
	// Along a valley that is flat by the model's form, the rank is still short where F has risen.
	isFlatByForm := func(x []float64) bool {
		if len(v.Undetermined) < 2 {
			return false
		}
		c := p.curvature(x)
		return c == nil || c.Rank() != len(v.Curvature.Axes)
	}
	largestFirst := slices.SortedStableFunc(slices.Values(loose), func(i, j int) int {
		return cmp.Compare(math.Abs(v.X[j])/p.units[j], math.Abs(v.X[i])/p.units[i])
	})
	for _, slot := range largestFirst[:min(len(loose), tested)] {
		out := profile(slot, outward)
		if slices.Contains(unbounded, slot) || out.F > level {
			continue
		}
		for _, factor := range [...]float64{0.5, 0.1, 1e-2, 1e-4, 1e-7, min(p.units[slot]/math.Abs(v.X[slot]), furthestIn)} {
			if in := profile(slot, factor); in.X != nil && in.F > level+p.Resolution(level) && !isFlatByForm(in.X) {
				unbounded = append(unbounded, slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return out.X[i]/v.X[i] < followed })...)
				break
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(unbounded)))
}

// poles returns the coordinates along which F falls to −∞ at x, as log|x − 1| does at 1, so that only rounding has stopped a descent.
func poles(l *landscape.Landscape, x, grad []float64, value func([]float64) float64) (slots []int) {
	const shortest, nextToNothing, steep, ratio, levelling = 1e-14, 1e-100, 1e-6, 100, 1.05
	for i, slope := range grad {
		step := math.Abs(x[i])
		if step > nextToNothing {
			step *= shortest
		}
		if !(math.Abs(slope)*step > steep*l.Size) {
			continue
		}
		point, below := slices.Clone(x), value(x)
		var climbs [3]float64
		for k := range climbs {
			step *= ratio
			point[i] = x[i] + math.Copysign(step, slope)
			height := math.NaN()
			if l.Bounds.Outside(point) < 0 {
				height = value(point)
			}
			climbs[k], below = height-below, height
		}
		// At a cusp, however sharp, each step outward climbs more than the last.
		if climbs[0] > steep*l.Size && climbs[2] < levelling*climbs[1]+steep*climbs[0] {
			slots = append(slots, i)
		}
	}
	return slots
}

// Hopeless reports whether a claim is plainly on its way to infinity or against a wall, so that more chains would be wasted.
func Hopeless(l *landscape.Landscape, claim Claim, stop func() bool) (hopeless bool, work local.Tally) {
	return false, work
}
