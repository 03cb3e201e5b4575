package engine

import (
	"errors"
	"fmt"

	"github.com/langevin/langevin/objective"
)

// checkSparsity checks that of a form whose fitted parameters exist, for n rows.
func checkSparsity(form *objective.Form, n, dim int) error {
	if form.Sparsity == nil {
		return nil
	}
	if form.Statements < 1 {
		return errors.New("the objective's form has a sparsity, but no residuals")
	}
	fitted, dense := make([]bool, dim), make([]bool, dim)
	for _, slot := range form.Fitted {
		fitted[slot] = true
	}
	isFitted := func(slot int) bool { return slot >= 0 && slot < dim && fitted[slot] }
	for _, slot := range form.Sparsity.Dense {
		if !isFitted(slot) || dense[slot] {
			return fmt.Errorf("the sparsity's dense column for parameter %d is repeated, or that is not a fitted one", slot)
		}
		dense[slot] = true
	}
	residuals := form.Statements*n + form.Extras
	for i, members := range form.Sparsity.Indexed {
		if len(members) != residuals {
			return fmt.Errorf("the sparsity's indexed column %d has %d entries for %d residuals", i, len(members), residuals)
		}
		for row, slot := range members {
			if slot != -1 && !isFitted(int(slot)) {
				return fmt.Errorf("entry %d of the sparsity's indexed column %d is %d, which is not a fitted parameter", row, i, slot)
			}
		}
	}
	return nil
}
