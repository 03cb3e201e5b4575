package main

import (
	"math"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/theory"
)

func TestQuadratureOfABowl(t *testing.T) {
	for dim := 1; dim <= 2; dim++ {
		if got, want := (well{centre: 1}).gibbs(dim, 4), float64(dim)/8; math.Abs(got-want) > 1e-9 {
			t.Errorf("d = %d: got %g, want d/2β = %g", dim, got, want)
		}
	}
}

func TestThreePartsOfTheError(t *testing.T) {
	w := errorWell()
	for dim := 1; dim <= 2; dim++ {
		if s, rate, fit := convergence(dim, 0.1, 8000); len(s.x) < 4 || rate < 0.2 || fit < 0.97 {
			t.Errorf("d = %d: convergence is not geometric: rate %g and R² %g over %d points", dim, rate, fit, len(s.x))
		}
		if p := stepBias(dim, []float64{0.05, 0.1, 0.2}, 1e5).exponent(); math.Abs(p-1) > 0.35 {
			t.Errorf("d = %d: the step bias goes as η^%g", dim, p)
		}
		for _, beta := range []float64{1, 8, 64} {
			if gap, radius := w.gibbs(dim, beta)-w.minimum(), w.constants(dim).Radius(beta); gap <= 0 || gap > radius {
				t.Errorf("d = %d, β = %g: the Gibbs gap is %g, and R_M %g", dim, beta, gap, radius)
			}
		}
	}
}

// lemmaSum returns a sum in one dimension with its constants, and the terms' gradients at x.
func lemmaSum() (wellSum, theory.Problem, func(x float64) []float64) {
	w := errorWell()
	sum, p := newWellSum(w, 40, 1), w.constants(1)
	gradients := func(x float64) (list []float64) {
		_, slope := w.at(x)
		for i := range sum.a {
			list = append(list, (1+sum.a[i])*slope+sum.b[i])
		}
		return list
	}
	p.N = len(sum.a)
	m := p.Smoothness
	for i := range sum.a {
		p.Smoothness = max(p.Smoothness, m*math.Abs(1+sum.a[i]))
		p.LargestGradient = max(p.LargestGradient, math.Abs(sum.b[i])) // the well's slope is 0 at x*
	}
	return sum, p, gradients
}

// The lemma is loose, so the batches are also held to the exact variance that its proof starts from.
func TestLemmaC5(t *testing.T) {
	const draws = 4000
	sum, p, gradients := lemmaSum()
	for _, x := range []float64{0, 1.2, -30} {
		terms := gradients(x)
		n := float64(len(terms))
		mean := kernel.Sum(terms) / n
		variance := kernel.Dot(terms, terms)/n - mean*mean
		for _, batch := range []int{1, 8, 30, 40} {
			var measured float64
			for seed := range draws {
				// With η = 1 and no noise, a step is the batch's gradient.
				chain := newChain(sum, langevin.ChainOptions{Method: langevin.SGLD, StepSize: 1, Beta: math.Inf(1), Batch: batch, Start: []float64{x}}, seed)
				check(chain.Step())
				measured += math.Pow(x-chain.X()[0]-mean, 2) / draws
			}
			exact := variance * (n - float64(batch)) / (float64(batch) * (n - 1))
			if bound := p.BatchVariance(batch, math.Abs(x)); !(measured <= bound+1e-20) || math.Abs(measured-exact) > 0.12*exact+1e-20 {
				t.Errorf("x = %g, B = %d: measured %g, exact %g, bound %g", x, batch, measured, exact, bound)
			}
		}
	}
}

// Γ is loose too, so the moment is also held to the diffusion's own bound, (b + d/β)/m.
func TestLemmaC6(t *testing.T) {
	const chains, beta = 200, 0.2
	sum, p, _ := lemmaSum()
	for _, method := range methods() {
		moments := make([]float64, 1000)
		for seed := range chains {
			chain := newChain(sum, langevin.ChainOptions{Method: method, StepSize: 0.01, Beta: beta, Batch: 4, Epoch: 10}, seed)
			for k := range moments {
				check(chain.Step())
				moments[k] += kernel.Dot(chain.X(), chain.X()) / chains
			}
		}
		for k, moment := range moments {
			if !(moment <= min(p.Gamma(beta), (p.Offset+1/beta)/p.Dissipation)) {
				t.Fatalf("%v: E‖X‖² is %g at step %d, with Γ = %g", method, moment, k+1, p.Gamma(beta))
			}
		}
	}
}

func TestPlansMeetEpsilonWithoutWaste(t *testing.T) {
	for _, c := range planCases()[:5] {
		if got := c.try(0.1); !(got.gap <= c.epsilon) || got.Settings.Steps > 30*got.needed {
			t.Errorf("%s: %+v leaves a gap of %g for ε = %g, and needs %d steps", c.name, got.Settings, got.gap, c.epsilon, got.needed)
		}
	}
}
