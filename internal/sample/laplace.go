package sample

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// units returns a sensible size, of at least least, for a change in each free coordinate near u.
func (p *potential) units(u []float64, least float64) []float64 {
	units := slices.Repeat([]float64{1}, len(u))
	for i, v := range u {
		if len(u) <= mostDense && !p.Logarithmic(i) {
			units[i] = max(math.Abs(v), least)
		}
	}
	return units
}

// descend moves u to a minimum of the potential with some coordinates held, and returns a rough scale for each.
func (s *sampler) descend(u []float64, held ...int) (local.Outcome, diagonal) {
	const tolerance, steps, mostPairs, smallUnit, leastGain = 1e-10, 200, 30, 1e-3, 1e-3
	bounds := objective.Bounds{Lower: slices.Repeat([]float64{math.Inf(-1)}, len(u)), Upper: slices.Repeat([]float64{math.Inf(1)}, len(u))}
	for _, i := range held {
		bounds.Lower[i], bounds.Upper[i] = u[i], u[i]
	}
	outcome, scales := local.Outcome{F: math.Inf(1)}, make(diagonal, len(u))
	pinned, err := region.New(bounds, len(u))
	if err != nil {
		return outcome, scales
	}
	// A coordinate near 0 may or may not have small units, and the wrong guess stalls a descent.
	for _, least := range [...]float64{1, smallUnit, 1} {
		d, before := local.NewLBFGS(s.whole.eval, pinned, s.whole.units(u, least), min(2*len(u)+4, mostPairs)), outcome.F
		d.Floor, d.Stop = 1, s.halted.Load
		outcome = d.Descend(u, local.Goal{Tolerance: tolerance, Steps: steps, Beat: math.Inf(1)})
		if !(outcome.F < before-leastGain) {
			break
		}
		kernel.Sqrt(scales, d.Metric())
	}
	return outcome, scales
}

// axes returns the principal axes of the potential at u, with some coordinates held, each about one standard deviation long.
func (s *sampler) axes(u []float64, held ...int) [][]float64 {
	const difference = 1e-4 // relative, for the Hessian
	var basis [][]float64
	for i := range u {
		if !slices.Contains(held, i) {
			basis = append(basis, make([]float64, len(u)))
			basis[len(basis)-1][i] = 1
		}
	}
	if basis == nil {
		return nil
	}
	gradient := func(grad, u []float64) bool {
		return !s.halted.Load() && kernel.IsFinite(s.whole.eval(grad, u)+kernel.Sum(grad))
	}
	if c := assess.OfGradient(gradient, u, basis, s.whole.units(u, 1), difference); c != nil {
		basis = c.Axes
		for i, axis := range basis {
			if c.Values[i] > 0 {
				kernel.Affine(axis, axis, 1/math.Sqrt(c.Values[i]), 0)
			}
		}
	}
	energy := s.whole.eval(nil, u)
	for _, axis := range basis {
		s.stretch(axis, u, energy)
	}
	return basis
}

// stretch corrects the length of an axis where the curvature misleads, as at a kink or on a flat floor.
func (s *sampler) stretch(axis, u []float64, energy float64) {
	const little, much, longest, tries = 0.05, 4, 1e12, 90
	point := make([]float64, len(u))
	rise := func() float64 {
		kernel.Add(point, u, axis)
		ahead := s.whole.eval(nil, point)
		kernel.Sub(point, u, axis)
		behind := s.whole.eval(nil, point)
		if math.IsInf(ahead+behind, 1) { // a wall on one side says nothing of the other
			return math.Abs(min(ahead, behind) - energy)
		}
		return (math.Abs(ahead-energy) + math.Abs(behind-energy)) / 2
	}
	// A curvature that has all but vanished gives a length that no number of halvings would mend.
	kernel.Div(point, axis, s.whole.units(u, 1))
	kernel.Affine(axis, axis, min(longest/floats.Norm(point, 2), 1), 0)
	r := rise()
	for try := 0; r < little && try < tries/4 && !s.halted.Load(); try, r = try+1, rise() {
		kernel.Affine(axis, axis, 2, 0)
	}
	for try := 0; r > much && try < tries && !s.halted.Load(); try, r = try+1, rise() {
		kernel.Affine(axis, axis, 0.5, 0)
	}
}

