package theory_test

import (
	"math"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/theory"
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }

var (
	problem = theory.Problem{N: 1000, Dim: 3, Smoothness: 5, Dissipation: 0.5, Offset: 2, LargestGradient: 7}
	open    = theory.Open{C0: 1.5, C1: 0.3, CPsi: 4, Rho: 0.6}
)

// The expected values come from the theorems' formulas as printed, evaluated in Python.
func TestFormulas(t *testing.T) {
	bound := func(method langevin.Method) theory.Bound {
		b, err := problem.Bound(open, theory.Settings{Method: method, StepSize: 0.01, Beta: 8, Steps: 5000, Batch: 20, Epoch: 30})
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	counts := func(method langevin.Method) theory.Counts {
		c, err := problem.Counts(method, theory.Target{Epsilon: 0.2, Lambda: 0.4, Factor: 2})
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	for name, pair := range map[string][2]float64{
		"R_M":            {problem.Radius(8), 0.9653272094048205},
		"G":              {problem.G(), 27.0},
		"Γ":              {problem.Gamma(8), 8762.25},
		"Θ":              {problem.Theta(open, 0.01, 8), 172332.1454691673},
		"λ":              {problem.Lambda(open, 8), 0.03522949288702735},
		"Theorem 3.3":    {bound(langevin.GLD).Total(), 29606.141523135804},
		"Theorem 3.6":    {bound(langevin.SGLD).Batches, 40757038.05901052},
		"Theorem 3.10":   {bound(langevin.SVRGLD).Batches, 1796803.1655334437},
		"Lemma C.5":      {problem.BatchVariance(20, 2), 268.5925925925926},
		"Corollary 3.4":  {counts(langevin.GLD).Steps, 120.7078434325575},
		"Remark 3.9":     {counts(langevin.SGLD).Batch, 238833083.64412272},
		"Corollary 3.11": {counts(langevin.SVRGLD).Steps, 636898.2230509944},
		"its batch":      {counts(langevin.SVRGLD).Batch, 353.5533905932737},
		"its epoch":      {counts(langevin.SVRGLD).Epoch, 2.8284271247461903},
	} {
		if !near(pair[0], pair[1], 1e-12) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
	if counts(langevin.SGLD).Feasible || !counts(langevin.SVRGLD).Feasible {
		t.Error("of the two batches, only SVRG-LD's fits in n")
	}
}

func TestBetaForInvertsRadius(t *testing.T) {
	for target := 1e-12; target < 1e6; target *= 7 {
		if got := problem.Radius(problem.BetaFor(target)); got > target || !near(got, target, 1e-10) {
			t.Errorf("the β for %g gives the radius %g", target, got)
		}
	}
}

func TestOpenConstantsHaveNoDefault(t *testing.T) {
	s := theory.Settings{Method: langevin.SGLD, StepSize: 0.01, Beta: 8, Steps: 10, Batch: 2}
	for name, o := range map[string]theory.Open{
		"C0": {C1: 1, CPsi: 1, Rho: 0.5}, "C1": {C0: 1, CPsi: 1, Rho: 0.5}, "CPsi": {C0: 1, C1: 1, Rho: 0.5}, "Rho": {C0: 1, C1: 1, CPsi: 1},
	} {
		if _, err := problem.Bound(o, s); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("without %s: %v", name, err)
		}
	}
	if _, err := problem.Counts(langevin.GLD, theory.Target{Epsilon: 0.1, Lambda: 1}); err == nil {
		t.Error("counts were given without their factor")
	}
	if !math.IsNaN(problem.Lambda(theory.Open{}, 1)) || !math.IsNaN(theory.Problem{}.Radius(1)) || !math.IsNaN(problem.BetaFor(-1)) {
		t.Error("a formula gave a number for arguments out of range")
	}
}

func TestFavouredChangesAtTheCrossovers(t *testing.T) {
	for n, want := range map[int]langevin.Method{999: langevin.GLD, 1001: langevin.SVRGLD, 99_999: langevin.SVRGLD, 100_001: langevin.SGLD} {
		if got := theory.Favoured(n, 0.1); got != want {
			t.Errorf("n = %d: got %v, want %v", n, got, want)
		}
	}
}
