package graph

import (
	"math"
	"testing"
)

func TestMagnitudesFollowTheUnits(t *testing.T) {
	const xSize, ySize = 3e-7, 2e11
	g := New()
	x, y, a, b, c := g.Column(0), g.Column(1), g.Param(0), g.Param(1), g.Param(2)
	u := g.Variable(0, 0)
	decay := func(at ID) ID { return g.Mul(a, g.Apply(Exp, g.Neg(g.Mul(b, at)))) }
	log := func(id ID) ID { return g.Apply(Log, id) }
	for name, test := range map[string]struct {
		residual ID
		want     [3]float64
	}{
		"decay":      {g.Sub(g.Add(decay(x), c), y), [3]float64{ySize, 1 / xSize, ySize}},
		"logarithms": {g.Sub(log(g.Add(decay(x), c)), log(y)), [3]float64{ySize, 1 / xSize, ySize}},
		"ratio":      {g.Sub(g.Div(g.Mul(a, x), g.Add(b, g.Mul(x, x))), y), [3]float64{ySize * xSize, xSize * xSize, 1}},
		"guard":      {g.Sub(g.Div(g.Mul(a, x), g.Add(g.Shift(1e-30, b), x)), y), [3]float64{ySize, xSize, 1}},
		"integral":   {g.Sub(g.Bind(Integral, 0, decay(u), c, x), y), [3]float64{ySize / xSize, 1 / xSize, xSize}},
		"root":       {g.Sub(g.Bind(Root, 0, g.Sub(decay(u), x), g.Const(0), g.Const(1e20)), y), [3]float64{xSize, 1 / ySize, 1}},
	} {
		m := g.Magnitudes(func(id ID) (size, spread float64) {
			size = map[ID]float64{x: xSize, g.Neg(x): xSize, g.Mul(x, x): xSize * xSize, y: ySize, g.Neg(y): ySize}[id]
			return size, size
		}, test.residual)
		for slot, want := range test.want {
			if got := m.Of(g.Param(slot)); !(math.Abs(got/want-1) < 1e-9) {
				t.Errorf("%s: parameter %d has the magnitude %g, not %g", name, slot, got, want)
			}
		}
	}
}
