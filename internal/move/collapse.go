package move

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

const (
	// strained is the least strain that shows a descent to be unfinished.
	strained = 0.05
	// mostScales is how many are tried one by one.
	mostScales = 8
)

// MayCollapse reports whether a rough descent with this outcome could be on its way to a pole.
func (e *Explorer) MayCollapse(outcome local.Outcome) bool {
	return e.Scales != nil || e.Slope != nil && (e.Spikes != nil || (e.mayBeDensity() || e.Kind == objective.Likelihood) && !outcome.Converged)
}

// mayBeDensity reports whether F could be a likelihood that is written out by hand.
func (e *Explorer) mayBeDensity() bool { return e.Kind == objective.General && e.N > 1 && !e.IsLarge() }

// Collapsing lists the parameters that the last descent, which ended at x, was running into a pole, where a likelihood is unbounded.
func (e *Explorer) Collapsing(x []float64, outcome local.Outcome) []int {
	if e.Slope == nil || !kernel.IsFinite(outcome.F) {
		return nil
	}
	slots := e.vanishing(x, outcome)
	if slots == nil && e.Kind == objective.Likelihood {
		slots = e.againstBounds(x)
	}
	switch {
	case slots != nil:
		return slots
	case e.Spikes != nil:
		return e.narrowing(x, outcome)
	case e.mayBeDensity():
		return e.logarithmicPole(x, outcome.F)
	}
	return nil
}

// vanishing lists the scales that are running down to 0.
func (e *Explorer) vanishing(x []float64, outcome local.Outcome) (scales []int) {
	const vanished, tiny = 1e-13, 1e-3
	for _, slot := range e.Scales {
		size := x[slot] / e.Units[slot]
		falling := size < tiny && (e.strain(x, slot) > strained || !outcome.Converged)
		if e.Bounds.Lower[slot] == 0 && (size < vanished || falling && !e.isSupported(x, outcome.F, slot)) {
			scales = append(scales, slot)
		}
	}
	return scales
}

// isSupported reports whether a scale, however small, is held up by more values than the parameters could meet exactly.
func (e *Explorer) isSupported(x []float64, f float64, slot int) bool {
	const narrowing, perParameter = 4, 2 // the second is about what each value then costs under a heavy tail
	copy(e.point, x)
	e.point[slot] /= narrowing
	return (e.value(e.point)-f)*float64(e.rows.Count) > perParameter*float64(e.Dim)
}

// againstBounds lists the parameters that are closing on a bound at which the density is infinite, as that of beta(0.5, 0.5) is.
func (e *Explorer) againstBounds(x []float64) (slots []int) {
	const near, nearer = 1e-10, 1e-100 // of a unit
	n := float64(e.rows.Count)
	for slot, slope := range e.Slope.Gradient() {
		bound := e.Bounds.Clamp(slot, math.Copysign(math.Inf(1), -slope))
		if gap := math.Abs(x[slot] - bound); !(gap < near*e.Units[slot] && gap*math.Abs(slope)*n > strained) {
			continue
		}
		at := func(share float64) float64 {
			copy(e.point, x)
			e.point[slot] = bound + math.Copysign(share*e.Units[slot], slope)
			return n * e.value(e.point)
		}
		// Only at 0 is there room to see whether F goes on falling.
		if last := at(nearer * nearer); bound != 0 && math.IsInf(last, 0) || last < at(nearer)+strained*math.Log(nearer) {
			slots = append(slots, slot)
		}
	}
	return slots
}

// SeekCollapse narrows each scale on purpose, and returns any that tied values hold at 0. An ordinary move
// seldom shows that, since F must first rise. A spike on one value is not worth telling: every mixture has those.
func (e *Explorer) SeekCollapse(x []float64) (scales []int) {
	const tries, narrowing, tolerance, tied = 6, 30, 1e-8, 1.5
	if e.Slope == nil {
		return nil
	}
	defer e.Slope.Forget()
	trial := make([]float64, e.Dim)
	for _, slot := range e.Scales[:min(len(e.Scales), mostScales)] {
		part := e.PartOf[slot]
		narrowed := func(point []float64) float64 {
			point[slot] = x[slot] / narrowing
			return e.value(point)
		}
		for try := 0; try < tries && e.Bounds.Lower[slot] == 0 && !e.Stop(); try++ {
			// The other components widen, to take the rows that this one lets go.
			widening := [...]float64{1, 4, 7}[min(try, 2)]
			copy(trial, x)
			for _, other := range e.Scales {
				trial[other] = min(x[other]*widening, e.Bounds.Upper[other])
			}
			if len(part) > 1 {
				e.bestDraw(trial, part, e.screened(), narrowed)
			} else if try > 0 {
				break
			}
			trial[slot] = x[slot] / narrowing
			e.Slope.Forget()
			scales = e.vanishing(trial, e.Slope.Descend(trial, local.To(tolerance, e.Steps())))
			scales = slices.DeleteFunc(scales, func(scale int) bool { return e.strain(trial, scale) < tied })
			if len(scales) > 0 {
				return scales
			}
		}
	}
	return nil
}

