package cohort

import (
	"math"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/lanes"
)

// A signature has a bit for the sign of each parameter, and for the order of each pair that might change places.
// Points that share one are all tidy, or none is.
type signature struct{ signs, order uint64 }

func (c *Cohort) signatureOf(x *lanes.Point) (s signature) {
	for _, v := range x[:c.Model.Dim] {
		s.signs = s.signs<<1 | math.Float64bits(v)>>63
	}
	note := func(i, j int) { s.order = s.order<<1 | math.Float64bits(x[i]-x[j])>>63 }
	blocks := c.landscape.Plain.Blocks
	for b := range blocks {
		for earlier := range b {
			note(blocks[b].Position, blocks[earlier].Position)
		}
		for k, slot := range blocks[b].Shape {
			for _, other := range blocks[b].Shape[:k] {
				note(slot, other)
			}
		}
	}
	return s
}

// tidy turns an end into the copy that a person would write. It reports false if no copy keeps the orderings, or if twins are missing.
func (s *Searcher) tidy(end *lanes.Descent) bool {
	c, g, x := s.cohort, &s.groups[end.Problem], end.X[:s.Dim]
	wasInside := s.Bounds.Outside(x) < 0
	if wasInside && (g.noSignal || c.isTidy[c.signatureOf(&end.X)] && !c.hasTwins) {
		return true
	}
	tolerance, _ := s.gaps(end.Problem, end.F)
	if !wasInside {
		s.landscape.Confine(x)
		if s.single.Value(x) > s.Mean(end.Problem, end.F+tolerance) && !g.noSignal {
			return false
		}
	}
	if g.noSignal {
		return true
	}
	before := end.X
	g.twins = assess.TidyBy(&s.landscape, &s.single, x, c.hasTwins)
	if !wasInside || end.X != before {
		again := [1]lanes.Descent{*end}
		s.Descend(again[:], s.fineGoal())
		*end = again[0]
	}
	return s.Bounds.Outside(x) < 0 && (!c.hasTwins || g.twins != nil)
}
