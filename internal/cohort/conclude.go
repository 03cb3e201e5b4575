package cohort

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/lanes"
)

// Minimum is the best that was found for a group.
type Minimum struct {
	Problem int
	X       lanes.Point
	// IsSettled says that it is confirmed, or has no signal. Otherwise X is only a hint for a full search, and the rest is not set.
	IsSettled bool
	*lanes.Examination
	// NoSignal says that a constant fits as well. IsRegular, which is otherwise always so, says that the curvature gives errors.
	NoSignal, IsRegular bool
	// Rivals are other minima that fit about as well, with F as an Examination has it.
	Rivals                  []landscape.Minimum
	Chains, Agreeing, Steps int
}

// A misfit is what a minimum leaves unexplained: for each degree of freedom, and as a share of what a constant leaves.
type misfit struct{ noise, share float64 }

func (m misfit) exceeds(limit misfit) bool { return m.noise > limit.noise || m.share > limit.share }

// exact is the share of the data's squares that rounding leaves.
const exact = 1e-26

func (s *Searcher) misfitOf(m *Minimum) misfit {
	survey, left, null := s.Surveys[m.Problem], m.F, s.Surveys[m.Problem].Null
	if !s.HasNull {
		return misfit{m.Squares / float64(s.Rows(m.Problem)-s.Dim), m.Scatter / m.NullScatter}
	}
	if s.IsLikelihood {
		left, null = m.Deviance, m.Deviance+survey.Null+survey.Fixed-m.F
	}
	if left <= exact*survey.Size && !s.IsLikelihood {
		return misfit{}
	}
	return misfit{left / float64(s.Rows(m.Problem)-s.Dim), left / null}
}

// LacksSignal reports whether a constant fits as well as a minimum does.
func (s *Searcher) LacksSignal(m *Minimum) bool {
	switch {
	case !s.IsExponential:
		return false
	case s.HasNull:
		return s.isLikeConstant(m.Problem, s.heightOf(m))
	}
	plain := assess.Signal{Fit: m.Squares, Null: s.Surveys[m.Problem].Null, Rows: s.Surveys[m.Problem].Count, Parameters: s.Dim - len(s.Noise), HasShapes: s.cohort.HasShapes}
	return plain.Weighed(m.Scatter, m.NullScatter).Gaining(m.NullGain).IsAbsent()
}

// isLikeConstant tells that of a descent which ends at f. It is false if only an examination can tell.
func (s *Searcher) isLikeConstant(problem int, f float64) bool {
	survey := s.Surveys[problem]
	signal := assess.Signal{Fit: f, Null: survey.Null, Rows: survey.Count, Parameters: s.Dim, IsLikelihood: s.IsLikelihood, HasShapes: s.cohort.HasShapes}
	if !s.IsLikelihood && survey.Null <= exact*survey.Size {
		signal.Null = 0
	}
	return s.HasNull && signal.IsAbsent()
}

func (s *Searcher) fineGoal() lanes.Goal {
	const ofSquares, ofLikelihood, steps = 1e-13, 1e-8, 40
	if s.IsLikelihood {
		return lanes.Goal{Tolerance: ofLikelihood, Steps: steps, Damping: lanes.FineDamping}
	}
	return lanes.Goal{Tolerance: ofSquares, Steps: steps, Damping: lanes.FineDamping}
}

// conclude polishes, tidies, examines and challenges the finalists, and closes those that come through.
func (s *Searcher) conclude(round int, visit func(*Minimum)) {
	s.Descend(s.finalists, s.fineGoal())
	ends := s.finalists[:0]
	for i := range s.finalists {
		if s.tidy(&s.finalists[i]) {
			ends = append(ends, s.finalists[i])
		}
	}
	s.examinations, s.minima = s.Examine(s.examinations, ends), s.minima[:0]
	for i := range ends {
		m := s.describe(&ends[i], &s.examinations[i])
		misfit := s.misfitOf(&m)
		isSuspect := round == 0 && !s.isLast(round) && misfit.exceeds(s.cohort.suspect)
		isSound := m.IsRegular && !isSuspect && s.groups[m.Problem].isAgreed && !s.cohort.settlesOnlyFlat
		if kernel.IsFinite(m.F) && !misfit.exceeds(s.cohort.worst) && (m.NoSignal && s.hasScanned(round) || !m.NoSignal && isSound) {
			s.minima = append(s.minima, m)
		}
	}
	s.challenge(round)
	for i := range s.minima {
		if m := &s.minima[i]; m.NoSignal || s.withstands(m) && s.findRivals(m, round) {
			s.groups[m.Problem].isClosed = true
			s.countWork(m)
			visit(m)
		}
	}
}

func (s *Searcher) describe(end *lanes.Descent, e *lanes.Examination) Minimum {
	const leastGain = 100 // times less than a tolerance. Fisher scoring also comes to rest on the edge of a domain, where more is left.
	m := Minimum{Problem: end.Problem, X: end.X, IsSettled: true, Examination: e, NoSignal: s.groups[end.Problem].noSignal}
	if !s.HasNull {
		m.NoSignal = s.cohort.HasShapes && s.LacksSignal(&m)
	}
	tolerance, _ := s.gaps(end.Problem, end.F)
	m.IsRegular = end.Converged && math.Abs(s.heightOf(&m)-end.F) <= tolerance && e.Gain <= tolerance/leastGain && s.isDetermined(&m)
	return m
}

// heightOf returns F as a descent has it.
func (s *Searcher) heightOf(m *Minimum) float64 { return m.F - s.Surveys[m.Problem].Fixed }

// varianceOf returns what turns the inverse of the half Hessian into a covariance.
func (s *Searcher) varianceOf(m *Minimum) float64 {
	if s.IsLikelihood {
		return 1
	}
	return m.F / float64(s.Rows(m.Problem)-s.Dim)
}

func (s *Searcher) countWork(m *Minimum) {
	g := &s.groups[m.Problem]
	m.Agreeing = max(g.evidence.Agreeing, 1)
	for end, isChain := range g.all {
		m.Steps += end.Steps
		if isChain {
			m.Chains++
		}
	}
}

// isDetermined reports whether every parameter off its bounds has an error that the Gram matrix gives to some digits,
// and none is so vague that it may be on its way to infinity.
func (s *Searcher) isDetermined(m *Minimum) bool {
	const leastInflation, mostInflation = 0.5, 1e9 // of a variance, by the other parameters
	const vague = 10                               // an error over the value
	variance := s.varianceOf(m)
	for slot, x := range m.X[:s.Dim] {
		if x <= s.Bounds.Lower[slot] || x >= s.Bounds.Upper[slot] {
			continue
		}
		inverse := m.Inverse[lanes.Packed(slot, slot)]
		if inflation := m.inflation(slot); !(leastInflation < inflation && inflation < mostInflation) {
			return false
		}
		if !(math.Sqrt(variance*inverse) <= vague*max(math.Abs(x), s.cohort.units[slot])) && !slices.Contains(s.Linear, slot) {
			return false
		}
	}
	return true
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

// inflation is the factor by which the other parameters raise one's variance.
func (m *Minimum) inflation(slot int) float64 {
	return m.Inverse[lanes.Packed(slot, slot)] * m.Diagonal[slot]
}
