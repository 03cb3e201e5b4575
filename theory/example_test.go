package theory_test

import (
	"context"
	"fmt"
	"log"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/theory"
)

func ExampleNewPlan() {
	bowl := langevin.Func(1, func(grad, x []float64) float64 {
		if grad != nil {
			grad[0] = 2 * (x[0] - 3)
		}
		return (x[0] - 3) * (x[0] - 3)
	})
	plan, err := theory.NewPlan(context.Background(), bowl, 0.01, nil)
	if err != nil {
		log.Fatal(err)
	}
	if plan.Settings == nil {
		log.Fatal(plan.Warnings)
	}
	fmt.Printf("M = %.1f; %v meets ε: %t\n", *plan.Constants.Smoothness, plan.Settings.Method, plan.Measured.Gap.Mean < 0.01)
	// Output: M = 2.0; gld meets ε: true
}

func ExampleProblem_Bound() {
	p := theory.Problem{N: 1000, Dim: 2, Smoothness: 4, Dissipation: 1, Offset: 2, LargestGradient: 3}
	beta := p.BetaFor(0.1)
	b, err := p.Bound(theory.Open{C0: 1, CPsi: 10, Rho: 0.5}, theory.Settings{Method: langevin.GLD, StepSize: 0.01, Beta: beta, Steps: 30_000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("β = %.0f: R_M %.2f, step bias %.4f\n", beta, b.Radius, b.StepBias)
	// Output: β = 66: R_M 0.10, step bias 0.0015
}

func ExampleProblem_Counts() {
	c, err := theory.Problem{N: 1_000_000, Dim: 2}.Counts(langevin.SVRGLD, theory.Target{Epsilon: 0.04, Lambda: 0.5, Factor: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("B = %.0f, L = %.0f\n", c.Batch, c.Epoch)
	// Output: B = 125000, L = 8
}

func ExampleFavoured() {
	fmt.Println(theory.Favoured(100, 0.1), theory.Favoured(10_000, 0.1), theory.Favoured(1_000_000, 0.1))
	// Output: gld svrg-ld sgld
}

func ExampleComplexity() {
	for _, method := range []langevin.Method{langevin.GLD, langevin.SGLD, langevin.SVRGLD} {
		fmt.Printf("%v %.0f\n", method, theory.Complexity(method, 100, 0.25))
	}
	// Output:
	// gld 400
	// sgld 1024
	// svrg-ld 320
}
