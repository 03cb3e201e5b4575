package landscape

import (
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// LBFGS is a descent that counts the cost of its evaluations.
type LBFGS struct {
	*local.LBFGS
	Sum *engine.Sum
	// Edge is nil if there are no constraints.
	Edge *Edge
	// Cost is that of a gradient, and Evaluations is the work of all so far.
	Cost        float64
	Evaluations local.Tally
	dense       *denseDescent // nil unless the objective is nested
}

// NewLBFGS returns a descent in the coordinates of a form.
func (l *Landscape) NewLBFGS(form *objective.Form, rows engine.Rows, units []float64, workers int) *LBFGS {
	const floorOfSize = 1e-3
	d := &LBFGS{Sum: engine.NewSum(l.EvaluatorsIn(form), rows, l.Dim, workers), Cost: l.Cost(rows.Count)}
	d.LBFGS = local.NewLBFGS(d.Eval, l.Bounds, units, historyFor(l.Dim, d.Cost))
	d.Edge = l.NewEdge(form, rows, units, d.Eval)
	d.Floor = floorOfSize * l.Size
	if form.Nested != nil {
		d.dense = l.newDenseDescent(d, form, units)
	}
	return d
}

// historyFor returns the number of pairs to keep. More save evaluations, and pay while they cost less than one.
func historyFor(dim int, cost float64) int {
	const (
		perPair, perCoordinate = 20, 0.15
		outOfCache             = 5
		share                  = 0.3
		fewest, ifTiny, most   = 5, 30, 60
	)
	pairCost := perPair + perCoordinate*float64(dim)
	if dim > manyCoordinates {
		pairCost *= outOfCache
	}
	return min(max(int(share*cost/pairCost), fewest, ifTiny-dim), 2*dim+4, most)
}

// Eval returns F, and overwrites grad unless it is nil.
func (d *LBFGS) Eval(grad, x []float64) float64 {
	work, before := d.Cost/2, d.Sum.Work()
	if grad != nil {
		work = d.Cost
		d.Evaluations.Gradients += int64(d.Sum.Rows().Count)
	}
	f := d.Sum.Eval(grad, x)
	if d.Sum.IsApproximate() {
		work = d.Sum.Work() - before
	}
	d.Evaluations.Work += work
	d.Edge.notice(x, f)
	return f
}

// Spent returns the tally, with the work of evaluation.
func (d *LBFGS) Spent() local.Tally {
	tally := d.Evaluations
	tally.Add(d.Tally)
	return tally
}

// NewLevenbergMarquardt returns a descent on the residuals of a form.
func (l *Landscape) NewLevenbergMarquardt(form *objective.Form, rows engine.Rows, workers int) *local.LevenbergMarquardt {
	jacobians := []*local.Jacobian{l.Jacobians.Take(form, l.Dim)}
	for rows.Count > local.MostHeld && len(jacobians) < workers {
		jacobians = append(jacobians, l.Jacobians.Take(form, l.Dim))
	}
	return local.NewLevenbergMarquardt(form, l.Bounds, rows, jacobians...)
}
