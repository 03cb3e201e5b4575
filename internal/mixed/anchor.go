package mixed

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// An anchor is the modes of the effects at the lowest point so far in one neighbourhood. Newton's method sets out
// from the nearest, so that a descent keeps to its own modes, whatever else is evaluated in between.
type anchor struct {
	fixed []float64
	value float64
	modes [][]float64 // by part
	// reseated is the value at which better modes were last sought.
	reseated float64
}

func (l *marginal) newAnchor(fixed []float64) *anchor {
	a := &anchor{fixed: slices.Clone(fixed), value: math.Inf(1), reseated: math.Inf(1)}
	for _, p := range l.parts {
		a.modes = append(a.modes, make([]float64, len(p.z)))
	}
	return a
}

// nearestAnchor also reports whether that lies within a unit.
func (l *marginal) nearestAnchor(fixed []float64) (nearest *anchor, isNear bool) {
	if l.anchors == nil {
		l.anchors = []*anchor{l.newAnchor(fixed)}
	}
	least := math.Inf(1)
	for _, a := range l.anchors {
		distance := 0.0
		for i, unit := range l.units {
			distance = max(distance, math.Abs(fixed[i]-a.fixed[i])/unit)
		}
		if nearest == nil || distance < least {
			nearest, least = a, distance
		}
	}
	return nearest, least < 1
}

// moor keeps the present modes, if they are the best in their neighbourhood.
func (l *marginal) moor(fixed []float64, value float64) {
	const most = 4
	a, isNear := l.nearestAnchor(fixed)
	switch {
	case value < a.value:
	case isNear || l.model.isQuadratic:
		return
	case len(l.anchors) < most:
		a = l.newAnchor(fixed)
		l.anchors = append(l.anchors, a)
	default:
		a = slices.MaxFunc(l.anchors, byValue)
	}
	copy(a.fixed, fixed)
	a.value = value
	for i, p := range l.parts {
		copy(a.modes[i], p.z)
	}
}

func byValue(a, b *anchor) int {
	switch {
	case a.value < b.value:
		return -1
	case a.value > b.value:
		return 1
	}
	return 0
}

// adoptModes takes the best of a marginal that has all the rows.
func (l *marginal) adoptModes(from *marginal) {
	if from.anchors == nil {
		return
	}
	best, bySlot := slices.MinFunc(from.anchors, byValue), make([]float64, l.model.dim)
	for i, p := range from.parts {
		place(bySlot, p.slots, best.modes[i])
	}
	l.anchors = []*anchor{l.newAnchor(best.fixed)}
	for i, p := range l.parts {
		l.anchors[0].modes[i] = pick(bySlot, p.slots)
	}
}

// reseat looks for better modes of the effects, unless it has done so nearby, and returns the gain.
func (l *marginal) reseat(fixed []float64, seed uint64) float64 {
	const tries, nearby = 3, 1
	if l.model.isQuadratic {
		return 0
	}
	l.eval(nil, fixed)
	a, _ := l.nearestAnchor(fixed)
	if math.Abs(a.value-a.reseated) < nearby {
		return 0
	}
	gains := make([]float64, len(l.parts))
	l.each(fixed, func(w *worker, i int) { gains[i] = w.reseat(a.modes[i], rand.New(rand.NewPCG(seed, uint64(i))), tries) })
	gain := kernel.Sum(gains)
	a.reseated = a.value
	if gain > 0 {
		a.value, l.known = math.Inf(1), nil
	}
	return gain
}
