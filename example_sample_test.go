package langevin_test

import (
	"context"
	"fmt"
	"log"

	"github.com/langevin/langevin"
)

// Two wells of unequal depth, far apart at this temperature, are each visited as often as their mass asks.
func ExampleSample() {
	wells := langevin.Func(1, func(grad, x []float64) float64 {
		v := x[0]
		if grad != nil {
			grad[0] = 4*v*(v*v-1) + 0.014
		}
		return (v*v-1)*(v*v-1) + 0.014*v
	})
	posterior, err := langevin.Sample(context.Background(), wells, &langevin.SampleOptions{Beta: 30})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(posterior.Status)
	for _, mode := range posterior.Modes {
		fmt.Printf("%.1f of the draws near %.0f\n", mode.Weight, mode.X[0])
	}
	// Output:
	// confirmed
	// 0.7 of the draws near -1
	// 0.3 of the draws near 1
}
