package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A random effect is link(centre + width·v), where the link leads onto its distribution's support, and v is about standard normal.
// Its parameter z is v but for any bounds. Whatever keeps z from being exactly standard normal is an excess in the negative log density.

// A standardForm gives the centre and the width of a distribution that has no location and scale.
type standardForm struct {
	place func(g algebra, a []graph.ID) (centre, width graph.ID)
	// logDensity, unless nil, is that of v, in a form that stays exact as the width vanishes.
	logDensity func(g algebra, v, width graph.ID) graph.ID
}

// inverseRoot is the width of the logarithm of a gamma variable.
func (g algebra) inverseRoot(shape graph.ID) graph.ID {
	return g.Apply(graph.Sqrt, g.Apply(graph.Recip, shape))
}

var (
	gammaForm = &standardForm{
		func(g algebra, a []graph.ID) (_, _ graph.ID) { return g.log(g.cancel(a[0], a[1])), g.inverseRoot(a[0]) },
		algebra.logStandardGamma}
	inverseGammaForm = &standardForm{
		func(g algebra, a []graph.ID) (_, _ graph.ID) { return g.log(g.cancel(a[1], a[0])), g.inverseRoot(a[0]) },
		func(g algebra, v, width graph.ID) graph.ID { return g.logStandardGamma(g.Neg(v), width) }}
	exponentialForm = &standardForm{place: func(g algebra, a []graph.ID) (_, _ graph.ID) { return g.Neg(g.log(a[0])), g.Const(1) }}
	betaForm        = &standardForm{place: func(g algebra, a []graph.ID) (_, _ graph.ID) {
		return g.log(g.cancel(a[0], a[1])), g.Apply(graph.Sqrt, g.Add(g.Apply(graph.Recip, a[0]), g.Apply(graph.Recip, a[1])))
	}}
)

// powerForm is for a distribution whose logarithm has a location and a scale.
func powerForm(scale, shape int) *standardForm {
	return &standardForm{place: func(g algebra, a []graph.ID) (_, _ graph.ID) { return g.log(a[scale]), g.Apply(graph.Recip, a[shape]) }}
}

// logStandardGamma is −v²·(eᵗ − 1 − t)/t² with t = width·v, less the error of Stirling's formula at the shape.
func (g algebra) logStandardGamma(v, width graph.ID) graph.ID {
	const small, terms, leastVariance = 0.05, 9, 0.01
	t := g.Mul(width, v)
	isSmall := g.less(g.Apply(graph.Abs, t), g.Const(small))
	tiny, other, series := g.choose(isSmall, t, g.Const(0)), g.choose(isSmall, g.Const(1), t), g.Const(1)
	for k := float64(terms); k > 2; k-- {
		series = g.Shift(1, g.Scale(1/k, g.Mul(tiny, series)))
	}
	bend := g.choose(isSmall, g.Scale(0.5, series), g.Div(g.Sub(g.Apply(graph.Expm1, other), other), g.Square(other)))

	variance := g.Square(width)
	isNarrow := g.less(variance, g.Const(leastVariance))
	shape := g.Apply(graph.Recip, g.choose(isNarrow, g.Const(1), variance))
	stirling := g.choose(isNarrow,
		g.Shift(logRootTwoPi, g.Mul(variance, g.Shift(1.0/12, g.Scale(-1.0/360, g.Square(variance))))),
		g.sum(g.lgamma(shape), shape, g.Neg(g.Mul(g.Shift(-0.5, shape), g.log(shape)))))
	return g.Neg(g.Add(g.Mul(g.Square(v), bend), stirling))
}

var logRootTwoPi = math.Log(2*math.Pi) / 2

// A link leads from the real line onto a support.
type link struct {
	apply, logSlope func(g algebra, eta graph.ID) graph.ID
	undo            func(u float64) float64
}

var (
	identityLink = link{func(_ algebra, eta graph.ID) graph.ID { return eta }, nil, func(u float64) float64 { return u }}
	logLink      = link{func(g algebra, eta graph.ID) graph.ID { return g.Apply(graph.Exp, eta) }, identityLink.apply, math.Log}
	logitLink    = link{func(g algebra, eta graph.ID) graph.ID { return g.Apply(graph.Sigmoid, eta) }, algebra.logLogistic,
		func(u float64) float64 { return math.Log(u / (1 - u)) }}
)

func (d *distribution) linkToSupport() link {
	switch {
	case d.support.upper == 1:
		return logitLink
	case d.support.lower == 0:
		return logLink
	}
	return identityLink
}

func (d *distribution) hasLocationAndScale() bool {
	return d.find(locationRole) >= 0 && d.find(scaleRole) >= 0 && d.logTail != nil
}

func (d *distribution) canBeRandom() bool { return d.hasLocationAndScale() || d.standard != nil }

func (d *distribution) place(g algebra, args []graph.ID) (centre, width graph.ID) {
	if d.standard != nil {
		return d.standard.place(g, args)
	}
	return args[d.find(locationRole)], args[d.find(scaleRole)]
}

// effect returns the member that z stands for, between two limits in the support, and its excess.
func (d *distribution) effect(g algebra, z graph.ID, args []graph.ID, limits [2]float64) (value, excess graph.ID) {
	link := d.linkToSupport()
	centre, width := d.place(g, args)
	v, kept, keptOfV := z, g.everywhere(), g.everywhere()
	for side, limit := range limits {
		const remote = 1e3 // widths
		if math.IsInf(link.undo(limit), 0) {
			continue
		}
		// Near a limit v bends away from z, and never reaches it.
		sign, cut := float64(1-2*side), [...]func(graph.ID, bool) stretch{g.above, g.below}[side]
		beyond := g.Apply(graph.Max, g.Scale(sign, g.Div(g.Sub(g.Const(link.undo(limit)), centre), width)), g.Const(-remote))
		v = g.Add(v, g.Scale(sign, g.Apply(graph.Softplus, g.Sub(beyond, g.Scale(sign, z)))))
		kept, keptOfV = g.intersect(kept, cut(g.Const(limit), true)), g.intersect(keptOfV, cut(g.Scale(sign, beyond), true))
	}
	eta := g.Add(centre, g.Mul(width, v))
	value = link.apply(g, eta)
	if d.gaussian && v == z {
		return value, g.Const(0)
	}
	var logDensity graph.ID
	switch {
	case d.standard == nil:
		args, kept = slices.Clone(args), keptOfV
		args[d.find(locationRole)], args[d.find(scaleRole)] = g.Const(0), g.Const(1)
		if d.gaussian {
			d = distributions["normal"]
		}
		logDensity = d.densityAt(g, v, args)
	case d.standard.logDensity != nil:
		logDensity = d.standard.logDensity(g, v, width)
	default:
		logDensity = g.sum(d.densityAt(g, value, args), link.logSlope(g, eta), g.log(width))
	}
	if v != z {
		logDensity = g.sum(logDensity, g.log(g.Slope(v, z, graph.Careful)), g.Neg(d.logMass(g, kept, true, args)))
	}
	return value, g.Sub(g.logGaussian(z, g.Const(0), g.Const(1)), logDensity)
}
