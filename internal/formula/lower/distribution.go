package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A domain is a set of values that an argument, or the left side, may take.
type domain uint8

const (
	anyNumber domain = iota
	positive
	nonNegative
	probability
	openUnit
	count
	binary
)

func (d domain) limits() (lower, upper float64) {
	switch d {
	case anyNumber:
		return math.Inf(-1), math.Inf(1)
	case probability, openUnit, binary:
		return 0, 1
	}
	return 0, math.Inf(1)
}

func (d domain) String() string {
	return [...]string{"a number", "above 0", "0 or more", "from 0 to 1", "between 0 and 1", "a whole number, 0 or more", "0 or 1"}[d]
}

// algebra adds to a graph the shorthand that densities need.
type algebra struct{ *graph.Graph }

func (g algebra) lgamma(x graph.ID) graph.ID    { return g.Apply(graph.Lgamma, x) }
func (g algebra) less(a, b graph.ID) graph.ID   { return g.Apply(graph.Less, a, b) }
func (g algebra) atMost(a, b graph.ID) graph.ID { return g.Apply(graph.LessEqual, a, b) }

// log undoes an exp, as is usual around a rate or a scale.
func (g algebra) log(x graph.ID) graph.ID {
	if n := g.At(x); n.Op == graph.Exp {
		return n.Args[0]
	}
	return g.Apply(graph.Log, x)
}

// power is the logarithm of some function of y to the power k − 1. Data lies inside the support, but a parameter may reach its edge.
func (g algebra) power(y, logarithm, k graph.ID) graph.ID {
	if g.At(y).Varies {
		return g.xlog(g.Shift(-1, k), logarithm)
	}
	return g.Mul(g.Shift(-1, k), logarithm)
}

// xlog is a·b, but 0 where a is, as in 0·log 0.
func (g algebra) xlog(a, b graph.ID) graph.ID { return g.Apply(graph.MulZero, a, b) }

func (g algebra) logComplement(p graph.ID) graph.ID { return g.Apply(graph.Log1p, g.Neg(p)) }

func (g algebra) standard(y, centre, scale graph.ID) graph.ID { return g.Div(g.Sub(y, centre), scale) }

func (g algebra) sum(terms ...graph.ID) graph.ID {
	// Terms without lanes are gathered apart, so that they are added once and not for each row.
	flat, laned := g.Const(0), g.Const(0)
	for _, term := range terms {
		if g.At(term).HasLanes() {
			laned = g.Add(laned, term)
		} else {
			flat = g.Add(flat, term)
		}
	}
	return g.Add(flat, laned)
}

func (g algebra) contains(d domain, x graph.ID) graph.ID {
	zero, one := g.Const(0), g.Const(1)
	const rounder = 1 << 52 // adding it leaves no fraction
	whole := func() graph.ID { return g.Apply(graph.Equal, x, g.Shift(-rounder, g.Shift(rounder, x))) }
	switch d {
	case positive:
		return g.less(zero, x)
	case nonNegative:
		return g.atMost(zero, x)
	case probability:
		return g.Mul(g.atMost(zero, x), g.atMost(x, one))
	case openUnit:
		return g.Mul(g.less(zero, x), g.less(x, one))
	case count:
		return g.Mul(g.atMost(zero, x), whole())
	case binary:
		return g.Mul(g.contains(probability, x), whole())
	}
	return one
}

type distribution struct {
	usage   string
	needs   []domain // of the arguments
	support domain
	// density is the logarithm of the density at y, for y in the support.
	density func(g algebra, y graph.ID, a []graph.ID) graph.ID
	// centre returns two sides whose least-squares fit lies near the likelihood's; it may be nil.
	centre func(g algebra, y graph.ID, a []graph.ID) (observed, expected graph.ID)
}

func centredOn(argument int) func(algebra, graph.ID, []graph.ID) (graph.ID, graph.ID) {
	return func(_ algebra, y graph.ID, a []graph.ID) (graph.ID, graph.ID) { return y, a[argument] }
}

