package local

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// Value solves for the linear parameters in x, and returns F, or +Inf.
func (s *LevenbergMarquardt) Value(x []float64) float64 {
	const accuracy = 1e-6
	return s.project(x, accuracy) / float64(s.rows.Count)
}

// Estimate is a Value that is good enough to rank draws.
func (s *LevenbergMarquardt) Estimate(x []float64) float64 {
	s.tolerate(screeningSlack)
	defer s.tolerate(0)
	return s.Value(x)
}

// nullSquares returns the sum of squares with the linear parameters at 0.
func (s *LevenbergMarquardt) nullSquares() float64 { return s.size * float64(s.rows.Count) }

// project solves for the linear parameters, and returns the sum of squares to a relative accuracy.
// It starts from their old values, so a repeat refines the solution.
func (s *LevenbergMarquardt) project(x []float64, accuracy float64) float64 {
	const passes, rounding = 4, 1e-15
	slots := s.order[:s.linear]
	rss := s.measureLinear(x)
	for pass := 1; pass < passes && kernel.IsFinite(rss) && len(slots) > 0; pass++ {
		gain := s.solveLinear(x)
		if !kernel.IsFinite(kernel.Sum(x)) {
			return math.Inf(1) // an amplitude has left float64
		}
		if rounding*gain/s.normal.weakest() <= accuracy*(rss-gain) {
			return rss - gain
		}
		rss = s.measure(x, slots, objective.LinearColumns)
	}
	return rss
}

// measureLinear measures the linear columns at x, or with those parameters at 0 if their old values would drown the data.
func (s *LevenbergMarquardt) measureLinear(x []float64) float64 {
	const drowned = 1e4
	slots := s.order[:s.linear]
	if kernel.IsFinite(s.size) {
		rss := s.measure(x, slots, objective.LinearColumns)
		if rss < drowned*s.nullSquares() || len(slots) == 0 {
			return rss
		}
	}
	for _, slot := range slots {
		x[slot] = s.bounds.Clamp(slot, 0)
	}
	rss := s.measure(x, slots, objective.LinearColumns)
	if s.form.Size == 0 && kernel.IsFinite(rss) {
		s.size = min(s.size, rss/float64(s.rows.Count))
	}
	return rss
}

// solveLinear moves the linear parameters to their best within their bounds, by an
// active set, and returns the fall in the sum of squares.
func (s *LevenbergMarquardt) solveLinear(x []float64) (gain float64) {
	const turnsEach = 3
	held, step := s.diagonal[:s.linear], s.step[:s.linear]
	clear(held)
	for range turnsEach*s.linear + 1 {
		whole := s.normal.solve(step, held, 0)
		if s.holdPressing(x, held) {
			s.Work += s.normal.solveCost()
			continue
		}
		share, blocker := s.feasibleShare(x)
		blockedGain := whole * share * (2 - share)
		if blocker >= 0 {
			if clampedGain, ok := s.takeClampedStep(x, held, blockedGain); ok {
				gain += clampedGain
				s.Work += 2 * s.normal.solveCost()
				continue
			}
		}
		gain += blockedGain
		for i, slot := range s.order[:s.linear] {
			x[slot] = s.bounds.Clamp(slot, x[slot]-share*step[i]*s.unit[slot])
		}
		if blocker < 0 && !slices.Contains(held, math.Inf(1)) {
			break
		}
		s.normal.advance(step, share)
		if blocker >= 0 {
			slot := s.order[blocker]
			held[blocker] = math.Inf(1)
			x[slot] = s.bounds.Clamp(slot, math.Copysign(math.Inf(1), -step[blocker]))
		} else if !s.release(x, held) {
			break
		}
		s.Work += s.normal.solveCost()
	}
	return gain
}

// holdPressing holds the linear parameters that the step would push through a bound that they are on, and reports whether there were any.
func (s *LevenbergMarquardt) holdPressing(x, held []float64) (found bool) {
	if s.bounds.Free {
		return false
	}
	for i, slot := range s.order[:s.linear] {
		if s.step[i] != 0 && !s.canDescend(x, slot, s.step[i]) {
			held[i], found = math.Inf(1), true
		}
	}
	return found
}

// takeClampedStep takes the whole linear step, and holds each parameter that meets a bound on the way,
// if those are many and it gains more than least. Meeting them one by one would take quadratic time.
func (s *LevenbergMarquardt) takeClampedStep(x, held []float64, least float64) (gain float64, taken bool) {
	const many = 4
	slots, clamped, blocked := s.order[:s.linear], s.clamped[:s.linear], 0
	end := func(i int) (v float64, isBlocked bool) {
		free := x[slots[i]] - s.step[i]*s.unit[slots[i]]
		v = s.bounds.Clamp(slots[i], free)
		return v, v != free
	}
	for i, slot := range slots {
		clamped[i] = s.step[i]
		if v, isBlocked := end(i); isBlocked {
			clamped[i] = (x[slot] - v) / s.unit[slot]
			blocked++
		}
	}
	if blocked < many {
		return 0, false
	}
	slope := func() (sum float64) {
		for i, length := range clamped {
			sum += length * *s.normal.at(s.linear, i)
		}
		return sum
	}
	before := slope()
	s.normal.advance(clamped, 1)
	gain = before + slope() // the trapezium rule is exact for a quadratic
	if !(gain > least) {
		s.normal.advance(clamped, -1)
		return 0, false
	}
	for i, slot := range slots {
		v, isBlocked := end(i)
		x[slot] = v
		if isBlocked {
			held[i] = math.Inf(1)
		}
	}
	return gain, true
}

// canDescend reports whether a parameter has room to move against a slope.
func (s *LevenbergMarquardt) canDescend(x []float64, slot int, slope float64) bool {
	return slope < 0 && x[slot] < s.bounds.Upper[slot] || slope > 0 && x[slot] > s.bounds.Lower[slot]
}

// feasibleShare returns how much of the linear step stays within the bounds, and the place of the parameter that ends it, or -1.
func (s *LevenbergMarquardt) feasibleShare(x []float64) (share float64, blocker int) {
	share, blocker = 1, -1
	for i, slot := range s.order[:s.linear] {
		end := x[slot] - s.step[i]*s.unit[slot]
		inside := s.bounds.Clamp(slot, end)
		if inside != end && (inside-x[slot])/(end-x[slot]) < share {
			share, blocker = (inside-x[slot])/(end-x[slot]), i
		}
	}
	return share, blocker
}

// release frees the linear parameters that their gradient pulls off a bound, and reports whether there were any.
func (s *LevenbergMarquardt) release(x, held []float64) (found bool) {
	for i, slot := range s.order[:s.linear] {
		if held[i] != 0 && s.canDescend(x, slot, *s.normal.at(s.linear, i)) {
			held[i], found = 0, true
		}
	}
	return found
}
