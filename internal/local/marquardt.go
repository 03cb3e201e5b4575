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
	Tally
	// Units, if set, is how far each parameter may sensibly move. It restrains those that the residuals barely feel.
	Units []float64
	// Stop and Watch are as those of LBFGS.
	Stop  func() bool
	Watch func(x []float64, f float64)

	rowSet
	form   *objective.Form
	bounds *region.Region
	face   *region.Face

	order  []int // the moving parameters, the linear ones first
	linear int   // how many are
	// size is the mean square with the linear parameters at 0, which is the scale of rounding errors.
	size float64
	// byFactors says that steps now multiply the positive parameters, which follows a valley such as a·exp(b) = c. It changes whenever a step fails.
	byFactors bool
	// mostWork, unless 0, is that at which the step in hand is given up.
	mostWork float64
	// loss takes the place of the sum of squares, during Fisher scoring.
	loss func(x []float64) float64

	linearisation
	// spare serves for trials, since after one that fails a shorter step needs the old linearisation.
	spare linearisation

	// By place in order:
	weight, step, clamped, noise []float64
	// By parameter:
	trial, grad []float64

	screener
}

// A linearisation is the problem as it looks from one point.
type linearisation struct {
	normal   normalEquations
	diagonal []float64
	// unit is the power of two by which each parameter's column is multiplied, to keep its square within float64.
	unit []float64
}

// The damping, relative to each parameter's curvature.
const (
	firstDamping     = 1e-2
	firstFineDamping = 1e-6 // a fine descent starts near its end
	leastDamping     = 1e-15
	mostDamping      = 1e12
	retryDamping     = 1e-9 // the least that a failed step grows from
	fastestEasing    = 0.1  // of the damping, after a step that goes as predicted
)

const (
	fineTolerance  = 1e-8
	finestAccuracy = 1e-13
	// The slack of approximate residuals, in a Langevin step and in screening.
	annealingSlack, screeningSlack = 1e-4, 1e-3
	// roundingSquares is the share of the data's squares that rounding leaves in an exact fit.
	roundingSquares = 1e-31
)

// FineSlack is the least that a search asks of differential equations. The rest is left to the polish.
const FineSlack = 1e-7

// NewLevenbergMarquardt returns a solver that moves every fitted parameter. It shares long runs of rows among the Jacobians.
func NewLevenbergMarquardt(form *objective.Form, bounds *region.Region, rows engine.Rows, jacobians ...*Jacobian) *LevenbergMarquardt {
	dim := len(bounds.Lower)
	vector := func() []float64 { return make([]float64, dim) }
	s := &LevenbergMarquardt{form: form, bounds: bounds, face: bounds.NewFace(), size: cmp.Or(form.Size, math.Inf(1)),
		weight: vector(), step: vector(), clamped: vector(), noise: vector(), trial: vector(), grad: vector()}
	newEquations := func(unit []float64) normalEquations { return newDenseEquations(&s.rowSet, unit) }
	s.mostHeld = MostHeld
	if SolvesByGroup(form, bounds) {
		const rowsPerParameter = 16 // since each stretch of rows pays for a pass over the parameters
		s.mostHeld = max(MostHeld, rowsPerParameter*dim)
		layout := newArrowLayout(form, dim)
		newEquations = func([]float64) normalEquations { return newSparseEquations(&s.rowSet, layout) }
		jacobians = jacobians[:1]
	}
	for _, l := range [...]*linearisation{&s.linearisation, &s.spare} {
		l.diagonal, l.unit = vector(), slices.Repeat([]float64{1}, dim)
		l.normal = newEquations(l.unit)
	}
	s.jacobians = jacobians
	s.Select(rows)
	s.Hold(nil)
	return s
}

// SolvesByGroup reports whether the descent of a form takes time linear in its groups.
// Orderings can join any two of them, and screening needs the Jacobian written out.
func SolvesByGroup(form *objective.Form, bounds *region.Region) bool {
	return form.Sparsity != nil && len(bounds.Ordered) == 0 && !hasAmplitudes(form)
}

