package local

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// LevenbergMarquardt minimises the mean square of a form's residuals. It solves for the linear
// parameters wherever it evaluates, so that only the others are searched.
type LevenbergMarquardt struct {
	normalEquations
	// Units, if set, is how far each parameter may sensibly move. It restrains those that the residuals barely feel.
	Units []float64
	// Stop, if set, is asked before each step.
	Stop func() bool

	form   *objective.Form
	bounds *region.Region
	face   *region.Face
	factor *factor

	order  []int // the moving parameters, the linear ones first
	linear int   // how many are
	// size is the mean square with the linear parameters at 0, which is the scale of rounding errors.
	size float64

	// By place in order:
	diagonal, weight, step, noise []float64
	// By parameter:
	trial, grad []float64

	aside struct {
		gram           kernel.Matrix
		factor         *factor
		diagonal, unit []float64
	}
	screener
}

// NewLevenbergMarquardt returns a solver that moves every fitted parameter. It shares long runs of rows among the probes.
func NewLevenbergMarquardt(form *objective.Form, bounds *region.Region, rows engine.Rows, probes ...objective.Probe) *LevenbergMarquardt {
	dim := len(bounds.Lower)
	vector := func() []float64 { return make([]float64, dim) }
	s := &LevenbergMarquardt{form: form, bounds: bounds, face: bounds.NewFace(), factor: newFactor(dim), size: cmp.Or(form.Size, math.Inf(1)),
		diagonal: vector(), weight: vector(), step: vector(), noise: vector(), trial: vector(), grad: vector()}
	s.gram, s.unit = newSquare(dim+1), slices.Repeat([]float64{1}, dim)
	s.aside.gram, s.aside.factor, s.aside.diagonal, s.aside.unit = newSquare(dim+1), newFactor(dim), vector(), slices.Clone(s.unit)
	for _, probe := range probes {
		s.sheets = append(s.sheets, NewJacobian(form, probe, dim))
	}
	s.Select(rows)
	s.Hold(nil)
	return s
}

// Hold keeps the marked parameters still, and lets the rest move.
func (s *LevenbergMarquardt) Hold(held []bool) {
	s.order = s.order[:0]
	for _, slot := range s.form.Linear {
		if held == nil || !held[slot] {
			s.order = append(s.order, slot)
		}
	}
	s.linear = len(s.order)
	for _, slot := range s.form.Fitted {
		if _, linear := slices.BinarySearch(s.form.Linear, slot); !linear && (held == nil || !held[slot]) {
			s.order = append(s.order, slot)
		}
	}
}

// Value solves for the linear parameters in x, and returns F, or +Inf.
func (s *LevenbergMarquardt) Value(x []float64) float64 {
	return s.project(x, 1e-6) / float64(s.rows.Count)
}

func (s *LevenbergMarquardt) null() float64 { return s.size * float64(s.rows.Count) }

// project solves for the linear parameters, and returns the sum of squares to a relative accuracy.
// It starts from their old values, so a repeat refines the solution.
func (s *LevenbergMarquardt) project(x []float64, accuracy float64) float64 {
	const passes = 4
	slots := s.order[:s.linear]
	rss := math.Inf(1)
	if kernel.IsFinite(s.size) {
		rss = s.measure(x, slots, objective.LinearColumns)
	}
	if !(rss < 1e4*s.null()) && (len(slots) > 0 || !kernel.IsFinite(s.size)) {
		for _, slot := range slots {
			x[slot] = s.bounds.Clamp(slot, 0)
		}
		rss = s.measure(x, slots, objective.LinearColumns)
		if s.form.Size == 0 && kernel.IsFinite(rss) {
			s.size = min(s.size, rss/float64(s.rows.Count))
		}
	}
	for pass := 1; pass < passes && kernel.IsFinite(rss) && len(slots) > 0; pass++ {
		gain := s.solveLinear(x)
		if !kernel.IsFinite(kernel.Sum(x)) {
			return math.Inf(1) // an amplitude has left float64
		}
		if rounding := 1e-15 * gain / s.factor.weakest; rounding <= accuracy*(rss-gain) {
			return rss - gain
		}
		rss = s.measure(x, slots, objective.LinearColumns)
	}
	return rss
}

