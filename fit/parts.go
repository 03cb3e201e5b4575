package fit

import (
	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/model"
)

// A stretch is some rows of the table, so few that their values need little memory.
type stretch struct {
	*model.Problem
	responses []model.Response
	rows      langevin.Rows
}

// eachStretch passes over all the rows, whether they are in memory or streamed.
func (s *solution) eachStretch(visit func(stretch)) {
	const length = 1 << 16
	engine.Must(s.problem.EachPart(func(part *model.Problem, rows langevin.Rows) {
		responses := s.responses
		if part != s.problem {
			responses = part.Responses()
		}
		for first := 0; first < rows.Count; first += length {
			visit(stretch{part, responses, rows.Part(first, min(length, rows.Count-first))})
		}
	}))
}

// rowTotals is what the statistics need to know of all the rows at the minimum, which one pass finds.
type rowTotals struct {
	responses []responseTotals
	weights   float64
}

// responseTotals are sums over the rows of one statement. Those that it lacks are 0.
type responseTotals struct {
	// Of a plain statement: the weighted squares of the residuals, and of the observations about their mean.
	squares, total, logWeights float64
	mean, mass                 float64
	pearson, deviance          float64
	inverseVariances           float64
}

func (s *solution) rowTotals() *rowTotals {
	if s.totals != nil {
		return s.totals
	}
	s.totals = &rowTotals{responses: make([]responseTotals, len(s.responses))}
	isPlain := s.isPlain()
	s.eachStretch(func(part stretch) {
		if weights := part.Weights(); weights != nil {
			s.totals.weights += kernel.Sum(weights[part.rows.First:][:part.rows.Count])
		}
		var curves []model.Curve
		if isPlain {
			curves = part.Curves(s.X, part.rows)
		}
		for k, response := range part.responses {
			totals := &s.totals.responses[k]
			if isPlain {
				totals.addPlain(s, part, response, curves[k].Observed)
			} else if response.Pearson != nil {
				totals.addGoodness(response, s.X, part.rows)
			}
		}
	})
	return s.totals
}

// addPlain spoils the observations.
func (t *responseTotals) addPlain(s *solution, part stretch, response model.Response, observed []float64) {
	weights := response.Weight.At(s.X, part.rows)
	if len(s.responses) > 1 || response.Noise != nil { // or else F has them
		residuals := response.Residual.At(s.X, part.rows)
		t.squares += kernel.Dot(residuals, residuals)
	}
	mass := kernel.Sum(weights)
	mean := kernel.Dot(observed, weights) / mass
	kernel.Affine(observed, observed, 1, -mean)
	kernel.Mul(observed, observed, observed)
	shift, share := mean-t.mean, mass/(t.mass+mass)
	t.total += kernel.Dot(observed, weights) + shift*shift*share*t.mass
	t.mean, t.mass = t.mean+shift*share, t.mass+mass
	if part.Weights() != nil {
		kernel.Log(weights, weights)
		t.logWeights += kernel.Sum(weights)
	}
	if response.Pearson != nil {
		t.addGoodness(response, s.X, part.rows)
	}
}

// checkStreamable refuses the options that need all the rows at once.
func (s *solution) checkStreamable() error {
	switch {
	case !s.problem.IsStreamed():
	case s.options.Profile:
		return engine.NeedsAllRows("a profile")
	case s.estimatesScale:
		return option.Errorf("Scale", "to estimate the scale of a robust loss needs all the rows in memory, and this table is streamed; fit a part of it, and give that scale as Options.Scale")
	}
	return nil
}
