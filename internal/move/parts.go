package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
)

// These moves change whole parts of x, and judge them by F alone.

func (e *Explorer) screened() int {
	if e.IsLarge() {
		return 1
	}
	return e.Draws
}

func (e *Explorer) nextPart() []int { return e.Parts[e.nextTurn(len(e.Parts))] }
func (e *Explorer) anyPart() []int  { return e.Parts[e.Random.IntN(len(e.Parts))] }

// restart takes the best of several points, and then improves each of its parts.
func (e *Explorer) restart(x []float64, _ float64) bool {
	const ifUndefined, tightest, loosest = 1000, 0.1, 0.35
	shrink := e.LogUniform(tightest, loosest)
	draw := func(x []float64) {
		e.DrawAll(x)
		if e.IsCluster() { // groups that start scattered clump together loosely, so they start crowded
			e.crowd(x, shrink)
		}
	}
	e.bestOf(x, e.screened(), ifUndefined, draw, e.value)
	e.Slope.Forget()
	if e.Form.Guided {
		for _, part := range e.Parts {
			e.improve(x, part)
		}
	}
	return true
}

// reseed goes to the next of a nested objective's starts or, once those are in doubt or spent, to any of its guesses.
func (e *Explorer) reseed(x []float64, _ float64) bool {
	const ifUndefined = 20
	nested := e.Form.Nested
	start := e.nextTurn(nested.Starts)
	if nested.Guesses > 0 && e.moves > 0 && (e.Doubt > 0 || nested.Starts == 1) {
		start = nested.Starts + e.Random.IntN(nested.Guesses)
	}
	e.bestOf(x, 1, ifUndefined, func(x []float64) {
		nested.Start(x, start, e.Random)
		e.Confine(x)
		if e.Slope.Edge != nil {
			e.Slope.Edge.Restore(x)
		}
	}, e.value)
	return true
}

// crowd shrinks x towards the middle of the bounds, or the point nearest 0 where they are open.
func (e *Explorer) crowd(x []float64, shrink float64) {
	for i := range x {
		centre := (e.Bounds.Lower[i] + e.Bounds.Upper[i]) / 2
		if !kernel.IsFinite(centre) {
			centre = e.Bounds.Clamp(i, 0)
		}
		x[i] = shrink*x[i] + (1-shrink)*centre
	}
	e.Confine(x)
}

func (e *Explorer) redrawPart(x []float64, _ float64) bool {
	e.redraw(x, e.nextPart())
	return true
}

// redraw gives params the best of several draws. For a crowd of linear ones, one draw is as good as another.
func (e *Explorer) redraw(x []float64, params []int) {
	count := e.screened()
	if len(params) > landscape.ManyLinear && slices.Equal(params, e.Loose) {
		count = 1
	}
	e.bestDraw(x, params, count, e.value)
}

// improve redraws params, unless that only does worse.
func (e *Explorer) improve(x []float64, params []int) {
	copy(e.next, x)
	e.redraw(x, params)
	if e.value(e.next) < e.value(x) {
		copy(x, e.next)
	}
}

// Complete draws the parameters that a least-squares stand-in left out.
func (e *Explorer) Complete(x []float64) {
	rest := slices.DeleteFunc(slices.Clone(e.All), func(slot int) bool { return slices.Contains(e.Form.Fitted, slot) })
	if e.Form.Complete != nil {
		e.Form.Complete(x)
	} else if len(rest) > 0 {
		e.improve(x, rest)
	}
}

// jump moves two or three parts at once, by a distance of any order.
func (e *Explorer) jump(x []float64, _ float64) bool {
	const shortest = 0.003
	reach := e.LogUniform(shortest, 1)
	for range 2 + e.Random.IntN(2) {
		for _, i := range e.anyPart() {
			x[i] += reach * e.Span(x, i) * e.Random.NormFloat64()
		}
	}
	e.Bounds.Reflect(x)
	return true
}

// trade redraws a part while as few others as possible make up for it in the equalities, so that the rest keep their places.
func (e *Explorer) trade(x []float64, _ float64) bool {
	const mostPartners = 12
	part := e.nextPart()
	others := slices.DeleteFunc(slices.Clone(e.All), func(i int) bool { return slices.Contains(part, i) })
	e.bestOf(x, e.screened()*min(1+len(others), mostPartners), e.screened(), func(x []float64) {
		e.Random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
		e.Draw(x, part)
		e.Landscape.Confine(x)
		e.MakeUp(x, others[:min(len(others), len(e.Equalities))])
	}, e.value)
	return true
}

// relocate finds a vacancy beside the other groups, and moves into it the one that loses least by going.
func (e *Explorer) relocate(x []float64, _ float64) bool {
	group, least := e.nextPart(), math.Inf(1)
	site := e.root[:len(group)]
	try := func(mover []int) {
		copy(e.point, x)
		for k, i := range mover {
			e.point[i] = site[k]
		}
		e.Bounds.Project(e.point)
		if f := e.value(e.point); f < least {
			least = f
			copy(e.best, e.point)
		}
	}
	copy(e.best, x)
	for range e.screened() {
		host := e.anyPart()
		spacing := e.spacing(x, host)
		if len(host) != len(group) || host[0] == group[0] || !kernel.IsFinite(spacing) {
			continue
		}
		for k := range site {
			site[k] = e.Random.NormFloat64()
		}
		spacing /= kernel.Norm(site)
		for k := range site {
			site[k] = x[host[k]] + spacing*site[k]
		}
		try(group)
	}
	for k, i := range group {
		site[k] = e.best[i]
	}
	for range e.screened() / 2 {
		if mover := e.anyPart(); len(mover) == len(group) {
			try(mover)
		}
	}
	copy(x, e.best)
	return true
}

// spacing returns the distance from a group to the nearest of a few others.
func (e *Explorer) spacing(x []float64, group []int) float64 {
	const compared = 12
	least := math.Inf(1)
	for range min(len(e.Parts), compared) {
		other := e.anyPart()
		if len(other) != len(group) || other[0] == group[0] {
			continue
		}
		square := 0.0
		for k, i := range group {
			square += (x[i] - x[other[k]]) * (x[i] - x[other[k]])
		}
		least = min(least, square)
	}
	return math.Sqrt(least)
}
