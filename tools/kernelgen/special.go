package main

import (
	"math"

	"github.com/langevin/langevin/tools/kernelgen/precise"
)

// erfcx(a) (1 + 2a) is nearly flat, and smooth in t = (a - pivot)/(a + pivot).
const (
	erfcPivot = 4
	erfcLimit = 28 // beyond which erfc underflows
)

var (
	erfcShape = precise.Fit(23, -1, 0.75, func(t num) num {
		a := precise.N(erfcPivot).Mul(one.Add(t)).Div(one.Sub(t))
		return precise.Erfcx(a).Mul(one.Add(a).Add(a))
	})

	// erfTail is erf(x)/x - 1, for z = x².
	erfTail = precise.Fit(12, 0, 1, func(z num) num { return precise.Erf(z.Sqrt()).Div(z.Sqrt()).Sub(one) })
)

func erfcOfAbs(x vec) vec {
	a := x.Abs().AtMost(erfcLimit)
	t := a.Add(a).Div(a.Add(erfcPivot)).Sub(1)
	scaled := horner(t, erfcShape).Div(a.MulAdd(2, 1))
	square := a.Square()
	m, k := fineExp(square.Neg(), square.SubProduct(a, a))
	return m.Mul(scaled).Scale(k)
}

func smallErf(x vec) vec { return horner(x.Square(), erfTail).MulAdd(x, x) }

func erf(x vec) vec {
	a := x.Abs()
	return a.GreaterEqual(1).Rarely(func() vec { return erfcOfAbs(a).From(1) }, smallErf(a)).FlipSign(x)
}

func erfc(x vec) vec {
	y := erfcOfAbs(x)
	y = x.Less(0).Select(y.From(2), y)
	return x.Abs().Less(0.5).Rarely(func() vec { return smallErf(x).From(1) }, y)
}

// Below stirlingFrom the gamma functions recur to 2 + t, with |t| <= ½.
const stirlingFrom = 8

var (
	lgammaNearTwo  = precise.Fit(19, -0.5, 0.5, func(t num) num { return precise.Lgamma(two.Add(t)).Div(t) })
	digammaNearTwo = precise.Fit(20, -0.5, 0.5, func(t num) num { return precise.Digamma(two.Add(t)) })

	// What the leading terms of Stirling's series leave, for z = 1/x².
	lgammaTail = precise.Fit(6, 0, 1.0/(stirlingFrom*stirlingFrom), func(z num) num {
		x := one.Div(z.Sqrt())
		leading := x.Sub(precise.N(0.5)).Mul(precise.Log(x)).Sub(x).Add(logRootTwoPi)
		return precise.Lgamma(x).Sub(leading).Mul(x)
	})
	digammaTail = precise.Fit(6, 0, 1.0/(stirlingFrom*stirlingFrom), func(z num) num {
		x := one.Div(z.Sqrt())
		return precise.Log(x).Sub(one.Div(x.Add(x))).Sub(precise.Digamma(x)).Div(z)
	})

	logRootTwoPi = precise.Log(precise.Pi.Mul(two)).Div(two)
)

// recurrence returns t and a product p, with its derivative, such that Γ(a) is
// Γ(2+t) * p^sign.
func recurrence(a vec) (t, p, slope, sign vec) {
	n := a.Round()
	lowest := n.Equal(0)
	p, slope = lowest.Select(a.MulAdd(a, a), a), lowest.Select(a.MulAdd(2, 1), 1)
	below := n.Less(2)
	p, slope, sign = below.Select(p, 1), below.Select(slope, 0), below.Select(-1, 1)
	for j := 1; j <= stirlingFrom-2; j++ {
		factor, needed := a.Sub(j), n.GreaterEqual(j+2)
		p, slope = needed.Select(p.Mul(factor), p), needed.Select(slope.MulAdd(factor, p), slope)
	}
	return a.Sub(n), p, slope, sign
}

// reflectBelow is where a negative argument is so small that the pole at zero is all there is.
const reflectBelow = -0x1p-64

func lgamma(x vec) vec {
	a := x.Abs()
	t, p, _, sign := recurrence(a)
	logarithm := logAbs(a.Less(stirlingFrom).Select(p, a))
	small := horner(t, lgammaNearTwo).MulAdd(t, logarithm.Mul(sign)).Add(0) // +0, not -0, at 1
	inverse := a.Under(1)
	tail := horner(inverse.Square(), lgammaTail).MulAdd(inverse, logRootTwoPi.Sub(precise.N(0.5)).Float())
	y := a.Less(stirlingFrom).Select(small, a.Sub(0.5).MulAdd(logarithm.Sub(1), tail))

	return x.Less(reflectBelow).Rarely(func() vec {
		reflected := logAbs(sin(t.Mul(math.Pi)).Mul(a).Mul(1 / math.Pi)).Add(y).Neg()
		return a.Less(0x1p52).Select(reflected, inf)
	}, y)
}

func digamma(x vec) vec {
	a := x.Abs()
	t, p, slope, sign := recurrence(a)
	small := slope.Div(p).MulAdd(sign, horner(t, digammaNearTwo))
	inverse := a.Under(1)
	tail := horner(inverse.Square(), digammaTail).MulAdd(inverse, 0.5)
	y := a.Less(stirlingFrom).Select(small, logAbs(a).SubProduct(tail, inverse))

	return x.Bit(63).Rarely(func() vec {
		s, c := sinCos(t.Mul(math.Pi))
		reflected := t.Equal(0).Select(nan, c.Div(s).MulAdd(math.Pi, y.Add(inverse)))
		return x.Greater(reflectBelow).Select(inverse, reflected)
	}, y)
}
