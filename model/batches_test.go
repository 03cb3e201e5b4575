package model_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/table"
)

// After enough batches, their rows come from a copy of the columns. The value and the gradient have different programs, which share a batch.
func TestBatchesOfALongTableStayRight(t *testing.T) {
	const rows, batch = 40_000, 37
	random := rand.New(rand.NewPCG(5, 6))
	x, y, z := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range rows {
		x[i], y[i], z[i] = random.Float64(), random.Float64(), random.Float64()
	}
	data, err := table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}, table.Column{Name: "z", Numbers: z})
	if err != nil {
		t.Fatal(err)
	}
	e := bind(t, "sin(a*x + y) + z", data).NewEvaluator()
	list, grad, at := make([]int, batch), []float64{0}, []float64{0.7}
	for turn := range 5 * rows / batch {
		var value, slope float64
		for i := range list {
			row := random.IntN(rows)
			list[i] = row
			value += (math.Sin(at[0]*x[row]+y[row]) + z[row]) / batch
			slope += x[row] * math.Cos(at[0]*x[row]+y[row]) / batch
		}
		e.Select(langevin.Rows{Count: batch, List: list})
		for _, wanted := range [][][]float64{{nil, grad}, {grad, nil}}[turn%2] {
			if got, _ := e.Eval(wanted, at); !near(got, value, 1e-12) {
				t.Fatalf("in turn %d the value is %v, not %v", turn, got, value)
			}
		}
		if !near(grad[0], slope, 1e-12) {
			t.Fatalf("in turn %d the slope is %v, not %v", turn, grad[0], slope)
		}
	}
}
