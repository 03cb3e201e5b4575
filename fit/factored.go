package fit

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/model"
)

// Factored is a covariance in a form whose size is linear in the parameters. That of parameters
// i and j is the sum over k of Shared[k][i]·Shared[k][j], plus their entry in Own if they have one.
type Factored struct {
	Shared [][]float64 `json:"shared"`
	// Own[e] belongs to the pair First[e] and Second[e], either way round. First ascends.
	First  []int     `json:"first"`
	Second []int     `json:"second"`
	Own    []float64 `json:"own"`
}

func (f *Factored) fits(dim int) bool {
	return f == nil || allOfLength(f.Shared, dim) && allOfLength([][]int{f.First, f.Second}, len(f.Own)) &&
		slices.IsSorted(f.First) && engine.AllBelow(f.First, dim) && engine.AllBelow(f.Second, dim)
}

// HasErrors reports whether r has a covariance, in either form.
func (r *Result) HasErrors() bool { return r.Covariance != nil || r.Factored != nil }

// mostDense is the most parameters whose covariance is written out.
const mostDense = 400

// factorErrors finds the covariance of a model that is too large for a curvature, if it falls into groups.
func (s *solution) factorErrors(st *Statistics) {
	n, dim := s.problem.Size()
	isSquares := s.problem.Kind() == model.LeastSquares && len(s.responses) == 1 && s.problem.Model().Options().SigmaX == nil
	if dim <= mostDense || s.Unbounded != nil || !isSquares && s.problem.Kind() != model.Likelihood {
		return
	}
	inverse, undetermined := s.problem.GroupedInverse(s.X, s.AtBound, 1/float64(n))
	st.Factored, s.Undetermined = (*Factored)(inverse), undetermined
}

// addFactoredErrors scales that covariance by the noise, and gives each quantity its error.
func (s *solution) addFactoredErrors(r *Result) {
	factor, dof := 1.0, math.Inf(1)
	switch isEstimated := func(r model.Response) bool { return r.LogWidth != nil }; {
	case r.Errors == FromSigma:
		factor = 2
	case s.problem.Kind() == model.LeastSquares:
		factor, dof = 2*float64(r.ResidualError*r.ResidualError), float64(r.DOF)
	case slices.ContainsFunc(s.responses, isEstimated): // and so too small, by the share of the rows that the parameters take
		factor, dof = s.count/float64(r.DOF), float64(r.DOF)
	}
	if !(dof > 0) {
		r.Factored = nil
		return
	}
	for _, root := range r.Factored.Shared {
		for i := range root {
			root[i] *= math.Sqrt(factor)
		}
	}
	for i := range r.Factored.Own {
		r.Factored.Own[i] *= factor
	}
	gradients := make([]linalg.Sparse, len(s.X))
	for slot := range gradients {
		gradients[slot].Add(slot, 1)
	}
	quantile := studentQuantile(dof)
	s.propagate(r, gradients, func(q *quantity) { s.span(q, -quantile, quantile) })
}

// propagate gives the parameters and the definitions their errors, and then their intervals, from the gradient of each parameter in the coordinates of the factored covariance.
func (s *solution) propagate(r *Result, gradients []linalg.Sparse, span func(*quantity)) {
	dim := len(s.X)
	between, isOpen := (*linalg.Factored)(r.Factored).Between(dim), make([]bool, dim)
	for _, slot := range slices.Concat(s.Undetermined, s.Unbounded) {
		isOpen[slot] = true
	}
	give := func(q quantity, gradient linalg.Sparse) {
		if variance := between(gradient, gradient); variance > 0 && !slices.ContainsFunc(gradient.Slots, func(slot int) bool { return isOpen[slot] }) {
			q.Stderr = Number(math.Sqrt(variance))
			span(&q)
		}
	}
	for slot, gradient := range gradients {
		if _, isHeld := slices.BinarySearch(s.AtBound, slot); !isHeld {
			give(quantity{Parameter: &r.Parameters[slot], slot: slot}, gradient)
		}
	}
	for i, d := range s.problem.Definitions(s.X) {
		var chained linalg.Sparse
		for slot, outer := range d.Gradient {
			for k := 0; outer != 0 && k < len(gradients[slot].Slots); k++ {
				chained.Add(gradients[slot].Slots[k], outer*gradients[slot].Slopes[k])
			}
		}
		give(quantity{Parameter: &r.Definitions[i], slot: dim + i}, chained)
	}
}
