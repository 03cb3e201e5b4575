package objective_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/objective"
)

// A decay is y = a·exp(−r·t), in which a is linear.
type decay struct{ t, y []float64 }

func (d decay) Size() (n, dim int)                { return len(d.t), 2 }
func (d decay) NewEvaluator() objective.Evaluator { return &evaluator{decay: d} }

func (d decay) Describe() objective.Description {
	form := &objective.Form{
		Exact: true, Statements: 1, Fitted: []int{0, 1}, Linear: []int{0},
		Blocks:   []objective.Block{{Shape: []int{1}, All: []int{1}, Phase: -1, Cells: 32}},
		NewProbe: func() objective.Probe { return objective.Probe{Residuals: &evaluator{decay: d}} },
	}
	return objective.Description{
		Parameters: []string{"a", "r"},
		Kind:       objective.Residual,
		Forms:      func(objective.Bounds) (plain, whitened *objective.Form) { return form, form },
	}
}

type evaluator struct {
	decay
	rows objective.Rows
	work float64
}

func (e *evaluator) Select(rows objective.Rows) { e.rows = rows }
func (e *evaluator) Work() float64              { return e.work }

func (e *evaluator) residual(row int, x []float64) (r float64, slopes [2]float64) {
	const nanoseconds = 20
	e.work += nanoseconds
	shape := math.Exp(-x[1] * e.t[row])
	return x[0]*shape - e.y[row], [2]float64{shape, -x[0] * e.t[row] * shape}
}

func (e *evaluator) Eval(grad, x []float64) (f float64, err error) {
	clear(grad)
	n := float64(e.rows.Len())
	for i := range e.rows.Len() {
		r, slopes := e.residual(e.rows.At(i), x)
		f += r * r / n
		for k := range grad {
			grad[k] += 2 * r * slopes[k] / n
		}
	}
	return f, nil
}

func (e *evaluator) Linearise(r []float64, columns [][]float64, x []float64, _ objective.Want) {
	for i := range e.rows.Len() {
		var slopes [2]float64
		r[i], slopes = e.residual(e.rows.At(i), x)
		for k, column := range columns {
			if column != nil {
				column[i] = slopes[k]
			}
		}
	}
}

// An objective that offers its residuals, and says which parameter is linear, is searched as a formula is.
func ExampleDescribed() {
	d := decay{t: []float64{0, 10, 20, 30}, y: []float64{8000, 4000, 2000, 1000}}
	r, err := langevin.Minimize(context.Background(), d, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v by %v: a = %.0f, half-life %.1f\n", r.Status, r.Descent, r.X[0], math.Ln2/r.X[1])
	// Output: confirmed by levenberg-marquardt: a = 8000, half-life 10.0
}
