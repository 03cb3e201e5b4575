package langevin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// LeastSquares returns the mean of the squares of residual(i, …) for i from 0 to n−1.
// Each is called as the function of [Func] is, and gives the gradient of the residual,
// not of its square. [Minimize] is faster and more exact on this than on the same [Terms].
func LeastSquares(n, dim int, residual func(i int, grad, x []float64) float64) Objective {
	square := func(i int, grad, x []float64) float64 {
		r := residual(i, grad, x)
		kernel.Affine(grad, grad, 2*r, 0)
		return r * r
	}
	return leastSquares{terms{n, dim, square}, residual}
}

type leastSquares struct {
	terms
	residual func(i int, grad, x []float64) float64
}

func (o leastSquares) Describe() objective.Description {
	return objective.Description{Kind: objective.Residual, Forms: o.forms}
}

// forms offers the residuals to the search, with all parameters in one block.
func (o leastSquares) forms(Bounds) (plain, whitened *objective.Form) {
	const (
		mostParameters = 256 // past which a dense Jacobian costs more than it saves
		blindCells     = 64
	)
	if o.dim > mostParameters {
		return nil, nil
	}
	all := make([]int, o.dim)
	for i := range all {
		all[i] = i
	}
	plain = &objective.Form{
		Exact: true, Statements: 1, Fitted: all,
		Blocks: []objective.Block{{Shape: all, All: all, Phase: -1, Cells: blindCells}},
		NewProbe: func() objective.Probe {
			return objective.Probe{Residuals: &residualProbe{leastSquares: o, cost: engine.GuessCost(o.dim, false), grad: make([]float64, o.dim)}}
		},
	}
	return plain, plain
}

type residualProbe struct {
	leastSquares
	cost func(rows int) float64
	rows Rows
	grad []float64
	work float64
}

func (p *residualProbe) Select(rows Rows) { p.rows = rows }

func (p *residualProbe) Work() float64 { return p.work }

func (p *residualProbe) Linearise(r []float64, columns [][]float64, x []float64, want objective.Want) {
	grad := p.grad
	if want == objective.LinearColumns {
		grad = nil
	}
	p.work += p.cost(p.rows.Count)
	for i := range p.rows.Count {
		clear(grad)
		r[i] = p.residual(p.rows.At(i), grad, x)
		for slot, slope := range grad {
			if columns[slot] != nil {
				columns[slot][i] = slope
			}
		}
	}
}

// An Estimate is the standard error of a parameter, with the noise taken from the residuals, and its 95% interval.
// All are NaN for one that is on a bound, or that the residuals do not determine.
type Estimate struct{ Stderr, Lower, Upper float64 }

func estimates(r *Result, n int) []Estimate {
	freedom := float64(n - r.Curvature.Rank())
	all := slices.Repeat([]Estimate{{math.NaN(), math.NaN(), math.NaN()}}, len(r.X))
	if r.Curvature == nil || freedom < 1 {
		return all
	}
	critical := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975)
	for i, value := range r.X {
		unit := make([]float64, len(r.X))
		unit[i] = 1
		inverse, determined := r.Curvature.Inverse([][]float64{unit})
		if determined[0] && !slices.Contains(slices.Concat(r.AtBound, r.Undetermined, r.Unbounded), i) {
			stderr := math.Sqrt(2 * r.F / freedom * inverse[0][0])
			all[i] = Estimate{stderr, value - critical*stderr, value + critical*stderr}
		}
	}
	return all
}
