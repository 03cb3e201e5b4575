package mixed

import (
	"math"
	"slices"
)

// Unstick is that of [objective.Unsticking].
func (e *evaluator) Unstick(x []float64) bool {
	const worthwhile = 0.01
	l, _ := e.selected()
	defer l.Unlock()
	value := func(x []float64) float64 {
		if e.bounds.Outside(x) >= 0 {
			return math.Inf(1)
		}
		return e.sum(l.marginal, nil, x)
	}
	snapped := e.snap(x, value)
	return e.outgrow(x, value) || e.leaveZero(x, value) || l.reseat(x, e.Seed) > worthwhile || snapped
}

// snap puts each parameter of variance on a bound that is as good, and reports whether it moved any. The likelihood is level there, so a descent only comes near.
func (e *evaluator) snap(x []float64, value func([]float64) float64) (moved bool) {
	const rounding, near = 1e-7, 0.05 // a height, and a share of the start
	for _, i := range e.spreads {
		for _, bound := range [...]float64{e.bounds.Lower[i], e.bounds.Upper[i]} {
			point := slices.Clone(x)
			point[i] = bound
			if x[i] != bound && math.Abs(x[i]-bound) < near*math.Abs(e.Typical(i)-bound) && value(point) <= value(x)+rounding {
				x[i], moved = bound, true
			}
		}
	}
	return moved
}

// leaveZero tries each scale that is 0 at small sizes, with correlations of either sign, and reports whether that gained. At 0 its slope is 0, even on a saddle.
func (e *evaluator) leaveZero(x []float64, value func([]float64) float64) bool {
	const gain, correlation, tries = 1e-5, 0.9, 6
	for _, i := range e.spreads {
		if x[i] != 0 || e.bounds.Lower[i] != 0 {
			continue
		}
		f := value(x)
		idle := slices.DeleteFunc(pick(e.placeOf, e.Correlations), func(j int) bool {
			moved := slices.Clone(x)
			moved[j] = e.bounds.Clamp(j, math.Copysign(correlation, -x[j]))
			return math.Abs(value(moved)-f) > gain
		})
		for try := 0; try < tries; try += 2 - min(len(idle), 1) {
			point := slices.Clone(x)
			point[i] = e.Typical(i) * math.Pow(0.1, float64(try/2)+0.5)
			for _, j := range idle {
				point[j] = e.bounds.Clamp(j, correlation*float64(1-try%2*2))
			}
			if value(point) < f-gain {
				copy(x, point)
				return true
			}
		}
	}
	return false
}

// outgrow raises each scale that is too small to be felt until it is, and reports whether that gained. Its start may have been far too small.
func (e *evaluator) outgrow(x []float64, value func([]float64) float64) bool {
	const felt, nudge, factor, tries = 1e-4, 1.05, 10, 40
	for _, i := range e.spreads {
		if !(x[i] > 0) || e.bounds.Lower[i] != 0 {
			continue
		}
		point, f := slices.Clone(x), value(x)
		point[i] *= nudge
		if value(point)-f > felt { // which spares a search for modes far away
			continue
		}
		point[i] = x[i]
		for range tries {
			point[i] *= factor
			if change := value(point) - f; change < -felt {
				copy(x, point)
				return true
			} else if !(change < felt) {
				break
			}
		}
	}
	return false
}
