package graph

import (
	"math"
	"slices"
	"testing"
)

func TestEqualExpressionsAreOneNode(t *testing.T) {
	g := New()
	a, b, x := g.Param(0), g.Param(1), g.Column(0)
	for name, pair := range map[string][2]ID{
		"a + b = b + a":          {g.Add(a, b), g.Add(b, a)},
		"2·3 = 6":                {g.Mul(g.Const(2), g.Const(3)), g.Const(6)},
		"1·a + 0 = a":            {g.Shift(0, g.Scale(1, a)), a},
		"a − a = 0":              {g.Sub(a, a), g.Const(0)},
		"1/(1/a) = a":            {g.Apply(Recip, g.Apply(Recip, a)), a},
		"a^2 = a·a":              {g.Apply(Pow, a, g.Const(2)), g.Square(a)},
		"ax + bx = (a + b)x":     {g.Add(g.Mul(a, x), g.Mul(b, x)), g.Mul(g.Add(a, b), x)},
		"if(0, a, b) = b":        {g.Apply(Select, g.Const(0), a, b), b},
		"Σ ax = a Σ x":           {g.Total(g.Mul(a, x), Rows), g.Mul(a, g.Total(x, Rows))},
		"Σ a = a times the rows": {g.Total(a, Rows), g.Mul(a, g.Count(Rows))},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: the sides are the nodes %v", name, pair)
		}
	}
}

func TestPowersAndTheirSlopes(t *testing.T) {
	x := []float64{1.3}
	for p := -largestExpanded - 1.0; p <= largestExpanded+1; p += 0.25 {
		g := New()
		y := g.Apply(Pow, g.Param(0), g.Const(p))
		value, slope := evaluate(g, y, x), evaluate(g, g.Jacobian(y, 1, Fast)[0], x)
		if !near(value, math.Pow(x[0], p), 1e-13) || !near(slope, p*math.Pow(x[0], p-1), 1e-13) {
			t.Errorf("%v^%v = %v, with the slope %v", x[0], p, value, slope)
		}
	}
}

func TestCarefulDerivativesLetZeroWin(t *testing.T) {
	g := New()
	y := g.Apply(Recip, g.Shift(1, g.Apply(Exp, g.Param(0))))
	overflowing := []float64{1000}
	fast, careful := evaluate(g, g.Jacobian(y, 1, Fast)[0], overflowing), evaluate(g, g.Jacobian(y, 1, Careful)[0], overflowing)
	if !math.IsNaN(fast) || careful != 0 {
		t.Errorf("the slope is %v fast and %v with care, want NaN and 0", fast, careful)
	}
}

func TestHoldHasNoSlope(t *testing.T) {
	g := New()
	a := g.Param(0)
	if slope := g.Jacobian(g.Mul(a, g.Apply(Hold, a)), 1, Fast)[0]; evaluate(g, slope, []float64{3}) != 3 {
		t.Errorf("the slope of a·hold(a) at 3 is not 3")
	}
}

func TestTermsAndSubstitute(t *testing.T) {
	g := New()
	a, wave := g.Param(0), g.Apply(Sin, g.Param(1))
	sum := g.Scale(2, g.Add(a, wave))
	if got, want := g.Terms(sum), []ID{g.Scale(2, a), g.Scale(2, wave)}; !slices.Equal(got, want) {
		t.Errorf("the terms are %v, want %v", got, want)
	}
	if got := g.Substitute(map[ID]ID{a: g.Const(0)}, sum)[0]; got != g.Scale(2, wave) {
		t.Errorf("with a at 0, the sum is not its other term")
	}
}