// Hold keeps the marked parameters still, and lets the rest move.
func (s *LevenbergMarquardt) Hold(held []bool) {
	moves := func(slot int) bool { return held == nil || !held[slot] }
	s.order = s.order[:0]
	for _, slot := range s.form.Linear {
		if moves(slot) {
			s.order = append(s.order, slot)
		}
	}
	s.linear = len(s.order)
	for _, slot := range s.form.Fitted {
		if _, linear := slices.BinarySearch(s.form.Linear, slot); !linear && moves(slot) {
			s.order = append(s.order, slot)
		}
	}
}

// Jacobians returns those that the solver uses.
func (s *LevenbergMarquardt) Jacobians() []*Jacobian { return s.jacobians }

// RowCount returns the number of rows that are selected.
func (s *LevenbergMarquardt) RowCount() int { return s.rows.Count }

// Searched returns the number of moving parameters that are not linear.
func (s *LevenbergMarquardt) Searched() int { return len(s.order) - s.linear }

// linearise measures the Jacobian at x, eliminates the linear parameters, and raises
// each other's weight in the damping to its curvature. It returns the sum of squares.
func (s *LevenbergMarquardt) linearise(x []float64) float64 {
	const (
		leastCurvature = 1e-12 // as a share of that before elimination
		leastReach     = 1e-3  // as a share of the parameter
		logReach       = 30    // the same, in its logarithm
		memory         = 0.5   // the share of its weight that a parameter keeps from step to step
	)
	rss := s.measure(x, s.order, objective.AllColumns)
	if !kernel.IsFinite(rss) {
		return rss
	}
	s.Steps++
	s.confine(x)
	s.normal.eliminate(s.diagonal, s.linear)
	for j := s.linear; j < len(s.order); j++ {
		slot, floor := s.order[j], leastCurvature**s.normal.at(j, j)
		if s.Units != nil {
			stiffness := s.unit[slot] / max(s.Units[slot], math.Abs(x[slot])*leastReach)
			if engine.IsLogarithmic(s.form, s.bounds, slot) {
				stiffness = s.unit[slot] / (x[slot] * logReach)
			}
			floor += rss * stiffness * stiffness
		}
		s.weight[j] = max(memory*s.weight[j], max(s.normal.remaining(j, s.linear), 0)+floor)
	}
	return rss
}

// confine holds still the parameters that press on a bound, and ties together those that press on each other.
func (s *LevenbergMarquardt) confine(x []float64) {
	clear(s.diagonal)
	if s.bounds.Free {
		return
	}
	clear(s.grad)
	for i, slot := range s.order {
		s.grad[slot] = *s.normal.at(len(s.order), i) / s.unit[slot]
	}
	s.face.Find(x, s.grad)
	for i, slot := range s.order {
		switch leader := s.face.Leader[slot]; leader {
		case slot:
		case region.Fixed:
			s.diagonal[i] = math.Inf(1)
		default:
			s.tie(i, slices.Index(s.order, leader))
		}
	}
}

// tie joins two places by a stiff spring, unless the second is -1.
func (s *LevenbergMarquardt) tie(i, j int) {
	const stiffness = 1e6
	if j < 0 {
		return
	}
	at := s.normal.at
	spring := stiffness * max(*at(i, i), *at(j, j))
	*at(i, i) += spring
	*at(j, j) += spring
	*at(i, j) -= spring
}

// solve finds the damped Gauss-Newton step, to be subtracted, and returns the fall that it predicts.
func (s *LevenbergMarquardt) solve(damping float64) (predicted float64) {
	step := s.step[:len(s.order)]
	s.Work += s.normal.solveCost()
	for j := s.linear; j < len(step); j++ {
		if !math.IsInf(s.diagonal[j], 0) {
			s.diagonal[j] = damping * s.weight[j]
		}
	}
	predicted = s.normal.solve(step, s.diagonal, s.linear)
	for j := s.linear; j < len(step); j++ {
		predicted += damping * s.weight[j] * step[j] * step[j]
	}
	return predicted
}

