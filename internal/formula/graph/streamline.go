package graph

import "math"

// Streamline returns cheaper forms of some roots, for a search whose end the originals will check. They may lose the last digits,
// and be NaN on the edge of their domain.
func (g *Graph) Streamline(roots ...ID) []ID {
	return g.rewrite(g.Reach(nil, roots...), roots, func(id ID, args [3]ID) ID {
		switch n := g.At(id); {
		case !n.Varies || !n.HasLanes():
		case n.Op == Pow:
			return g.powerByLogarithms(args[0], args[1])
		case n.Op == MulZero && g.Is(args[0], math.Inf(-1)): // it forbids the negative argument of a logarithm
			return g.Const(0)
		case n.Op == MulZero && (g.At(args[0]).Op == Log || g.At(args[1]).Op == Log):
			return g.Mul(args[0], args[1])
		}
		return None
	})
}

// powerByLogarithms needs only an exp in each row, if the base is a multiple of data. It is None for any other.
func (g *Graph) powerByLogarithms(base, exponent ID) ID {
	const farthest = 1e6 // stands for the infinite logarithm of a dose of 0, so that slopes stay finite
	const steepest = 300 // is the most that the exp then takes
	factor, data := g.Factor(base)
	if value, isConstant := g.Constant(factor); g.At(data).Varies || isConstant && value < 0 {
		return None
	}
	logarithm := g.Apply(Max, g.Apply(Min, g.Apply(Log, data), g.Const(farthest)), g.Const(-farthest))
	return g.Apply(Exp, g.Apply(Min, g.Mul(exponent, g.Add(g.Apply(Log, factor), logarithm)), g.Const(steepest)))
}
