package assess

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
)

// sameHeight is how many resolutions apart the chains' ends may lie, and still be one minimum or its twins.
const sameHeight = 10

// contenders returns the claim's point, and those of the few other minima that are close enough to be its rivals.
func (p *polisher) contenders(claim Claim) [][]float64 {
	const most, mostTries, tolerance = 4, 12, 1e-10
	points, values := [][]float64{slices.Clone(claim.X)}, []float64{claim.F}
	if !claim.Converged {
		return points
	}
	isNew := func(f, slack float64) bool {
		return !slices.ContainsFunc(values, func(known float64) bool {
			return math.Abs(known-f) <= slack*p.Resolution(known) || known != claim.F && math.Abs(known-f) <= p.Tolerance(known, true)
		})
	}
	margin, tries := p.Margin(claim.F), 0
	if p.Rows.Count < p.Terms() {
		const ifSampled = 5 // since other rows may rank them otherwise
		margin *= ifSampled
	}
	others := slices.DeleteFunc(slices.Clone(claim.Others), func(m landscape.Minimum) bool { return !(m.F <= claim.F+2*margin) })
	for _, other := range p.likeliestFirst(others, claim.F) {
		if tries == mostTries || len(points) == most {
			break
		}
		if !isNew(other.F, sameHeight) {
			continue
		}
		tries++
		x := slices.Clone(other.X)
		if o := p.descend(x, tolerance, p.steps()/4); o.Converged && o.F <= claim.F+margin && isNew(o.F, 1) {
			points, values = append(points, x), append(values, o.F)
		}
	}
	return points
}

// likeliestFirst sorts points by their chance of being minima other than that of height f. Many are only descents that were cut short,
// so those come first that were met twice. Those that are all but level with f are mostly it again.
func (p *polisher) likeliestFirst(points []landscape.Minimum, f float64) []landscape.Minimum {
	const nearlyLevel, alike = 0.05, 100 // margins, and resolutions
	slices.SortStableFunc(points, landscape.ByValue)
	var twice, once, level []landscape.Minimum
	for i, m := range points {
		switch {
		case m.F <= f+nearlyLevel*p.Margin(f):
			level = append(level, m)
		case i+1 < len(points) && points[i+1].F-m.F <= alike*p.Resolution(f):
			twice = append(twice, m)
		default:
			once = append(once, m)
		}
	}
	return slices.Concat(twice, once, level)
}

// isOnItsWay reports whether a plain point is no minimum, but one on the way to infinity or to a pole.
func (p *polisher) isOnItsWay(m landscape.Minimum) bool {
	if p.farOut(m.X) != nil {
		return true
	}
	v := &Verdict{Minimum: m, Curvature: p.curvature(m.X)}
	p.examine(v, true)
	return v.Unbounded != nil
}
