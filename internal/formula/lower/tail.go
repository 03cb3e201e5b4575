package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A logTail is the log probability of a value above y, or else of one at or below it. The arguments follow y, which is inside the support.
type logTail func(g algebra, above bool, y, a, b, c graph.ID) graph.ID

// A stretch is the values above low, up to and including high. Whole numbers need ends of their own, which say whether a limit counts.
type stretch struct{ low, high, lowWhole, highWhole graph.ID }

func (g algebra) everywhere() stretch {
	return stretch{g.Const(math.Inf(-1)), g.Const(math.Inf(1)), g.Const(math.Inf(-1)), g.Const(math.Inf(1))}
}

// above and below return the values to one side of a limit.
func (g algebra) above(limit graph.ID, included bool) stretch {
	s := g.everywhere()
	s.low, s.lowWhole = limit, g.lastWhole(limit, !included)
	return s
}

func (g algebra) below(limit graph.ID, included bool) stretch {
	s := g.everywhere()
	s.high, s.highWhole = limit, g.lastWhole(limit, included)
	return s
}

// lastWhole is the largest whole number below x, or at it.
func (g algebra) lastWhole(x graph.ID, orAt bool) graph.ID {
	const rounder = 3 << 51 // adding it leaves no fraction
	nearest := g.Shift(-rounder, g.Apply(graph.Hold, g.Shift(rounder, x)))
	if orAt {
		return g.Sub(nearest, g.less(x, nearest))
	}
	return g.Sub(nearest, g.atMost(x, nearest))
}

func (g algebra) intersect(s, t stretch) stretch {
	inner := func(op graph.Op, open float64, a, b graph.ID) graph.ID {
		switch {
		case g.Is(a, open):
			return b
		case g.Is(b, open):
			return a
		}
		return g.Apply(op, a, b)
	}
	return stretch{inner(graph.Max, math.Inf(-1), s.low, t.low), inner(graph.Min, math.Inf(1), s.high, t.high),
		inner(graph.Max, math.Inf(-1), s.lowWhole, t.lowWhole), inner(graph.Min, math.Inf(1), s.highWhole, t.highWhole)}
}

// moved returns a stretch less a shift. Open ends stay constants.
func (g algebra) moved(s stretch, shift graph.ID) stretch {
	less := func(end graph.ID) graph.ID {
		if v, ok := g.Constant(end); ok && math.IsInf(v, 0) {
			return end
		}
		return g.Sub(end, shift)
	}
	return stretch{less(s.low), less(s.high), less(s.lowWhole), less(s.highWhole)}
}

func (g algebra) holds(s stretch, y graph.ID) graph.ID {
	return g.Mul(g.atMost(s.low, y), g.atMost(y, s.high))
}

// A logarithm that others are measured against has lost their digits once it is so large, or comes from tails that are so alike.
const largestNormaliser, leastGap = 1e9, 1e-9

// logMass is the log probability of a stretch. It subtracts the tails that are the smaller.
// One that normalises is −∞ where they cancel, since an error in it could pass for a better fit.
func (d *distribution) logMass(g algebra, s stretch, normalises bool, arguments []graph.ID) graph.ID {
	low, high := s.low, s.high
	if d.support.whole {
		low, high = s.lowWhole, s.highWhole
	}
	tail := func(above bool, y graph.ID) graph.ID { return d.tailAnywhere(g, above, y, arguments) }
	switch {
	case g.Is(low, math.Inf(-1)):
		return tail(false, high)
	case g.Is(high, math.Inf(1)):
		return tail(true, low)
	}
	isLow := g.less(tail(false, low), g.Const(-math.Ln2))
	larger := g.choose(isLow, tail(false, high), tail(true, low))
	smaller := g.choose(isLow, tail(false, low), tail(true, high))
	gap := g.Apply(graph.Min, g.Sub(smaller, g.aboveNothing(larger)), g.Const(0))
	mass := g.Add(larger, g.logComplement(gap))
	if normalises {
		return g.onlyWhere(g.less(gap, g.Scale(leastGap, larger)), mass)
	}
	return mass
}

// normalised is a log probability less that of all that is kept. It is −∞ so far out in a tail that only rounding would be left.
func (g algebra) normalised(logP, kept graph.ID) graph.ID {
	return g.Sub(logP, g.choose(g.less(g.Const(-largestNormaliser), kept), kept, g.Const(math.Inf(1))))
}

