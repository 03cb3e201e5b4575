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
	const ofMargin, understated, slack, shortenings = 1e-4, 300, 1.5, 12
	f, point := p.slope.Value(x), make([]float64, p.Dim)
	rise := func(step float64) (mean float64) {
		for _, side := range [...]float64{-1, 1} {
			if kernel.AddScaled(point, axis, side*step, x); p.Bounds.Outside(point) >= 0 {
				return math.NaN()
			}
			mean += (p.slope.Value(point) - f) / 2
		}
		return mean
	}
	const faintest = 1e-9 // curvature that counts
	wanted := ofMargin * p.Margin(f)
	step = math.Sqrt(2 * wanted / max(understated*curvature, faintest))
	far := rise(step)
	if far <= wanted || leavesNothing(p.Landscape, f) {
		return 0, false
	}
	for range shortenings {
		step /= 4
		near := rise(step)
		if near <= wanted {
			return step, near > 0 && far < slack*16*near && far > 16*near/slack
		}
		far = near
	}
	return 0, false
}
