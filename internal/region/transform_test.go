package region

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/objective"
)

func TestTransformAgainstDifferences(t *testing.T) {
	inf := math.Inf(1)
	const dim = 5
	for name, bounds := range map[string]objective.Bounds{
		"boxes":           {Lower: []float64{-inf, 1, -inf, -2, 3}, Upper: []float64{inf, inf, 4, 5, 3}},
		"chain":           {Ordered: [][2]int{{3, 1}, {1, 0}, {0, 4}}},
		"bounded diamond": {Lower: []float64{0, -inf, -inf, -inf, -inf}, Upper: []float64{inf, inf, inf, 9, inf}, Ordered: [][2]int{{0, 1}, {0, 2}, {1, 3}, {2, 3}}},
		"two simplexes":   {Simplexes: [][]int{{4, 0, 2}, {1, 3}}},
		"tight simplex":   {Lower: []float64{0.1, 0, 0.2, 0, -inf}, Upper: []float64{0.5, 0.9, 0.4, 0.3, inf}, Simplexes: [][]int{{0, 1, 2, 3}}, Ordered: [][2]int{{1, 4}}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := New(bounds, dim)
			if err != nil {
				t.Fatal(err)
			}
			transform, err := r.NewTransform()
			if err != nil {
				t.Fatal(err)
			}
			free, random := len(transform.Slots), rand.New(rand.NewPCG(1, 2))
			x, u, back, grad := make([]float64, dim), make([]float64, free), make([]float64, free), make([]float64, free)
			slopes, central := []float64{0.3, -1.1, 0.7, 2, -0.4}, &fd.Settings{Formula: fd.Central}
			for range 50 {
				for i := range u {
					u[i] = 1.5 * random.NormFloat64()
				}
				jacobian := mat.NewDense(free, free, nil)
				fd.Jacobian(jacobian, func(y, u []float64) {
					transform.Constrain(x, u)
					for i, slot := range transform.Slots {
						y[i] = x[slot]
					}
				}, u, &fd.JacobianSettings{Formula: fd.Central})
				wantLog, _ := mat.LogDet(jacobian)
				wantGrad := fd.Gradient(nil, func(u []float64) float64 {
					logJacobian := transform.Constrain(x, u)
					return floats.Dot(slopes, x) - logJacobian
				}, u, central)

				if got := transform.Constrain(x, u); !(math.Abs(got-wantLog) < 1e-5) || r.Outside(x) >= 0 {
					t.Fatalf("%v maps to %v with the log Jacobian %v, want %v", u, x, got, wantLog)
				}
				transform.PullBack(grad, slices.Clone(slopes))
				if !floats.EqualApprox(grad, wantGrad, 1e-5) {
					t.Fatalf("the gradient at %v is %v, want %v", u, grad, wantGrad)
				}
				transform.Release(back, x)
				if !floats.EqualApprox(back, u, 1e-8) {
					t.Fatalf("%v comes back as %v", u, back)
				}
			}
		})
	}
}
