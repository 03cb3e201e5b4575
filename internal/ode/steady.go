package ode

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// A steadyStart is kept for the next experiment, since a study mostly prepares all of them alike.
type steadyStart struct {
	isKnown, exists  bool
	inputs, y, peaks []float64
}

// Forget must be called before each series of experiments.
func (s *Solver) Forget() { s.steady.isKnown = false }

func (s *Solver) startSteady() bool {
	kept := &s.steady
	isSame := func(input float64, place int) bool { return input == s.Point[place] }
	if kept.isKnown && slices.EqualFunc(kept.inputs, s.Settling, isSame) {
		copy(s.y, kept.y)
		copy(s.peaks, kept.peaks)
		s.t, s.isStiff, s.isSettling = 0, true, true
		s.arm()
		s.isSettling = false
		return kept.exists
	}
	s.t, s.isSettling = 0, true
	s.arm()
	kept.isKnown, kept.exists = true, s.settle()
	s.isSettling = false
	kept.inputs, kept.y, kept.peaks = kept.inputs[:0], append(kept.y[:0], s.y...), append(kept.peaks[:0], s.peaks...)
	for _, place := range s.Settling {
		kept.inputs = append(kept.inputs, s.Point[place])
	}
	return kept.exists
}

// settle goes on, ten times as far each time, until nothing changes any more.
func (s *Solver) settle() bool {
	const longest, slack, near = 1e13, 30, 0.05
	s.isStiff = true
	origin, last, earlier := s.t, math.Inf(1), slices.Clone(s.y)
	first := max(math.Abs(origin), s.duration)
	for span := first; span <= longest*first; span *= 10 {
		if !s.advance(origin+span, func(Reading) bool { return false }) {
			return false
		}
		kernel.Sub(earlier, earlier, s.y)
		change := s.norm(earlier, s.y)
		if change < slack && (change <= last || change < 1e-3) && span > first {
			return true
		}
		if isNear := change*s.tolerance < near && change < last; isNear && span > first && (s.isSettling || !s.Timed) && s.converge(span) {
			return true
		}
		last = change
		copy(earlier, s.y)
	}
	return false
}

// converge goes from near a steady state to it by Newton's method, and reports whether it could. The states have been changing for a span of time.
// Its steps are those of Euler's implicit method, but far longer than that span, so whatever the equations conserve stays as it is.
func (s *Solver) converge(span float64) bool {
	const (
		longer    = 1e3
		mostSteps = 8
		farthest  = 0.05 // as a share of each state, past which it may be heading for another steady state
		settled   = 0.3  // tolerances
	)
	if s.implicit == nil {
		s.implicit = newImplicit(s)
	}
	n, factor, length := s.States, s.implicit.factor, longer*span
	y, step := slices.Clone(s.y), make([]float64, len(s.y))
	for range mostSteps {
		s.Factorisations++
		if !factor.compute(s.call(s.Linearised, s.t, y)[n:], length) || !factor.isStable() {
			return false
		}
		s.slope(step, s.t, y)
		kernel.Affine(step, step, length, 0)
		factor.solve(step[:n], 1)
		if s.Parameters > 0 {
			factor.solve(step[n:], s.Parameters)
		}
		kernel.Add(y, y, step)
		if !(s.norm(step[:n], y)*s.tolerance < farthest) || s.Switches > 0 && s.changed(s.t, y) >= 0 {
			return false
		}
		if s.norm(step, y) < settled {
			copy(s.y, y)
			return true
		}
	}
	return false
}
