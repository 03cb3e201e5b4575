package langevin_test

import (
	"fmt"
	"log"

	"github.com/langevin/langevin"
)

// At inverse temperature β, a chain on x²/2 has a variance of about 1/β.
func ExampleNewChain() {
	bowl := langevin.Func(1, func(grad, x []float64) float64 {
		if grad != nil {
			grad[0] = x[0]
		}
		return x[0] * x[0] / 2
	})
	chain, err := langevin.NewChain(bowl, langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.05, Beta: 2, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	const steps = 200_000
	variance := 0.0
	for range steps {
		if err := chain.Step(); err != nil {
			log.Fatal(err)
		}
		variance += chain.X()[0] * chain.X()[0] / steps
	}
	fmt.Printf("%.1f\n", variance)
	// Output: 0.5
}

func ExampleCheckGradient() {
	slopes := []float64{2, 3, -1}
	objective := langevin.Terms(len(slopes), 1, func(i int, grad, x []float64) float64 {
		if grad != nil {
			grad[0] = max(slopes[i], -slopes[i]) // a mistake
		}
		return slopes[i] * x[0]
	})
	fmt.Println(langevin.CheckGradient(objective, []float64{1}))
	// Output: the derivative of term 2 in x[0] is 1, but differences give -1 (the sign is wrong)
}
