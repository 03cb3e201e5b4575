package move

import (
	"math"
	"slices"
)

// fill starts afresh from the best of the next few points of a sequence that covers the bounds evenly.
// Coordinates without two bounds are drawn.
func (e *Explorer) fill(x []float64, _ float64) bool {
	const mostOfFunction, mostOfData, ifUndefined = 512, 16, 100
	most := float64(mostOfData)
	if e.N == 1 {
		most = mostOfFunction
	}
	if e.lattice == nil {
		e.lattice = newLattice(e.Dim, e.Random.Float64)
	}
	isBoxed := func(i int) bool { return !math.IsInf(e.Bounds.Upper[i]-e.Bounds.Lower[i], 0) }
	allBoxed := !slices.ContainsFunc(e.All, func(i int) bool { return !isBoxed(i) })
	e.bestOf(x, int(e.LogUniform(1, most)), ifUndefined, func(x []float64) {
		if !allBoxed {
			e.DrawAll(x)
		}
		for i, share := range e.lattice.next() {
			if isBoxed(i) {
				x[i] = e.Bounds.Lower[i] + share*(e.Bounds.Upper[i]-e.Bounds.Lower[i])
			}
		}
		e.Confine(x)
	}, e.value)
	return true
}

// A lattice is a Kronecker sequence in the unit cube, which steps by the powers of a generalised golden ratio.
type lattice struct{ point, step []float64 }

func newLattice(dim int, uniform func() float64) *lattice {
	const iterations = 40
	ratio := 2.0
	for range iterations {
		ratio = math.Pow(1+ratio, 1/float64(dim+1))
	}
	l := new(lattice)
	for i := range dim {
		l.point, l.step = append(l.point, uniform()), append(l.step, math.Pow(ratio, -float64(i+1)))
	}
	return l
}

func (l *lattice) next() []float64 {
	for i, step := range l.step {
		l.point[i] += step
		l.point[i] -= math.Floor(l.point[i])
	}
	return l.point
}
