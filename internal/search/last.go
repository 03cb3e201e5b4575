package search

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/rank"
)

// Before it ends, every chain looks in the places that its moves would reach only by luck.

// A Look moves a chain's point, where F is f, if it finds a lower one.
type Look struct {
	Name string
	take func(c *chain, f float64) (isLower bool)
}

var looks = []Look{
	{"valleys", (*chain).leavesValley},
	{"lookalikes", (*chain).leavesLookalike},
	{"returns", (*chain).passesInfinity},
}

// leavesValley follows the flat directions. A guide's redraws do that job, but for a plateau on which a min or a max is idle;
// and in a cluster or a network such directions are symmetries.
func (c *chain) leavesValley(f float64) bool {
	if c.IsInformed() && !(c.Form.Creased && c.Form.Exact) || c.IsCluster() || c.Redundant || c.Iterates || c.IsConstrained() {
		return false
	}
	valleys := assess.FollowValleys(c.Landscape, c.X, f, c.stopped)
	c.tally.Add(valleys.Tally)
	c.singular = valleys.Exist && !valleys.LeadLower && !c.IsInformed()
	return valleys.LeadLower
}

// leavesLookalike descends at the most promising of the neighbouring frequencies, and remembers those that come close.
func (c *chain) leavesLookalike(f float64) (isLower bool) {
	const tried, promising, tolerance = 3, 50, 1e-8 // the second in margins
	var starts []landscape.Minimum
	for _, z := range c.lookalikes() {
		if value := c.explorer.Value(z); value < f+promising*c.Margin(f) {
			starts = append(starts, landscape.Minimum{X: z, F: value})
		}
	}
	slices.SortStableFunc(starts, landscape.ByValue)
	for _, m := range starts[:min(len(starts), tried)] {
		end := c.explorer.Descend(m.X, local.Goal{Tolerance: tolerance, Steps: c.explorer.Steps(), Beat: f + 2*c.Margin(f)})
		if !end.Converged || c.explorer.Collapsing(m.X, end) != nil {
			continue
		}
		if m.F = end.F; m.F < f-gainful*c.Resolution(f) {
			c.X, m.X, f, m.F, isLower = m.X, c.X, m.F, f, true
		}
		c.remember(m.X, m.F, f)
	}
	return isLower
}

func (c *chain) lookalikes() (points [][]float64) {
	for _, wave := range c.Plain.Waves {
		if wave.Lookalikes == nil || c.HasEqualities() {
			continue
		}
		x := slices.Clone(c.X)
		c.ToPlain(x)
		for _, other := range wave.Lookalikes(x) {
			if c.Bounds.Outside(other) < 0 {
				c.FromPlain(other)
				points = append(points, other)
			}
		}
	}
	return points
}

// passesInfinity comes back from the far side of a runaway. That of a in b·(x − a) is on its way to the other sign of b.
func (c *chain) passesInfinity(f float64) bool {
	const vast, tolerance = 1e3, 1e-8 // the first in units
	var far, faint []int
	var sizes []float64
	for i, z := range c.X {
		switch size := math.Abs(z) / c.Units[i]; {
		case c.Bounds.Clamp(i, -z) != -z:
		case size > vast:
			far, sizes = append(far, i), append(sizes, size)
		case size < 1/vast:
			faint = append(faint, i)
		}
	}
	if far == nil || c.IsConstrained() || c.Iterates {
		return false
	}
	beyond, factor := slices.Clone(c.X), -rank.Median(sizes)
	for _, i := range far {
		beyond[i] /= factor
	}
	for _, i := range faint {
		beyond[i] = math.Copysign(min(math.Abs(beyond[i]*factor), c.Units[i]), -beyond[i])
	}
	c.Bounds.Project(beyond)
	end := c.explorer.Descend(beyond, local.To(tolerance, c.explorer.Steps()))
	if !(end.F < f-gainful*c.Resolution(f)) || c.explorer.Collapsing(beyond, end) != nil {
		return false
	}
	copy(c.X, beyond)
	return true
}
