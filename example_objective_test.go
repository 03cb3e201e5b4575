package langevin_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/langevin/langevin"
)

func ExampleFunc() {
	rosenbrock := langevin.Func(2, func(grad, x []float64) float64 {
		along, across := 1-x[0], x[1]-x[0]*x[0]
		if grad != nil { // nil when only the value is wanted
			grad[0], grad[1] = -2*along-400*x[0]*across, 200*across
		}
		return along*along + 100*across*across
	})
	fmt.Println(langevin.CheckGradient(rosenbrock, []float64{-1.2, 1}))
	// Output: <nil>
}

// Under a Cauchy likelihood, one wild reading hardly moves the centre.
func ExampleTerms() {
	readings := []float64{4.8, 4.9, 5, 5.1, 5.2, 90}
	cauchy := langevin.Terms(len(readings), 1, func(i int, grad, x []float64) float64 {
		r := x[0] - readings[i]
		if grad != nil {
			grad[0] = 2 * r / (1 + r*r)
		}
		return math.Log1p(r * r)
	})
	result, err := langevin.Minimize(context.Background(), cauchy, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", result.X)
	// Output: [5.0]
}

// The bounds rule out the lowest minimum, which is near −0.51.
func ExampleBounds() {
	bounds := &langevin.Bounds{Lower: []float64{0}, Upper: []float64{10}}
	result, err := langevin.Minimize(context.Background(), wavy, &langevin.Options{Bounds: bounds})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", result.X)
	// Output: [1.54]
}

// meanSquare is F(x) = (1/n) Σ (x − yᵢ)², computed a batch at a time.
type meanSquare struct {
	y    []float64
	rows langevin.Rows
}

func (m meanSquare) Size() (n, dim int)               { return len(m.y), 1 }
func (m meanSquare) NewEvaluator() langevin.Evaluator { return &meanSquare{y: m.y} }
func (m *meanSquare) Select(rows langevin.Rows)       { m.rows = rows }

func (m *meanSquare) Eval(grad, x []float64) (float64, error) {
	var sum, squares float64
	for i := range m.rows.Len() {
		r := x[0] - m.y[m.rows.At(i)]
		sum, squares = sum+r, squares+r*r
	}
	count := float64(m.rows.Len())
	if grad != nil {
		grad[0] = 2 * sum / count
	}
	return squares / count, nil
}

func ExampleObjective() {
	result, err := langevin.Minimize(context.Background(), meanSquare{y: []float64{1, 2, 6}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", result.X)
	// Output: [3.000]
}
