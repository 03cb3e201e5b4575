package sample

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/region"
)

// A potential is the negative log density βF − log|J| in free coordinates, for one goroutine.
type potential struct {
	*region.Transform
	beta        float64
	sum         *engine.Sum
	estimator   *engine.Estimator
	x, gradient []float64
	calls       int64
	retired     int64 // the evaluations of earlier estimators
}

func (s *sampler) newPotential(workers int) *potential {
	p := &potential{Transform: s.transform.Clone(), beta: s.Beta, x: memory.Aligned(s.Dim), gradient: memory.Aligned(s.Dim),
		sum: engine.NewSum(s.NewEvaluator, engine.Rows{Count: s.N}, s.Dim, workers)}
	p.estimator = engine.NewEstimator(engine.Plan{Method: engine.GLD}, p.sum, s.Dim, kernel.Stream{})
	s.potentials = append(s.potentials, p)
	return p
}

// follow changes how gradients are estimated. Values mean nothing under a plan with batches.
func (p *potential) follow(plan engine.Plan, batches kernel.Stream) {
	p.retired += p.estimator.Evaluations
	p.estimator = engine.NewEstimator(plan, p.sum, len(p.x), batches)
}

// eval returns +Inf where there is no density. Grad may be nil.
func (p *potential) eval(grad, u []float64) float64 {
	p.calls++
	value := -p.Constrain(p.x, u)
	switch {
	case !kernel.IsFinite(value):
	case grad == nil:
		value += p.beta * p.sum.Eval(nil, p.x)
	default:
		value += p.beta * p.estimator.Estimate(p.gradient, p.x)
		kernel.Affine(p.gradient, p.gradient, p.beta, 0)
		p.PullBack(grad, p.gradient)
	}
	if !kernel.IsFinite(value) {
		return math.Inf(1)
	}
	return value
}

func (p *potential) evaluations() int64 { return p.retired + p.estimator.Evaluations }

// unconstrain returns the free coordinates of x.
func (p *potential) unconstrain(x []float64) []float64 {
	u := make([]float64, len(p.Slots))
	p.Release(u, x)
	return u
}

// constrain returns the point that u stands for.
func (p *potential) constrain(u []float64) []float64 {
	p.Constrain(p.x, u)
	return slices.Clone(p.x)
}
