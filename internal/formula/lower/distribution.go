package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A distribution is all that is known of one that the language names.
type distribution struct {
	arguments []argument
	support   domain // of the left side; arguments that are limits narrow it
	// logDensity is for y in the support. The arguments follow y.
	logDensity func(g algebra, y, a, b, c graph.ID) graph.ID
	// centre, which may be nil, is a curve whose least-squares fit to the left side lies near the likelihood's.
	centre func(g algebra, arguments []graph.ID) graph.ID

	logScale bool // the centre is that of the left side's logarithm
	gaussian bool // the noise about the centre is normal, and the scale is its sd
	classes  bool // the left side names a class, and is no quantity

	// lower takes the place of logDensity where the arguments are not all numbers.
	lower func(l *lowerer, y graph.ID, call *syntax.Call, in *scope, alone bool) graph.ID
}

type argument struct {
	name   string
	role   role
	domain domain
}

// A role is what an argument does to its distribution.
type role uint8

const (
	locationRole role = iota
	scaleRole
	shapeRole
	rateRole
	probabilityRole
	logitRole
	lowerLimitRole // of the support
	upperLimitRole
	classesRole // a counter and its range
)

// A domain is a set of values that an argument, or the left side, may take.
type domain struct {
	description  string
	lower, upper float64
	open, whole  bool
}

var (
	anyNumber    = domain{description: "a number", lower: math.Inf(-1), upper: math.Inf(1)}
	positive     = domain{description: "above 0", upper: math.Inf(1), open: true}
	nonNegative  = domain{description: "0 or more", upper: math.Inf(1)}
	probability  = domain{description: "from 0 to 1", upper: 1}
	openUnit     = domain{description: "between 0 and 1", upper: 1, open: true}
	count        = domain{description: "a whole number, 0 or more", upper: math.Inf(1), whole: true}
	binary       = domain{description: "0 or 1", upper: 1, whole: true}
	successes    = domain{description: "a whole number from 0 to the trials", upper: math.Inf(1), whole: true}
	withinLimits = domain{description: "between its limits", lower: math.Inf(-1), upper: math.Inf(1)}
)