func normalDensity(g algebra, y graph.ID, a []graph.ID) graph.ID {
	return g.sum(g.Const(-math.Log(2*math.Pi)/2), g.Neg(g.log(a[1])), g.Scale(-0.5, g.Square(g.standard(y, a[0], a[1]))))
}

// logOnePlusSquare is log(1 + z²), with a z whose square would overflow scaled down first.
func (g algebra) logOnePlusSquare(z graph.ID) graph.ID {
	const huge, shrink = 1e154, 0x1p-513
	ordinary := g.less(g.Apply(graph.Abs, z), g.Const(huge))
	size := g.Apply(graph.Hold, g.Apply(graph.Max, ordinary, g.Const(shrink)))
	dropOne := g.Shift(-1, ordinary) // the 1 is nothing beside a huge square
	return g.Add(g.Apply(graph.Log1p, g.Add(g.Square(g.Mul(z, size)), dropOne)), g.Scale(2*math.Log(shrink), dropOne))
}

var distributions = map[string]distribution{
	"normal": {"(mean, sd)", []domain{anyNumber, positive}, anyNumber, normalDensity, centredOn(0)},
	"lognormal": {"(mu, sigma)", []domain{anyNumber, positive}, positive,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return g.Sub(normalDensity(g, g.log(y), a), g.log(y))
		},
		func(g algebra, y graph.ID, a []graph.ID) (graph.ID, graph.ID) { return g.log(y), a[0] }},
	"student_t": {"(nu, centre, scale)", []domain{positive, anyNumber, positive}, anyNumber,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			half, width := g.Scale(0.5, g.Shift(1, a[0])), g.Mul(a[2], g.Apply(graph.Sqrt, a[0]))
			return g.sum(g.Const(-math.Log(math.Pi)/2), g.lgammaRatio(g.Scale(0.5, a[0]), g.Const(0.5)), g.Neg(g.log(width)),
				g.Mul(g.Neg(half), g.logOnePlusSquare(g.standard(y, a[1], width))))
		}, centredOn(1)},
	"cauchy": {"(centre, scale)", []domain{anyNumber, positive}, anyNumber,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return g.sum(g.Const(-math.Log(math.Pi)), g.Neg(g.log(a[1])), g.Neg(g.logOnePlusSquare(g.standard(y, a[0], a[1]))))
		}, centredOn(0)},
	"double_exponential": {"(centre, scale)", []domain{anyNumber, positive}, anyNumber,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return g.sum(g.Const(-math.Ln2), g.Neg(g.log(a[1])), g.Neg(g.Div(g.Apply(graph.Abs, g.Sub(y, a[0])), a[1])))
		}, centredOn(0)},
	"exponential": {"(rate)", []domain{positive}, nonNegative,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID { return g.sum(g.log(a[0]), g.Neg(g.Mul(a[0], y))) }, nil},
	"gamma": {"(shape, rate)", []domain{positive, positive}, positive,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return g.sum(g.Mul(a[0], g.log(a[1])), g.Neg(g.lgamma(a[0])), g.power(y, g.log(y), a[0]), g.Neg(g.Mul(a[1], y)),
				g.xlog(g.less(a[0], g.Const(0)), g.Const(math.Inf(-1))))
		},
		func(g algebra, y graph.ID, a []graph.ID) (graph.ID, graph.ID) { return y, g.Div(a[0], a[1]) }},
	"weibull": {"(shape, scale)", []domain{positive, positive}, positive,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			z := g.Sub(g.log(y), g.log(a[1]))
			return g.sum(g.log(a[0]), g.Neg(g.log(a[1])), g.power(y, z, a[0]), g.Neg(g.Apply(graph.Exp, g.Mul(a[0], z))))
		}, centredOn(1)},
	"beta": {"(a, b)", []domain{positive, positive}, openUnit,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return g.sum(g.lgamma(g.Add(a[0], a[1])), g.Neg(g.lgamma(a[0])), g.Neg(g.lgamma(a[1])),
				g.power(y, g.log(y), a[0]), g.power(y, g.logComplement(y), a[1]),
				g.xlog(g.less(g.Apply(graph.Min, a[0], a[1]), g.Const(0)), g.Const(math.Inf(-1))))
		}, nil},
	"uniform": {"(low, high)", []domain{anyNumber, anyNumber}, anyNumber,
		func(g algebra, _ graph.ID, a []graph.ID) graph.ID { return g.Neg(g.log(g.Sub(a[1], a[0]))) }, nil},
	"poisson": {"(rate)", []domain{nonNegative}, count,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			return g.sum(g.timesLog(y, a[0]), g.Neg(a[0]), g.Neg(g.lgamma(g.Shift(1, y))))
		}, centredOn(0)},
	"neg_binomial_2": {"(mean, precision)", []domain{nonNegative, positive}, count,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			spread := g.Apply(graph.Log1p, g.Div(a[0], a[1]))
			return g.sum(g.lgammaRatio(a[1], y), g.Neg(g.lgamma(g.Shift(1, y))), g.timesLog(y, a[0]),
				g.Neg(g.Mul(y, g.log(a[1]))), g.Neg(g.Mul(g.Add(y, a[1]), spread)))
		}, centredOn(0)},
	"bernoulli": {"(p)", []domain{probability}, binary,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID { return g.trials(y, g.Const(1), a[0]) }, centredOn(0)},
	"bernoulli_logit": {"(logit)", []domain{anyNumber}, binary,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID { return g.oneTrial(y, a[0]) }, nil},
	"binomial": {"(trials, p)", []domain{count, probability}, count,
		func(g algebra, y graph.ID, a []graph.ID) graph.ID {
			ways := g.Sub(g.lgamma(g.Shift(1, a[0])), g.Add(g.lgamma(g.Shift(1, y)), g.lgamma(g.Shift(1, g.Sub(a[0], y)))))
			return g.sum(ways, g.trials(y, a[0], a[1]))
		},
		func(g algebra, y graph.ID, a []graph.ID) (graph.ID, graph.ID) { return y, g.Mul(a[0], a[1]) }},
	"categorical_logit": {"(k=0..9, logit)", []domain{anyNumber, anyNumber}, anyNumber, nil, nil},
}