// byParameter writes out a vector that is in the order of the columns.
func (s *LevenbergMarquardt) byParameter(dst, ordered []float64) {
	clear(dst)
	for i, slot := range s.order {
		dst[slot] = ordered[i] * s.unit[slot]
	}
	s.face.Restrict(dst)
}

const longestLogStep = 3

// try evaluates the step that solve found.
func (s *LevenbergMarquardt) try(x []float64, accuracy float64) float64 {
	s.byParameter(s.trial, s.step)
	kernel.Sub(s.trial, x, s.trial)
	for _, slot := range s.order[s.linear:] {
		change := s.trial[slot]/x[slot] - 1
		isScaled := s.byFactors && s.bounds.Lower[slot] >= 0 && math.Abs(change) < longestLogStep
		if isScaled || engine.IsLogarithmic(s.form, s.bounds, slot) {
			s.trial[slot] = x[slot] * math.Exp(min(max(change, -longestLogStep), longestLogStep))
		}
	}
	s.bounds.Project(s.trial)
	if s.loss != nil {
		return s.loss(s.trial)
	}
	s.linearisation, s.spare = s.spare, s.linearisation
	rss := s.project(s.trial, accuracy)
	s.linearisation, s.spare = s.spare, s.linearisation
	return rss
}

// Descend moves x to the nearby minimum.
func (s *LevenbergMarquardt) Descend(x []float64, goal Goal) Outcome {
	count, accuracy := float64(s.rows.Count), max(goal.Tolerance/10, finestAccuracy)
	switch {
	case s.form.Accuracy > 0 && (goal.Tolerance >= fineTolerance || s.form.Close):
		s.tolerate(max(goal.Tolerance, FineSlack))
		goal.Tolerance = max(goal.Tolerance, fineTolerance)
	case goal.Tolerance > fineTolerance:
		s.tolerate(accuracy)
	}
	defer s.tolerate(0)
	defer func() { s.mostWork = 0 }()
	rss := s.project(x, accuracy)
	if !kernel.IsFinite(rss) || s.Searched() == 0 {
		return Outcome{F: rss / count, Converged: kernel.IsFinite(rss)}
	}
	clear(s.weight)
	s.byFactors = false
	damping, lastGain := firstDamping, math.Inf(1)
	if goal.Tolerance < fineTolerance {
		damping = firstFineDamping
	}
	for step := 0; step < goal.Steps && !s.isStopped(); step++ {
		s.mostWork = 0
		if goal.DearStep > 0 && rss > goal.Beat*count {
			s.mostWork = s.Spent().Work + goal.DearStep
		}
		exact := s.linearise(x)
		if !kernel.IsFinite(exact) {
			break
		}
		rss = exact
		worthwhile := goal.Tolerance*rss + roundingSquares*s.nullSquares()
		gain, converged := s.findStep(x, &damping, rss, worthwhile, accuracy)
		if gain == 0 {
			return Outcome{F: rss / count, Converged: converged}
		}
		copy(x, s.trial)
		rss -= gain
		if s.Watch != nil {
			s.Watch(x, rss/count)
		}
		if s.isTooDear() && rss > goal.Beat*count || isHopeless(step, rss, gain, lastGain, goal.Beat*count) {
			return Outcome{F: rss / count, Abandoned: true}
		}
		lastGain = gain
	}
	return Outcome{F: rss / count}
}

func (s *LevenbergMarquardt) isStopped() bool { return s.Stop != nil && s.Stop() }
func (s *LevenbergMarquardt) isTooDear() bool { return s.mostWork > 0 && s.Spent().Work > s.mostWork }

