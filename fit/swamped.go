package fit

import (
	"fmt"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

// checkSwamping refuses a sum of squares in which one response is lost among the residuals of the others, as
// amperes are beside volts, if it has a shape of its own to be found. No search could tell its minima apart.
func (s *solution) checkSwamping() error {
	const unseen = 1e-4 // of the sum
	p := s.problem
	if p.Kind() != model.LeastSquares && p.Kind() != model.Robust {
		return nil
	}
	if s.responses = p.Responses(); len(s.responses) < 2 || s.hasOneVariance() {
		return nil
	}
	for i, total := range s.totalSquares() {
		if 0 < total && total < unseen*s.rowSum() && s.hasOwnShape(i) {
			return fmt.Errorf("%s varies too little beside the residuals of the other responses for their sum of squares to show it; "+
				"give each its own noise, as in %[1]s ~ normal(…, s1), or change its units", s.responses[i].Name)
		}
	}
	return nil
}

// hasOwnShape reports whether some parameter that is not linear moves no response but one.
func (s *solution) hasOwnShape(response int) bool {
	reach := make([]float64, len(s.X))
	for i, other := range s.responses {
		if i != response {
			other.Residual.Gradients(s.X, func(_ int, gradient []float64) {
				kernel.Abs(gradient, gradient)
				kernel.Add(reach, reach, gradient)
			})
		}
	}
	form, _ := s.problem.Describe().Forms(s.problem.Bounds())
	for slot, slope := range reach {
		if slope == 0 && (form == nil || !slices.Contains(form.Linear, slot)) {
			return true
		}
	}
	return false
}
