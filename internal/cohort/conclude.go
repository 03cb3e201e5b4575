package cohort

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/lanes"
)

// Minimum is a group's, which is confirmed unless it has no signal.
type Minimum struct {
	Problem int
	X       lanes.Point
	*lanes.Examination
	// NoSignal says that a constant fits as well. IsRegular, which is otherwise always so, says that the curvature gives errors.
	NoSignal, IsRegular bool
	// Twins are other minima of the same height.
	Twins                   [][]float64
	Chains, Agreeing, Steps int
}

// A misfit is what a minimum leaves unexplained: for each degree of freedom, and as a share of what a constant leaves.
type misfit struct{ noise, share float64 }

func (m misfit) exceeds(limit misfit) bool { return m.noise > limit.noise || m.share > limit.share }

func (s *Searcher) misfitOf(m *Minimum) misfit {
	survey, left, null := s.Surveys[m.Problem], m.F, s.Surveys[m.Problem].Null
	if s.IsLikelihood {
		left, null = m.Deviance, m.Deviance+survey.Null+survey.Fixed-m.F
	}
	return misfit{left / float64(s.Rows(m.Problem)-s.Dim), left / null}
}

func (s *Searcher) signalOf(problem int, f float64) assess.Signal {
	return assess.Signal{Fit: f, Null: s.Surveys[problem].Null, Rows: s.Rows(problem), Parameters: s.Dim, IsLikelihood: s.IsLikelihood, HasShapes: true}
}

// conclude polishes, tidies and examines the finalists.
func (s *Searcher) conclude(round int, visit func(*Minimum)) {
	const ofSquares, ofLikelihood, steps = 1e-13, 1e-9, 40
	goal := lanes.Goal{Tolerance: ofSquares, Steps: steps, Damping: lanes.FineDamping}
	if s.IsLikelihood {
		goal.Tolerance = ofLikelihood
	}
	s.Descend(s.finalists, goal)
	kept := s.finalists[:0]
	for i := range s.finalists {
		if end := &s.finalists[i]; s.tidy(end, goal) {
			kept = append(kept, *end)
		}
	}
	isLast := round == len(s.cohort.rounds)-1
	s.Examine(kept, func(i int, e *lanes.Examination) {
		m := s.describe(&kept[i], e)
		switch misfit := s.misfitOf(m); {
		case !kernel.IsFinite(e.F):
		case misfit.exceeds(s.cohort.worst):
		case m.NoSignal:
			visit(m)
		case !isLast && (!m.IsRegular || round == 0 && misfit.exceeds(s.cohort.suspect)):
			s.doubt(m.Problem)
		case m.IsRegular:
			visit(m)
		}
	})
	slices.Sort(s.doubted)
}

func (s *Searcher) describe(end *lanes.Descent, e *lanes.Examination) *Minimum {
	g := &s.groups[end.Problem]
	s.minimum = Minimum{Problem: end.Problem, X: end.X, Examination: e, NoSignal: g.noSignal, Twins: g.twins, Agreeing: max(g.evidence.Agreeing, 1)}
	m := &s.minimum
	for end, isChain := range g.all {
		m.Steps += end.Steps
		if isChain {
			m.Chains++
		}
	}
	tolerance, _ := s.gaps(end.Problem, end.F)
	m.IsRegular = end.Converged && e.F-s.Surveys[end.Problem].Fixed <= end.F+tolerance && s.isDetermined(m)
	return m
}

// isDetermined reports whether every parameter off its bounds has an error that the Gram matrix gives to some digits,
// and none is so vague that it may be on its way to infinity.
func (s *Searcher) isDetermined(m *Minimum) bool {
	const leastInflation, mostInflation = 0.5, 1e9 // of a variance, by the other parameters
	const vague = 10                               // an error over the value
	variance := 1.0
	if !s.IsLikelihood {
		variance = m.F / float64(s.Rows(m.Problem)-s.Dim)
	}
	for slot, x := range m.X[:s.Dim] {
		if x <= s.Bounds.Lower[slot] || x >= s.Bounds.Upper[slot] {
			continue
		}
		inverse := m.Inverse[lanes.Packed(slot, slot)]
		if inflation := inverse * m.Diagonal[slot]; !(leastInflation < inflation && inflation < mostInflation) {
			return false
		}
		if !(math.Sqrt(variance*inverse) <= vague*max(math.Abs(x), s.cohort.units[slot])) && !slices.Contains(s.Linear, slot) {
			return false
		}
	}
	return true
}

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
func (s *Searcher) tidy(end *lanes.Descent, goal lanes.Goal) bool {
	c, g, x := s.cohort, &s.groups[end.Problem], end.X[:s.Dim]
	isInside := s.Bounds.Outside(x) < 0
	if isInside && (g.noSignal || c.isTidy[c.signatureOf(&end.X)] && !c.hasTwins) {
		return true
	}
	tolerance, _ := s.gaps(end.Problem, end.F)
	if !isInside {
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
	if !isInside || end.X != before {
		again := [1]lanes.Descent{*end}
		s.Descend(again[:], goal)
		*end = again[0]
	}
	return s.Bounds.Outside(x) < 0 && (!c.hasTwins || g.twins != nil)
}

// Quantity returns the value of a parameter or, after those, of a definition; the inverse Hessian times its gradient; and the product of the two.
func (m *Minimum) Quantity(q, dim int) (value float64, image lanes.Point, variance float64) {
	if q < dim {
		for i := range dim {
			image[i] = m.Inverse[lanes.Packed(i, q)]
		}
		return m.X[q], image, image[q]
	}
	gradient := m.Gradients[(q-dim)*dim:][:dim]
	for i := range dim {
		for j, slope := range gradient {
			image[i] += m.Inverse[lanes.Packed(i, j)] * slope
		}
		variance += image[i] * gradient[i]
	}
	return m.Definitions[q-dim], image, variance
}