// solveLinear moves the linear parameters to their best within their bounds, and returns the fall in the sum of squares.
func (s *LevenbergMarquardt) solveLinear(x []float64) (gain float64) {
	k := s.linear
	held, step := s.diagonal[:k], s.step[:k]
	clear(held)
	move := func(share float64) {
		for i, slot := range s.order[:k] {
			x[slot] = s.bounds.Clamp(slot, x[slot]-share*step[i]*s.unit[slot])
		}
	}
	for range 3*k + 1 {
		s.factor.compute(s.gram, k, held, 0, k)
		s.factor.residual(step)
		whole := kernel.Dot(step, step)
		s.factor.backward(step)
		share, blocker := 1.0, -1
		for i, slot := range s.order[:k] {
			end := x[slot] - step[i]*s.unit[slot]
			if inside := s.bounds.Clamp(slot, end); inside != end && (inside-x[slot])/(end-x[slot]) < share {
				share, blocker = (inside-x[slot])/(end-x[slot]), i
			}
		}
		gain += whole * share * (2 - share)
		if move(share); blocker < 0 && !slices.Contains(held, math.Inf(1)) {
			break
		}
		for i := range k { // the gradient at the new point
			for j := range k {
				*s.at(k, i) -= share * step[j] * *s.at(i, j)
			}
		}
		if blocker >= 0 {
			slot := s.order[blocker]
			held[blocker], x[slot] = math.Inf(1), s.bounds.Clamp(slot, math.Copysign(math.Inf(1), -step[blocker]))
		} else if !s.release(x, held) {
			break
		}
	}
	return gain
}

// release frees a linear parameter that its gradient pulls off its bound, and reports whether there was one.
func (s *LevenbergMarquardt) release(x, held []float64) bool {
	for i, slot := range s.order[:s.linear] {
		slope := *s.at(s.linear, i)
		if held[i] != 0 && (slope < 0 && x[slot] < s.bounds.Upper[slot] || slope > 0 && x[slot] > s.bounds.Lower[slot]) {
			held[i] = 0
			return true
		}
	}
	return false
}

// linearise measures the Jacobian at x, eliminates the linear parameters, and raises
// each other's weight in the damping to its curvature. It returns the sum of squares.
func (s *LevenbergMarquardt) linearise(x []float64) float64 {
	k := len(s.order)
	rss := s.measure(x, s.order, objective.AllColumns)
	if !kernel.IsFinite(rss) {
		return rss
	}
	s.Steps++
	s.confine(x)
	s.factor.compute(s.gram, k, s.diagonal, 0, s.linear)
	for j := s.linear; j < k; j++ {
		curvature := *s.at(j, j)
		floor := 1e-12 * curvature
		for p := range s.linear {
			along := s.factor.u.Data[p*s.factor.u.Stride+j]
			curvature -= along * along
		}
		if slot := s.order[j]; s.Units != nil {
			reach := s.unit[slot] / max(s.Units[slot], math.Abs(x[slot])*1e-3)
			floor += rss * reach * reach
		}
		s.weight[j] = max(0.5*s.weight[j], max(curvature, 0)+floor)
	}
	return rss
}

// confine holds still the parameters that press on a bound, and ties together those that press on each other.
func (s *LevenbergMarquardt) confine(x []float64) {
	const stiff = 1e6
	k := len(s.order)
	if clear(s.diagonal); s.bounds.Free {
		return
	}
	clear(s.grad)
	for i, slot := range s.order {
		s.grad[slot] = *s.at(k, i) / s.unit[slot]
	}
	s.face.Find(x, s.grad)
	for i, slot := range s.order {
		if leader := s.face.Leader[slot]; leader == region.Fixed {
			s.diagonal[i] = math.Inf(1)
		} else if j := slices.Index(s.order, leader); leader != slot && j >= 0 {
			tie := stiff * max(*s.at(i, i), *s.at(j, j))
			*s.at(i, i) += tie
			*s.at(j, j) += tie
			*s.at(i, j) -= tie
		}
	}
}

// solve finds the damped Gauss-Newton step, to be subtracted, and returns the fall that it predicts.
func (s *LevenbergMarquardt) solve(damping float64) (predicted float64) {
	k := len(s.order)
	s.Work += float64(k) * (40 + 0.02*float64(k*k))
	for j := s.linear; j < k; j++ {
		if !math.IsInf(s.diagonal[j], 0) {
			s.diagonal[j] = damping * s.weight[j]
		}
	}
	step := s.step[:k]
	s.factor.compute(s.gram, k, s.diagonal, s.linear, k)
	s.factor.residual(step)
	predicted = kernel.Dot(step, step)
	s.factor.backward(step)
	for j := s.linear; j < k; j++ {
		predicted += damping * s.weight[j] * step[j] * step[j]
	}
	return predicted
}

// spread writes a vector that is in the order of the columns out by parameter.
func (s *LevenbergMarquardt) spread(dst, ordered []float64) {
	clear(dst)
	for i, slot := range s.order {
		dst[slot] = ordered[i] * s.unit[slot]
	}
	s.face.Restrict(dst)
}

