package model

import (
	"fmt"

	"github.com/langevin/langevin/internal/formula/lower"
)

// Loss is a function of a residual that grows more slowly than its square, so that outliers count for less.
type Loss uint8

// The losses. The first three robust ones are SciPy's.
const (
	Squares = Loss(lower.Squares)
	Huber   = Loss(lower.Huber)
	SoftL1  = Loss(lower.SoftL1)
	Cauchy  = Loss(lower.Cauchy)
	Tukey   = Loss(lower.Tukey)
)

// losses gives each the multiple of the scale at which it is 95% efficient on normal errors.
var losses = []struct {
	name     string
	constant float64
}{{"squares", 1}, {"huber", 1.345}, {"soft_l1", 1.287}, {"cauchy", 2.385}, {"tukey", 4.685}}

// Constant returns the multiple of the scale at which the loss bends.
func (l Loss) Constant() float64 { return losses[l].constant }

// Curves returns the loss ρ of each residual, where it bends at a threshold, with ψ = ρ′/2 and the slope of ψ.
func (l Loss) Curves(residuals []float64, threshold float64) (rho, psi, slope []float64) {
	return lower.Loss(l).Curves(residuals, threshold)
}

// String returns the loss's name on the command line.
func (l Loss) String() string { return losses[l].name }

// MarshalText returns the loss's name.
func (l Loss) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a loss's name.
func (l *Loss) UnmarshalText(text []byte) error {
	for i, loss := range losses {
		if loss.name == string(text) {
			*l = Loss(i)
			return nil
		}
	}
	return fmt.Errorf("unknown loss %q; choose huber, soft_l1, cauchy or tukey", text)
}
