package model_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/native"
)

// unfused hides all that an objective offers beyond values and gradients.
type unfused struct{ langevin.Objective }

func (o unfused) NewEvaluator() langevin.Evaluator {
	return struct{ langevin.Evaluator }{o.Objective.NewEvaluator()}
}

// Half way, each chain takes up the state of the other.
func TestAFusedStepIsThePlainOne(t *testing.T) {
	for _, c := range []struct {
		text          string
		rows, columns int
	}{
		{"y ~ a*exp(-b*x1) + c", 250, 1},
		{"y ~ a*atan(b*x1 + x2) + c^2*x3", 40_000, 3},
		{"y ~ normal(a + b*x1, exp(c)); a ~ normal(0, 1)", 1000, 1},
		{"y ~ sum(k=1..3, v[k]*tanh(b[k] + w[k]*x1))", 5000, 1},
		{"y ~ a*x1 + b*x2 + c*x3 + d*x4 + f*x5 + g*x6 + h*x7 + i*x8 + atan(j*x9 + x10)", 9000, 10},
		{"y ~ sqrt(max(x1 - a, 0))", 300, 1}, // whose fast derivative is 0 times infinity
	} {
		p := bind(t, c.text, randomTable(t, c.rows, c.columns, (*rand.Rand).NormFloat64))
		_, dim := p.Size()
		for _, opts := range []langevin.ChainOptions{
			{Method: langevin.SGLD, Batch: 1},
			{Method: langevin.SGLD, Batch: 37},
			{Method: langevin.SVRGLD, Batch: 64, Epoch: 7},
			{Method: langevin.SVRGLD, Batch: 203, Epoch: 30},
		} {
			t.Run(fmt.Sprint(c.text, opts.Method, opts.Batch), func(t *testing.T) {
				if p.NewEvaluator().(interface{ NewStepper(int) engine.Stepper }).NewStepper(opts.Batch) == nil && native.Available() {
					t.Fatal("the step is not fused")
				}
				opts.StepSize, opts.Beta, opts.Start = 1e-3, 100, randomPoint(rand.New(rand.NewPCG(1, 2)), dim, 0.3)
				fused, plain := newChain(t, p, opts), newChain(t, unfused{p}, opts)
				for range 2 {
					if err := cmp.Or(fused.Run(t.Context(), 45), plain.Run(t.Context(), 45)); err != nil {
						t.Fatal(err)
					}
					if !floats.EqualApprox(fused.X(), plain.X(), 1e-9) || fused.GradientEvaluations() != plain.GradientEvaluations() {
						t.Fatalf("%v after %d gradients, against %v after %d", fused.X(), fused.GradientEvaluations(), plain.X(), plain.GradientEvaluations())
					}
					one, _ := fused.MarshalBinary()
					other, _ := plain.MarshalBinary()
					if err := cmp.Or(fused.UnmarshalBinary(other), plain.UnmarshalBinary(one)); err != nil {
						t.Fatal(err)
					}
				}
			})
		}
	}
}

func newChain(t *testing.T, o langevin.Objective, opts langevin.ChainOptions) *langevin.Chain {
	chain, err := langevin.NewChain(o, opts)
	if err != nil {
		t.Fatal(err)
	}
	return chain
}
