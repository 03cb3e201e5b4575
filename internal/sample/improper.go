package sample

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
)

// mostWalked is the most coordinates for which a valley is followed, with a Hessian at each stop.
const mostWalked = 60

// runaway is a change in the logarithm of a scale which shows that it has no peak.
const runaway = 10

// improperAtBest looks for infinite mass along the parameters that the search found no one value for.
func (s *sampler) improperAtBest() []int {
	u := s.whole.unconstrain(s.best.X)
	for _, i := range s.freeOf(s.best.Unbounded) {
		u[i] = s.usual(i) // the search left it at the edge of float64
	}
	return s.improper(u, s.freeOf(slices.Concat(s.best.Unbounded, s.best.Undetermined)))
}

// usual returns a value of a free coordinate that suits the units of the data.
func (s *sampler) usual(free int) float64 {
	slot := s.transform.Slots[free]
	if !s.whole.Logarithmic(free) || kernel.IsFinite(s.Bounds.Upper[slot]-s.Bounds.Lower[slot]) {
		return 0
	}
	return math.Log(magnitude(s.Problem, slot))
}

// magnitude is a parameter's order of size, or 1 if that is not known.
func magnitude(p engine.Problem, slot int) float64 {
	if p.Plain == nil || p.Plain.Magnitudes == nil {
		return 1
	}
	return p.Plain.Magnitudes[slot]
}

// improperInTails looks far out along each coordinate for a density that has hardly fallen. Chains can pass their tests without going there.
func (s *sampler) improperInTails() (slots []int) {
	const far, slack = 1e4, 2
	if s.free > mostWalked || s.adopted {
		return nil
	}
	centre := s.modes[0].centre
	energy := s.whole.eval(nil, centre)
	for i, slot := range s.transform.Slots {
		distance, fall := far*max(math.Abs(centre[i]), magnitude(s.Problem, slot)), math.Log(far)
		if s.whole.Logarithmic(i) {
			distance, fall = fall, 0
		}
		for _, side := range [...]float64{1, -1} {
			u := slices.Clone(centre)
			u[i] += side * distance
			if s.whole.eval(nil, u) < energy+fall+slack && s.hasInfiniteMass(u, i, side) {
				slots = append(slots, slot)
				break
			}
		}
	}
	return slots
}

// improperAtChains looks for infinite mass along the parameters that mix worst, from where a chain has got to.
func (s *sampler) improperAtChains(r *Result) []int {
	const suspects = 3
	slots := slices.Clone(s.transform.Slots)
	slices.SortStableFunc(slots, func(i, j int) int { return cmp.Compare(r.Marginals[i].BulkESS, r.Marginals[j].BulkESS) })
	size := func(c *chain) float64 { return math.Abs(c.current.x[slots[0]]) }
	furthest := slices.MaxFunc(s.chains, func(a, b *chain) int { return cmp.Compare(size(a), size(b)) })
	return s.improper(furthest.current.u, s.freeOf(slots[:min(len(slots), suspects)]))
}

// improper returns the parameters, among some free coordinates, along which the mass beyond u is infinite.
func (s *sampler) improper(u []float64, suspects []int) (slots []int) {
	const mostTested = 8
	if s.free > mostWalked {
		return nil
	}
	for _, i := range suspects[:min(len(suspects), mostTested)] {
		if s.hasInfiniteMass(u, i, 1) || s.hasInfiniteMass(u, i, -1) {
			slots = append(slots, s.transform.Slots[i])
		}
	}
	slices.Sort(slots)
	return slots
}

// hasInfiniteMass walks one coordinate outward through many decades, the others following, and reports whether the last
// hold as much mass as the middle ones. Height alone would not do, since a valley may narrow as it runs on.
func (s *sampler) hasInfiniteMass(from []float64, i int, side float64) bool {
	const decades, strides = 8, 3
	const margin, hopeless, bottomless = 1, 8, -1e12 // logarithms of mass
	u, before, trial := slices.Clone(from), slices.Clone(from), slices.Clone(from)
	logarithmic, unit := s.whole.Logarithmic(i), max(math.Abs(from[i]), magnitude(s.Problem, s.transform.Slots[i]))
	var masses []float64
	for stride := 1; stride <= decades*strides && !s.halted.Load(); stride++ {
		out, logWidth := float64(stride)*math.Ln10/strides, 0.0
		if !logarithmic {
			out, logWidth = unit*math.Expm1(out), out
		}
		s.extrapolate(trial, u, before, i, from[i]+side*out)
		copy(before, u)
		copy(u, trial)
		outcome, _ := s.descend(u, i)
		if outcome.F < bottomless {
			return true
		}
		// Where a scale runs off by itself there is no peak across the valley, and its mass cannot be judged.
		if !kernel.IsFinite(outcome.F) || s.ranOff(u, trial) {
			return false
		}
		if stride%strides != 0 {
			continue
		}
		axes := append(s.axes(u, i), make([]float64, len(u)))
		axes[len(u)-1][i] = 1
		across := metricOf(axes)
		if across == nil {
			return false
		}
		masses = append(masses, logWidth+across.logVolume()-outcome.F)
		if masses[len(masses)-1] < slices.Max(masses)-hopeless {
			return false
		}
	}
	// The width of a flat floor is known only to a factor of 2 or so.
	return len(masses) == decades && slices.Max(masses[decades-2:]) > slices.Max(masses[2:decades/2])-margin
}

// ranOff reports whether a descent has changed some bounded parameter's distance from its bound by many decades.
func (s *sampler) ranOff(u, start []float64) bool {
	for i := range u {
		if math.Abs(u[i]-start[i]) > runaway && s.whole.Logarithmic(i) {
			return true
		}
	}
	return false
}

// extrapolate guesses where a valley through before and u has coordinate i at value. It tries a straight line, a power law and standing still.
func (s *sampler) extrapolate(guess, u, before []float64, i int, value float64) {
	line, power := slices.Clone(u), slices.Clone(u)
	if u[i] != before[i] {
		onward := (value - u[i]) / (u[i] - before[i])
		kernel.Combine(line, u, 1+onward, before, -onward)
		for j := range power {
			if u[j]*before[j] > 0 && u[i]*before[i] > 0 && !s.whole.Logarithmic(j) {
				power[j] *= math.Pow(u[j]/before[j], math.Log(value/u[i])/math.Log(u[i]/before[i]))
			}
		}
	}
	copy(guess, u)
	guess[i], line[i], power[i] = value, value, value
	for _, other := range [...][]float64{line, power} {
		if s.whole.eval(nil, other) < s.whole.eval(nil, guess) {
			copy(guess, other)
		}
	}
}
