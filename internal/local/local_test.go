package local_test

import (
	"math"
	"slices"
	"testing"

	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

var fully = local.Goal{Tolerance: 1e-14, Steps: 1000, Beat: math.Inf(1)}

func within(t *testing.T, bounds objective.Bounds, dim int) *region.Region {
	t.Helper()
	r, err := region.New(bounds, dim)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expectClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s[%d] is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// A rowFunction returns a row's residual, and reports its slope in each column.
type rowFunction func(row int, x []float64, slope func(column int, value float64)) float64

type rowProbe struct {
	residual rowFunction
	rows     objective.Rows
}

func (p *rowProbe) Select(rows objective.Rows) { p.rows = rows }
func (p *rowProbe) Work() float64              { return 0 }

func (p *rowProbe) Linearise(r []float64, columns [][]float64, x []float64, _ objective.Want) {
	for _, column := range columns {
		clear(column)
	}
	i := 0
	slope := func(column int, value float64) {
		if columns[column] != nil {
			columns[column][i] += value
		}
	}
	for ; i < p.rows.Count; i++ {
		r[i] = p.residual(p.rows.At(i), x, slope)
	}
}

func newForm(dim int, linear []int, residual rowFunction) *objective.Form {
	form := &objective.Form{Exact: true, Statements: 1, Linear: linear}
	for slot := range dim {
		form.Fitted = append(form.Fitted, slot)
	}
	form.NewProbe = func() objective.Probe { return objective.Probe{Residuals: &rowProbe{residual: residual}} }
	return form
}

func newSolver(form *objective.Form, bounds *region.Region, rows int) *local.LevenbergMarquardt {
	return local.NewLevenbergMarquardt(form, bounds, objective.Rows{Count: rows}, local.NewJacobian(form, form.NewProbe(), len(bounds.Lower)))
}

func rosenbrock(row int, x []float64, slope func(int, float64)) float64 {
	if row == 0 {
		slope(0, -1)
		return 1 - x[0]
	}
	slope(0, -20*x[0])
	slope(1, 10)
	return 10 * (x[1] - x[0]*x[0])
}

func newLBFGS(residual rowFunction, rows int, bounds *region.Region) *local.LBFGS {
	meanSquare := func(grad, x []float64) (f float64) {
		clear(grad)
		for row := range rows {
			r := residual(row, x, func(int, float64) {})
			f += r * r / float64(rows)
			if grad != nil {
				residual(row, x, func(slot int, slope float64) { grad[slot] += 2 * r * slope / float64(rows) })
			}
		}
		return f
	}
	d := local.NewLBFGS(meanSquare, bounds, slices.Repeat([]float64{1}, len(bounds.Lower)), 10)
	d.Floor = 1e-6
	return d
}

func TestBothDescentsSolveRosenbrock(t *testing.T) {
	for name, c := range map[string]struct {
		bounds objective.Bounds
		want   []float64
	}{
		"free":    {objective.Bounds{}, []float64{1, 1}},
		"bounded": {objective.Bounds{Upper: []float64{0.5, 2}}, []float64{0.5, 0.25}},
	} {
		bounds := within(t, c.bounds, 2)
		for method, d := range map[string]local.Descender{
			"L-BFGS":              newLBFGS(rosenbrock, 2, bounds),
			"Levenberg-Marquardt": newSolver(newForm(2, nil, rosenbrock), bounds, 2),
			"variable projection": newSolver(newForm(2, []int{1}, rosenbrock), bounds, 2),
		} {
			t.Run(name+" "+method, func(t *testing.T) {
				x := []float64{-1.2, 1}
				outcome := d.Descend(x, fully)
				expectClose(t, "x", x, c.want, 1e-6)
				expectClose(t, "F", []float64{outcome.F}, []float64{(1 - c.want[0]) * (1 - c.want[0]) / 2}, 1e-12)
			})
		}
	}
}

func TestALineMatchesItsClosedForm(t *testing.T) {
	y := []float64{1, 3, 2, 5, 4} // at 0 to 4: the mean is 3, and the slope 8/10
	line := func(row int, x []float64, slope func(int, float64)) float64 {
		slope(0, 1)
		slope(1, float64(row))
		return x[0] + x[1]*float64(row) - y[row]
	}
	form, x := newForm(2, []int{0, 1}, line), []float64{100, -7}
	f := newSolver(form, within(t, objective.Bounds{}, 2), len(y)).Value(x)
	expectClose(t, "x and F", append(x, f), []float64{1.4, 0.8, 3.6 / 5}, 1e-10)

	x = []float64{0, 0}
	newSolver(form, within(t, objective.Bounds{Upper: []float64{9, 0.5}}, 2), len(y)).Value(x)
	expectClose(t, "x with the slope bounded", x, []float64{2, 0.5}, 1e-12)

	x = []float64{0, 0}
	solver := newSolver(form, within(t, objective.Bounds{}, 2), len(y))
	solver.Hold([]bool{true, false})
	solver.Value(x)
	expectClose(t, "x through the origin", x, []float64{0, 38.0 / 30}, 1e-12)
}

func TestAnUndefinedStartFails(t *testing.T) {
	bounds := within(t, objective.Bounds{}, 2)
	for _, d := range []local.Descender{newLBFGS(rosenbrock, 2, bounds), newSolver(newForm(2, nil, rosenbrock), bounds, 2)} {
		if outcome := d.Descend([]float64{math.NaN(), 0}, fully); !math.IsInf(outcome.F, 1) || outcome.Converged {
			t.Errorf("%T gave %+v", d, outcome)
		}
	}
}

// A keeper is a journal that holds the last bookmark.
type keeper struct{ last *local.Bookmark }

func (k *keeper) Open() *local.Bookmark                    { return k.last }
func (k *keeper) Mark(take func() *local.Bookmark, _ bool) { k.last = take() }

func TestLBFGSGoesOnFromABookmark(t *testing.T) {
	bounds, journal := within(t, objective.Bounds{}, 2), new(keeper)
	whole, want := newLBFGS(rosenbrock, 2, bounds), []float64{-1.2, 1}
	whole.Descend(want, fully)

	first := newLBFGS(rosenbrock, 2, bounds)
	first.Journal, first.Stop = journal, func() bool { return first.Steps == 7 }
	first.Descend([]float64{-1.2, 1}, fully)

	second, got := newLBFGS(rosenbrock, 2, bounds), []float64{50, 50}
	second.Journal = journal
	second.Descend(got, fully)
	if !slices.Equal(got, want) || second.Steps != whole.Steps {
		t.Errorf("got %v in %d steps, want %v in %d", got, second.Steps, want, whole.Steps)
	}
}

func TestDataThatAreLostInRoundingAreNoFit(t *testing.T) {
	const rows, huge = 5, 1e21
	form := newForm(2, []int{0}, func(row int, x []float64, slope func(int, float64)) float64 {
		slope(0, 1)
		slope(1, -1)
		return (x[0] - float64(row)) - x[1]
	})
	form.Size = 6
	d := newSolver(form, within(t, objective.Bounds{}, 2), rows)
	if variance := 2.0; d.Value([]float64{huge, huge}) < variance {
		t.Error("a constant fits better than the mean does")
	}
}
