package local_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// decays is c + a[g]·exp(−r[g]·t) + u[h], in both forms. u[0] is fixed at 0.
// With one batch the rows come in long runs; with more, the groupings cross.
type decays struct {
	rows, dim     int
	sparse, dense *objective.Form
	truth, start  []float64
}

func newDecays(groups, each, batches int, noise float64) decays {
	random := rand.New(rand.NewPCG(1, 2))
	d := decays{rows: groups * each, dim: 2*groups + batches}
	indexed, linear := make([][]int32, 3), []int{0}
	for slot := range d.dim {
		d.truth, d.start = append(d.truth, 1+random.Float64()), append(d.start, 1.5)
		if slot > groups {
			linear = append(linear, slot)
		}
	}
	for row := range d.rows {
		group, batch := row/each, int32(2*groups+random.IntN(batches))
		if int(batch) == 2*groups {
			batch = -1
		}
		for i, slot := range [...]int32{int32(1 + group), int32(1 + groups + group), batch} {
			indexed[i] = append(indexed[i], slot)
		}
	}
	y := make([]float64, d.rows)
	model := func(column func(i, row int) int) rowFunction {
		return func(row int, x []float64, slope func(int, float64)) float64 {
			t := 4 * float64(row%each) / float64(each)
			decay, amplitude := math.Exp(-x[indexed[0][row]]*t), x[indexed[1][row]]
			slope(0, 1)
			slope(column(0, row), -t*amplitude*decay)
			slope(column(1, row), decay)
			r := x[0] + amplitude*decay - y[row]
			if batch := indexed[2][row]; batch >= 0 {
				slope(column(2, row), 1)
				r += x[batch]
			}
			return r
		}
	}
	packed := model(func(i, _ int) int { return d.dim + i })
	for row := range y {
		y[row] = packed(row, d.truth, func(int, float64) {}) + noise*random.NormFloat64()
	}
	d.dense = newForm(d.dim, linear, model(func(i, row int) int { return int(indexed[i][row]) }))
	d.sparse = newForm(d.dim, linear, packed)
	d.sparse.Sparsity = &objective.Sparsity{Dense: []int{0}, Indexed: indexed}
	return d
}

func TestSparseDescentEqualsDense(t *testing.T) {
	for name, c := range map[string]struct {
		groups, batches int
		bounds          func(dim int) objective.Bounds
	}{
		"groups":  {12, 1, func(int) objective.Bounds { return objective.Bounds{} }},
		"crossed": {40, 5, func(int) objective.Bounds { return objective.Bounds{} }},
		"bounded": {40, 5, func(dim int) objective.Bounds { return objective.Bounds{Upper: slices.Repeat([]float64{1.8}, dim)} }},
		"ordered": {12, 1, func(int) objective.Bounds { return objective.Bounds{Ordered: [][2]int{{1, 2}, {2, 3}}} }},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDecays(c.groups, 20, c.batches, 0.02)
			bounds := within(t, c.bounds(d.dim), d.dim)
			descend := func(form *objective.Form) []float64 {
				x, solver := slices.Clone(d.start), newSolver(form, bounds, d.rows)
				f := solver.Descend(x, fully).F
				solver.Sharpen(x, 10)
				return append(x, f)
			}
			expectClose(t, "x and F", descend(d.sparse), descend(d.dense), 1e-7)
		})
	}
}

func TestSparseDescentFindsThousandsOfGroups(t *testing.T) {
	d := newDecays(4200, 8, 1, 0) // more rows than are held at once
	solver := newSolver(d.sparse, within(t, objective.Bounds{}, d.dim), d.rows)
	solver.Descend(d.start, fully)
	expectClose(t, "x", d.start, d.truth, 1e-9)
}

func TestBoundedProjectionMeetsTheConditionsForAMinimum(t *testing.T) {
	const lower, upper = 1.3, 1.7
	d := newDecays(60, 20, 5, 0.02)
	bounds := within(t, objective.Bounds{Lower: slices.Repeat([]float64{lower}, d.dim), Upper: slices.Repeat([]float64{upper}, d.dim)}, d.dim)
	for _, form := range []*objective.Form{d.sparse, d.dense} {
		x := slices.Clone(d.start)
		f := newSolver(form, bounds, d.rows).Value(x)
		j := local.NewJacobian(d.dense, d.dense.NewProbe(), d.dim)
		j.Select(objective.Rows{Count: d.rows})
		cells := j.Fill(x, form.Linear, objective.LinearColumns)
		r, bound := cells.Row(len(form.Linear)), 0
		expectClose(t, "F", []float64{f}, []float64{kernel.Dot(r, r) / float64(d.rows)}, 1e-12)
		for i, slot := range form.Linear {
			switch slope := kernel.Dot(r, cells.Row(i)); {
			case x[slot] == lower && slope > 0, x[slot] == upper && slope < 0:
				bound++
			case math.Abs(slope) > 1e-10:
				t.Errorf("x[%d] = %v has a slope of %v", slot, x[slot], slope)
			}
		}
		if bound < 10 {
			t.Errorf("only %d parameters press on a bound", bound)
		}
	}
}

func TestSparseJacobianEqualsDense(t *testing.T) {
	d := newDecays(40, 20, 5, 0.02)
	rows := objective.Rows{Count: 500, List: rand.New(rand.NewPCG(3, 4)).Perm(d.rows)[:500]}
	fill := func(form *objective.Form) kernel.Matrix {
		j := local.NewJacobian(form, form.NewProbe(), d.dim)
		j.Select(rows)
		return j.Fill(d.truth, form.Fitted, objective.AllColumns)
	}
	got, want := fill(d.sparse), fill(d.dense)
	for i := range want.Rows {
		expectClose(t, "a column", got.Row(i), want.Row(i), 0)
	}
	axes := make([][]float64, d.dim)
	for i := range axes {
		axes[i] = make([]float64, d.dim)
		axes[i][i] = 1
	}
	short := local.NewJacobian(d.sparse, d.sparse.NewProbe(), d.dim).ReduceAlong(rows, d.truth, axes)
	for i := range d.dim {
		for j := range d.dim {
			expectClose(t, "a product", []float64{kernel.Dot(short[i], short[j])}, []float64{kernel.Dot(want.Row(i), want.Row(j))}, 1e-12)
		}
	}
}