// aboveNothing keeps a log probability of −∞ from making a NaN where it is subtracted from another.
func (g algebra) aboveNothing(logP graph.ID) graph.ID {
	return g.Apply(graph.Max, logP, g.Const(-math.MaxFloat64))
}

// tailAnywhere extends the tail beyond the support, where its formula is given a harmless value.
func (d *distribution) tailAnywhere(g algebra, above bool, y graph.ID, arguments []graph.ID) graph.ID {
	low, high, harmless := g.Const(d.support.lower), g.Const(d.support.upper), g.Const(0.5)
	if d.support.whole {
		low, harmless = g.Const(d.support.lower-1), low
		if i := d.find(upperLimitRole); i >= 0 {
			high = arguments[i]
		}
	}
	isPast, isShort := g.less(low, y), g.less(y, high)
	inside := g.Mul(isPast, isShort)
	var a [3]graph.ID
	copy(a[:], arguments)
	isCertain := isPast
	if above {
		isCertain = isShort
	}
	return g.choose(inside, d.logTail(g, above, g.choose(inside, y, harmless), a[0], a[1], a[2]), g.onlyWhere(isCertain, g.Const(0)))
}

func (g algebra) choose(condition, yes, no graph.ID) graph.ID {
	return g.Apply(graph.Select, condition, yes, no)
}

// logComplement is log(1 − exp x).
func (g algebra) logComplement(x graph.ID) graph.ID {
	half := g.Const(-math.Ln2)
	isNear := g.less(half, x)
	nearOne := g.Apply(graph.Log, g.Neg(g.Apply(graph.Expm1, g.choose(isNear, x, half))))
	return g.choose(isNear, nearOne, g.Apply(graph.Log1p, g.Neg(g.Apply(graph.Exp, g.choose(isNear, half, x)))))
}

// ofHazard is a tail of probability exp(−H), or else the other, given log H.
func (g algebra) ofHazard(isExponential bool, logHazard graph.ID) graph.ID {
	const tiny, huge = -40, 7 // past which 1 − exp(−H) is H, or 1
	if isExponential {
		return g.Neg(g.Apply(graph.Exp, logHazard))
	}
	within := g.Apply(graph.Min, g.Apply(graph.Max, logHazard, g.Const(tiny)), g.Const(huge))
	return g.choose(g.less(logHazard, g.Const(tiny)), logHazard, g.logComplement(g.Neg(g.Apply(graph.Exp, within))))
}

// mirrored is z for a lower tail, and −z for an upper one.
func (g algebra) mirrored(above bool, z graph.ID) graph.ID {
	if above {
		return g.Neg(z)
	}
	return z
}

// symmetricTail is that of a distribution which is even in z, given the logarithm of its tail beyond a distance.
func (g algebra) symmetricTail(above bool, z graph.ID, beyond func(distance graph.ID) graph.ID) graph.ID {
	z = g.mirrored(above, z)
	isFar := g.less(z, g.Const(0))
	outer := beyond(g.choose(isFar, g.Neg(z), z))
	return g.choose(isFar, outer, g.Apply(graph.Log1p, g.Neg(g.Apply(graph.Exp, outer))))
}

func (g algebra) normalTail(above bool, y, mean, sd graph.ID) graph.ID {
	return g.Apply(graph.NormalBelow, g.mirrored(above, g.standardise(y, mean, sd)))
}

func (g algebra) logisticTail(above bool, z graph.ID) graph.ID {
	return g.Neg(g.Apply(graph.Softplus, g.mirrored(!above, z)))
}

func (g algebra) gammaTail(above bool, shape, x graph.ID) graph.ID {
	if above {
		return g.Apply(graph.GammaAbove, shape, x)
	}
	return g.Apply(graph.GammaBelow, shape, x)
}

func (g algebra) betaTail(above bool, a, b, logit graph.ID) graph.ID {
	if above {
		a, b = b, a
	}
	return g.Apply(graph.BetaBelow, a, b, g.mirrored(above, logit))
}

func (g algebra) logit(p graph.ID) graph.ID {
	if n := g.At(p); n.Op == graph.Sigmoid {
		return n.Args[0]
	}
	return g.Sub(g.log(p), g.Apply(graph.Log1p, g.Neg(p)))
}
