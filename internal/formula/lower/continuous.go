package lower

import (
	"math"

	"github.com/langevin/langevin/internal/formula/graph"
)

func continuous() map[string]*distribution {
	centreAndScale := []argument{{"centre", locationRole, anyNumber}, {"scale", scaleRole, positive}}
	squareOfScale := func(g algebra, a []graph.ID) graph.ID { return g.Square(a[1]) }
	gaussian := &scoring{variance: squareOfScale, dispersion: gaussianDispersion}
	return map[string]*distribution{
		"normal": {
			arguments: []argument{{"mean", locationRole, anyNumber}, {"sd", scaleRole, positive}},
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1), variance: squareOfScale, scoring: gaussian, gaussian: true,
			logDensity: func(g algebra, y, mean, sd, _ graph.ID) graph.ID { return g.logGaussian(y, mean, sd) },
			logTail:    func(g algebra, above bool, y, mean, sd, _ graph.ID) graph.ID { return g.normalTail(above, y, mean, sd) }},
		"lognormal": {
			arguments: []argument{{"mu", locationRole, anyNumber}, {"sigma", scaleRole, positive}},
			support:   positive, centre: centredOn(0), logWidth: widthAs(1, 1), variance: squareOfScale, scoring: gaussian, gaussian: true, logScale: true,
			logDensity: func(g algebra, y, mu, sigma, _ graph.ID) graph.ID {
				return g.Sub(g.logGaussian(g.log(y), mu, sigma), g.log(y))
			},
			logTail: func(g algebra, above bool, y, mu, sigma, _ graph.ID) graph.ID {
				return g.normalTail(above, g.log(y), mu, sigma)
			}},
		"skew_normal": {
			arguments: []argument{{"location", locationRole, anyNumber}, {"scale", scaleRole, positive}, {"slant", shapeRole, anyNumber}},
			meaning:   "location",
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1),
			logDensity: func(g algebra, y, location, scale, slant graph.ID) graph.ID {
				lean := g.Apply(graph.NormalBelow, g.Mul(slant, g.standardise(y, location, scale)))
				return g.sum(g.Const(math.Ln2), g.logGaussian(y, location, scale), lean)
			},
			logTail: func(g algebra, above bool, y, location, scale, slant graph.ID) graph.ID {
				return g.Apply(graph.SkewNormalBelow, g.mirrored(above, g.standardise(y, location, scale)), g.mirrored(above, slant))
			}},
		"student_t": {
			arguments: []argument{{"nu", shapeRole, positive}, {"centre", locationRole, anyNumber}, {"scale", scaleRole, positive}},
			meaning:   "median",
			support:   anyNumber, centre: centredOn(1), logWidth: widthAs(2, 1),
			scoring: locationScale(lastTwo, studentStandard),
			logDensity: func(g algebra, y, nu, centre, scale graph.ID) graph.ID {
				half, width := g.Scale(0.5, g.Shift(1, nu)), g.Mul(scale, g.Apply(graph.Sqrt, nu))
				return g.sum(g.Const(-math.Log(math.Pi)/2), g.lgammaRatio(g.Scale(0.5, nu), g.Const(0.5)), g.Neg(g.log(width)),
					g.Mul(g.Neg(half), g.logOnePlusSquare(g.standardise(y, centre, width))))
			},
			logTail: func(g algebra, above bool, y, nu, centre, scale graph.ID) graph.ID {
				const offCentre = 1e-100 // so that the logit has a slope at the centre too
				return g.symmetricTail(above, g.standardise(y, centre, scale), func(distance graph.ID) graph.ID {
					logit := g.Sub(g.log(nu), g.Scale(2, g.log(g.Shift(offCentre, distance))))
					return g.Shift(-math.Ln2, g.betaTail(false, g.Scale(0.5, nu), g.Const(0.5), logit))
				})
			}},
		"cauchy": {
			arguments: centreAndScale,
			meaning:   "median",
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1),
			logDensity: func(g algebra, y, centre, scale, _ graph.ID) graph.ID {
				return g.sum(g.Const(-math.Log(math.Pi)), g.Neg(g.log(scale)), g.Neg(g.logOnePlusSquare(g.standardise(y, centre, scale))))
			},
			logTail: func(g algebra, above bool, y, centre, scale, _ graph.ID) graph.ID {
				return g.symmetricTail(above, g.standardise(y, centre, scale), func(distance graph.ID) graph.ID {
					return g.Shift(-math.Log(math.Pi), g.log(g.Apply(graph.Atan2, g.Const(1), distance)))
				})
			}},
		"double_exponential": {
			arguments: centreAndScale,
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1),
			logDensity: func(g algebra, y, centre, scale, _ graph.ID) graph.ID {
				return g.sum(g.Const(-math.Ln2), g.Neg(g.log(scale)), g.Neg(g.Div(g.Apply(graph.Abs, g.Sub(y, centre)), scale)))
			},
			logTail: func(g algebra, above bool, y, centre, scale, _ graph.ID) graph.ID {
				return g.symmetricTail(above, g.standardise(y, centre, scale), func(distance graph.ID) graph.ID {
					return g.Shift(-math.Ln2, g.Neg(distance))
				})
			}},
		"logistic": {
			arguments: centreAndScale,
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1),
			scoring: locationScale(lastTwo, logisticStandard),
			logDensity: func(g algebra, y, centre, scale, _ graph.ID) graph.ID {
				return g.sum(g.Neg(g.log(scale)), g.logLogistic(g.standardise(y, centre, scale)))
			},
			logTail: func(g algebra, above bool, y, centre, scale, _ graph.ID) graph.ID {
				return g.logisticTail(above, g.standardise(y, centre, scale))
			}},
		"gumbel": {
			arguments: centreAndScale,
			meaning:   "location",
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1),
			scoring: locationScale(lastTwo, extremeStandard(-1)),
			logDensity: func(g algebra, y, centre, scale, _ graph.ID) graph.ID {
				z := g.standardise(y, centre, scale)
				return g.sum(g.Neg(g.log(scale)), g.Neg(z), g.ofHazard(true, g.Neg(z)))
			},
			logTail: func(g algebra, above bool, y, centre, scale, _ graph.ID) graph.ID {
				return g.ofHazard(!above, g.Neg(g.standardise(y, centre, scale)))
			}},
		"gev": {
			arguments: []argument{{"location", locationRole, anyNumber}, {"scale", scaleRole, positive}, {"shape", shapeRole, anyNumber}},
			meaning:   "location",
			support:   anyNumber, centre: centredOn(0), logWidth: widthAs(1, 1),
			logDensity: func(g algebra, y, location, scale, shape graph.ID) graph.ID {
				reduced, inside := g.toGumbel(g.standardise(y, location, scale), shape)
				return g.onlyWhere(inside, g.sum(g.Neg(g.log(scale)), g.Mul(g.Neg(g.Shift(1, shape)), reduced), g.ofHazard(true, g.Neg(reduced))))
			},
			logTail: func(g algebra, above bool, y, location, scale, shape graph.ID) graph.ID {
				z := g.standardise(y, location, scale)
				reduced, inside := g.toGumbel(z, shape)
				return g.choose(inside, g.ofHazard(!above, g.Neg(reduced)), g.onlyWhere(g.less(g.Const(0), g.mirrored(above, z)), g.Const(0)))
			}},
		"von_mises": {
			arguments: []argument{{"mu", locationRole, anyNumber}, {"kappa", shapeRole, nonNegative}},
			support:   anyNumber, logWidth: widthAs(1, -0.5),
			logDensity: func(g algebra, y, mu, kappa, _ graph.ID) graph.ID {
				chord := g.Apply(graph.Sin, g.Scale(0.5, g.Sub(y, mu)))
				return g.sum(g.Const(-math.Log(2*math.Pi)), g.Neg(g.Apply(graph.LogScaledI0, kappa)), g.Mul(g.Scale(-2, kappa), g.Square(chord)))
			}},
		"exponential": {
			arguments: []argument{{"rate", rateRole, positive}},
			centre:    func(g algebra, a []graph.ID) graph.ID { return g.Apply(graph.Recip, a[0]) },
			scoring:   &scoring{variance: func(g algebra, a []graph.ID) graph.ID { return g.Square(g.Apply(graph.Recip, a[0])) }},
			support:   nonNegative, standard: exponentialForm,
			logDensity: func(g algebra, y, rate, _, _ graph.ID) graph.ID { return g.sum(g.log(rate), g.Neg(g.Mul(rate, y))) },
			logTail: func(g algebra, above bool, y, rate, _, _ graph.ID) graph.ID {
				return g.ofHazard(above, g.Add(g.log(rate), g.log(y)))
			}},
		"gamma": {
			arguments: []argument{{"shape", shapeRole, positive}, {"rate", rateRole, positive}},
			support:   positive, logWidth: widthAs(0, -0.5), standard: gammaForm,
			centre:   func(g algebra, a []graph.ID) graph.ID { return g.cancel(a[0], a[1]) },
			saturate: func(g algebra, y graph.ID, a []graph.ID) { a[1] = g.Div(a[0], y) },
			scoring: &scoring{
				variance:   func(g algebra, a []graph.ID) graph.ID { return g.Div(g.Square(g.cancel(a[0], a[1])), a[0]) },
				dispersion: gammaDispersion},
			logDensity: func(g algebra, y, shape, rate, _ graph.ID) graph.ID {
				return g.sum(g.Mul(shape, g.log(rate)), g.Neg(g.lgamma(shape)), g.logPower(y, g.log(y), shape), g.Neg(g.Mul(rate, y)),
					g.forbidNegative(shape))
			},
			logTail: func(g algebra, above bool, y, shape, rate, _ graph.ID) graph.ID {
				return g.gammaTail(above, shape, g.Mul(rate, y))
			}},
		"inv_gamma": {
			arguments: []argument{{"shape", shapeRole, positive}, {"scale", scaleRole, positive}},
			meaning:   "harmonic mean",
			support:   positive, logWidth: widthAs(0, -0.5), standard: inverseGammaForm,
			centre: func(g algebra, a []graph.ID) graph.ID { return g.Div(a[1], a[0]) },
			logDensity: func(g algebra, y, shape, scale, _ graph.ID) graph.ID {
				return g.sum(g.Mul(shape, g.log(scale)), g.Neg(g.lgamma(shape)), g.Mul(g.Neg(g.Shift(1, shape)), g.log(y)), g.Neg(g.Div(scale, y)),
					g.forbidNegative(shape))
			},
			logTail: func(g algebra, above bool, y, shape, scale, _ graph.ID) graph.ID {
				return g.gammaTail(!above, shape, g.Div(scale, y))
			}},
		"weibull": {
			arguments: []argument{{"shape", shapeRole, positive}, {"scale", scaleRole, positive}},
			meaning:   "scale",
			support:   positive, centre: centredOn(1), logWidth: widthAs(0, -1), standard: powerForm(1, 0),
			scoring: locationScale(inLogs(1, 0), extremeStandard(1)),
			logDensity: func(g algebra, y, shape, scale, _ graph.ID) graph.ID {
				z := g.logRatio(y, scale)
				return g.sum(g.log(shape), g.Neg(g.log(scale)), g.logPower(y, z, shape), g.ofHazard(true, g.Mul(shape, z)))
			},
			logTail: func(g algebra, above bool, y, shape, scale, _ graph.ID) graph.ID {
				return g.ofHazard(above, g.Mul(shape, g.logRatio(y, scale)))
			}},
		"loglogistic": {
			arguments: []argument{{"scale", scaleRole, positive}, {"shape", shapeRole, positive}},
			meaning:   "median",
			support:   positive, centre: centredOn(0), logWidth: widthAs(1, -1), standard: powerForm(0, 1),
			scoring: locationScale(inLogs(0, 1), logisticStandard),
			logDensity: func(g algebra, y, scale, shape, _ graph.ID) graph.ID {
				return g.sum(g.log(shape), g.Neg(g.log(y)), g.logLogistic(g.Mul(shape, g.logRatio(y, scale))))
			},
			logTail: func(g algebra, above bool, y, scale, shape, _ graph.ID) graph.ID {
				return g.logisticTail(above, g.Mul(shape, g.logRatio(y, scale)))
			}},
		"pareto": {
			arguments: []argument{{"minimum", lowerLimitRole, positive}, {"shape", shapeRole, positive}},
			support:   fromMinimum,
			logDensity: func(g algebra, y, least, shape, _ graph.ID) graph.ID {
				return g.sum(g.log(shape), g.Neg(g.log(y)), g.Mul(g.Neg(shape), g.logRatio(y, least)))
			},
			logTail: func(g algebra, above bool, y, least, shape, _ graph.ID) graph.ID {
				beyond := g.Mul(g.Neg(shape), g.Apply(graph.Max, g.logRatio(y, least), g.Const(0)))
				if above {
					return beyond
				}
				return g.logComplement(beyond)
			}},
		"beta": {
			arguments: []argument{{"a", shapeRole, positive}, {"b", shapeRole, positive}},
			centre:    func(g algebra, a []graph.ID) graph.ID { return g.share(a[0], a[1]) },
			support:   openUnit, standard: betaForm,
			logWidth: func(g algebra, a []graph.ID) graph.ID { return g.Scale(-0.5, g.log(g.Add(a[0], a[1]))) },
			scoring:  &scoring{location: betaLocation, dispersion: betaDispersion},
			logDensity: func(g algebra, y, a, b, _ graph.ID) graph.ID {
				return g.sum(g.lgamma(g.Add(a, b)), g.Neg(g.lgamma(a)), g.Neg(g.lgamma(b)),
					g.logPower(y, g.log(y), a), g.logPower(y, g.Apply(graph.Log1p, g.Neg(y)), b),
					g.onlyWhere(g.Mul(g.atMost(g.Const(0), a), g.atMost(g.Const(0), b)), g.Const(0)))
			},
			logTail: func(g algebra, above bool, y, a, b, _ graph.ID) graph.ID { return g.betaTail(above, a, b, g.logit(y)) }},
		"dirichlet": {
			arguments: []argument{{"concentration", shapeRole, positive}},
			joint:     (*lowerer).dirichlet},
		"multi_normal": {
			arguments: []argument{{"(mean, …)", locationRole, anyNumber}, {"(sd, …)", scaleRole, positive}},
			joint:     (*lowerer).multiNormal},
		"uniform": {
			arguments:  []argument{{"low", lowerLimitRole, anyNumber}, {"high", upperLimitRole, anyNumber}},
			support:    withinLimits,
			logDensity: func(g algebra, _, low, high, _ graph.ID) graph.ID { return g.Neg(g.log(g.Sub(high, low))) },
			logTail: func(g algebra, above bool, y, low, high, _ graph.ID) graph.ID {
				part := g.Sub(y, low)
				if above {
					part = g.Sub(high, y)
				}
				return g.log(g.Apply(graph.Min, g.Apply(graph.Max, g.Div(part, g.Sub(high, low)), g.Const(0)), g.Const(1)))
			}},
	}
}

func (g algebra) logRatio(a, b graph.ID) graph.ID { return g.Sub(g.log(a), g.log(b)) }

// logLogistic is the log density of the standard logistic distribution.
func (g algebra) logLogistic(z graph.ID) graph.ID {
	return g.Sub(z, g.Scale(2, g.Apply(graph.Softplus, z)))
}

// toGumbel is log(1 + shape·z)/shape, which is smooth through a shape of 0, and whether z lies where that exists.
func (g algebra) toGumbel(z, shape graph.ID) (reduced, inside graph.ID) {
	const small, terms = 0.01, 9
	u := g.Mul(shape, z)
	inside = g.less(g.Const(-1), u)
	isSmall := g.less(g.Apply(graph.Abs, u), g.Const(small))
	tiny, other := g.choose(isSmall, u, g.Const(0)), g.choose(g.Sub(inside, isSmall), u, g.Const(1))
	series := g.Const(0)
	for k := float64(terms); k > 0; k-- {
		series = g.Shift(1/k, g.Neg(g.Mul(tiny, series)))
	}
	return g.Mul(z, g.choose(isSmall, series, g.Div(g.Apply(graph.Log1p, other), other))), inside
}
