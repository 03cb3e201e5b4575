package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
)

// algebra adds to a graph the terms that log densities are made of, in forms that stay accurate far into the tails.
type algebra struct{ *graph.Graph }

func (g algebra) lgamma(x graph.ID) graph.ID       { return g.Apply(graph.Lgamma, x) }
func (g algebra) logFactorial(n graph.ID) graph.ID { return g.lgamma(g.Shift(1, n)) }
func (g algebra) less(a, b graph.ID) graph.ID      { return g.Apply(graph.Less, a, b) }
func (g algebra) atMost(a, b graph.ID) graph.ID    { return g.Apply(graph.LessEqual, a, b) }

func (g algebra) standardise(y, centre, scale graph.ID) graph.ID {
	return g.Div(g.Sub(y, centre), scale)
}

// log undoes an exp, as is usual around a rate or a scale.
func (g algebra) log(x graph.ID) graph.ID {
	if n := g.At(x); n.Op == graph.Exp {
		return n.Args[0]
	}
	return g.Apply(graph.Log, x)
}

// logPower is the logarithm of some function of y to the power k − 1. Data lies inside the support, but a parameter may reach its edge.
func (g algebra) logPower(y, logarithm, k graph.ID) graph.ID {
	if g.At(y).Varies {
		return g.Apply(graph.MulZero, g.Shift(-1, k), logarithm)
	}
	return g.Mul(g.Shift(-1, k), logarithm)
}

// forbidNegative is −∞ where x is negative, and 0 elsewhere.
func (g algebra) forbidNegative(x graph.ID) graph.ID {
	return g.Apply(graph.MulZero, g.less(x, g.Const(0)), g.Const(math.Inf(-1)))
}

// onlyWhere is a log density inside its support, and −∞ outside.
func (g algebra) onlyWhere(inside, logDensity graph.ID) graph.ID {
	return g.Apply(graph.Select, inside, logDensity, g.Const(math.Inf(-1)))
}

// logGaussian is the log density of the normal distribution.
func (g algebra) logGaussian(y, mean, sd graph.ID) graph.ID {
	return g.sum(g.Const(-math.Log(2*math.Pi)/2), g.Neg(g.log(sd)), g.Scale(-0.5, g.Square(g.standardise(y, mean, sd))))
}

func (g algebra) sum(terms ...graph.ID) graph.ID {
	// Terms without lanes are gathered apart, so that they are added once and not for each row.
	uniform, varying := g.Const(0), g.Const(0)
	for _, term := range terms {
		if g.At(term).HasLanes() {
			varying = g.Add(varying, term)
		} else {
			uniform = g.Add(uniform, term)
		}
	}
	return g.Add(uniform, varying)
}

// logOnePlusSquare is log(1 + z²), with a z whose square would overflow scaled down first.
func (g algebra) logOnePlusSquare(z graph.ID) graph.ID {
	const huge, shrink = 1e154, 0x1p-513
	ordinary := g.less(g.Apply(graph.Abs, z), g.Const(huge))
	size := g.Apply(graph.Hold, g.Apply(graph.Max, ordinary, g.Const(shrink)))
	dropOne := g.Shift(-1, ordinary) // the 1 is nothing beside a huge square
	return g.Add(g.Apply(graph.Log1p, g.Add(g.Square(g.Mul(z, size)), dropOne)), g.Scale(2*math.Log(shrink), dropOne))
}

// xlogy is k·log x: 0 where k and x are, and not finite where x is negative, even if k is 0.
func (g algebra) xlogy(k, x graph.ID) graph.ID {
	switch n := g.At(x); n.Op {
	case graph.Exp:
		return g.Mul(k, n.Args[0])
	case graph.Sigmoid:
		return g.Mul(k, g.Neg(g.Apply(graph.Softplus, g.Neg(n.Args[0]))))
	}
	return g.Add(g.Apply(graph.MulZero, k, g.log(x)), g.forbidNegative(x))
}

// logTrials is the log probability of one sequence with y successes in n.
func (g algebra) logTrials(y, n, p graph.ID) graph.ID {
	node := *g.At(p)
	if node.Op != graph.Sigmoid {
		return g.Add(g.xlogy(y, p), g.xlogy(g.Sub(n, y), g.Complement(p)))
	}
	logit := node.Args[0]
	if g.Is(n, 1) && !g.At(y).Varies {
		return g.logTrial(y, logit)
	}
	// Each outcome has the chance of the likelier one, and each upset is less likely by the logit's size. That keeps both tails exact.
	falls := g.Apply(graph.Hold, g.less(logit, g.Const(0)))
	size, upsets := g.Mul(g.Shift(1, g.Scale(-2, falls)), logit), g.Apply(graph.Select, falls, y, g.Sub(n, y))
	return g.Neg(g.Add(g.Mul(n, g.Apply(graph.Softplus, g.Neg(size))), g.Mul(upsets, size)))
}

func (g algebra) logTrial(y, logit graph.ID) graph.ID {
	return g.Neg(g.Apply(graph.Softplus, g.Mul(g.Shift(1, g.Scale(-2, y)), logit)))
}

// lgammaRatio is log Γ(x + d) − log Γ(x). For large x, where the two would cancel, it uses Stirling's series.
func (g algebra) lgammaRatio(x, d graph.ID) graph.ID {
	const large = 1e4
	sum := g.Add(x, d)
	series := g.sum(g.Mul(d, g.log(x)), g.Mul(g.Shift(-0.5, sum), g.Apply(graph.Log1p, g.Div(d, x))), g.Neg(d),
		g.Scale(-1.0/12, g.Div(d, g.Mul(x, sum))))
	return g.Apply(graph.Select, g.less(x, g.Const(large)), g.Sub(g.lgamma(sum), g.lgamma(x)), series)
}

// cancel is a/b, without a if that is a factor of b. So the mean of gamma(k, k/mu) is mu, in which k plays no part.
func (g algebra) cancel(a, b graph.ID) graph.ID {
	if rest := g.withoutFactor(b, a); rest != graph.None {
		return g.Apply(graph.Recip, rest)
	}
	return g.Div(a, b)
}

// share is a/(a + b), without any parameter that is a factor of both.
func (g algebra) share(a, b graph.ID) graph.ID {
	for _, id := range g.Reach(nil, a) {
		if g.At(id).HasLanes() || !g.At(id).Varies {
			continue
		}
		if restOfA, restOfB := g.withoutFactor(a, id), g.withoutFactor(b, id); restOfA != graph.None && restOfB != graph.None {
			a, b = restOfA, restOfB
		}
	}
	return g.Div(a, g.Add(a, b))
}

// withoutFactor is None if the product lacks it.
func (g algebra) withoutFactor(product, factor graph.ID) graph.ID {
	if product == factor {
		return g.Const(1)
	}
	n := *g.At(product)
	for i := 0; n.Op == graph.Mul && n.Args[0] != n.Args[1] && i < len(n.Operands()); i++ {
		if rest := g.withoutFactor(n.Args[i], factor); rest != graph.None {
			return g.Mul(rest, n.Args[1-i])
		}
	}
	return graph.None
}