// strain is about the number of values that a spike holds, if a parameter is narrowing one. It is 0 at a proper minimum.
func (e *Explorer) strain(x []float64, slot int) float64 {
	slope := e.Slope.Gradient()[slot]
	if x[slot] == e.Bounds.Clamp(slot, math.Copysign(math.Inf(1), -slope)) {
		return 0
	}
	return math.Abs(x[slot] * slope * float64(e.rows.Count))
}

// narrowing lists the parameters that are still drawing a distribution tighter about a few values, whatever its kind or its formula.
func (e *Explorer) narrowing(z []float64, outcome local.Outcome) []int {
	isStrained := func(slot int) bool { return e.strain(z, slot) > strained }
	if outcome.Converged && !slices.ContainsFunc(e.All, isStrained) {
		return nil
	}
	x := slices.Clone(z)
	e.ToPlain(x)
	slots := e.Spikes(e.rows, x)
	isHeld := func(slot int) bool {
		return x[slot] != 0 && (x[slot] == e.Bounds.Lower[slot] || x[slot] == e.Bounds.Upper[slot])
	}
	if slices.ContainsFunc(slots, isHeld) || outcome.Converged && !slices.ContainsFunc(slots, isStrained) {
		return nil
	}
	if slices.ContainsFunc(slots, func(slot int) bool { return isStrained(slot) && e.leadsOut(z, outcome.F, slot) }) {
		return nil
	}
	return slots
}

// leadsOut reports whether F falls, along one coordinate, to where there is no spike. A descent has then only stalled on its way out of one.
func (e *Explorer) leadsOut(z []float64, f float64, slot int) bool {
	const strides = 8
	factor := math.Exp2(-math.Copysign(1, z[slot]*e.Slope.Gradient()[slot]))
	copy(e.point, z)
	for range strides {
		e.point[slot] = e.Bounds.Clamp(slot, e.point[slot]*factor)
		next := e.value(e.point)
		if !(next < f) {
			return false
		}
		f = next
		copy(e.best, e.point)
		e.ToPlain(e.best)
		if e.Spikes(e.rows, e.best) == nil {
			return true
		}
	}
	return false
}

// logarithmicPole returns a coordinate along which the sum of the terms falls as c·log(distance) does, to a place just
// ahead of x. A density that is written out by hand does so where its location meets a row, or its scale vanishes.
func (e *Explorer) logarithmicPole(x []float64, f float64) []int {
	const (
		near, decade      = 1e-4, 10 // of a unit
		weakest, mismatch = 0.01, 0.25
	)
	n, grad := float64(e.rows.Count), e.Slope.Gradient()
	slot := slices.MaxFunc(e.All, func(i, j int) int { return cmp.Compare(math.Abs(grad[i])*e.Units[i], math.Abs(grad[j])*e.Units[j]) })
	suspects := []int{slot}
	for _, i := range e.All {
		if i != slot && math.Abs(x[i]) < near*e.Units[i] && e.strain(x, i) > strained && len(suspects) < mostScales {
			suspects = append(suspects, i)
		}
	}
	for _, i := range suspects {
		stride := 1 / (n * grad[i]) // over which the sum would rise by 1
		if !(math.Abs(stride) < near*e.Units[i]) {
			continue
		}
		rise := func(strides float64) float64 {
			copy(e.point, x)
			e.point[i] += strides * stride
			if e.Bounds.Outside(e.point) >= 0 {
				return math.NaN()
			}
			return n * (e.value(e.point) - f)
		}
		const far = 100
		c := (rise(far*decade) - rise(far)) / math.Log(decade)
		fits := func(distances float64) bool {
			return math.Abs(rise(distances*c)/(c*math.Log1p(distances))-1) < mismatch
		}
		if c > weakest && c < n/2 && fits(decade/2) && fits(far) {
			return []int{i}
		}
	}
	return nil
}
