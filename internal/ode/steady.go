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
	const longest, slack = 1e13, 30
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
		last = change
		copy(earlier, s.y)
	}
	return false
}
