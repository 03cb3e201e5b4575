package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// A scoring is what Fisher scoring needs of a distribution. Each y is on the centre's scale.
type scoring struct {
	// variance is nil unless it is an exponential family, whose location then follows from that.
	variance ofArguments
	// location returns no coordinate if the arguments do not suit scoring. Dispersion is nil if the centre fixes the variance.
	location, dispersion scoreOf
}

type scoreOf func(g algebra, y graph.ID, arguments []graph.ID) Score

// Score is a coordinate of a distribution that is orthogonal to its other one, the Slope in it of a row's term, and about its Fisher information.
type Score struct{ Of, Slope, Information graph.ID }

func (g algebra) weighed(s Score, weight graph.ID) Score {
	return Score{s.Of, g.Mul(weight, s.Slope), g.Mul(weight, s.Information)}
}

// A standard is a distribution of location 0 and scale 1, at some z.
type standard struct {
	// pull is the slope of its negative log density.
	pull graph.ID
	// These are its information on the location, on the logarithm of the scale, and between the two.
	ofLocation, ofScale, between float64
}

// locationScale returns the scoring of such a family. The information's cross term vanishes if the location is taken at a certain quantile.
func locationScale(place func(g algebra, y graph.ID, a []graph.ID) (value, location, scale graph.ID), at func(g algebra, z graph.ID, a []graph.ID) standard) *scoring {
	both := func(g algebra, y graph.ID, a []graph.ID) (ofLocation, ofScale Score) {
		value, location, scale := place(g, y, a)
		z := g.standardise(value, location, scale)
		s := at(g, z, a)
		if s.pull == graph.None {
			return Score{}, Score{}
		}
		quantile := s.between / s.ofLocation
		ofLocation = Score{g.Add(location, g.Scale(quantile, scale)), g.Neg(g.Div(s.pull, scale)), g.Div(g.Const(s.ofLocation), g.Square(scale))}
		ofScale = Score{g.log(scale), g.Complement(g.Mul(g.Shift(-quantile, z), s.pull)), g.Const(s.ofScale - quantile*s.between)}
		return ofLocation, ofScale
	}
	return &scoring{
		location: func(g algebra, y graph.ID, a []graph.ID) Score {
			s, _ := both(g, y, a)
			return s
		},
		dispersion: func(g algebra, y graph.ID, a []graph.ID) Score {
			_, s := both(g, y, a)
			return s
		}}
}

// lastTwo places a distribution whose last arguments are its location and scale.
func lastTwo(_ algebra, y graph.ID, a []graph.ID) (value, location, scale graph.ID) {
	return y, a[len(a)-2], a[len(a)-1]
}

// inLogs places one whose logarithm has a location and a scale.
func inLogs(scale, shape int) func(algebra, graph.ID, []graph.ID) (_, _, _ graph.ID) {
	return func(g algebra, y graph.ID, a []graph.ID) (_, _, _ graph.ID) {
		return g.log(y), g.log(a[scale]), g.Apply(graph.Recip, a[shape])
	}
}

// studentStandard needs fixed degrees of freedom. Estimated ones often run off to infinity, where scoring crawls.
func studentStandard(g algebra, z graph.ID, a []graph.ID) standard {
	nu, isFixed := g.Constant(a[0])
	if !isFixed {
		return standard{}
	}
	return standard{pull: g.Div(g.Scale(nu+1, z), g.Shift(nu, g.Square(z))), ofLocation: (nu + 1) / (nu + 3), ofScale: 2 * nu / (nu + 3)}
}

func logisticStandard(g algebra, z graph.ID, _ []graph.ID) standard {
	return standard{pull: g.Shift(-1, g.Scale(2, g.Apply(graph.Sigmoid, z))), ofLocation: 1.0 / 3, ofScale: (3 + math.Pi*math.Pi) / 9}
}

