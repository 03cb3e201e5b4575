package langevin_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/langevin/langevin"
)

// Rastrigin's function has a local minimum near every point with whole coordinates.
func ExampleMinimize() {
	rastrigin := langevin.Func(3, func(grad, x []float64) (f float64) {
		for i, v := range x {
			z := v - float64(i+1)
			sin, cos := math.Sincos(2 * math.Pi * z)
			f += z*z + 10 - 10*cos
			if grad != nil {
				grad[i] = 2*z + 20*math.Pi*sin
			}
		}
		return f
	})
	result, err := langevin.Minimize(context.Background(), rastrigin, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f %v\n", result.X, result.Status)
	// Output: [1.0000 2.0000 3.0000] confirmed
}

func ExampleLeastSquares() {
	dose := []float64{0.5, 1, 2, 4, 8, 16}
	rate := []float64{2, 10.0 / 3, 5, 20.0 / 3, 8, 80.0 / 9}
	saturation := langevin.LeastSquares(len(dose), 2, func(i int, grad, x []float64) float64 {
		top, half := x[0], x[1]
		share := dose[i] / (half + dose[i])
		if grad != nil {
			grad[0], grad[1] = share, -top*share/(half+dose[i])
		}
		return top*share - rate[i]
	})
	result, err := langevin.Minimize(context.Background(), saturation, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", result.X)
	// Output: [10.0000 2.0000]
}

// The rate of a Poisson process that gave one count of 4 has a lopsided interval.
func ExampleProfile() {
	likelihood := langevin.Func(1, func(grad, x []float64) float64 {
		if grad != nil {
			grad[0] = 1 - 4/x[0]
		}
		return x[0] - 4*math.Log(x[0])
	})
	ends, err := langevin.Profile(context.Background(), likelihood, []float64{4}, []float64{2}, 1.92, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", ends[0])
	// Output: [1.24 9.29]
}
