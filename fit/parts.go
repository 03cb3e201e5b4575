package fit

import (
	"encoding/gob"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/objective"
)

// The statistics need a few sums over all the rows. Each is an objective.Tally, which serves alike a table in memory, a stream and a cluster.

func init() {
	gob.Register(new(rowTotals))
	gob.Register(new(termSum))
	gob.Register(new(residualTally))
}

// tally passes over all the rows.
func (s *solution) tally(t objective.Tally) { engine.Must(s.problem.Pass(t)) }

// A stretch is some rows of the table, so few that their values need little memory.
type stretch struct {
	*model.Problem
	responses []model.Response
	rows      langevin.Rows
}

// A cutter cuts parts into stretches. It knows the responses of one problem, unless it has been sent elsewhere.
type cutter struct {
	known     *model.Problem
	responses []model.Response
}

func (s *solution) cutter() cutter { return cutter{s.problem, s.responses} }

func (c cutter) stretches(o objective.Objective, rows langevin.Rows) (all []stretch) {
	const length = 1 << 16
	part := o.(*model.Problem)
	if part != c.known {
		c.responses = part.Responses()
	}
	for first := 0; first < rows.Count; first += length {
		all = append(all, stretch{part, c.responses, rows.Part(first, min(length, rows.Count-first))})
	}
	return all
}

// termSum is that of the rows' terms at X.
type termSum struct {
	cutter
	X   []float64
	Sum float64
}

func (t *termSum) Add(o objective.Objective, rows langevin.Rows) {
	for _, part := range t.stretches(o, rows) {
		t.Sum += part.SumOver(part.rows, t.X)
	}
}

func (t *termSum) Join(next objective.Tally) { t.Sum += next.(*termSum).Sum }

// rowTotals is what the statistics need to know of all the rows at the minimum X.
type rowTotals struct {
	cutter
	X       []float64
	IsPlain bool

	Responses []responseTotals
	Weights   float64
}

// responseTotals are sums over the rows of one statement. Those that it lacks are 0.
type responseTotals struct {
	// Of a plain statement: the weighted squares of the residuals, and of the observations about their mean.
	Squares, Total, LogWeights float64
	Mean, Mass                 float64
	Pearson, Deviance          float64
	InverseVariances           float64
}

func (s *solution) rowTotals() *rowTotals {
	if s.totals == nil {
		s.totals = &rowTotals{cutter: s.cutter(), X: s.X, IsPlain: s.isPlain(), Responses: make([]responseTotals, len(s.responses))}
		s.tally(s.totals)
	}
	return s.totals
}

func (t *rowTotals) Add(o objective.Objective, rows langevin.Rows) {
	for _, part := range t.stretches(o, rows) {
		if weights := part.Weights(); weights != nil {
			t.Weights += kernel.Sum(weights[part.rows.First:][:part.rows.Count])
		}
		var curves []model.Curve
		if t.IsPlain {
			curves = part.Curves(t.X, part.rows)
		}
		for k, response := range part.responses {
			var own responseTotals
			if t.IsPlain {
				own = plainTotals(part, response, t.X, curves[k].Observed)
			}
			if response.Pearson != nil {
				own.addGoodness(response, t.X, part.rows)
			}
			t.Responses[k].join(own)
		}
	}
}

func (t *rowTotals) Join(next objective.Tally) {
	other := next.(*rowTotals)
	t.Weights += other.Weights
	for k, totals := range other.Responses {
		t.Responses[k].join(totals)
	}
}

// plainTotals spoils the observations.
func plainTotals(part stretch, response model.Response, x, observed []float64) (t responseTotals) {
	weights := response.Weight.At(x, part.rows)
	if len(part.responses) > 1 || response.Noise != nil { // or else F has them
		residuals := response.Residual.At(x, part.rows)
		t.Squares = kernel.Dot(residuals, residuals)
	}
	t.Mass = kernel.Sum(weights)
	t.Mean = kernel.Dot(observed, weights) / t.Mass
	kernel.Affine(observed, observed, 1, -t.Mean)
	kernel.Mul(observed, observed, observed)
	t.Total = kernel.Dot(observed, weights)
	if part.Weights() != nil {
		kernel.Log(weights, weights)
		t.LogWeights = kernel.Sum(weights)
	}
	return t
}

func (t *responseTotals) join(next responseTotals) {
	if next.Mass > 0 {
		shift, share := next.Mean-t.Mean, next.Mass/(t.Mass+next.Mass)
		t.Total += next.Total + shift*shift*share*t.Mass
		t.Mean, t.Mass = t.Mean+shift*share, t.Mass+next.Mass
	}
	t.Squares += next.Squares
	t.LogWeights += next.LogWeights
	t.Pearson += next.Pearson
	t.Deviance += next.Deviance
	t.InverseVariances += next.InverseVariances
}

// A residualTally has the squares of one plain statement's residuals at X, and its JᵀJ along some axes. Under a robust loss, that is weighted.
type residualTally struct {
	cutter
	X        []float64
	Axes     [][]float64
	Response int

	Squares float64
	Gram    []float64
	Loss    *lossSums // or nil
}

func (t *residualTally) Add(o objective.Objective, rows langevin.Rows) {
	g := newGram(t.Axes, len(t.X))
	for _, part := range t.stretches(o, rows) {
		residual := part.responses[t.Response].Residual
		values := residual.At(t.X, part.rows)
		t.Squares += kernel.Dot(values, values)
		var roots []float64 // of each row's weight
		if t.Loss != nil {
			roots = t.Loss.add(values)
		}
		residual.GradientsOver(part.rows, t.X, func(row int, gradient []float64) {
			if roots != nil {
				kernel.Affine(gradient, gradient, roots[row], 0)
			}
			g.add(gradient)
		})
	}
	kernel.Add(t.Gram, t.Gram, g.total().RawMatrix().Data)
}

func (t *residualTally) Join(next objective.Tally) {
	other := next.(*residualTally)
	t.Squares += other.Squares
	kernel.Add(t.Gram, t.Gram, other.Gram)
	if t.Loss != nil {
		t.Loss.join(other.Loss)
	}
}
