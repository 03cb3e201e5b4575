package fit

import (
	"fmt"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

// checkSwamping refuses a sum of squares in which one response is lost among the residuals of the others, as
// amperes are beside volts, unless it needs no more than a linear solution. F could tell nothing else apart.
func (s *solution) checkSwamping() error {
	const unseen = 1e-4 // of the sum
	p := s.problem
	if p.Kind() != model.LeastSquares && p.Kind() != model.Robust {
		return nil
	}
	if s.responses = p.Responses(); len(s.responses) < 2 || s.hasOneVariance() {
		return nil
	}
	if s.estimatesScale {
		return s.checkScalesAlike()
	}
	for i, totals := range s.rowTotals().Responses {
		if total := totals.Total; 0 < total && total < unseen*s.rowSum() && (s.options.Profile || s.Undetermined != nil || s.hasOwnShape(i)) {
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

// checkScalesAlike refuses a robust loss, whose one scale serves all responses, if their residuals differ much in size.
func (s *solution) checkScalesAlike() error {
	const alike = 4
	var sizes []float64
	for _, response := range s.responses {
		n, _ := s.problem.Size()
		sizes = append(sizes, medianSize(response.Residual.At(s.X, langevin.Rows{Count: n})))
	}
	least, most := slices.Index(sizes, slices.Min(sizes)), slices.Index(sizes, slices.Max(sizes))
	if sizes[most] <= alike*sizes[least] {
		return nil
	}
	return fmt.Errorf("a robust loss has one scale for all responses, but the residuals of %s are %.2g times those of %s; "+
		"give each its own, as in %[1]s ~ student_t(4, …, s1)", s.responses[most].Name, sizes[most]/sizes[least], s.responses[least].Name)
}
