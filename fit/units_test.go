package fit_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/langevin/langevin"
)

// The small state sets out from 0, and falls a hundred times as fast as the large one.
func TestAStateIsSolvedInItsOwnUnits(t *testing.T) {
	const slow, fast = 0.05, 5
	for _, unit := range []float64{1, 1e-15, 1e15} {
		curve := func(x float64) float64 { return (math.Exp(-2*slow*x) - math.Exp(-fast*x)) / (fast - 2*slow) }
		text := fmt.Sprintf("dA/dt = -j*A; dB/dt = %g*A^2 - k*B; A(0) = 1; y ~ B(x)/%[1]g; k > 1", unit)
		r := fitPlain(t, text, curveTable(t, 40, 0.1, 0.1, 0, curve))
		if r.Status != langevin.Confirmed {
			t.Errorf("in units of %g the fit is %v", unit, r.Status)
		}
		expect(t, "j", r.Parameters[1].Value, slow, 1e-6)
		expect(t, "k", r.Parameters[0].Value, fast, 1e-6)
	}
}

func TestAnEquationGivesTheErrorsOfItsSolution(t *testing.T) {
	data := curveTable(t, 30, 0, 0.3, 0.3, func(x float64) float64 { return 2 + 4*math.Exp(-0.5*x) })
	want := fitPlain(t, "y ~ a*exp(-k*x) + 7/a", data)
	for _, constraint := range []string{"a*c == 7", "a*c < 7"} {
		got := fitPlain(t, "y ~ a*exp(-k*x) + c; "+constraint, data)
		for i, p := range want.Parameters {
			expect(t, p.Name, got.Parameters[i].Value, float64(p.Value), 1e-6)
			expect(t, "its error", got.Parameters[i].Stderr/got.ResidualError, float64(p.Stderr/want.ResidualError), 1e-5)
		}
	}
}
