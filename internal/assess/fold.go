package assess

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

// Where two rates that could change places are equal, the curve does not feel their difference to the first order.
// The Jacobian then says that it is free, though F rises with its square, by a term that Gauss and Newton leave out.

// foldedRise is that of the differences there, in margins.
const foldedRise = 1e-3

// besideFold returns nil unless F rises far faster than the curvature has it along some weak axis, and as a parabola does.
// It then returns a point a little way up, where the slopes are clear of the rounding of 0/0.
func (p *polisher) besideFold(x []float64, c *Curvature) []float64 {
	const weak, tested = 1e-5, 4
	tries := 0
	for k, axis := range c.Axes {
		if c.Values[k] >= weak || tries == tested {
			continue
		}
		tries++
		if step, folds := p.foldsAlong(x, axis, c.Values[k]); folds {
			beside := make([]float64, p.Dim)
			kernel.AddScaled(beside, axis, step, x)
			return beside
		}
	}
	return nil
}

func (p *polisher) foldsAlong(x, axis []float64, curvature float64) (step float64, folds bool) {
	const ofMargin, unseen = 1e-4, 1e-7 // the rises that are compared lie between these, in margins
	const understated, faintest, slack, shortenings = 300, 1e-9, 1.5, 16
	f, point := p.slope.Value(x), make([]float64, p.Dim)
	rise := func(step float64) (mean float64) {
		for _, side := range [...]float64{-1, 1} {
			kernel.AddScaled(point, axis, side*step, x)
			if p.Bounds.Outside(point) >= 0 {
				return math.NaN()
			}
			mean += (p.slope.Value(point) - f) / 2
		}
		return mean
	}
	step = math.Sqrt(2 * ofMargin * p.Margin(f) / max(understated*curvature, faintest))
	far := rise(step)
	for try := 0; try < shortenings && !(far < unseen*p.Margin(f)) && !leavesNothing(p.Landscape, f); try++ {
		step /= 4
		near := rise(step)
		isParabola := 16*near/slack < far && far < 16*near*slack
		if near <= ofMargin*p.Margin(f) && isParabola {
			return step, 2*near/(step*step) > max(understated*curvature, faintest)
		}
		far = near
	}
	return 0, false
}
