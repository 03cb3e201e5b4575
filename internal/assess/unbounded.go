package assess

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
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

// unbounded returns those of the free parameters that have no best value, and reports whether F falls without limit.
// The loose ones are poorly fixed.
func (p *polisher) unbounded(v *Verdict, free, loose []int, converged bool) (slots []int, bottomless bool) {
	const farOut = 1e6 // units
	bottomless = v.F < -landscape.HugeF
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
		bottomless = slots != nil
	}
	if slots == nil && loose != nil {
		slots, bottomless = p.runaways(v, loose)
	}
	if slots == nil && len(v.Undetermined) > 1 && p.Kind == objective.Likelihood {
		slots = slices.DeleteFunc(slices.Clone(loose), func(i int) bool { return !p.runsAlone(v, i) })
	}
	if len(slots) == 0 {
		slots = nil
	}
	if i := slices.IndexFunc(loose, func(i int) bool { return p.hasFaded(v.X, i) }); slots == nil && i >= 0 {
		slots = []int{loose[i]}
	}
	if slots == nil && p.form.Guided {
		slots = p.vanishing(v, free)
	}
	if slots == nil && v.OnEdge != nil && p.saturates(v) {
		v.AtBound, v.OnEdge = nil, nil
		for slot := range p.Dim {
			slots = append(slots, slot)
		}
	}
	if slots == nil && leavesNothing(p.Landscape, v.F) {
		slots = slices.DeleteFunc(p.farOut(v.X), func(i int) bool { return slices.Contains(v.AtBound, i) })
	}
	if len(slots) == 0 {
		return nil, bottomless
	}
	return slots, bottomless
}

// hasFaded reports whether a scale has sunk so many decades that its logarithm must be on its way to −∞.
func (p *polisher) hasFaded(x []float64, slot int) bool {
	const faded = 1e-30
	return p.Kind == objective.Likelihood && p.form.Magnitudes != nil && p.Bounds.Lower[slot] == 0 && x[slot] < faded*p.form.Magnitudes[slot]
}

// vanishing returns those of the free parameters that F leads to 0, where it leaps, as the width of a sigmoid that separates its rows.
func (p *polisher) vanishing(v *Verdict, free []int) (slots []int) {
	const small, smaller, larger = 0.1, 1e-3, 1e12 // the first in units
	height := sync.OnceValue(func() float64 { return p.slope.Value(v.X) })
	for _, slot := range free {
		isLevel := func(factor float64) bool {
			x := slices.Clone(v.X)
			x[slot] *= factor
			return p.slope.Value(x) <= height()+p.Resolution(height())
		}
		isCandidate := math.Abs(v.X[slot]) < small*max(p.units[slot], p.Units[slot]) && p.Dim <= mostCurved && !p.Bounds.Limits(slot) && !slices.Contains(p.form.Linear, slot)
		if isCandidate && isLevel(smaller) && !isLevel(-1) && !isLevel(-smaller) && !isLevel(larger) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// saturates reports whether a probability is 1 only by rounding, so that the parameters can all grow at no cost.
func (p *polisher) saturates(v *Verdict) bool {
	f, x := p.slope.Value(v.X), make([]float64, p.Dim)
	isLevel := func(factor float64) bool {
		kernel.Affine(x, v.X, factor, 0)
		return p.Bounds.Outside(x) < 0 && p.slope.Value(x) <= f+p.Resolution(f)
	}
	return p.Kind == objective.Likelihood && isLevel(2) && isLevel(10) && !isLevel(1e-12)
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
