package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A pair is a complex value. The graph sees only its parts, and drops those that are 0.
type pair struct{ re, im graph.ID }

func (l *lowerer) isComplex(id graph.ID) bool { return l.g.At(id).Op == graph.Complex }
func (l *lowerer) packed(z pair) graph.ID     { return l.g.Pair(z.re, z.im) }

func (l *lowerer) unpacked(id graph.ID) (z pair) {
	z.re, z.im = l.g.Parts(id)
	return z
}

// eachPart applies something linear to a value that may be complex.
func (l *lowerer) eachPart(id graph.ID, apply func(graph.ID) graph.ID) graph.ID {
	if !l.isComplex(id) {
		return apply(id)
	}
	z := l.unpacked(id)
	return l.g.Pair(apply(z.re), apply(z.im))
}

var complexOperators = map[syntax.Operator]func(g algebra, a, b pair) pair{
	syntax.Plus:  algebra.plus,
	syntax.Minus: func(g algebra, a, b pair) pair { return pair{g.Sub(a.re, b.re), g.Sub(a.im, b.im)} },
	syntax.Times: algebra.times,
	syntax.Over:  func(g algebra, a, b pair) pair { return g.times(a, g.inverse(b)) },
	syntax.Power: algebra.power,
}

var complexFunctions = map[string]func(g algebra, z pair) pair{
	"sqrt": algebra.root, "exp": algebra.exponential, "log": algebra.logarithm,
	"abs":  func(g algebra, z pair) pair { return pair{g.modulus(z), g.Const(0)} },
	"sinh": func(g algebra, z pair) pair { return g.hyperbolic(z, graph.Sinh, graph.Cosh) },
	"cosh": func(g algebra, z pair) pair { return g.hyperbolic(z, graph.Cosh, graph.Sinh) },
	"tanh": algebra.hyperbolicTangent,
	"sin":  func(g algebra, z pair) pair { return g.turn(g.hyperbolic(g.turn(z, 1), graph.Sinh, graph.Cosh), -1) },
	"cos":  func(g algebra, z pair) pair { return g.hyperbolic(g.turn(z, 1), graph.Cosh, graph.Sinh) },
	"tan":  func(g algebra, z pair) pair { return g.turn(g.hyperbolicTangent(g.turn(z, 1)), -1) },
}

// ofComplex lowers a call of an operation, of whose arguments the ith is the first that is complex.
func (l *lowerer) ofComplex(call *syntax.Call, args []graph.ID, i int) graph.ID {
	g := algebra{l.g}
	if call.Func.Text == graph.Select.Info().Name && i > 0 {
		yes, no := l.unpacked(args[1]), l.unpacked(args[2])
		return g.Pair(g.choose(args[0], yes.re, no.re), g.choose(args[0], yes.im, no.im))
	}
	f := complexFunctions[call.Func.Text]
	if f == nil {
		return l.real(args[i], call.Args[i])
	}
	return l.packed(f(g, l.unpacked(args[0])))
}

func (g algebra) plus(a, b pair) pair { return pair{g.Add(a.re, b.re), g.Add(a.im, b.im)} }

func (g algebra) times(a, b pair) pair {
	return pair{g.Sub(g.Mul(a.re, b.re), g.Mul(a.im, b.im)), g.Add(g.Mul(a.re, b.im), g.Mul(a.im, b.re))}
}

// turn multiplies by i or by −i.
func (g algebra) turn(z pair, sign float64) pair {
	return pair{g.Scale(-sign, z.im), g.Scale(sign, z.re)}
}

func (g algebra) modulus(z pair) graph.ID {
	if g.Is(z.re, 0) {
		return g.Apply(graph.Abs, z.im)
	}
	return g.Apply(graph.Hypot, z.re, z.im)
}

func (g algebra) argument(z pair) graph.ID {
	if g.Is(z.re, 0) {
		return g.Scale(math.Pi/2, g.Apply(graph.Sign, z.im))
	}
	return g.Apply(graph.Atan2, z.im, z.re)
}

