package lower

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A scoring is what Fisher scoring needs of an exponential family.
type scoring struct {
	variance ofArguments
	// dispersion is nil if the centre fixes the variance. Its y is on the centre's scale.
	dispersion func(g algebra, y graph.ID, arguments []graph.ID) Score
}

// Score is a coordinate of a distribution that is orthogonal to its centre, a row's Slope in it, and about its Fisher information.
type Score struct{ Of, Slope, Information graph.ID }

func gaussianDispersion(g algebra, y graph.ID, a []graph.ID) Score {
	return Score{g.log(a[1]), g.Complement(g.Square(g.standardise(y, a[0], a[1]))), g.Const(2)}
}

func gammaDispersion(g algebra, y graph.ID, a []graph.ID) Score {
	shape, ratio := a[0], g.Div(y, g.cancel(a[0], a[1])) // of y to the mean
	slope := g.sum(g.Apply(graph.Digamma, shape), g.Neg(g.log(shape)), g.Const(-1), g.Neg(g.log(ratio)), ratio)
	// The information falls from 1 to a half as the shape grows.
	information := g.Shift(0.5, g.Div(g.Const(0.5), g.Shift(1, g.Scale(3, shape))))
	return Score{g.log(shape), g.Mul(shape, slope), information}
}

func negativeBinomialDispersion(g algebra, y graph.ID, a []graph.ID) Score {
	mean, precision := a[0], a[1]
	both := g.Add(mean, precision)
	slope := g.sum(g.Apply(graph.Digamma, precision), g.Neg(g.Apply(graph.Digamma, g.Add(y, precision))),
		g.Apply(graph.Log1p, g.Div(mean, precision)), g.Div(g.Sub(y, mean), both))
	// It is that of a normal distribution with this variance.
	information := g.Scale(0.5, g.Square(g.Div(mean, both)))
	return Score{g.log(precision), g.Mul(precision, slope), information}
}

// describeScoring notes a response's information, and its dispersion if that is estimated.
func (l *lowerer) describeScoring(s *scoring, observed graph.ID, args []graph.ID) {
	const leastVariance = 1e-300 // so that a row which is certain counts for nothing
	g, r := algebra{l.g}, &l.response
	r.Information = g.Div(r.Weight, g.Shift(leastVariance, s.variance(g, args)))
	if s.dispersion == nil {
		return
	}
	if score := s.dispersion(g, observed, args); g.At(score.Of).Varies {
		r.Dispersion = Score{score.Of, g.Mul(r.Weight, score.Slope), g.Mul(r.Weight, score.Information)}
	}
}

// nullTerm returns a row's under the constant centre that a response is to be compared with.
func (l *lowerer) nullTerm(d *distribution, y, observed graph.ID, args []graph.ID) graph.ID {
	g, response := algebra{l.g}, &l.response
	total := func(a, b graph.ID) graph.ID { return g.Total(g.Mul(a, b), graph.Rows) }
	constant := slices.Clone(args)
	if d.gaussian {
		constant[0] = g.Div(total(response.Information, observed), total(response.Information, g.Const(1)))
	} else {
		exposure := g.Exposure(d.centre(g, args))
		rate := g.Div(total(response.Weight, observed), total(response.Weight, exposure))
		d.saturate(g, g.Mul(rate, exposure), constant)
	}
	return g.Mul(response.Weight, g.Neg(d.densityAt(g, y, constant)))
}
