package lower

import (
	"math"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// formulas returns the functions that are written in terms of the graph's operations, and so have their vector code and their slopes.
func formulas() map[string]function {
	return map[string]function{
		"asin":  formula("(x)", func(g algebra, a ...graph.ID) graph.ID { return g.Apply(graph.Atan2, a[0], g.otherSide(a[0])) }),
		"acos":  formula("(x)", func(g algebra, a ...graph.ID) graph.ID { return g.Apply(graph.Atan2, g.otherSide(a[0]), a[0]) }),
		"asinh": formula("(x)", odd(algebra.asinh)),
		"acosh": formula("(x)", algebra.acosh),
		"atanh": formula("(x)", odd(func(g algebra, x graph.ID) graph.ID {
			return g.Scale(0.5, g.Apply(graph.Log1p, g.Div(g.Scale(2, x), g.Complement(x))))
		})),
		"ceil": hideable("(x)", func(l *lowerer, call *syntax.Call, in *scope) graph.ID {
			return l.g.Neg(l.checkStep(l.g.Apply(graph.Floor, l.g.Neg(l.value(call.Args[0], in))), call))
		}),
		"mod": hideable("(a, b)", func(l *lowerer, call *syntax.Call, in *scope) graph.ID {
			g, a := l.g, l.values(call.Args, in)
			return g.Sub(a[0], g.Mul(a[1], l.checkStep(g.Apply(graph.Floor, g.Div(a[0], a[1])), call)))
		}),
		"logit": formula("(p)", algebra.logOdds),
		"Phi": formula("(x)", func(g algebra, a ...graph.ID) graph.ID {
			return g.Scale(0.5, g.Apply(graph.Erfc, g.Scale(-1/math.Sqrt2, a[0])))
		}),
		"erfcx": formula("(x)", algebra.erfcx),
		"sinc":  formula("(x)", algebra.sinc),
		"gammainc": formula("(a, x)", func(g algebra, a ...graph.ID) graph.ID {
			return g.choose(g.Apply(graph.Equal, a[1], g.Const(0)), g.Const(0), g.Apply(graph.Exp, g.Apply(graph.GammaBelow, a...)))
		}),

		"gaussian":   lineShape("(x, centre, sigma)", func(g algebra, offset graph.ID, a ...graph.ID) graph.ID { return g.gaussianLine(offset, a[0]) }),
		"lorentzian": lineShape("(x, centre, gamma)", func(g algebra, offset graph.ID, a ...graph.ID) graph.ID { return g.lorentzianLine(offset, a[0]) }),
		"pseudovoigt": lineShape("(x, centre, fwhm, eta)", func(g algebra, offset graph.ID, a ...graph.ID) graph.ID {
			sigma := g.Scale(1/math.Sqrt(8*math.Ln2), a[0])
			return g.Add(g.Mul(a[1], g.lorentzianLine(offset, g.Scale(0.5, a[0]))), g.Mul(g.Complement(a[1]), g.gaussianLine(offset, sigma)))
		}),

		"re":       ofPair(func(_ algebra, z pair) graph.ID { return z.re }),
		"im":       ofPair(func(_ algebra, z pair) graph.ID { return z.im }),
		"arg":      ofPair(algebra.argument),
		"faddeeva": ofPair(algebra.faddeeva),
		"conj":     ofPair(func(g algebra, z pair) graph.ID { return g.Pair(z.re, g.Neg(z.im)) }),
	}
}

func hideable(usage string, lower func(*lowerer, *syntax.Call, *scope) graph.ID) function {
	count := 1 + strings.Count(usage, ",")
	return function{usage: usage, least: count, most: count, lower: lower, hideable: true}
}

func formula(usage string, of func(g algebra, args ...graph.ID) graph.ID) function {
	return hideable(usage, func(l *lowerer, call *syntax.Call, in *scope) graph.ID {
		return of(algebra{l.g}, l.values(call.Args, in)...)
	})
}

func ofPair(of func(algebra, pair) graph.ID) function {
	return hideable("(z)", func(l *lowerer, call *syntax.Call, in *scope) graph.ID {
		return of(algebra{l.g}, l.unpacked(l.number(call.Args[0], in)))
	})
}

// lineShape is a function of area 1, whose third argument is a width, and whose fourth, if it has one, is a share.
func lineShape(usage string, of func(g algebra, offset graph.ID, rest ...graph.ID) graph.ID) function {
	return hideable(usage, func(l *lowerer, call *syntax.Call, in *scope) graph.ID {
		args := l.values(call.Args, in)
		for i, upper := range []float64{math.Inf(1), 1}[:len(args)-2] {
			l.confine(args[2+i], 0, upper)
		}
		return of(algebra{l.g}, l.g.Sub(args[0], args[1]), args[2:]...)
	})
}

func (g algebra) gaussianLine(offset, sigma graph.ID) graph.ID {
	return g.Mul(g.Div(g.Const(1/math.Sqrt(2*math.Pi)), sigma), g.Apply(graph.Exp, g.Scale(-0.5, g.Square(g.Div(offset, sigma)))))
}

func (g algebra) lorentzianLine(offset, gamma graph.ID) graph.ID {
	return g.Div(g.Div(g.Const(1/math.Pi), gamma), g.Shift(1, g.Square(g.Div(offset, gamma))))
}

// otherSide is √(1 − x²).
func (g algebra) otherSide(x graph.ID) graph.ID {
	return g.Apply(graph.Sqrt, g.Mul(g.Complement(x), g.Shift(1, x)))
}

// odd extends a function of positive numbers.
func odd(of func(g algebra, x graph.ID) graph.ID) func(algebra, ...graph.ID) graph.ID {
	return func(g algebra, a ...graph.ID) graph.ID {
		return g.Mul(g.signOf(a[0]), of(g, g.Mul(g.signOf(a[0]), a[0])))
	}
}

func (g algebra) asinh(x graph.ID) graph.ID {
	const far = 1e9 // past which 1 is lost beside x²
	share := g.Div(x, g.Shift(1, g.Apply(graph.Hypot, g.Const(1), x)))
	return g.choose(g.less(x, g.Const(far)), g.Apply(graph.Log1p, g.Add(x, g.Apply(graph.MulZero, x, share))), g.Shift(math.Ln2, g.log(x)))
}

func (g algebra) acosh(a ...graph.ID) graph.ID {
	excess := g.Shift(-1, a[0])
	return g.Apply(graph.Log1p, g.Add(excess, g.Mul(g.Apply(graph.Sqrt, excess), g.Apply(graph.Sqrt, g.Shift(1, a[0])))))
}

func (g algebra) logOdds(a ...graph.ID) graph.ID {
	const nearHalf = 0.25 // from which the odds less 1 are the more exact
	p := a[0]
	return g.choose(g.less(p, g.Const(nearHalf)), g.log(g.Div(p, g.Complement(p))), g.Apply(graph.Log1p, g.Div(g.Shift(-1, g.Scale(2, p)), g.Complement(p))))
}

func (g algebra) erfcx(a ...graph.ID) graph.ID {
	x := a[0]
	ofSize := g.Apply(graph.FaddeevaRe, g.Const(0), g.Mul(g.signOf(x), x))
	return g.choose(g.less(x, g.Const(0)), g.Sub(g.Scale(2, g.Apply(graph.Exp, g.Square(x))), ofSize), ofSize)
}

// sinc is a series near 0, where the slope of the quotient would cancel.
func (g algebra) sinc(a ...graph.ID) graph.ID {
	const near, terms = 0.1, 5
	x, series := a[0], g.Const(1)
	for k := float64(terms); k > 0; k-- {
		series = g.Shift(1, g.Mul(g.Scale(-1/(2*k*(2*k+1)), g.Square(x)), series))
	}
	isNear := g.less(g.Apply(graph.Abs, x), g.Const(near))
	return g.choose(isNear, series, g.Div(g.Apply(graph.Sin, x), g.choose(isNear, g.Const(1), x)))
}