// metricOf returns the metric with the given axes, or nil if they do not span the space.
func metricOf(axes [][]float64) *dense {
	return newDense(mat.DenseCopyOf(mat.NewDense(len(axes), len(axes), slices.Concat(axes...)).T()))
}

// laplace returns the mode near x, with its Laplace approximation. Some coordinates may be known to have no peak.
func (s *sampler) laplace(x []float64, peakless []int) *mode {
	start := s.whole.unconstrain(x)
	for _, i := range peakless {
		start[i] = s.usual(i)
	}
	s.stepInside(start, x)
	u := slices.Clone(start)
	outcome, scales := s.descend(u, slices.DeleteFunc(slices.Clone(peakless), s.whole.Logarithmic)...)
	// The density can be infinite at a scale of 0, with next to no mass there.
	spreads := s.freeOf(s.Scales)
	hasRunOff := func(i int) bool { return u[i] < start[i]-runaway && s.levels == nil }
	if !outcome.Converged || slices.ContainsFunc(spreads, hasRunOff) {
		copy(u, start)
		outcome, scales = s.descend(u, append(spreads, peakless...)...)
	}
	if !kernel.IsFinite(outcome.F) {
		return nil
	}
	var shape metric = scales
	if len(u) <= mostDense {
		if d := metricOf(s.axes(u)); d != nil {
			shape = d
		}
	}
	return newMode(s.whole.constrain(u), u, outcome.F, shape)
}

// stepInside moves u, which stands for x, until the density is finite. It may not be where a bound meets an inequality.
func (s *sampler) stepInside(u, x []float64) {
	const tries, depths, jitter = 400, 40, 1e-2
	if s.NewConstraints == nil && !s.IsConstrained() {
		return
	}
	start, random := slices.Clone(u), rand.New(rand.NewPCG(0, 0))
	for try := 0; try < tries && !kernel.IsFinite(s.whole.eval(nil, u)); try++ {
		for i, slot := range s.transform.Slots {
			switch {
			case x[slot] == s.Bounds.Lower[slot]:
				u[i] = start[i] - float64(2*(try%depths))
			case s.whole.Logarithmic(i):
				u[i] = start[i] + jitter*random.NormFloat64()
			default:
				u[i] = start[i] * (1 + jitter*random.NormFloat64())
			}
		}
	}
}

// adopt returns the search's minimum as a mode, if its curvature there describes one. That spares many passes over a long table.
func (s *sampler) adopt() *mode {
	const nudge, clearance = 1e-2, 4 // standard deviations
	c, x := s.best.Curvature, s.best.X
	if c == nil || c.Rank() != s.free || s.best.AtBound != nil {
		return nil
	}
	u, point := s.whole.unconstrain(x), make([]float64, len(x))
	var axes [][]float64
	for i, axis := range c.Axes {
		deviation := 1 / math.Sqrt(s.Beta*c.Values[i])
		for _, side := range [...]float64{-clearance, clearance} {
			kernel.AddScaled(point, axis, side*deviation, x)
			if s.Bounds.Outside(point) >= 0 {
				return nil
			}
		}
		kernel.AddScaled(point, axis, nudge*deviation, x)
		moved := s.whole.unconstrain(point)
		kernel.Combine(moved, moved, 1/nudge, u, -1/nudge)
		axes = append(axes, moved)
	}
	if shape := metricOf(axes); shape != nil {
		return newMode(x, u, s.whole.eval(nil, u), shape)
	}
	return nil
}

// freeOf returns the free coordinates of some parameters.
func (s *sampler) freeOf(slots []int) (free []int) {
	for _, slot := range slots {
		if i, ok := slices.BinarySearch(s.transform.Slots, slot); ok {
			free = append(free, i)
		}
	}
	return free
}
