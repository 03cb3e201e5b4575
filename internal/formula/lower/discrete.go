package lower

import "github.com/langevin/langevin/internal/formula/graph"

func discrete() map[string]*distribution {
	poisson := distribution{
		arguments: []argument{{"rate", rateRole, nonNegative}},
		support:   count, centre: centredOn(0), variance: centredOn(0), saturate: saturating(0),
		logDensity: func(g algebra, y, rate, _, _ graph.ID) graph.ID {
			return g.sum(g.xlogy(y, rate), g.Neg(rate), g.Neg(g.logFactorial(y)))
		},
		logTail: func(g algebra, above bool, y, rate, _, _ graph.ID) graph.ID {
			return g.gammaTail(!above, g.Shift(1, y), rate)
		}}
	negativeBinomial := distribution{
		arguments: []argument{{"mean", rateRole, nonNegative}, {"precision", shapeRole, positive}},
		support:   count, centre: centredOn(0), saturate: saturating(0),
		variance: func(g algebra, a []graph.ID) graph.ID { return g.Add(a[0], g.Div(g.Square(a[0]), a[1])) },
		logWidth: func(g algebra, a []graph.ID) graph.ID {
			return g.Scale(0.5, g.Apply(graph.Log1p, g.Div(g.Apply(graph.Hold, a[0]), a[1])))
		},
		logDensity: func(g algebra, y, mean, precision, _ graph.ID) graph.ID {
			spread := g.Apply(graph.Log1p, g.Div(mean, precision))
			return g.sum(g.lgammaRatio(precision, y), g.Neg(g.logFactorial(y)), g.xlogy(y, mean),
				g.Neg(g.Mul(y, g.log(precision))), g.Neg(g.Mul(g.Add(y, precision), spread)))
		},
		logTail: func(g algebra, above bool, y, mean, precision, _ graph.ID) graph.ID {
			return g.betaTail(above, precision, g.Shift(1, y), g.logRatio(precision, mean))
		}}
	binomial := distribution{
		arguments:  []argument{{"trials", upperLimitRole, count}, {"p", probabilityRole, probability}},
		support:    successes,
		centre:     func(g algebra, a []graph.ID) graph.ID { return g.Mul(a[0], a[1]) },
		variance:   func(g algebra, a []graph.ID) graph.ID { return g.Mul(a[0], g.Mul(a[1], g.Complement(a[1]))) },
		saturate:   func(g algebra, y graph.ID, a []graph.ID) { a[1] = g.Div(y, g.Apply(graph.Max, a[0], g.Const(1))) },
		logDensity: func(g algebra, y, n, p, _ graph.ID) graph.ID { return g.sum(g.logChoose(n, y), g.logTrials(y, n, p)) },
		logTail: func(g algebra, above bool, y, n, p, _ graph.ID) graph.ID {
			return g.betaTail(!above, g.Shift(1, y), g.Apply(graph.Max, g.Sub(n, y), g.Const(1)), g.logit(p))
		}}
	poisson.scoring, binomial.scoring = &scoring{variance: poisson.variance}, &scoring{variance: binomial.variance}
	negativeBinomial.scoring = &scoring{variance: negativeBinomial.variance, dispersion: negativeBinomialDispersion}
	return map[string]*distribution{
		"poisson":            &poisson,
		"poisson_log":        poisson.linked(0, "log_rate", graph.Exp),
		"neg_binomial_2":     &negativeBinomial,
		"neg_binomial_2_log": negativeBinomial.linked(0, "log_mean", graph.Exp),
		"binomial":           &binomial,
		"binomial_logit":     binomial.linked(1, "logit", graph.Sigmoid),
		"beta_binomial": {
			arguments: []argument{{"trials", upperLimitRole, count}, {"a", shapeRole, positive}, {"b", shapeRole, positive}},
			support:   successes,
			centre:    func(g algebra, a []graph.ID) graph.ID { return g.Mul(a[0], g.Div(a[1], g.Add(a[1], a[2]))) },
			logWidth: func(g algebra, a []graph.ID) graph.ID {
				return g.Scale(0.5, g.Apply(graph.Log1p, g.Div(g.Shift(-1, a[0]), g.Shift(1, g.Add(a[1], a[2])))))
			},
			logDensity: func(g algebra, y, n, a, b graph.ID) graph.ID {
				return g.sum(g.logChoose(n, y), g.lgammaRatio(a, y), g.lgammaRatio(b, g.Sub(n, y)), g.Neg(g.lgammaRatio(g.Add(a, b), n)),
					g.forbidNegative(g.Apply(graph.Min, a, b)))
			}},
		"bernoulli": {
			arguments: []argument{{"p", probabilityRole, probability}},
			support:   binary, centre: centredOn(0), classes: true,
			scoring:    &scoring{variance: func(g algebra, a []graph.ID) graph.ID { return g.Mul(a[0], g.Complement(a[0])) }},
			logDensity: func(g algebra, y, p, _, _ graph.ID) graph.ID { return g.logTrials(y, g.Const(1), p) },
			logTail:    func(g algebra, above bool, _, p, _, _ graph.ID) graph.ID { return g.logisticTail(!above, g.logit(p)) }},
		"bernoulli_logit": {
			arguments: []argument{{"logit", logitRole, anyNumber}},
			support:   binary, classes: true,
			centre: func(g algebra, a []graph.ID) graph.ID { return g.Apply(graph.Sigmoid, a[0]) },
			scoring: &scoring{variance: func(g algebra, a []graph.ID) graph.ID {
				return g.Mul(g.Apply(graph.Sigmoid, a[0]), g.Apply(graph.Sigmoid, g.Neg(a[0])))
			}},
			logDensity: func(g algebra, y, logit, _, _ graph.ID) graph.ID { return g.logTrial(y, logit) },
			logTail:    func(g algebra, above bool, _, logit, _, _ graph.ID) graph.ID { return g.logisticTail(!above, logit) }},
		"categorical_logit": {
			arguments: []argument{{"k=0..9", classesRole, anyNumber}, {"logit", logitRole, anyNumber}},
			classes:   true, lower: (*lowerer).categorical},
		"ordered_logistic": {
			arguments: []argument{{"predictor", logitRole, anyNumber}, {"cuts", classesRole, anyNumber}},
			classes:   true, lower: (*lowerer).ordered},
	}
}

func (g algebra) logChoose(n, k graph.ID) graph.ID {
	return g.Sub(g.logFactorial(n), g.Add(g.logFactorial(k), g.logFactorial(g.Sub(n, k))))
}
