package main

import (
	"math"

	"github.com/langevin/langevin/tools/kernelgen/precise"
	"github.com/langevin/langevin/tools/kernelgen/simd"
)

// faddeeva applies the trapezoidal rule with step ½ to w(z) = i/π ∫ exp(-t²)/(z-t) dt
// and adds the residue at t = z, after Matta and Reichel. Of two staggered grids
// it takes the one further from x. The real part of every term of the rule is a
// positive multiple of y, which keeps the relative error small in the wings.
func faddeeva(x, y vec) (re, im vec) {
	// Far out w is i/(√π z), so z can be drawn in before its powers overflow.
	y = y.Less(0).Select(nan, y)
	size := x.Abs().Add(y)
	scale := size.Under(0x1p100).AtMost(1)
	x, y = x.Mul(scale), y.Mul(scale)

	steps := x.Add(x)
	s, c := sinCos(steps.Sub(steps.Round()).Mul(2 * math.Pi))
	staggered := c.Greater(0)
	poleRe, poleIm := faddeevaResidue(x, y, s, c, staggered)
	re, im = faddeevaRule(x, y, staggered)

	infinite := scale.Equal(0)
	return infinite.Select(0, re.Add(poleRe).Mul(scale)), infinite.Select(0, im.Add(poleIm).Mul(scale))
}

// faddeevaRule takes the nodes t and -t together.
func faddeevaRule(x, y vec, staggered simd.Mask) (re, im vec) {
	weight := func(t float64) float64 {
		w := precise.Exp(precise.N(-t * t)).Div(precise.Pi).Float()
		if t == 0 {
			return w / 2
		}
		return w
	}
	squareRe, squareIm := x.Square().SubProduct(y, y), x.Add(x).Mul(y)
	offAxis := squareIm.Square()
	sum, moment := x.Const(0), x.Const(0)
	for t := 5.5; t >= 0; t -= 0.5 {
		node := staggered.Select((t+0.25)*(t+0.25), t*t)
		gap := squareRe.Sub(node)
		term := staggered.Select(weight(t+0.25), weight(t)).Div(gap.MulAdd(gap, offAxis))
		sum, moment = sum.Add(term), term.MulAdd(node, moment)
	}
	sum = sum.Mul(x.MulAdd(x, y.Square()))
	return y.Mul(sum.Add(moment)), x.Mul(sum.Sub(moment))
}

// faddeevaResidue is 2 exp(-z²) / (1 ∓ exp(-4πiz)), given the sine and the
// cosine of 4πx, or 0 where the rule has no need of it.
func faddeevaResidue(x, y, s, c vec, staggered simd.Mask) (re, im vec) {
	damping := decay(y.Mul(4 * math.Pi))
	damping = staggered.Select(damping.Neg(), damping)
	d := damping.Sub(c)
	gauss := exp(y.Square().SubProduct(x, x))
	amplitude := gauss.Add(gauss).Mul(damping).Div(d.MulAdd(d, s.Square()))
	sinPhase, cosPhase := sinCos(x.Add(x).Mul(y))
	re = d.Mul(cosPhase).SubProduct(s, sinPhase).Mul(amplitude)
	im = d.MulAdd(sinPhase, s.Mul(cosPhase)).Mul(amplitude).Neg()
	needed := y.Less(2 * math.Pi).And(x.Abs().Less(erfcLimit))
	return needed.Select(re, 0), needed.Select(im, 0)
}