// try evaluates the step that solve found.
func (s *LevenbergMarquardt) try(x []float64, accuracy float64) float64 {
	s.spread(s.trial, s.step)
	kernel.Sub(s.trial, x, s.trial)
	s.bounds.Project(s.trial)
	// If the step fails, a shorter one needs this linearisation again.
	s.swapAside()
	defer s.swapAside()
	return s.project(s.trial, accuracy)
}

func (s *LevenbergMarquardt) swapAside() {
	a := &s.aside
	s.gram, s.factor, s.diagonal, a.gram, a.factor, a.diagonal = a.gram, a.factor, a.diagonal, s.gram, s.factor, s.diagonal
	s.unit, a.unit = a.unit, s.unit
}

// Descend descends from x, in place.
func (s *LevenbergMarquardt) Descend(x []float64, goal Goal) Outcome {
	const firstDamping, leastDamping, mostDamping = 1e-2, 1e-15, 1e12
	count, accuracy := float64(s.rows.Count), max(goal.Tolerance/10, 1e-13)
	rss := s.project(x, accuracy)
	if !kernel.IsFinite(rss) || s.linear == len(s.order) {
		return Outcome{F: rss / count, Converged: kernel.IsFinite(rss)}
	}
	clear(s.weight)
	damping, growth, lastGain := firstDamping, 2.0, math.Inf(1)
	if goal.Tolerance < 1e-8 {
		damping = 1e-6 // a fine descent starts near its end
	}
	for step := 0; step < goal.Steps && (s.Stop == nil || !s.Stop()); step++ {
		exact := s.linearise(x)
		if !kernel.IsFinite(exact) {
			break
		}
		rss = exact
		worthwhile := goal.Tolerance*rss + 1e-31*s.null()
		var gain float64
		for {
			predicted := s.solve(damping)
			if !kernel.IsFinite(predicted) {
				return Outcome{F: rss / count}
			}
			if predicted <= worthwhile {
				// Heavy damping can hide a long way still to go.
				if s.solve(leastDamping) <= 4*worthwhile {
					return Outcome{F: rss / count, Converged: true}
				}
				if growth > 2 || damping <= leastDamping {
					return Outcome{F: rss / count}
				}
				damping = max(damping/100, leastDamping)
				continue
			}
			if gain = rss - s.try(x, accuracy); gain > 0 {
				quality := 2*gain/predicted - 1
				damping, growth = max(damping*max(0.1, 1-quality*quality*quality), leastDamping), 2
				break
			}
			if damping, growth = max(damping, 1e-9)*growth*2, growth*2; damping > mostDamping {
				return Outcome{F: rss / count}
			}
		}
		copy(x, s.trial)
		rss -= gain
		const hope = 10 // steps at the present pace
		if step >= 2 && rss-hope*max(gain, lastGain/2) > goal.Beat*count {
			return Outcome{F: rss / count, Abandoned: true}
		}
		lastGain = gain
	}
	return Outcome{F: rss / count}
}

// Sharpen goes on from a converged point, where F no longer shows any gain, for as long as the gradient falls.
func (s *LevenbergMarquardt) Sharpen(x []float64, steps int) {
	best, least, start := slices.Clone(x), math.Inf(1), math.Inf(1)
	for range steps {
		rss := s.linearise(x)
		if start = min(start, rss); !(rss <= start*(1+1e-9)+1e-28*s.null()) {
			break
		}
		predicted := s.solve(1e-15)
		if !(predicted < least) {
			break
		}
		least = predicted
		s.spread(s.trial, s.step)
		copy(best, x)
		kernel.Sub(x, x, s.trial)
		if s.bounds.Project(x); predicted <= 1e-24*rss {
			return
		}
	}
	copy(x, best)
}

// Precondition prepares a Langevin step in the damped Gauss-Newton metric M. It sets pull to M⁻¹
// times the gradient, which is that of the selected rows unless grad is given, and multiplies
// shake by the root of M⁻¹. It returns F, or +Inf.
func (s *LevenbergMarquardt) Precondition(pull, shake, x, grad []float64, damping float64) float64 {
	k, count := len(s.order), float64(s.rows.Count)
	clear(s.weight)
	rss := s.linearise(x)
	if !kernel.IsFinite(rss) {
		return rss
	}
	if grad != nil {
		for i, slot := range s.order {
			*s.at(k, i) = grad[slot] * s.unit[slot] * count / 2
		}
		s.factor.compute(s.gram, k, s.diagonal, 0, s.linear)
	}
	s.solve(damping)
	s.spread(pull, s.step)
	clear(s.noise[:s.linear])
	kernel.Affine(s.noise[s.linear:k], shake, math.Sqrt(count/2), 0)
	s.factor.backward(s.noise[:k])
	s.spread(shake, s.noise)
	return rss / count
}

// Searched returns the number of moving parameters that are not linear.
func (s *LevenbergMarquardt) Searched() int { return len(s.order) - s.linear }
