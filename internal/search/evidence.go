package search

import (
	"math"

	"github.com/langevin/langevin/objective"
)

// Evidence mirrors langevin.Evidence.
type Evidence struct {
	F                             float64
	Agreeing, Dissenting          int
	Tolerance, Margin             float64
	Squares, Unbounded, Collapsed bool
}

// Confirms reports whether enough chains agree on a true minimum.
func (e Evidence) Confirms() bool {
	return e.Agreeing >= quorum(e.Dissenting, e.Squares) && !e.Unbounded
}

// Pool counts the chains of several searches as those of one, and also returns the search that did best.
func Pool(searches []Evidence) (pooled Evidence, best int) {
	for i, e := range searches {
		if leader := searches[best]; e.Collapsed == leader.Collapsed && e.F < leader.F || leader.Collapsed && !e.Collapsed {
			best = i
		}
	}
	pooled = searches[best]
	pooled.Agreeing, pooled.Dissenting = 0, 0
	for _, e := range searches {
		if pooled.Dissenting += e.Dissenting; e.Collapsed == pooled.Collapsed && math.Abs(e.F-pooled.F) <= pooled.Tolerance {
			pooled.Agreeing += e.Agreeing
		} else {
			pooled.Dissenting += e.Agreeing
		}
	}
	return pooled, best
}

// quorum is how many chains must agree. The more other minima they have ended in, the likelier it is that a better one is still unseen.
func quorum(dissenters int, squares bool) int {
	const least = 4
	if squares {
		return min(least+dissenters/2, 12)
	}
	// With no residuals to show a misfit, and no terms to redraw, a wide funnel can draw most chains away from a deeper one.
	return min(least+3*dissenters, 40)
}

func (s *search) quorum() int { return quorum(s.dissenters, s.exact()) }

func (s *search) agree(a, b *end) bool {
	return a.Improper == b.Improper && (a.Improper || a.F == b.F || math.Abs(a.F-b.F) <= s.tolerance(b.F, a.Converged || b.Converged) || a.Escaped && b.Escaped)
}

// tolerance is how far apart two ends near f may lie, and still count as one minimum.
func (s *search) tolerance(f float64, converged bool) float64 {
	tolerance := s.resolution(f)
	if !s.exact() {
		tolerance = max(tolerance, s.margin(f)/200) // descents that stall at kinks still agree for all statistical purposes
	}
	if !converged {
		tolerance *= 100 // on the way to infinity, or at a kink, no two stop at the same place
	}
	return tolerance
}

// hugeF is beyond any F that has a minimum.
const hugeF = 1e100

// resolution is the least difference that tells two minima near f apart.
func (s *search) resolution(f float64) float64 {
	if s.exact() {
		return 1e-6*f + 1e-22*s.size
	}
	if s.N > 1 { // a mean over data that is far below the size that the starts suggested is the better guide
		return 1e-9*math.Abs(f) + 1e-8*min(s.size, max(1e4*math.Abs(f), 1))
	}
	return 1e-9*math.Abs(f) + 1e-8*s.size
}

// margin is how far above f a minimum can lie and still explain the data about as well.
func (s *search) margin(f float64) float64 {
	n := float64(s.rows.Count)
	switch {
	case s.exact() || s.Kind == objective.Residual:
		freedom := max(n-float64(s.Dim), 1)
		return f * (4 + 30/freedom) / freedom
	case s.N > 1:
		return 2 / n
	}
	return 0
}