var distributions = map[string]*distribution{
	"normal": {
		arguments: []argument{{"mean", locationRole, anyNumber}, {"sd", scaleRole, positive}},
		support:   anyNumber, centre: centredOn(0), gaussian: true,
		logDensity: func(g algebra, y, mean, sd, _ graph.ID) graph.ID { return g.logGaussian(y, mean, sd) }},
	"lognormal": {
		arguments: []argument{{"mu", locationRole, anyNumber}, {"sigma", scaleRole, positive}},
		support:   positive, centre: centredOn(0), gaussian: true, logScale: true,
		logDensity: func(g algebra, y, mu, sigma, _ graph.ID) graph.ID {
			return g.Sub(g.logGaussian(g.log(y), mu, sigma), g.log(y))
		}},
	"student_t": {
		arguments: []argument{{"nu", shapeRole, positive}, {"centre", locationRole, anyNumber}, {"scale", scaleRole, positive}},
		support:   anyNumber, centre: centredOn(1),
		logDensity: func(g algebra, y, nu, centre, scale graph.ID) graph.ID {
			half, width := g.Scale(0.5, g.Shift(1, nu)), g.Mul(scale, g.Apply(graph.Sqrt, nu))
			return g.sum(g.Const(-math.Log(math.Pi)/2), g.lgammaRatio(g.Scale(0.5, nu), g.Const(0.5)), g.Neg(g.log(width)),
				g.Mul(g.Neg(half), g.logOnePlusSquare(g.standardise(y, centre, width))))
		}},
	"cauchy": {
		arguments: []argument{{"centre", locationRole, anyNumber}, {"scale", scaleRole, positive}},
		support:   anyNumber, centre: centredOn(0),
		logDensity: func(g algebra, y, centre, scale, _ graph.ID) graph.ID {
			return g.sum(g.Const(-math.Log(math.Pi)), g.Neg(g.log(scale)), g.Neg(g.logOnePlusSquare(g.standardise(y, centre, scale))))
		}},
	"double_exponential": {
		arguments: []argument{{"centre", locationRole, anyNumber}, {"scale", scaleRole, positive}},
		support:   anyNumber, centre: centredOn(0),
		logDensity: func(g algebra, y, centre, scale, _ graph.ID) graph.ID {
			return g.sum(g.Const(-math.Ln2), g.Neg(g.log(scale)), g.Neg(g.Div(g.Apply(graph.Abs, g.Sub(y, centre)), scale)))
		}},
	"exponential": {
		arguments:  []argument{{"rate", rateRole, positive}},
		support:    nonNegative,
		logDensity: func(g algebra, y, rate, _, _ graph.ID) graph.ID { return g.sum(g.log(rate), g.Neg(g.Mul(rate, y))) }},
	"gamma": {
		arguments: []argument{{"shape", shapeRole, positive}, {"rate", rateRole, positive}},
		support:   positive,
		centre:    func(g algebra, a []graph.ID) graph.ID { return g.Div(a[0], a[1]) },
		logDensity: func(g algebra, y, shape, rate, _ graph.ID) graph.ID {
			return g.sum(g.Mul(shape, g.log(rate)), g.Neg(g.lgamma(shape)), g.logPower(y, g.log(y), shape), g.Neg(g.Mul(rate, y)),
				g.forbidNegative(shape))
		}},
	"weibull": {
		arguments: []argument{{"shape", shapeRole, positive}, {"scale", scaleRole, positive}},
		support:   positive, centre: centredOn(1),
		logDensity: func(g algebra, y, shape, scale, _ graph.ID) graph.ID {
			z := g.Sub(g.log(y), g.log(scale))
			return g.sum(g.log(shape), g.Neg(g.log(scale)), g.logPower(y, z, shape), g.Neg(g.Apply(graph.Exp, g.Mul(shape, z))))
		}},
	"beta": {
		arguments: []argument{{"a", shapeRole, positive}, {"b", shapeRole, positive}},
		support:   openUnit,
		logDensity: func(g algebra, y, a, b, _ graph.ID) graph.ID {
			return g.sum(g.lgamma(g.Add(a, b)), g.Neg(g.lgamma(a)), g.Neg(g.lgamma(b)),
				g.logPower(y, g.log(y), a), g.logPower(y, g.Apply(graph.Log1p, g.Neg(y)), b), g.forbidNegative(g.Apply(graph.Min, a, b)))
		}},
	"uniform": {
		arguments:  []argument{{"low", lowerLimitRole, anyNumber}, {"high", upperLimitRole, anyNumber}},
		support:    withinLimits,
		logDensity: func(g algebra, _, low, high, _ graph.ID) graph.ID { return g.Neg(g.log(g.Sub(high, low))) }},
	"poisson": {
		arguments: []argument{{"rate", rateRole, nonNegative}},
		support:   count, centre: centredOn(0),
		logDensity: func(g algebra, y, rate, _, _ graph.ID) graph.ID {
			return g.sum(g.xlogy(y, rate), g.Neg(rate), g.Neg(g.logFactorial(y)))
		}},
	"neg_binomial_2": {
		arguments: []argument{{"mean", rateRole, nonNegative}, {"precision", shapeRole, positive}},
		support:   count, centre: centredOn(0),
		logDensity: func(g algebra, y, mean, precision, _ graph.ID) graph.ID {
			spread := g.Apply(graph.Log1p, g.Div(mean, precision))
			return g.sum(g.lgammaRatio(precision, y), g.Neg(g.logFactorial(y)), g.xlogy(y, mean),
				g.Neg(g.Mul(y, g.log(precision))), g.Neg(g.Mul(g.Add(y, precision), spread)))
		}},
	"bernoulli": {
		arguments: []argument{{"p", probabilityRole, probability}},
		support:   binary, centre: centredOn(0), classes: true,
		logDensity: func(g algebra, y, p, _, _ graph.ID) graph.ID { return g.logTrials(y, g.Const(1), p) }},
	"bernoulli_logit": {
		arguments: []argument{{"logit", logitRole, anyNumber}},
		support:   binary, classes: true,
		logDensity: func(g algebra, y, logit, _, _ graph.ID) graph.ID { return g.logTrial(y, logit) }},
	"binomial": {
		arguments: []argument{{"trials", upperLimitRole, count}, {"p", probabilityRole, probability}},
		support:   successes,
		centre:    func(g algebra, a []graph.ID) graph.ID { return g.Mul(a[0], a[1]) },
		logDensity: func(g algebra, y, n, p, _ graph.ID) graph.ID {
			logChoose := g.Sub(g.logFactorial(n), g.Add(g.logFactorial(y), g.logFactorial(g.Sub(n, y))))
			return g.sum(logChoose, g.logTrials(y, n, p))
		}},
	"categorical_logit": {
		arguments: []argument{{"k=0..9", classesRole, anyNumber}, {"logit", logitRole, anyNumber}},
		classes:   true, lower: (*lowerer).categorical},
}

func centredOn(argument int) func(algebra, []graph.ID) graph.ID {
	return func(_ algebra, arguments []graph.ID) graph.ID { return arguments[argument] }
}

// distributionOf returns the distribution that e is a call of, or nil.
func distributionOf(e syntax.Expr) *distribution {
	if call, ok := e.(*syntax.Call); ok {
		return distributions[call.Func.Text]
	}
	return nil
}

// find returns the place of the argument that has a role, or -1.
func (d *distribution) find(r role) int {
	return slices.IndexFunc(d.arguments, func(a argument) bool { return a.role == r })
}

func (d *distribution) usage() string {
	var names []string
	for _, a := range d.arguments {
		names = append(names, a.name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// supportOf returns the ends of the support, and whether y lies in it.
func (d *distribution) supportOf(g algebra, y graph.ID, arguments []graph.ID) (low, high, inside graph.ID) {
	low, high, inside = g.Const(d.support.lower), g.Const(d.support.upper), d.support.contains(g, y)
	if i := d.find(lowerLimitRole); i >= 0 {
		low, inside = arguments[i], g.Mul(inside, g.atMost(arguments[i], y))
	}
	if i := d.find(upperLimitRole); i >= 0 {
		high, inside = arguments[i], g.Mul(inside, g.atMost(y, arguments[i]))
	}
	return low, high, inside
}

func (d domain) contains(g algebra, x graph.ID) graph.ID {
	below, inside := g.atMost, g.Const(1)
	if d.open {
		below = g.less
	}
	if !math.IsInf(d.lower, 0) {
		inside = below(g.Const(d.lower), x)
	}
	if !math.IsInf(d.upper, 0) {
		inside = g.Mul(inside, below(x, g.Const(d.upper)))
	}
	if d.whole {
		const rounder = 1 << 52 // adding it leaves no fraction
		inside = g.Mul(inside, g.Apply(graph.Equal, x, g.Shift(-rounder, g.Shift(rounder, x))))
	}
	return inside
}
