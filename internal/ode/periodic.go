package ode

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
)

// repeat runs through the period before an event again and again, until it changes nothing.
func (s *Solver) repeat(e Event) bool {
	const mostPeriods, mostIdle = 5000, 100
	never, cycle := func(Reading) bool { return false }, slices.Clone(e.Cycle)
	if e.Period == 0 {
		exists := true
		for i, jump := range cycle {
			jump.time = math.Inf(-1)
			if i == len(cycle)/2 {
				exists = s.settle()
			}
			s.jump(jump)
		}
		return exists
	}
	latest := 0.0
	for i := range cycle {
		delay := s.timeOf(cycle[i]) - e.time
		behind := math.Floor(delay / e.Period)
		cycle[i].Offset, cycle[i].time, latest = behind, e.time+delay-(behind+1)*e.Period, max(latest, behind)
	}
	slices.SortStableFunc(cycle, func(a, b Event) int { return cmp.Compare(a.time, b.time) })
	allowed := s.stepsLeft
	pass := func(period float64) bool {
		s.t, s.stepsLeft = e.time-e.Period, allowed
		for _, jump := range cycle {
			if !s.advance(jump.time, never) {
				return false
			}
			jump.time = s.t
			if period >= jump.Offset {
				s.jump(jump)
			}
		}
		return s.advance(e.time, never)
	}
	earlier, last := make([]float64, len(s.y)), math.Inf(1)
	isLinear := s.modal != nil && s.Targets == nil
	for period := 0.0; period < mostPeriods && latest < mostPeriods; period++ {
		copy(earlier, s.y)
		if !pass(period) {
			return false
		}
		kernel.Sub(earlier, earlier, s.y)
		change := s.norm(earlier, s.y)
		// What is still to come is the rest of a geometric series.
		if period > latest && (change < 1-change/last || change < 1e-3) || math.IsNaN(change) {
			return !math.IsNaN(change)
		}
		last = change
		if period == latest+1 && isLinear {
			copy(earlier, s.y)
			if s.solveCycle(func() bool { return pass(period) }) {
				return true
			}
			copy(s.y, earlier) // passes may still settle, as where something is conserved
		} else if period > latest+mostIdle && isLinear {
			return false
		}
	}
	return false
}

// solveCycle goes to the point that a pass of linear equations leaves as it is, if passes lead there.
// A pass takes y to My + c, so that point is y + (I − M)⁻¹ times the change in one.
func (s *Solver) solveCycle(pass func() bool) bool {
	const corrections = 3 // for the states, for their sensitivities, and for the error in M
	from := slices.Clone(s.y)
	if !pass() {
		return false
	}
	n, to, size := s.States, slices.Clone(s.y), max(slices.Max(s.y[:s.States]), -slices.Min(s.y[:s.States]), s.Size)
	gap := mat.NewDense(n, n, nil)
	for j := range n {
		// One that has no rate, as an infusion's own, is where the jumps leave it.
		if !slices.ContainsFunc(s.Linear, func(c Coefficient) bool { return int(c.Row) == j }) {
			gap.Set(j, j, 1)
			if math.Abs(to[j]-from[j]) > s.tolerance*size {
				return false
			}
			continue
		}
		copy(s.y, from)
		s.y[j] += size
		if !pass() {
			return false
		}
		for i := range n {
			gap.Set(i, j, (to[i]-s.y[i])/size)
		}
		gap.Set(j, j, gap.At(j, j)+1)
	}
	var eigen mat.Eigen
	if !kernel.IsFinite(mat.Sum(gap)) || !eigen.Factorize(gap, mat.EigenNone) || slices.ContainsFunc(eigen.Values(nil), func(v complex128) bool { return cmplx.Abs(1-v) >= 1 }) {
		return false
	}
	for k := range corrections {
		if k > 0 {
			copy(s.y, from)
			if !pass() {
				return false
			}
			copy(to, s.y)
		}
		kernel.Sub(to, to, from)
		for _, part := range [...][]float64{to[:n], to[n:]} {
			if len(part) > 0 {
				if change := mat.NewDense(n, len(part)/n, part); change.Solve(gap, change) != nil {
					return false
				}
			}
		}
		kernel.Add(from, from, to)
	}
	copy(s.y, from)
	return true
}
