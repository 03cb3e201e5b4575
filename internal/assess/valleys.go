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

// Valleys is what was found along the flat directions at a minimum.
type Valleys struct {
	Exist, LeadLower bool
	local.Tally
}

// FollowValleys looks along those at z, a minimum of value f. It moves z to any lower point that it finds.
func FollowValleys(l *landscape.Landscape, z []float64, f float64, stop func() bool) (v Valleys) {
	const mostParameters, followed = 100, 2
	if l.Dim > mostParameters || !kernel.IsFinite(f) {
		return v
	}
	p := newPolisher(l, Control{Workers: 1, Stop: stop}, l.Form, l.Rows, z)
	flat := p.flatCoordinates(z)
	v.Exist = flat != nil
	v.LeadLower = slices.ContainsFunc(flat[:min(len(flat), followed)], func(slot int) bool {
		return p.followValley(z, f, slot, 1) || p.followValley(z, f, slot, -1)
	})
	v.Tally = p.spent()
	return v
}

// flatCoordinates lists those that F fixes far less than the others, the loosest first.
func (p *polisher) flatCoordinates(x []float64) (flat []int) {
	const looser, leastCurvature = 1e3, 1e-12
	c := p.curvature(x)
	if c == nil || p.IsInformed() && c.Rank() == len(c.Axes) {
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

// followValley drags a coordinate to one side, the others following, and goes on by whichever has moved most. Its strides lengthen while F stays level.
// Where F rises it lets go, since that may be a pass.
func (p *polisher) followValley(x []float64, f float64, slot int, side float64) (isLower bool) {
	const first, shortest, furthest, growth = 1.0 / 64, 1e-4, 2, 2 // in units
	const fewest, perParameter, tolerance, steps, distinct = 16, 8, 1e-8, 30, 10
	here, way, next := slices.Clone(x), make([]float64, p.Dim), make([]float64, p.Dim)
	way[slot] = side * p.units[slot]
	stride, level := first, distinct*p.Resolution(f)
	for try := 0; try < fewest+perParameter*p.Dim && shortest < stride && stride <= furthest && !p.Stop(); try++ {
		kernel.AddScaled(next, way, stride, here)
		p.Bounds.Project(next)
		found := p.descendHolding(next, local.To(tolerance, steps), slot)
		if found < f-level || found > f+level && p.descend(next, tolerance, steps).F < f-level {
			copy(x, next)
			return true
		}
		if !(found <= f+level) || next[slot] == here[slot] {
			stride /= growth * growth
			continue
		}
		kernel.Sub(way, next, here)
		kernel.Div(here, way, p.units)
		kernel.Abs(here, here)
		slot = slices.Index(here, slices.Max(here))
		kernel.Affine(way, way, 1/here[slot], 0)
		copy(here, next)
		stride *= growth
	}
	return false
}