// isHopeless reports whether a descent that has come to f will stay above a goal, by the pace of its last two steps.
func isHopeless(step int, f, gain, lastGain, goal float64) bool {
	const warmUp, hope = 2, 10 // steps before the pace is judged, and that it may last
	return step >= warmUp && f-hope*max(gain, lastGain/2) > goal
}

// findStep adjusts the damping, by Nielsen's rule, until a step gains. It leaves that in trial, or else returns 0.
func (s *LevenbergMarquardt) findStep(x []float64, damping *float64, rss, worthwhile, accuracy float64) (gain float64, converged bool) {
	const firstGrowth, undampedSlack, easing = 2, 4, 100
	for growth := float64(firstGrowth); *damping <= mostDamping && (growth == firstGrowth || !s.isStopped() && !s.isTooDear()); {
		predicted := s.solve(*damping)
		if !kernel.IsFinite(predicted) {
			break
		}
		if predicted <= worthwhile {
			// Heavy damping can hide a long way still to go.
			converged = s.solve(leastDamping) <= undampedSlack*worthwhile
			if converged || growth > firstGrowth || *damping <= leastDamping {
				break
			}
			*damping = max(*damping/easing, leastDamping)
			continue
		}
		if gain := rss - s.try(x, accuracy); gain > 0 {
			quality := 2*gain/predicted - 1
			*damping = max(*damping*max(fastestEasing, 1-quality*quality*quality), leastDamping)
			*damping = min(*damping, mostDamping)
			return gain, false
		}
		growth *= 2
		s.byFactors = !s.byFactors
		*damping = max(*damping, retryDamping) * growth
	}
	return 0, converged
}

// Sharpen goes on from a converged point, where F no longer shows any gain, for as long as the gradient falls.
func (s *LevenbergMarquardt) Sharpen(x []float64, steps int) {
	const (
		allowedRise = 1e-9  // as a share of the sum of squares
		exactRise   = 1e-28 // the same for an exact fit, as a share of the data's squares
		sharp       = 1e-24 // the share that a step predicts once nothing is left to do
	)
	best, least, lowest := slices.Clone(x), math.Inf(1), math.Inf(1)
	for step := 0; step < steps && !s.isStopped(); step++ {
		rss := s.linearise(x)
		lowest = min(lowest, rss)
		if !kernel.IsFinite(rss) || rss > lowest*(1+allowedRise)+exactRise*s.nullSquares() {
			break
		}
		predicted := s.solve(leastDamping)
		if !(predicted < least) {
			break
		}
		least = predicted
		s.byParameter(s.trial, s.step)
		copy(best, x)
		kernel.Sub(x, x, s.trial)
		s.bounds.Project(x)
		if predicted <= sharp*rss {
			return
		}
	}
	copy(x, best)
}

// Precondition prepares a Langevin step in the damped Gauss-Newton metric M. It sets pull to M⁻¹
// times the gradient, which is that of the selected rows unless grad is given, and multiplies
// noise by the root of M⁻¹. It returns F, or +Inf.
func (s *LevenbergMarquardt) Precondition(pull, noise, x, grad []float64, damping float64) float64 {
	k, count := len(s.order), float64(s.rows.Count)
	clear(s.weight)
	s.tolerate(annealingSlack)
	defer s.tolerate(0)
	rss := s.linearise(x)
	if !kernel.IsFinite(rss) {
		return rss
	}
	if grad != nil {
		for i, slot := range s.order {
			*s.normal.at(k, i) = grad[slot] * s.unit[slot] * count / 2
		}
		s.normal.eliminate(s.diagonal, s.linear)
	}
	s.solve(damping)
	s.byParameter(pull, s.step)
	clear(s.noise[:s.linear])
	kernel.Affine(s.noise[s.linear:k], noise, math.Sqrt(count/2), 0)
	s.normal.colour(s.noise[:k])
	s.byParameter(noise, s.noise)
	return rss / count
}
