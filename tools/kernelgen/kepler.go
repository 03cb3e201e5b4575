package main

import (
	"math"

	"github.com/langevin/langevin/tools/kernelgen/precise"
)

// These reach a little past half a turn.
var (
	wideSinTail = precise.Fit(11, 0, 10, sineDeficit)
	wideCosTail = precise.Fit(11, 0, 10, cosineDeficit)
)

// Kepler's equation is solved in stages, each short enough for the processor to overlap several of its turns.

// wrapAngle brings an angle within half a turn of 0.
func wrapAngle(m vec) vec {
	m, _ = reduceAngle(m, 4)
	return m
}

// trueAnomaly converts the eccentric anomaly of |m|.
func trueAnomaly(eccentric, m, e vec) vec {
	e = e.GreaterEqual(0).And(e.Less(1)).Select(e, nan)
	s, c := sinCos(eccentric.Mul(0.5))
	stretch := e.Add(1).Div(e.From(1)).Sqrt()
	half := angle(reduceSlope(s.Abs().Mul(stretch), c.Abs()))
	anomaly := half.Add(half).FlipSign(m.Xor(c)) // c < 0 past half a turn
	return anomaly.LessEqual(-math.Pi).Select(math.Pi, anomaly)
}

// guessKepler solves Markley's cubic approximation of Kepler's equation
// E - e sin E = |m|, for |m| up to π.
func guessKepler(m, e vec) vec {
	const (
		base  = 3 * math.Pi * math.Pi / (math.Pi*math.Pi - 6)
		slope = 1.6 * math.Pi / (math.Pi*math.Pi - 6)
	)
	m = m.Abs()
	alpha := m.From(math.Pi).Div(e.Add(1)).MulAdd(slope, base)
	gap := e.From(1)
	d := alpha.MulAdd(e, gap.Mul(3))
	alphaD := alpha.Mul(d)
	q := alphaD.Mul(gap.Add(gap)).SubProduct(m, m)
	r := alphaD.Mul(3).MulAdd(d.Sub(gap), m.Square()).Mul(m)
	w := boundedExp(logAbs(q.Square().MulAdd(q, r.Square()).Sqrt().Add(r)).Mul(2.0 / 3))
	return r.Add(r).Mul(w).Div(w.MulAdd(w.Add(q), q.Square())).Add(m).Div(d)
}

// refineKepler takes one step of fifth order. The equation is written in
// E - sin E and 1 - cos E, which do not cancel as e nears 1.
func refineKepler(guess, m, e vec) vec {
	z := guess.Square()
	sinGap, cosGap := horner(z, wideSinTail).Mul(z).Mul(guess), horner(z, wideCosTail).Mul(z)
	gap := e.From(1)
	residual := m.Abs().SubProduct(gap, guess).SubProduct(e, sinGap)

	// Taylor coefficients of the left side.
	first := e.MulAdd(cosGap, gap)
	second := guess.Sub(sinGap).Mul(e).Mul(0.5)
	third := first.From(1).Mul(1.0 / 6)
	fourth := second.Mul(-1.0 / 12)

	step := residual.Div(first)
	step = residual.Div(second.MulAdd(step, first))
	step = residual.Div(third.MulAdd(step, second).MulAdd(step, first))
	step = residual.Div(fourth.MulAdd(step, third).MulAdd(step, second).MulAdd(step, first))
	return guess.Add(step)
}