// inverse divides by the modulus twice, since its square may overflow.
func (g algebra) inverse(z pair) pair {
	switch {
	case g.Is(z.im, 0):
		return pair{g.Apply(graph.Recip, z.re), z.im}
	case g.Is(z.re, 0):
		return pair{z.re, g.Neg(g.Apply(graph.Recip, z.im))}
	}
	scale := g.Apply(graph.Recip, g.modulus(z))
	return pair{g.Mul(g.Mul(z.re, scale), scale), g.Neg(g.Mul(g.Mul(z.im, scale), scale))}
}

// signOf is −1 below 0, and else 1. A value times it is its size, with the right slope at 0.
func (g algebra) signOf(x graph.ID) graph.ID {
	return g.choose(g.less(x, g.Const(0)), g.Const(-1), g.Const(1))
}

// root finds the larger part first, so that nothing cancels.
func (g algebra) root(z pair) pair {
	if g.Is(z.re, 0) {
		part := g.Apply(graph.Sqrt, g.Scale(0.5, g.modulus(z)))
		return pair{part, g.Mul(g.signOf(z.im), part)}
	}
	large := g.Apply(graph.Sqrt, g.Add(g.Scale(0.5, g.modulus(z)), g.Scale(0.5, g.Mul(g.signOf(z.re), z.re))))
	small, isLeft := g.Apply(graph.MulZero, g.Scale(0.5, z.im), g.Apply(graph.Recip, large)), g.less(z.re, g.Const(0))
	return pair{g.choose(isLeft, g.Mul(g.signOf(z.im), small), large), g.choose(isLeft, g.Mul(g.signOf(z.im), large), small)}
}

func (g algebra) exponential(z pair) pair {
	size := g.Apply(graph.Exp, z.re)
	return pair{g.Mul(size, g.Apply(graph.Cos, z.im)), g.Mul(size, g.Apply(graph.Sin, z.im))}
}

func (g algebra) logarithm(z pair) pair { return pair{g.log(g.modulus(z)), g.argument(z)} }

// hyperbolic is sinh or cosh, given that and its derivative.
func (g algebra) hyperbolic(z pair, own, other graph.Op) pair {
	return pair{g.Mul(g.Apply(own, z.re), g.Apply(graph.Cos, z.im)), g.Mul(g.Apply(other, z.re), g.Apply(graph.Sin, z.im))}
}

func (g algebra) hyperbolicTangent(z pair) pair {
	return pair{g.Apply(graph.TanhRe, z.re, z.im), g.Apply(graph.TanhIm, z.re, z.im)}
}

func (g algebra) power(base, exponent pair) pair {
	const largestExpanded = 16
	switch p, ok := g.Constant(exponent.re); {
	case !ok || !g.Is(exponent.im, 0) || math.Abs(p) > largestExpanded || 2*p != math.Trunc(2*p):
	case p == 0:
		return pair{g.Const(1), g.Const(0)}
	case p < 0:
		return g.inverse(g.power(base, pair{g.Const(-p), exponent.im}))
	case p == 0.5:
		return g.root(base)
	default:
		return g.times(base, g.power(base, pair{g.Const(p - 1), exponent.im}))
	}
	if !g.Is(exponent.im, 0) {
		return g.exponential(g.times(exponent, g.logarithm(base)))
	}
	// A real exponent stays a power, which the search knows the sensible values of.
	size, turned := g.Apply(graph.Pow, g.modulus(base), exponent.re), g.exponential(pair{g.Const(0), g.Mul(exponent.re, g.argument(base))})
	return pair{g.Mul(size, turned.re), g.Mul(size, turned.im)}
}

// faddeeva is w(z), which below the real axis is 2·exp(−z²) − w(−z).
func (g algebra) faddeeva(z pair) graph.ID {
	side, isBelow := g.signOf(z.im), g.less(z.im, g.Const(0))
	above := pair{g.Mul(side, z.re), g.Mul(side, z.im)}
	re, im := g.Apply(graph.FaddeevaRe, above.re, above.im), g.Apply(graph.FaddeevaIm, above.re, above.im)
	bell := g.exponential(g.times(z, pair{g.Neg(z.re), g.Neg(z.im)}))
	return g.Pair(g.choose(isBelow, g.Sub(g.Scale(2, bell.re), re), re), g.choose(isBelow, g.Sub(g.Scale(2, bell.im), im), im))
}