// timesLog is k·log x: 0 where k and x are, and not finite where x is negative, even if k is 0.
func (g algebra) timesLog(k, x graph.ID) graph.ID {
	switch n := g.At(x); n.Op {
	case graph.Exp:
		return g.Mul(k, n.Args[0])
	case graph.Sigmoid:
		return g.Mul(k, g.Neg(g.Apply(graph.Softplus, g.Neg(n.Args[0]))))
	}
	return g.Add(g.xlog(k, g.log(x)), g.xlog(g.less(x, g.Const(0)), g.Const(math.Inf(-1))))
}

// trials is the log probability of one sequence with y successes in n.
func (g algebra) trials(y, n, p graph.ID) graph.ID {
	node := *g.At(p)
	if node.Op != graph.Sigmoid {
		return g.Add(g.timesLog(y, p), g.timesLog(g.Sub(n, y), g.Sub(g.Const(1), p)))
	}
	logit := node.Args[0]
	if g.Is(n, 1) && !g.At(y).Varies {
		return g.oneTrial(y, logit)
	}
	// Each outcome has the chance of the likelier one, and each upset is less likely by the logit's size. That keeps both tails exact.
	falls := g.Apply(graph.Hold, g.less(logit, g.Const(0)))
	size, upsets := g.Mul(g.Shift(1, g.Scale(-2, falls)), logit), g.Apply(graph.Select, falls, y, g.Sub(n, y))
	return g.Neg(g.Add(g.Mul(n, g.Apply(graph.Softplus, g.Neg(size))), g.Mul(upsets, size)))
}

func (g algebra) oneTrial(y, logit graph.ID) graph.ID {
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
