package langevin

import (
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/structure"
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

// form offers the residuals to the search, with all parameters in one block. It returns nil if they are too many for a Jacobian.
func (o leastSquares) form(cost func(rows int) float64) *structure.Form {
	if o.dim > structure.MaxParameters {
		return nil
	}
	all := make([]int, o.dim)
	for i := range all {
		all[i] = i
	}
	return &structure.Form{
		Exact: true, Statements: 1, Fitted: all,
		Blocks: []structure.Block{{Shape: all, All: all, Phase: -1, Cells: 64}},
		NewProbe: func() structure.Probe {
			return &residualProbe{Evaluator: evaluators(o)(), leastSquares: o, cost: cost, grad: make([]float64, o.dim)}
		},
	}
}

type residualProbe struct {
	engine.Evaluator
	structure.Guide // none: the search asks for it only of a form that Draws
	leastSquares
	cost func(rows int) float64
	rows engine.Rows
	grad []float64
	work float64
}

func (p *residualProbe) Select(rows engine.Rows) {
	p.rows = rows
	p.Evaluator.Select(rows)
}

func (p *residualProbe) Work() float64 { return p.work }

func (p *residualProbe) Residuals(r []float64, columns [][]float64, x []float64, want structure.Want) {
	grad := p.grad
	if want == structure.LinearColumns {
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
