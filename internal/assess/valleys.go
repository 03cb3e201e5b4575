package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
)

// Where the Hessian is singular, a point may be no minimum, but lie in a valley that falls too gently for any descent to see.

// FollowValleys looks along the flat directions at z, a minimum of value f. It moves z if it finds a lower one, and reports whether it did.
func FollowValleys(l *landscape.Landscape, z []float64, f float64, stop func() bool) (isLower bool, work local.Tally) {
	const mostParameters, followed = 100, 2
	if l.Dim > mostParameters || !kernel.IsFinite(f) {
		return false, work
	}
	p := newPolisher(l, Control{Workers: 1, Stop: stop}, l.Form, l.Rows, z)
	flat := p.flatCoordinates(z)
	for _, slot := range flat[:min(len(flat), followed)] {
		if isLower = p.followValley(z, f, slot, 1) || p.followValley(z, f, slot, -1); isLower {
			break
		}
	}
	return isLower, p.spent()
}

// flatCoordinates lists those that F fixes far less than the others, the loosest first.
func (p *polisher) flatCoordinates(x []float64) (flat []int) {
	const looser, leastCurvature = 1e3, 1e-12
	c := p.curvature(x)
	if c == nil {
		return nil
	}
	spreads := make([]float64, p.Dim)
	for k, axis := range c.Axes {
		for i, part := range axis {
			spreads[i] = math.Hypot(spreads[i], part/p.units[i]/math.Sqrt(max(c.Values[k], leastCurvature)))
		}
	}
	tightest := math.Inf(1)
	for _, spread := range spreads {
		if spread > 0 {
			tightest = min(tightest, spread)
		}
	}
	for i, spread := range spreads {
		if spread > looser*tightest {
			flat = append(flat, i)
		}
	}
	slices.SortStableFunc(flat, func(i, j int) int { return cmp.Compare(spreads[j], spreads[i]) })
	return flat
}

// followValley drags a coordinate ever further to one side, the others following. Wherever F has left its level, it lets go.
func (p *polisher) followValley(x []float64, f float64, slot int, side float64) (isLower bool) {
	const shortest, growth, strides = 1.0 / 32, 2, 7 // the first in units
	const tolerance, steps, distinct = 1e-8, 30, 10
	dragged, level := slices.Clone(x), distinct*p.Resolution(f)
	for stride, reach := 0, shortest; stride < strides && !p.Stop(); stride, reach = stride+1, growth*reach {
		dragged[slot] = p.Bounds.Clamp(slot, x[slot]+side*reach*p.units[slot])
		if math.Abs(p.descendHolding(dragged, local.To(tolerance, steps), slot)-f) <= level {
			continue
		}
		if freed := slices.Clone(dragged); p.descend(freed, tolerance, steps).F < f-level {
			copy(x, freed)
			return true
		}
	}
	return false
}