// extremeStandard is Gumbel's distribution of minima for a side of 1, and of maxima for −1.
func extremeStandard(side float64) func(algebra, graph.ID, []graph.ID) standard {
	const complement = 1 - 0.5772156649015329 // of Euler's constant
	return func(g algebra, z graph.ID, _ []graph.ID) standard {
		pull := g.Scale(side, g.Shift(-1, g.Apply(graph.Exp, g.Scale(side, z))))
		return standard{pull, 1, math.Pi*math.Pi/6 + complement*complement, side * complement}
	}
}

func gaussianDispersion(g algebra, y graph.ID, a []graph.ID) Score {
	return Score{g.log(a[1]), g.Complement(g.Square(g.standardise(y, a[0], a[1]))), g.Const(2)}
}

func gammaDispersion(g algebra, y graph.ID, a []graph.ID) Score {
	shape, ratio := a[0], g.Div(y, g.cancel(a[0], a[1])) // of y to the mean
	slope := g.sum(g.Apply(graph.Digamma, shape), g.Neg(g.log(shape)), g.Const(-1), g.Neg(g.log(ratio)), ratio)
	return Score{g.log(shape), g.Mul(shape, slope), g.ofShape(shape)}
}

// ofShape is about the information on the logarithm of a gamma distribution's shape. It falls from 1 to a half as that grows.
func (g algebra) ofShape(shape graph.ID) graph.ID {
	return g.Shift(0.5, g.Div(g.Const(0.5), g.Shift(1, g.Scale(3, shape))))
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

// betaSlopes are those in a and b.
func (g algebra) betaSlopes(y, a, b graph.ID) (inA, inB graph.ID) {
	ofSum := g.Apply(graph.Digamma, g.Add(a, b))
	inA = g.Sub(g.Sub(g.Apply(graph.Digamma, a), ofSum), g.log(y))
	inB = g.Sub(g.Sub(g.Apply(graph.Digamma, b), ofSum), g.Apply(graph.Log1p, g.Neg(y)))
	return inA, inB
}

func betaLocation(g algebra, y graph.ID, a []graph.ID) Score {
	inA, inB := g.betaSlopes(y, a[0], a[1])
	trigamma := func(x graph.ID) graph.ID { return g.Div(g.Add(x, g.ofShape(x)), g.Square(x)) }
	total := g.Add(a[0], a[1])
	return Score{g.share(a[0], a[1]), g.Mul(total, g.Sub(inA, inB)), g.Mul(g.Square(total), g.Add(trigamma(a[0]), trigamma(a[1])))}
}

func betaDispersion(g algebra, y graph.ID, a []graph.ID) Score {
	inA, inB := g.betaSlopes(y, a[0], a[1])
	return Score{g.log(g.Add(a[0], a[1])), g.Add(g.Mul(a[0], inA), g.Mul(a[1], inB)), g.ofShape(g.Apply(graph.Min, a[0], a[1]))}
}

// describeScoring notes a response's scores. It has none for the dispersion unless that is estimated.
func (l *lowerer) describeScoring(s *scoring, observed, expected graph.ID, args []graph.ID) {
	const leastVariance = 1e-300 // so that a row which is certain counts for nothing
	g, r := algebra{l.g}, &l.response
	if s.variance != nil {
		r.Information = g.Div(r.Weight, g.Shift(leastVariance, s.variance(g, args)))
		r.Location = Score{expected, g.Mul(r.Information, g.Sub(expected, observed)), r.Information}
	} else if score := s.location(g, observed, args); score.Of != graph.None {
		r.Location = g.weighed(score, r.Weight)
	} else {
		return
	}
	if s.dispersion == nil {
		return
	}
	if score := s.dispersion(g, observed, args); g.At(score.Of).Varies {
		r.Dispersion = g.weighed(score, r.Weight)
	}
}

// describeNoise gives the scores of a plain statement beside a prior.
func (g algebra) describeNoise(r *Response, observed, expected graph.ID) {
	information := g.Apply(graph.Recip, g.Square(r.Scatter))
	r.Location = Score{expected, g.Mul(information, g.Sub(expected, observed)), information}
	if g.At(r.Noise).Varies {
		r.Dispersion = gaussianDispersion(g, observed, []graph.ID{expected, r.Scatter})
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
